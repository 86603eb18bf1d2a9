import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of labelled data and sample media."""
    folder = Path(os.environ.get("ENHSTREAM_SHARED", Path(__file__).parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip(f"no shared data at {folder}; set ENHSTREAM_SHARED")
    return folder.resolve()
