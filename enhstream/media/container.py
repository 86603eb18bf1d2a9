"""Open an input with FFmpeg, and find its picture track."""

import os
import re
import ssl
import sys
import warnings
from pathlib import Path
from time import monotonic
from typing import cast

import av
import certifi
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from enhstream.errors import UserError
from enhstream.media.errors import cause
from enhstream.media.picture import MAX_STILL_PIXELS

STDIN = "-"
TIMEOUT = 5.0
DECODER_LIMITS = {"max_pixels": str(MAX_STILL_PIXELS)}

_URL = re.compile(r"(rtsps?|https?)://(?:.*@)?([^/?#]*)", re.I | re.S)
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf", "concat"}  # FFmpeg draws text files, and follows lists
_LOW_DELAY = {"probesize": "32", "analyzeduration": "1"}

# Which options apply is not known until the input is open, and PyAV warns of the rest.
warnings.filterwarnings("ignore", "The demuxer did not use", module=__name__)


def is_url(source: Path | str) -> bool:
    return isinstance(source, str) and bool(_URL.match(source))


def describe(source: Path | str) -> str:
    """What messages call an input. Of a URL only the host is kept: cameras take passwords in every part."""
    if isinstance(source, str) and (url := _URL.match(source)):
        return f"{url[1]}://{url[2]}"
    return "standard input" if source == STDIN else str(source)


def open_input(
    source: Path | str, timeout: float = TIMEOUT, live: bool = False, with_sound: bool = False
) -> InputContainer:
    """Open a file, a URL or standard input."""
    name = describe(source)
    options = {"fflags": "-genpts"}
    if is_url(source):
        scheme, _, rest = str(source).partition(":")
        address = f"{scheme.lower()}:{rest}"
        options |= _network_options() | ({} if with_sound else {"allowed_media_types": "video"})
        options |= _LOW_DELAY if live or address.startswith("rtsp") else _resuming(timeout)
    elif source == STDIN:
        address = "fd:"
        options |= {"protocol_whitelist": "fd"} | (_LOW_DELAY if live else {})
    else:
        _check_file(Path(source))
        address = f"file:{source}"  # or a colon in the name would make it a protocol
        options |= {"protocol_whitelist": "file"} | ({"pattern_type": "none"} if "%" in address else {})
    began, patience = monotonic(), timeout if is_url(source) else None
    # Where FFmpeg notices a stall itself, it needs time to connect again.
    waits = (patience, 4 * patience) if patience and "rw_timeout" in options else patience
    try:
        container = av.open(address, options=DECODER_LIMITS, container_options=options, timeout=waits)
    except av.FFmpegError as error:
        if (
            patience and monotonic() - began >= patience
        ):  # which error a timeout gives depends on the protocol
            problem = f"no answer in {patience:g} s"
        elif isinstance(error, PermissionError) or (is_url(source) and not isinstance(error, ValueError)):
            problem = cause(error)
        else:
            problem = "damaged, or not a picture or video"
    else:
        if container.format.name not in _TEXT_FORMATS:
            return container
        container.close()
        problem = "text, not a picture or video"
    # Raised out here, so that FFmpeg's exception, which holds the whole URL, is not chained to it.
    raise UserError(f"{name}: {problem}")


def has_flag(container: InputContainer, flag: av.format.Flags) -> bool:
    return bool(container.format.flags & cast(int, flag.value))


def picture_track(container: InputContainer, name: str) -> VideoStream:
    """The track that a player would show: not cover art, and a video before its thumbnail."""
    tracks = [track for track in container.streams.video if not track.disposition & Disposition.attached_pic]
    if not tracks:
        raise UserError(f"{name}: no video in it" + (", only sound" if container.streams.audio else ""))
    readable = [track for track in tracks if track.codec_context is not None]
    if not readable:
        raise UserError(f"{name}: its video codec is not supported")
    return max(readable, key=lambda track: (track.frames != 1, bool(track.disposition & Disposition.default)))


def _check_file(path: Path) -> None:
    try:
        size = path.stat().st_size
    except (OSError, ValueError) as error:
        raise UserError(f"{path}: {cause(error)}") from None
    if size == 0 and path.is_file():
        raise UserError(f"{path}: the file is empty")


def _resuming(timeout: float) -> dict[str, str]:
    """A file on a server that takes ranges goes on from where a connection stalled or dropped."""
    retries = {"reconnect_max_retries": "2", "reconnect_delay_max": "1"}
    return {"reconnect": "1", "rw_timeout": str(round(timeout * 10**6)), **retries}


def tls_options() -> dict[str, str]:
    """macOS and Windows have certificates of their own."""
    authorities = ssl.get_default_verify_paths().cafile
    if sys.platform == "linux":  # where the Pythons that uv installs may name a file that is not there
        return {"tls_verify": "1", "ca_file": authorities or certifi.where()}
    return {"tls_verify": "1"} | (
        {"ca_file": authorities} if authorities and "SSL_CERT_FILE" in os.environ else {}
    )


def _network_options() -> dict[str, str]:
    options, protocols = tls_options(), "http,https,tcp,udp,tls,rtp,crypto,httpproxy"
    if "ca_file" in options and sys.platform != "linux":  # macOS opens it through the whitelist
        protocols += ",file"
    return options | {"protocol_whitelist": protocols, "rtsp_flags": "prefer_tcp"}
