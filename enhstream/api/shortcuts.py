"""One-call ways to read a file and to segment a picture."""

import os
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any

from enhstream.api import configs
from enhstream.api.inputs import MaskLike, Points, as_prompt, as_prompts
from enhstream.api.pictures import PictureLike, as_frame
from enhstream.errors import UserError
from enhstream.stream.entry import Entry
from enhstream.stream.frame import End, Frame, Stream
from enhstream.stream.stage import Source
from enhstream.stream.walker import Walker
from enhstream.track.prompt import NO_PROMPTS, Prompt, check_names, takes_prompts


def read(source: str | os.PathLike[str], **options: Any) -> Generator[Frame]:
    """Yield the frames of a video, a still, a folder, a camera or a URL: upright, in RGB, with their times.

    `options` are parameters of the `capture` stage. A folder's bad files are reported after its good ones.

    >>> next(read("demo")).image.shape
    (720, 1280, 3)
    """
    capture = Entry("capture", "capture", {"source": os.fspath(source), **options}).build()
    assert isinstance(capture, Source)
    failures = []
    capture.open()
    with closing(capture):
        for message in capture.messages():
            if isinstance(message, Frame):
                yield message
            elif isinstance(message, End) and message.error:
                failures.append(message.error)
    if failures:
        raise UserError("\n".join(failures))


def segment(
    picture: PictureLike | str | os.PathLike[str],
    method: str = configs.DEFAULT_METHOD,
    *,
    box: Sequence[float] | None = None,
    points: Points = (),
    not_points: Points = (),
    first_mask: MaskLike | None = None,
    objects: Mapping[str, Mapping[str, Any]] | Iterable[Prompt] = (),
    render: str | None = None,
    settings: Mapping[str, Any] | None = None,
    **parameters: Any,
) -> Frame:
    """Find the subject of one picture: a file, its bytes, an RGB array or a Pillow image.

    `method` names a shipped config. Each of `parameters` goes to the `segment` stage if it has that one, and
    else to the one stage that does, as `size` goes to `resize`; `settings` name their stage. The result has
    `mask`, `alpha` and `objects`, and with a `render` style a `picture`.

    `objects` chooses several, as in `{"dog": {"points": [(40, 30)]}, "cat": {"box": (5, 5, 20, 20)}}`.

    >>> import numpy as np
    >>> picture = np.zeros((40, 60, 3), np.uint8)
    >>> picture[10:30, 20:40] = 200
    >>> int(segment(picture, method="ncut", size=60).mask.sum())
    400
    """
    config = configs.configure(configs.for_method(method), render=render, settings=settings)
    last = next(entry for entry in reversed(config.trunk()) if render or entry.kind != "render").name
    for name, value in parameters.items():
        own = "segment" in config and name in config["segment"].cls.model_fields
        config = configs.with_keyword(config, [config["segment"]] if own else config.trunk(), name, value)
    frame = _only_frame(picture) if isinstance(picture, str | os.PathLike) else as_frame(picture)
    prompts = [as_prompt(points, not_points, box, mask=first_mask), *as_prompts(objects)]
    check_names(prompts := [one for prompt in prompts for one in prompt.loaded()])
    requests = [request for prompt in prompts for request in prompt.requests()]
    walker = Walker(config, config.feeding(last))
    if requests and not takes_prompts(node.stage for node in walker.nodes.values()):
        raise UserError(NO_PROMPTS)
    with walker:
        walker.walk(Stream(still=True))
        result = walker.process(frame, requests)
        walker.walk(End())
    if result.dropped_by:
        raise UserError(f"stage '{result.dropped_by}' dropped the picture")
    return result.frame


def _only_frame(path: str | os.PathLike[str]) -> Frame:
    with closing(read(path)) as frames:
        frame = next(frames)
        if next(frames, None) is not None:
            raise UserError(f"{path} has more than one picture; use Pipeline.from_config('video', input=...)")
    return frame
