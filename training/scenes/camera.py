"""What a webcam does to a scene: exposure, white balance, focus, grain and compression."""

import cv2
import numpy as np

from training import dice

_GRAIN = np.random.default_rng(0).standard_normal((900, 1400, 3), np.float32)
_GRAIN = cv2.GaussianBlur(_GRAIN, (3, 3), 0.45) * 1.4


class Camera:
    def __init__(self, is_good: bool = False) -> None:
        """A good camera has little grain, and is rarely dim, hazy or out of focus."""
        self.faults = faults = 0.1 if is_good else 1
        saturation = 0 if dice.chance(0.04) else dice.between(0.55, 1.35)
        mix = saturation * np.eye(3) + (1 - saturation) / 3
        mix *= dice.rng.uniform(-1, 1, (3, 1)) * dice.one_of({0.03: 45, 0.09: 40, 0.25: 15 * faults}) + 1
        gain = dice.ratio(*dice.one_of({(0.7, 1.25): 78, (0.1, 0.6): 16 * faults, (1.2, 2): 6 * faults}))
        haze = dice.between(0, 0.35) * dice.chance(0.2 * faults)
        self.colours = np.column_stack([mix * gain * (1 - haze), np.full(3, 200 * haze * min(gain, 1))])
        self.curve = (255 * np.linspace(0, 1, 256) ** dice.ratio(0.7, 1.5)).round().astype(np.uint8)
        self.blur = dice.between(0.4, 1.1) * dice.chance(0.15 * faults)
        self.grain = dice.ratio(0.4, 1 if is_good else 5) * max(min(gain, 1), 0.5)
        self.quality = int(dice.between(35, 90)) * dice.chance(0.2 * faults)

    def shoot(self, scene: np.ndarray) -> np.ndarray:
        """RGB from RGBA. Now and then the exposure jumps."""
        rows, columns = scene.shape[:2]
        jump = dice.ratio(
            *dice.one_of({(1, 1): 80, (0.8, 1.25): 15 * self.faults, (0.3, 2.5): 5 * self.faults})
        )
        picture = cv2.transform(
            cv2.LUT(cv2.cvtColor(scene, cv2.COLOR_RGBA2RGB), self.curve), self.colours * jump
        )
        if self.blur:
            picture = cv2.GaussianBlur(picture, (5, 5), self.blur)
        y, x = dice.rng.integers(100, size=2)
        grain = _GRAIN[y : y + rows, x : x + columns]
        picture = cv2.addWeighted(picture, 1, grain, self.grain, 0, dtype=cv2.CV_8U)
        if self.quality:
            _, coded = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, self.quality))
            picture = cv2.imdecode(coded, cv2.IMREAD_COLOR)
        return picture
