"""Read `--point`, `--not-point`, `--box`, `--mask` and `--objects`."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from enhstream.errors import UserError

_FORMS = {"point": "X,Y", "not-point": "X,Y", "box": "X,Y,W,H", "mask": "FILE", "objects": "FILE"}
_PARTS = re.compile(r"\s*(?:(?P<name>[^=:/\\]*?)\s*=)?\s*(?:(?P<frame>[0-9]{0,9})\s*:)?(?P<rest>.*)", re.S)


def parse_choices(given: Mapping[str, Sequence[str]], typed: Sequence[str] = ()) -> list[dict[str, Any]]:
    """The `choices` of `segment` that each option's texts stand for, in the order in which they were `typed`.

    >>> parse_choices({"point": ["dog=7:3,4"], "box": ["1,2,30,40"]}, ["1,2,30,40", "dog=7:3,4"])
    [{'box': [1.0, 2.0, 30.0, 40.0]}, {'object': 'dog', 'frame': 7, 'points': [[3.0, 4.0]]}]
    """

    def place(pair: tuple[str, str]) -> int:
        forms = pair[1], f"--{pair[0]}={pair[1]}"
        return next((number for number, word in enumerate(typed) if word in forms), 0)

    choices: dict[object, dict[str, Any]] = {}
    for option, text in sorted(((one, text) for one, texts in given.items() for text in texts), key=place):
        name, frame, rest = _parts(option, text)
        where = {key: value for key, value in (("object", name), ("frame", frame)) if value is not None}
        choice = choices.setdefault((option == "objects" and text, *where.items()), where)
        value = rest if _FORMS[option] == "FILE" else _numbers(rest, f"--{option} {text}", _FORMS[option])
        if option.endswith("point"):
            choice.setdefault(f"{option.replace('-', '_')}s", []).append(value)
        elif choice.setdefault(option, value) is not value:
            raise UserError(
                f"--{option} is given twice for one object in frame {frame or 0}. "
                f"For two objects, name each, as in --{option} left={_FORMS[option]}"
            )
    return [*choices.values()]


def _parts(option: str, text: str) -> tuple[str | None, int | None, str]:
    """The name, the frame and the rest. A file's own name may hold = or :."""
    parts = _PARTS.fullmatch(text)
    if not parts or (_FORMS[option] == "FILE" and os.path.isfile(text)):
        return None, None, text
    if option == "objects" and parts["name"]:
        raise UserError(f"--objects {text}: no such file. Its objects are named by their numbers")
    return parts["name"], int(parts["frame"]) if parts["frame"] else None, parts["rest"]


def _numbers(text: str, given: str, form: str) -> list[float]:
    try:
        return [float(part) for part, _ in zip(text.split(","), form.split(","), strict=True)]
    except ValueError:
        raise UserError(
            f"{given}: write {form}, in pixels from the top left corner; FRAME:{form} for a later frame; "
            f"or NAME=FRAME:{form} for one of several objects"
        ) from None
