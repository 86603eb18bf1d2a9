import os
import tempfile
from pathlib import Path

import pytest

# Tests run side by side, so the libraries' own thread pools would only compete.
for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ.setdefault(pool, "1")
# The console keeps a secret there.
_CONFIG = tempfile.TemporaryDirectory()
os.environ["XDG_CONFIG_HOME"] = _CONFIG.name


@pytest.fixture(scope="session")
def shared():
    """The folder of labelled data and sample media."""
    folder = Path(os.environ.get("ENHSTREAM_SHARED", Path(__file__).parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip(f"no shared data at {folder}; set ENHSTREAM_SHARED")
    return folder.resolve()


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    from tests.browsers import launched

    with launched(request.param) as browser:
        yield browser


@pytest.fixture
def page(browser, request):
    errors = []
    with browser.new_context(**getattr(request, "param", {})) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    # Firefox reports it as an error when a page is left while one of its sockets is connecting.
    assert not [error for error in errors if "interrupted while the page was loading" not in error.message]
