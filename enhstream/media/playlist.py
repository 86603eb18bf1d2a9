"""The files of an HLS output."""

import re
import secrets
from pathlib import Path

import av
from av.container import OutputContainer

from enhstream.errors import UserError
from enhstream.media.files import discard, partial_name, publish


def check_place(path: Path) -> None:
    if found := re.search(r"%[0-9]*[dv]", str(path.absolute())):
        raise UserError(
            f"{path.absolute()}: FFmpeg would put a number in place of {found[0]}; choose another output"
        )


class Playlist:
    """Each run's segments have names of their own, so that neither a cache nor a failed run mixes two up.

    With a `window`, it is live, and has its own name from the start. Else it is partial until it is whole.
    """

    def __init__(self, path: Path, seconds: int, window: int | None) -> None:
        self._path, self._seconds, self._window = path, seconds, window
        self._written = path if window else partial_name(path)
        self._stem = re.sub(r"[^A-Za-z0-9_-]", "_", path.stem)[:100]  # a playlist holds addresses
        self._earlier = self._segments()

    def opened(self) -> OutputContainer:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        folder = self._path.parent.absolute()
        options = {
            "hls_time": str(self._seconds),
            "hls_segment_filename": f"{folder}/{self._stem}-{secrets.token_hex(4)}-%05d.ts",
            "hls_list_size": str(self._window or 0),
            "hls_flags": "independent_segments+temp_file" + "+delete_segments" * bool(self._window),
        }
        if self._window:
            self._discard_earlier()
        else:
            options["hls_playlist_type"] = "vod"
        return av.open(str(self._written.absolute()), "w", "hls", container_options=options)

    def finish(self, complete: bool, overwrite: bool) -> Path:
        """Returns where the playlist now is."""
        if self._window or not complete:
            return self._written
        publish(self._written, self._path, overwrite)
        self._discard_earlier()
        return self._path

    def _segments(self) -> list[Path]:
        """Of the run that wrote the playlist which is there now, and no other file."""
        text = self._path.read_text(errors="replace") if self._path.is_file() else ""
        runs = set(re.findall(rf"^({self._stem}-[0-9a-f]{{8}})-[0-9]+\.ts$", text, re.M))
        return [segment for run in runs for segment in self._path.parent.glob(f"{run}-*.ts*")]

    def _discard_earlier(self) -> None:
        for segment in self._earlier:
            discard(segment)
