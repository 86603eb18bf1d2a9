"""Number a track's frames by its packets, so that reading and seeking agree."""

from collections import deque

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from enhstream.media.clock import is_splice
from enhstream.media.container import has_flag

REORDER = 16
"""How far from its place in the file a frame may be shown."""
_PROGRESSIVE = 1


class Tally:
    """Counts the packets that go into a decoder, and tells the place among them of a frame that comes out.

    That holds while `is_sure`: each packet is one frame, and has a time on a clock that runs on.
    """

    def __init__(self, container: InputContainer, track: VideoStream, count: int = 0) -> None:
        codec = track.codec_context
        self.count = count
        self.is_sure = not (
            has_flag(container, av.format.Flags.no_timestamps)
            or (container.format.name == "avi" and codec.has_b_frames)  # its times are in the file's order
            or (codec.name in ("h264", "hevc") and codec.field_order > _PROGRESSIVE)  # a packet to a field
        )
        self._container, self._is_vp8 = container, codec.name == "vp8"
        self._recent: deque[int] = deque(maxlen=4 * REORDER)  # threads hold some back too
        self._last: float | None = None

    def add(self, packet: av.Packet) -> None:
        if packet.dts is not None:
            last, self._last = self._last, packet.dts * float(packet.time_base)
            if last is not None and (self._last < last or is_splice(self._container, self._last - last)):
                self.is_sure = False
        is_hidden = packet.is_discard or (self._is_vp8 and not memoryview(packet)[0] & 0x10)
        if packet.pts is None:
            self.is_sure = False
        elif not is_hidden:
            self.count += 1
            self._recent.append(packet.pts)

    def place(self, frame: av.VideoFrame) -> int | None:
        """How many packets are shown before this frame."""
        if not self.is_sure or (stamp := frame.pts) is None:
            return None
        return self.count - sum(other >= stamp for other in self._recent)
