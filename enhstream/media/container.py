"""Open an input with FFmpeg, and find its picture track."""

import re
import ssl
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from enhstream.media.errors import MediaError, cause

STDIN = "-"
TIMEOUT = 5.0

_URL = re.compile(r"(rtsps?|https?)://(?:.*@)?([^/?#]*)", re.I | re.S)
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf", "concat"}  # FFmpeg draws text files, and follows lists
_LOW_DELAY = {"probesize": "32", "analyzeduration": "1"}
# PyAV 18 fails on tags that are not UTF-8 without this argument, and PyAV 19 has dropped it.
_LENIENT: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


def is_url(source: Path | str) -> bool:
    return isinstance(source, str) and bool(_URL.match(source))


def describe(source: Path | str) -> str:
    """What messages call an input. Of a URL only the host is kept: cameras take passwords in every part."""
    if isinstance(source, str) and (url := _URL.match(source)):
        return f"{url[1]}://{url[2]}"
    return "standard input" if source == STDIN else str(source)


def open_input(source: Path | str, timeout: float = TIMEOUT, live: bool = False) -> InputContainer:
    """Open a file, a URL or standard input."""
    name = describe(source)
    options = {"fflags": "-genpts"}
    if is_url(source):
        scheme, _, rest = str(source).partition(":")
        address = f"{scheme.lower()}:{rest}"
        options |= _network_options(live or address.startswith("rtsp"))
    elif source == STDIN:
        address = "fd:"
        options |= {"protocol_whitelist": "fd"} | (_LOW_DELAY if live else {})
    else:
        _check_file(Path(source))
        address = f"file:{source}"  # or a colon in the name would make it a protocol
        options |= {"protocol_whitelist": "file", "pattern_type": "none"}
    try:
        patience = timeout if is_url(source) else None
        container = av.open(address, container_options=options, timeout=patience, **_LENIENT)
    except (av.InvalidDataError, av.EOFError):
        problem = "damaged, or not a picture or video"
    except av.ExitError:
        problem = f"no answer in {timeout:g} s"
    except av.FFmpegError as error:
        problem = cause(error)
    else:
        if container.format.name not in _TEXT_FORMATS:
            return container
        container.close()
        problem = "text, not a picture or video"
    # Raised out here, so that FFmpeg's exception, which holds the whole URL, is not chained to it.
    raise MediaError(f"{name}: {problem}")


def picture_track(container: InputContainer, name: str) -> VideoStream:
    """The track that a player would show: not cover art, and a video before its thumbnail."""
    tracks = [track for track in container.streams.video if not track.disposition & Disposition.attached_pic]
    if not tracks:
        raise MediaError(f"{name}: no video in it" + (", only sound" if container.streams.audio else ""))
    readable = [track for track in tracks if track.codec_context is not None]
    if not readable:
        raise MediaError(f"{name}: its video codec is not supported")
    return max(readable, key=lambda track: (track.frames != 1, bool(track.disposition & Disposition.default)))


def _check_file(path: Path) -> None:
    try:
        size = path.stat().st_size
    except (OSError, ValueError) as error:
        raise MediaError(f"{path}: {cause(error)}") from None
    if size == 0 and path.is_file():
        raise MediaError(f"{path}: the file is empty")


def _network_options(low_delay: bool) -> dict[str, str]:
    options = {
        "protocol_whitelist": "http,https,tcp,tls,rtp,crypto,httpproxy",
        "rtsp_transport": "tcp",
        "allowed_media_types": "video",
        "tls_verify": "1",
    }
    if authorities := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authorities
    return options | (_LOW_DELAY if low_delay else {})
