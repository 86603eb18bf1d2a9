"""Give decoded frames the shape that a player would show."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, groupby

import av
import av.filter
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer

from enhstream.media.decoder import Decoded
from enhstream.media.picture import Size


def orientation(frame: av.VideoFrame) -> np.ndarray:
    """The 2×2 matrix that takes a stored pixel's (x, y) row vector to where it is shown."""
    # `frame.side_data` would tie the frame into a cycle, and keep its pixels until the next collection.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    return (
        np.eye(2) if matrix is None else np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2] / 65536
    )


def icc_profile(frame: av.VideoFrame) -> bytes | None:
    profile = SideDataContainer(frame).get("ICC_PROFILE")  # type: ignore[call-arg]
    return None if profile is None else bytes(profile)


def upright(pixels: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Turn and mirror by an `orientation`, to the nearest quarter turn."""
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        pixels, matrix = cv2.transpose(pixels), matrix[::-1]
    across, down = matrix.diagonal() < 0
    return cv2.flip(pixels, -1 if across and down else int(across)) if across or down else pixels


def square_size(frame: av.VideoFrame, pixel_aspect: Fraction) -> Size:
    """The frame's size once its pixels are square."""
    return max(1, round(frame.width * pixel_aspect)), frame.height


def deinterlaced(frames: Iterable[Decoded]) -> Iterator[Decoded]:
    """The same frames, one for one, without the combing of those that are interlaced."""
    for (interlaced, *_), run in groupby(frames, lambda one: _kind(one.frame)):
        yield from (_filtered if interlaced else iter)(run)


def _kind(frame: av.VideoFrame) -> tuple[bool, int, int, str]:
    return frame.interlaced_frame, frame.width, frame.height, frame.format.name


def _filtered(frames: Iterator[Decoded]) -> Iterator[Decoded]:
    head = next(frames)
    first = head.frame
    graph = av.filter.Graph()
    source = graph.add(
        "buffer",
        f"video_size={first.width}x{first.height}:pix_fmt={first.format.name}:time_base=1/1"
        f":colorspace={first.colorspace}:range={first.color_range}",
    )
    graph.link_nodes(source, graph.add("bwdif", "mode=send_frame"), graph.add("buffersink")).configure()
    waiting = []
    for one in chain([head], frames, [None]):
        if one is not None:
            waiting.append(one)
        graph.vpush(one.frame if one else None)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                result = graph.vpull()
                yield waiting.pop(0)._replace(frame=result)
