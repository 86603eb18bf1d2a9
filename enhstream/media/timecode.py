"""Carry a video's timecode and reel name over, by which an editor conforms a clip to its original."""

import re
from fractions import Fraction
from pathlib import Path

from enhstream.errors import UserError
from enhstream.media.container import open_input, picture_track
from enhstream.media.decoder import fraction

TAGS = ("timecode", "reel_name")
_TIMECODE = re.compile(r"([0-9]+):([0-9]+):([0-9]+)([:;.])([0-9]+)")


def editing_tags(source: Path, first: int, rate: Fraction) -> dict[str, str]:
    """For a video at `rate` that begins with frame `first` of `source`."""
    try:
        with open_input(source) as container:
            track = picture_track(container, str(source))
            places = [container.metadata, *(one.metadata for one in (*container.streams.data, track))]
            found = {key.lower(): value for place in places for key, value in place.items()}
            own_rate = fraction(track.guessed_rate) or rate
    except UserError:
        return {}
    tags = {"timecode": advanced(found.get("timecode", ""), first, own_rate, rate)}
    return {key: value for key in TAGS if (value := (found | tags).get(key))}


def advanced(timecode: str, frames: int, rate: Fraction, new_rate: Fraction) -> str:
    """The timecode so many frames later, as a video at `new_rate` states it. Empty if there is none.

    >>> ntsc = Fraction(30000, 1001)
    >>> advanced("10:20:30:12", 40, 25, 25), advanced("00:00:59;29", 1, ntsc, ntsc)
    ('10:20:32:02', '00:01:00;02')
    """
    base, new_base = round(rate), round(new_rate)
    if not ((found := _TIMECODE.fullmatch(timecode)) and base and new_base):
        return ""
    hours, minutes, seconds, frame = map(int, found.group(1, 2, 3, 5))
    # Drop-frame timecode passes over the first numbers of each minute, but for every tenth.
    dropped = base // 15 if found[4] != ":" and base % 30 == 0 else 0
    minutes += 60 * hours
    count = (60 * minutes + seconds) * base + frame - dropped * (minutes - minutes // 10) + frames
    tens, rest = divmod(count, 600 * base - 9 * dropped)
    count += dropped * (9 * tens + max(0, rest - dropped) // (60 * base - dropped))
    seconds, frame = divmod(count, base)
    mark = ";" if dropped and new_base % 30 == 0 else ":"
    clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{clock}{mark}{frame * new_base // base:02}"
