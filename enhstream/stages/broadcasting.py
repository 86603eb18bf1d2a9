"""What the sinks that other people watch over a network share."""

from fractions import Fraction

from pydantic import Field

from enhstream.errors import UserError
from enhstream.media.broadcast import Programme
from enhstream.media.decoder import stated_rate
from enhstream.media.encodings import Preset
from enhstream.media.samples import FileSamples, RingSamples, Samples
from enhstream.media.sound_spool import ring_beside
from enhstream.stream.frame import Frame, Stream
from enhstream.stream.stage import Sink


class Broadcasting(Sink):
    is_public = True

    preset: Preset = Field("veryfast", description="How much time H.264 spends on making the stream small.")
    crf: int = Field(23, ge=1, le=51, description="The loss in H.264: lower is better and larger.")
    bitrate: int | None = Field(
        None, ge=50, le=200_000, description="The most, in kbit/s. The default is about 4,000 for 720p at 30."
    )
    sound: bool = Field(True, description="Send the input's sound.")

    _sound: Samples | None = None

    @property
    def wants_sound(self) -> bool:
        return self.sound

    def check_input(self, many_streams: bool, transparent: bool) -> None:
        if transparent:
            raise UserError("H.264 has no transparency for a cutout; use the style blur or replace")
        if many_streams:
            raise UserError("a folder of stills is not one video; add --sequence, or write to a folder")

    def _programme(self, stream: Stream, live: bool) -> Programme:
        self._sound = _sound_of(stream) if self.sound else None
        return Programme(
            stated_rate(stream.rate), live, self._sound, "aac", self.preset, self.crf, self.bitrate
        )

    def _follow(self, frame: Frame) -> None:
        if self._sound:
            self._sound.looped_at = Fraction(frame.info.get("looped_at", 0))


def _sound_of(stream: Stream) -> Samples | None:
    if stream.sound and (ring := ring_beside(stream.sound)).exists():
        return RingSamples(ring, stream.start)
    return FileSamples.of(stream.path, stream.start) if stream.path and stream.path.is_file() else None
