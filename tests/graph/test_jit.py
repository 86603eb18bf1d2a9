import os
import subprocess
import sys

SCRIPT = """
import logging
logging.basicConfig(level=logging.INFO)
from enhstream.graph.jit import kernel

@kernel
def add(x):
    return x + 1

@kernel(fastmath=True)
def double(x):
    return 2 * x

print(double(add(2)))
"""


def notices(script, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    done = subprocess.run(
        [sys.executable, script], env=inherited | environment, capture_output=True, text=True
    )
    assert done.stdout.strip() == "6", done.stderr
    return done.stderr.count("Compiling")


def test_only_the_first_run_compiles_if_there_is_anywhere_to_write(tmp_path):
    script, blocked = tmp_path / "script.py", tmp_path / "__pycache__"
    script.write_text(SCRIPT)
    blocked.touch()  # a file in a folder's place stops root too
    homeless = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    assert [notices(script, **homeless) for _ in range(2)] == [1, 1]
    assert [notices(script, **homeless, NUMBA_CACHE_DIR=str(tmp_path / "cache")) for _ in range(2)] == [1, 0]
