"""A viewer that needs only pyzmq and OpenCV, for a sender with default settings and no keys.

python viewer.py tcp://127.0.0.1:5555          show the picture (needs OpenCV's build with windows)
python viewer.py tcp://127.0.0.1:5555 FOLDER   save each frame's arrays as PNG files
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import zmq

ASK = {"version": 1, "type": "signal", "what": "ready"}


def frames(address: str) -> Iterator[tuple[dict, dict[str, np.ndarray]]]:
    """Each frame's header and its arrays by name. Colours are in OpenCV's order, and a mask is 0 or 255."""
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger = 0
        socket.immediate = True  # requests do not pile up while the sender is away
        socket.connect(address)
        while True:
            socket.send_json(ASK)
            while socket.poll(2000):  # after a silence, ask again: the sender may have restarted
                first, *buffers = socket.recv_multipart()
                header = json.loads(first)
                if header["type"] == "signal" and header["what"] != "ready":
                    return
                if header["type"] == "frame":
                    names = [array["name"] for array in header["arrays"]]
                    arrays = [cv2.imdecode(np.frombuffer(b, np.uint8), cv2.IMREAD_UNCHANGED) for b in buffers]
                    yield header, dict(zip(names, arrays, strict=True))
                    break


def main(address: str, folder: str | None = None) -> None:
    for header, arrays in frames(address):
        print(header["index"], json.dumps(header["info"].get("parts", [])), flush=True)
        if folder:
            Path(folder).mkdir(parents=True, exist_ok=True)
            for name in arrays.keys() & {"image", "picture", "mask"}:
                cv2.imwrite(str(Path(folder, f"{header['index']:05d}-{name}.png")), arrays[name])
        else:
            cv2.imshow(address, arrays.get("picture", arrays.get("image")))
            cv2.waitKey(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
