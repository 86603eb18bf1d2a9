"""The `sam` method on one core, against the model as its makers run it. It needs enhstream[sam]."""

import time
from collections.abc import Iterator
from itertools import islice

import enhstream
from benchmarks.table import DATA, Row, best_time
from enhstream import Pipeline
from enhstream.media.masks import read_mask
from enhstream.models import sam

CLIP, MASK = DATA / "davis/videos/tennis.mp4", DATA / "davis/masks/tennis/00000.png"


def rows() -> Iterator[Row]:
    first, *pictures = (frame.image for frame in islice(enhstream.read(CLIP), 5))
    enhstream.segment(pictures[0], "sam", device="cpu", points=[(430, 240)])
    at_first = best_time(lambda: enhstream.segment(first, "sam", device="cpu", points=[(430, 240)]), 1)
    both = [(430, 240), (420, 300)]
    # Once only: a repeat would find its close view already encoded.
    click = best_time(lambda: enhstream.segment(first, "sam", device="cpu", points=both), 1)
    yield Row("A further click on a 480p picture", click, "The first click", at_first)

    started = time.process_time()
    with Pipeline.from_config("sam", input=CLIP, first_mask=MASK, device="cpu").frames() as frames:
        count = sum(1 for _ in frames)
    ours = (time.process_time() - started) / count
    peer = sam.Sam("facebook/sam2.1-hiera-tiny", 1024, "cpu")
    memories = [peer.remembered(first, read_mask(MASK).astype("float32"))]
    for picture in pictures[:3]:  # until its memory is as full as ours gets, which is half of its own default
        memories, _ = peer.followed(memories, picture)
    for precision in ("bfloat16",) * peer._halves + ("float32",):
        peer._halves = precision == "bfloat16"
        theirs = best_time(lambda: peer.followed(memories, pictures[3]), 1)
        yield Row(
            "A 480p frame of a file", ours, f"SAM 2.1 on every frame at 1024 px, in {precision}", theirs
        )
