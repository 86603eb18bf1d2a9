"""Keep libraries to one thread each. Stages run side by side, so their pools would only compete."""

import os

_OPENCV = "OPENCV_FOR_THREADS_NUM"
POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", _OPENCV)


def set_budget() -> None:
    """For this process's later imports, and for its children, unless the user has said otherwise."""
    for pool in POOLS:
        os.environ.setdefault(pool, "1")


def keep_budget() -> None:
    """On macOS and Windows, OpenCV does not read its variable."""
    if (threads := os.environ.get(_OPENCV, "")).isdecimal():
        import cv2

        cv2.setNumThreads(int(threads))
