"""Remove clicks and strokes."""

import cv2
import numpy as np

from enhstream import Prompt
from enhstream.track.cut import Cut
from enhstream.track.objects import State
from enhstream.track.prompting import Picks, Prompter
from tests.scenes import BLUE, RED, disc, painted, wall

LEFT, RIGHT = disc(80, 120, 40), disc(240, 120, 40)
PICTURE = painted(wall(), (LEFT, RED), (RIGHT, BLUE))


def prompter(pick, picks=None):
    return Prompter(PICTURE, PICTURE, Cut(), pick, is_still=True, picks=picks)


def test_a_remove_click_never_makes_the_mask_larger():
    rng = np.random.default_rng(0)

    def wayward(image, current, marks):
        seed = np.random.default_rng(hash(marks[:2]) % 2**32)
        return cv2.resize((seed.random((6, 8)) < 0.7).astype(np.float32), current.shape[::-1])

    for prompt in (Prompt(points=[(80, 120)]), Prompt(box=(20, 20, 280, 200)), Prompt(mask=LEFT | RIGHT)):
        masks = [prompter(wayward).obeyed(State(), [prompt]).objects[0].share > 0.5]
        for _ in range(3):
            y, x = rng.choice(np.argwhere(masks[-1])).tolist()
            prompt = prompt.then(Prompt(not_points=[(x, y)]))
            masks.append(prompter(wayward).obeyed(State(), [prompt]).objects[0].share > 0.5)
            assert not masks[-1][y, x] and not (masks[-1] & ~masks[-2]).any()


def test_only_a_changed_prompt_is_picked_again():
    asked, picks = [], Picks()

    def pick(image, current, marks):
        asked.append(marks)
        return np.ones_like(current)

    first, second = Prompt(object="a", box=(0, 0, 150, 240)), Prompt(object="b", box=(160, 0, 160, 240))
    prompter(pick, picks).obeyed(State(), [first])
    prompter(pick, picks).obeyed(State(), [first, second])
    assert len(asked) == 2
    prompter(pick, picks)._replace(image=255 - PICTURE).obeyed(State(), [first])
    assert len(asked) == 3
