"""The one way that this package compiles numerical kernels."""

import logging
import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba
from numba.core import event

_config: Any = numba.config  # its settings are made at run time


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function with numba: serial, without the GIL, and cached on disk.

    Use it as `@kernel`, or with numba's options as `@kernel(fastmath=True)`. Division by zero follows NumPy.
    The cache notices changes to a kernel's own file only, so keep kernels that call each other together.
    Read-only, writable and strided arrays each compile anew, so always pass an argument the same kind.
    """
    if function is None:
        return partial(kernel, **options)
    compiled = numba.njit(function, **{"nogil": True, "error_model": "numpy", **options})
    if not _config.DISABLE_JIT:
        _cache(compiled)
        _notice.kernels.add(compiled)
    return compiled


def _cache(compiled: Any) -> None:
    """Cache beside the source, else in the home folder, else in a private temporary one, else nowhere."""
    try:
        compiled.enable_caching()
    except RuntimeError:
        chosen = _config.CACHE_DIR
        with suppress(OSError, RuntimeError):
            _config.CACHE_DIR = str(_private_folder())
            compiled.enable_caching()
        _config.CACHE_DIR = chosen


def _private_folder() -> Path:
    """A temporary folder that only this user can write to, since a cache holds code."""
    user = os.getuid() if hasattr(os, "getuid") else None  # on Windows, each user has their own
    folder = Path(tempfile.gettempdir()) / f"enhstream-kernels-{user}"
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if user is not None and (found.st_uid != user or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o22):
        raise PermissionError(f"{folder} is not private")
    return folder


class _CompileNotice(event.Listener):
    """Explains the first run's pause. numba reports a compilation only when its cache has missed."""

    def __init__(self) -> None:
        self.kernels: set[Any] = set()
        self.given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"] in self.kernels:
            self.given = True
            logging.getLogger("enhstream").info("Compiling for this machine. Later runs start at once.")

    def on_end(self, ended: event.Event) -> None:
        pass


_notice = _CompileNotice()
event.register("numba:compile", _notice)
