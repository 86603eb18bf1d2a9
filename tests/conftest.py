import os
from pathlib import Path

import pytest

# Tests run side by side, so the libraries' own thread pools would only compete.
for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ.setdefault(pool, "1")


@pytest.fixture(scope="session")
def shared():
    """The folder of labelled data and sample media."""
    folder = Path(os.environ.get("ENHSTREAM_SHARED", Path(__file__).parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip(f"no shared data at {folder}; set ENHSTREAM_SHARED")
    return folder.resolve()
