"""Print where each waving hand is: python examples/track_hands.py [SOURCE]"""

import sys

import enhstream

source = sys.argv[1] if len(sys.argv) > 1 else "camera"
pipeline = enhstream.Pipeline.from_config("hand", input=source)
with pipeline.frames() as frames:
    for frame in frames:
        for hand in frame.info["parts"]:
            print(f"{float(frame.time):.2f} s: hand {hand['id']} at {hand['palm']}")
