from contextlib import closing

import cv2
import numpy as np
import pytest

from enhstream import UserError
from enhstream.api.configs import configure, for_method
from enhstream.media.review import NAME, listed_pictures, update_list
from enhstream.offline.batch import run_folder
from enhstream.ui.editor.editor import open_job
from tests.scenes import RED, disc, painted, wall


def test_a_folder_job_lists_only_what_deserves_a_look_and_a_later_one_mends_the_list(tmp_path):
    (shop := tmp_path / "shop").mkdir()
    clear, listing = painted(wall(), (disc(160, 120, 60), RED)), tmp_path / "out" / NAME

    def run(**options):
        run_folder(configure(for_method("guided"), input=shop, outputs=f"{tmp_path}/out/", **options), jobs=1)

    cv2.imwrite(shop / "clear.png", clear)
    cv2.imwrite(shop / "émpty one.png", np.full_like(clear, 200))
    run()
    assert listed_pictures(listing) == [shop / "émpty one.png"] and "no subject" in listing.read_text()
    cv2.imwrite(shop / "new.png", clear)
    run(skip_existing=True)
    assert listed_pictures(listing) == [shop / "émpty one.png"]
    cv2.imwrite(shop / "émpty one.png", clear)
    run(overwrite=True)
    assert not listing.exists()


def test_the_editor_opens_the_listed_pictures_alone(tmp_path):
    for name in "abc":
        cv2.imwrite(tmp_path / f"{name}.png", painted(wall(), (disc(160, 120, 60), RED)))
    update_list(tmp_path, {tmp_path / "b.png": "why", tmp_path / "c.png": None})
    with closing(open_job(for_method("guided"), tmp_path / NAME, tmp_path / "edit")) as job:
        assert (job.state()["count"], job.place(0)) == (1, "b.png")


def test_a_users_own_file_of_that_name_is_left_alone(tmp_path):
    (tmp_path / NAME).write_text("mine")
    update_list(tmp_path, {tmp_path / "a.png": "why"})
    assert (tmp_path / NAME).read_text() == "mine"


def test_a_list_of_pictures_that_are_gone_is_refused(tmp_path):
    update_list(tmp_path, {tmp_path / "a.png": "why"})
    with pytest.raises(UserError, match="no picture"):
        listed_pictures(tmp_path / NAME)
