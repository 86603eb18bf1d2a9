"""What may leave for another host, and what is believed of what arrives from one."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from enhstream.errors import Misuse
from enhstream.stream.contract import checked
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.remote.endpoint import Rejections

_RUNTIME_INFO = ("ms", "cut", "clicked", "notice", "deep_colours", "looped_at")
_RATES = Fraction(1, 1000), Fraction(1000)
_PERIOD = Fraction(1, 30)
_SHORTEST_GAP, _LONGEST_GAP = 1e-6, 24 * 3600


def without_runtime_info(frame: Frame) -> Frame:
    """A copy without the `info` that only its own pipeline may write."""
    return replace(frame, info={key: value for key, value in frame.info.items() if key not in _RUNTIME_INFO})


def admit(
    messages: Iterable[Stream | Frame | End | None], rejections: Rejections
) -> Iterator[Stream | Frame | End]:
    """A peer's messages as well-formed streams. None, a broken connection, is a cut in a live video."""
    timeline: _Timeline | None = None
    lossless, rejected = False, 0
    for message in messages:
        # A beginning with no end before it is a new sender's, even if the break has not been noticed yet.
        if message is None or (timeline and isinstance(message, Stream)):
            if lossless:
                if not timeline or timeline.stream.in_folder:  # it is more than one still that is lost
                    yield Stream()
                yield End(complete=False, error="the sender went away before the end of a lossless stream")
                return
            if timeline:
                timeline.broken = True
        if isinstance(message, Stream):
            stream, lossless, rejected = _believed(message), not message.live, rejections.count
            if not timeline or lossless or stream.still or timeline.stream.still:
                timeline = _Timeline(stream)
                yield stream
        elif isinstance(message, End):
            if timeline:
                yield _ending(message, rejections.count - rejected if lossless else 0)
            timeline = None
        elif message is not None and (misfit := _misfit(message)):
            rejections.add(misfit)
        elif message is not None:
            if not timeline:
                timeline = _Timeline(Stream(live=True))
                yield timeline.stream
            yield timeline.place(message)


class _Timeline:
    """Gives one stream's frames indices and times that start at 0 and rise, whatever the sender says."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.broken = False
        self._last: Frame | None = None
        self._index, self._time = 0, Fraction(0)

    def place(self, frame: Frame) -> Frame:
        cut = False
        if last := self._last:
            steps, gap = frame.index - last.index, frame.time - last.time
            if cut := self.broken or steps <= 0 or not _SHORTEST_GAP < gap < _LONGEST_GAP:
                steps, gap = 1, 1 / self.stream.rate if self.stream.rate else _PERIOD
            cut = (
                cut
                or frame.info.get("cuts") != last.info.get("cuts")
                or frame.image.shape != last.image.shape
            )
            self._index += steps
            self._time = (self._time + gap).limit_denominator(10**9)
        self._last, self.broken = frame, False
        info = dict(without_runtime_info(frame).info)
        duration = info.pop("duration", None)
        if isinstance(duration, float) and 0 < duration < _LONGEST_GAP and not self.stream.live:
            info["duration"] = duration
        if not (isinstance(info.get("sent_after"), float) and 0 <= info["sent_after"] < _LONGEST_GAP):
            info.pop("sent_after", None)
        return Frame(frame.image, self._index, self._time, {**info, "cut": cut}, frame.layers)


def _believed(stream: Stream) -> Stream:
    name = "".join("_" if letter in "/\\:" else letter for letter in _printable(stream.name)).lstrip(".")
    rate = stream.rate if stream.rate and _RATES[0] <= stream.rate <= _RATES[1] else None
    return replace(
        stream, name=name or "stream", path=None, rate=rate, start=Fraction(0), sound=None, faces_user=False
    )


def _ending(end: End, lost: int) -> End:
    if lost:
        return End(complete=False, error=f"{lost} of a lossless stream's messages had to be rejected")
    if end.complete and not end.error:
        return End()
    return End(complete=False, error=f"the sender: {_printable(end.error or 'stopped before the end')}")


def _misfit(frame: Frame) -> str | None:
    try:
        checked(frame.image, frame.layers)
    except Misuse as misfit:
        return f"the sender {misfit}"
    return None


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text[:240]))
