"""Read `--point`, `--not-point`, `--box` and `--mask`."""

import re
from typing import Any

from enhstream.errors import UserError

_IN_FRAME = re.compile(r"\s*([0-9]{1,9})\s*:(.*)", re.S)


def parse_choices(
    points: list[str], not_points: list[str], boxes: list[str], masks: list[str]
) -> dict[str, Any]:
    """The parameters of `segment` that the options stand for."""
    frames: dict[int, dict[str, Any]] = {}
    given = {"points": points, "not_points": not_points, "box": boxes, "mask": masks}
    for name, option, text in (
        (n, f"--{n.removesuffix('s').replace('_', '-')}", t) for n in given for t in given[n]
    ):
        found = _IN_FRAME.fullmatch(text)
        number, rest = (int(found[1]), found[2]) if found else (0, text)
        choice = frames.setdefault(number, {})
        if name in ("points", "not_points"):
            choice.setdefault(name, []).append(_numbers(rest, f"{option} {text}", "X,Y"))
        elif name in choice:
            raise UserError(
                f"{option} is given twice for frame {number}; for several things, give a --point on each"
            )
        else:
            choice[name] = rest if name == "mask" else _numbers(rest, f"{option} {text}", "X,Y,W,H")
    first = {"first_mask" if name == "mask" else name: value for name, value in frames.pop(0, {}).items()}
    return first | {"choices": [{"frame": number, **frames[number]} for number in sorted(frames)]}


def _numbers(text: str, given: str, form: str) -> list[float]:
    try:
        return [float(part) for part, _ in zip(text.split(","), form.split(","), strict=True)]
    except ValueError:
        raise UserError(
            f"{given}: write {form}, in pixels from the top left corner, or FRAME:{form} for a later frame"
        ) from None
