"""The stills network: a larger encoder, for one picture with no hints."""

import numpy as np
from torch import Tensor, nn

from training.networks.decoder import Decoder
from training.networks.parts import DEVIATION, MEAN, Answer, Network, Normalised, pretrained


class Stills(Network):
    """It answers two questions: what stands out, and where the people are."""

    def __init__(self) -> None:
        super().__init__()
        body = pretrained("efficientnet_b0.ra_in1k")
        blocks = body.blocks
        first, fourth = nn.Sequential(body.conv_stem, body.bn1, blocks[0]), nn.Sequential(*blocks[3:5])
        self.pictures = Normalised(MEAN, DEVIATION)
        self.encoder = nn.ModuleList([first, blocks[1], blocks[2], fourth, blocks[5]])
        # These take a third of the time, and need to learn least.
        self.encoder[:2].requires_grad_(False).eval()
        self.decoder = Decoder((16, 24, 40, 112, 192), questions=2, thinks=True)

    def example(self) -> dict[str, np.ndarray]:
        return {"picture": np.zeros((64, 64, 3), np.uint8)}

    def exported(self, sample: dict[str, Tensor]) -> dict[str, Tensor]:
        planes = self(sample["picture"][None]).fine
        return {"logits": planes[0], "people": planes[1]}

    def forward(self, picture: Tensor) -> Answer:
        features = self.pictures(picture)
        return self.decoder([features := level(features) for level in self.encoder], {})
