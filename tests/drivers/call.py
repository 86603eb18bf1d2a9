"""Read a camera as Chrome does: it restarts its stream after a silent second, and a refusal ends the call."""

import fcntl
import mmap
import os
import select
import struct
import threading
from time import monotonic

import numpy as np

ABILITIES, SET_FORMAT, ASK_BUFFERS, FIND_BUFFER = 0x80685600, 0xC0D05605, 0xC0145608, 0xC0585609
QUEUE, DEQUEUE, START, STOP = 0xC058560F, 0xC0585611, 0x40045612, 0x40045613
CAPTURE = MAPPED = 1


def buffer(index):
    return struct.pack("II52xI24x", index, CAPTURE, MAPPED)


def is_listed(device):
    """Chrome lists a device that captures, and is no output."""
    with open(device, "rb") as file:
        return struct.unpack_from("I", fcntl.ioctl(file, ABILITIES, bytes(104)), 84)[0] & 3 == CAPTURE


class Call(threading.Thread):
    def __init__(self, device, size):
        super().__init__(daemon=True)
        self.error, self.picture, self.restarts, self.count = None, None, 0, 0
        self._size, self._is_over, self._must_restart = size, False, False
        self._changed = threading.Condition()
        assert is_listed(device)
        self._file = os.open(device, os.O_RDWR | os.O_NONBLOCK)
        self._ask(SET_FORMAT, struct.pack("I4xII4s188x", CAPTURE, *size, b"YU12"))
        self._start()
        self.start()

    def wait_for(self, holds, what, seconds=180):
        with self._changed:
            assert self._changed.wait_for(lambda: self.error or holds(), seconds), f"never {what}"
        assert not self.error, f"the call lost its camera: {self.error}"

    def lasts(self, seconds):
        """Until a picture has come after so long."""
        end = monotonic() + seconds
        self.wait_for(lambda: monotonic() > end, "went on")
        count = self.count
        self.wait_for(lambda: self.count > count, "gave another picture")

    def restart(self):
        wanted, self._must_restart = self.restarts + 1, True
        self.wait_for(lambda: self.restarts >= wanted, "restarted")

    def hang_up(self):
        self._is_over = True
        self.join()
        self._stop()
        os.close(self._file)

    def run(self):
        while not (self._is_over or self.error):
            try:
                self._step()
            except OSError as error:
                self.error = error
            with self._changed:
                self._changed.notify_all()

    def _step(self):
        if self._must_restart or not select.select([self._file], [], [], 1)[0]:
            self._stop()
            self._start()
            self._must_restart, self.restarts = False, self.restarts + 1
            return
        (index,) = struct.unpack_from("I", self._ask(DEQUEUE, buffer(0)))
        self.picture = np.frombuffer(self._buffers[index][: self._size[0] * self._size[1] * 3 // 2], np.uint8)
        self.count += 1
        self._ask(QUEUE, buffer(index))

    def _start(self):
        (count,) = struct.unpack_from("I", self._ask(ASK_BUFFERS, struct.pack("III8x", 4, CAPTURE, MAPPED)))
        self._buffers = []
        for index in range(count):
            offset, length = struct.unpack_from("I4xI", self._ask(FIND_BUFFER, buffer(index)), 64)
            self._buffers.append(mmap.mmap(self._file, length, offset=offset))
            self._ask(QUEUE, buffer(index))
        self._ask(START, struct.pack("I", CAPTURE))

    def _stop(self):
        self._ask(STOP, struct.pack("I", CAPTURE))
        for mapped in self._buffers:
            mapped.close()
        self._ask(ASK_BUFFERS, struct.pack("III8x", 0, CAPTURE, MAPPED))

    def _ask(self, request, data):
        return fcntl.ioctl(self._file, request, data)
