"""`enhstream learn`: fit a prior to labelled pictures, and find out by cross-validation whether it helps."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from enhstream.api.configs import DEFAULT_METHOD, for_method
from enhstream.errors import UserError
from enhstream.media.files import check_target, write_whole
from enhstream.models.learned import Example, Learned, example, sampled
from enhstream.offline import html
from enhstream.offline.datasets import Item
from enhstream.offline.evaluation import Estimate, evaluate
from enhstream.offline.labelled import read_labelled
from enhstream.offline.pool import Advance
from enhstream.offline.previews import LEGEND
from enhstream.offline.scoring import Score
from enhstream.stream.config import Config

FEWEST, MOST, FOLDS, WORST = 5, 120, 5, 8
FILES = ("model.npz", "best.yaml", "report.html")


@dataclass(frozen=True)
class Lesson:
    before: list[Score]
    after: list[Score]
    """Each by a model that had not seen it."""
    pictures: int
    shares_videos: bool

    @property
    def gain(self) -> Estimate:
        return Estimate.of(
            [after.iou - before.iou for before, after in zip(self.before, self.after, strict=True)]
        )

    @property
    def helps(self) -> bool:
        return self.gain.mean > self.gain.margin

    def account(self) -> list[str]:
        """The result in a few sentences, the verdict last."""
        before, after = ([score.iou for score in scores] for scores in (self.before, self.after))
        gain = self.gain
        if self.helps:
            verdict = "Learning helps: run best.yaml."
        elif gain.mean < -gain.margin:
            verdict = "The default method does better on these pictures: keep to that, or label more."
        else:
            verdict = "The gain is within noise: these pictures do not show that best.yaml is better."
        caution = " A video's other frames took part, so expect less in another scene." * self.shares_videos
        return [
            f"Learnt from {self.pictures} labelled pictures.",
            f"Cross-validated IoU: {Estimate.of(before)} by the default method, {Estimate.of(after)} after "
            f"learning; a gain of {gain} (95% intervals).{caution}",
            verdict,
        ]


def pipeline(model: Path) -> Config:
    """The camera, through the learnt prior, to the browser."""
    stages = [
        {"capture": {"source": "camera"}},
        {"resize": {"size": 200}},
        {"learned": {"model": str(model.absolute())}},
        {"segment": {"method": "guided"}},
        *("align", "smooth", "upscale", "render"),
        {"web": {"mirror_preview": True}},
    ]
    return Config.parse({"stages": stages})


def learn(
    items: Sequence[Item],
    out: Path,
    overwrite: bool = False,
    advance: Advance = lambda done, total, words: None,
) -> Lesson:
    for name in FILES:
        check_target(out / name, overwrite)
    parts = _parts(items)
    examples = [list(_examples(part)) for part in parts]
    count = sum(map(len, examples))
    samples = [[sampled(one, count) for one in some] for some in examples]

    def fitted(numbers: Sequence[int]) -> Learned:
        drawn = [rows for number in numbers for rows in samples[number]]
        return Learned.fitted_to([one for number in numbers for one in examples[number]], drawn)

    model = fitted(range(len(parts)))
    after: dict[int, Score] = {}
    with tempfile.TemporaryDirectory() as folder:
        for fold in range(FOLDS):
            advance(fold, FOLDS + 1, "")
            trial, held = Path(folder, "model.npz"), range(fold, len(parts), FOLDS)
            trial.write_bytes(
                fitted([number for number in range(len(parts)) if number not in held]).as_bytes()
            )
            scores = evaluate(
                pipeline(trial), [parts[number] for number in held], previews=True, jobs=1
            ).scores
            after.update(zip(held, scores, strict=True))
    advance(FOLDS, FOLDS + 1, "")
    before = evaluate(for_method(DEFAULT_METHOD), parts, previews=True, jobs=1).scores
    shares_videos = len({part.source for part in parts}) < len(parts)
    lesson = Lesson(before, [after[number] for number in range(len(parts))], count, shares_videos)
    contents = model.as_bytes(), pipeline(out / FILES[0]).to_yaml().encode(), _report(lesson, out)
    for name, data in zip(FILES, contents, strict=True):
        write_whole(out / name, data, overwrite)
    return lesson


def _parts(items: Sequence[Item]) -> list[Item]:
    """Items with at most `MOST` labelled frames in all. Too few videos are cut up, for the folds."""
    labelled = [(item, index) for item in items for index, mask in enumerate(item.masks) if mask]
    if len(labelled) < FEWEST:
        raise UserError(f"learning needs {FEWEST} labelled pictures or frames, but there are {len(labelled)}")
    kept: dict[tuple[Item, int], set[int]] = {}
    for number in np.unique(np.linspace(0, len(labelled) - 1, MOST).round().astype(int)):
        item, index = labelled[number]
        kept.setdefault((item, FOLDS * number // len(labelled) * (len(items) < FOLDS)), set()).add(index)
    return [
        replace(item, masks=tuple(item.masks[n] if n in indices else None for n in range(max(indices) + 1)))
        for (item, _), indices in kept.items()
    ]


def _examples(item: Item) -> Iterator[Example]:
    return (
        example(packet.frame.image, truth) for _, packet, truth in read_labelled(item) if truth is not None
    )


def _report(lesson: Lesson, out: Path) -> bytes:
    *facts, verdict = lesson.account()
    worst = sorted(zip(lesson.before, lesson.after, strict=True), key=lambda pair: pair[1].iou)[:WORST]
    body = [
        html.text("h1", "What was learnt"),
        html.text("p", " ".join(facts)),
        f"<p>{html.text('strong', verdict)}</p>",
        html.text(
            "pre", f"enhstream run {out / FILES[1]}\nenhstream run {out / FILES[1]} -i INPUT -o OUTPUT"
        ),
        html.text("h2", "The worst pictures, before and after"),
        html.text("p", f"Each is by a model that had not seen it. {LEGEND}"),
        *(html.pair(before, after) for before, after in worst),
    ]
    return html.page("What was learnt", body).encode(errors="replace")
