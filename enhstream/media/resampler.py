"""Make decoded sound gapless, so that counting its samples keeps it in step."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
import av.filter

RATE = 48000


class Resampler:
    """Gaps become silence. A result's `pts` counts samples, from `first` or else from the first frame's."""

    def __init__(self, sample_format: str, layout: str, first: int | None = None) -> None:
        self._wanted = f"sample_fmts={sample_format}:channel_layouts={layout}"
        self._next = first
        self._kind: tuple[str, str, int] | None = None

    def resample(self, frame: av.AudioFrame, tick: Fraction) -> Iterator[av.AudioFrame]:
        """`tick` is the unit of the frame's `pts`."""
        if self._next is None:
            self._next = round((frame.pts or 0) * tick * RATE)
        if self._kind != (kind := (frame.format.name, frame.layout.name, frame.sample_rate)):
            self._kind, self._graph = kind, self._new_graph(frame, tick, self._next)
        self._graph.push(frame)
        with suppress(av.BlockingIOError):
            while True:
                result = self._graph.pull()
                assert isinstance(result, av.AudioFrame)
                result.pts, result.time_base = self._next, Fraction(1, RATE)
                self._next += result.samples
                yield result

    def _new_graph(self, frame: av.AudioFrame, tick: Fraction, first: int) -> av.filter.Graph:
        graph = av.filter.Graph()
        source = graph.add_abuffer(
            sample_rate=frame.sample_rate, format=frame.format.name, layout=frame.layout.name, time_base=tick
        )
        gapless = f"async=1:min_hard_comp=0.02:first_pts={first * frame.sample_rate // RATE}"
        graph.link_nodes(
            source,
            graph.add("aresample", f"{RATE}:{gapless}"),
            graph.add("aformat", self._wanted),
            graph.add("abuffersink"),
        ).configure()
        return graph
