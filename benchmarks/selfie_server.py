"""MediaPipe behind a pipe. It needs NumPy 1, so it runs in an environment of its own: `make peers`.

A request is a height and a width, then RGB bytes. A reply is the CPU seconds taken, then a byte a pixel.
"""

import struct
import sys
import time

import cv2
import numpy as np
from mediapipe import solutions


def middle_of_face(detector, picture: np.ndarray) -> np.ndarray:
    """The cheeks and nose of the surest face."""
    mask, (height, width) = np.zeros(picture.shape[:2], bool), picture.shape[:2]
    for face in (detector.process(picture).detections or [])[:1]:
        box = face.location_data.relative_bounding_box
        top, bottom = (max(0, round(height * (box.ymin + share * box.height))) for share in (0.4, 0.6))
        left, right = (max(0, round(width * (box.xmin + share * box.width))) for share in (0.25, 0.75))
        mask[top:bottom, left:right] = True
    return mask


def blurred(picture: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The person before the rest, which is blurred as much as ours, and at as small a size."""
    small = cv2.resize(cv2.resize(picture, (320, 180)), (160, 90))
    background = cv2.resize(cv2.GaussianBlur(small, (0, 0), 3.2), picture.shape[1::-1])
    alpha = cv2.cvtColor(cv2.convertScaleAbs(share, alpha=255), cv2.COLOR_GRAY2RGB)
    return cv2.add(
        cv2.multiply(picture, alpha, scale=1 / 255), cv2.multiply(background, ~alpha, scale=1 / 255)
    )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    task = sys.argv[1]
    if task == "face":
        model = solutions.face_detection.FaceDetection(model_selection=0)
    else:
        model = solutions.selfie_segmentation.SelfieSegmentation(int(task != "general"))
    while header := sys.stdin.buffer.read(8):
        height, width = struct.unpack("II", header)
        picture = np.frombuffer(sys.stdin.buffer.read(3 * height * width), np.uint8).reshape(height, width, 3)
        started = time.process_time()
        if task == "face":
            mask = middle_of_face(model, picture)
        else:
            mask = (share := model.process(picture).segmentation_mask) > 0.5
        if task == "blur":
            blurred(picture, share)
        sys.stdout.buffer.write(struct.pack("d", time.process_time() - started) + mask.tobytes())
        sys.stdout.buffer.flush()
