import subprocess
import sys

import cv2
import pytest

from tests.scenes import wall

SCRIPT = """
import sys
import enhstream
from enhstream.stages.smooth import _mixed

class Witness(enhstream.Sink):
    def open(self):
        print(bool(_mixed.signatures))

    def process(self, frame):
        return frame

source = {"source": sys.argv[1], "live": sys.argv[2] == "True"}
enhstream.Pipeline.from_config({"stages": [{"capture": source}, {"use": "guided"}, Witness()]}).run()
"""


@pytest.mark.parametrize("is_live", [True, False])
def test_kernels_are_loaded_before_the_first_frame_only_if_that_cannot_wait(tmp_path, is_live):
    cv2.imwrite(picture := tmp_path / "a.png", wall())
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT, picture, str(is_live)], text=True)
    assert printed.split() == [str(is_live)]
