"""Give each red thing an object of its own: python examples/find_red.py INPUT OUTPUT"""

import sys

import cv2

import enhstream


class FindRed(enhstream.Finder):
    def find(self, frame):
        _, _, blobs, _ = cv2.connectedComponentsWithStats(
            cv2.inRange(frame.image, (150, 0, 0), (255, 90, 90))
        )
        for *box, area in blobs[1:]:
            if area > 100:
                yield enhstream.Prompt(box=box, kind="red")


if __name__ == "__main__":
    enhstream.Pipeline.from_config("guided", input=sys.argv[1], outputs=sys.argv[2], find=FindRed()).run()
