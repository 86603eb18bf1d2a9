"""The one way that this package compiles numerical kernels."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
import numpy as np
from numba.core import event

_config: Any = numba.config  # its settings are made at run time

# Once glibc has freed a block this large, it keeps smaller ones for reuse. Until then it gives a kernel's
# arrays back to the system after each call, and fetching their pages anew takes up to a third of the time.
np.empty(8 << 20, np.uint8)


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
        with suppress(RuntimeError):  # nowhere to write: NUMBA_CACHE_DIR names a place
            compiled.enable_caching()
        _notice.kernels.add(compiled)
    return compiled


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
