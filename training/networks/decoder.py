"""The top-down decoder of the stills, people and subject networks."""

from itertools import pairwise

from torch import Tensor, nn

from training.networks.parts import LEVELS, Answer, Attention, Residual, scaled, unit

WIDTHS = (96, 64, 32, 16, 8)  # from a stride of 32 to one of 2


class Decoder(nn.Module):
    def __init__(self, levels: tuple[int, ...] = LEVELS, questions: int = 1, thinks: bool = False) -> None:
        """`levels` are the encoder's widths. One that `thinks` has attention, and takes longer."""
        super().__init__()
        self.top = unit(levels[-1], WIDTHS[0])
        self.context = nn.Conv2d(WIDTHS[0], WIDTHS[0], 1)
        self.narrow = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in pairwise(WIDTHS))
        self.skips = nn.ModuleList(
            nn.Conv2d(a, b, 1) for a, b in zip(levels[-2::-1], WIDTHS[1:], strict=True)
        )
        self.mix = nn.ModuleList([*(unit(width, width, 3) for width in WIDTHS[1:-1]), nn.ReLU()])
        if thinks:
            self.mix[0].append(Attention(WIDTHS[1]))
            self.mix[1].append(Residual(WIDTHS[2]))
        self.coarse = nn.Conv2d(WIDTHS[2], questions, 1)
        self.fine = nn.Conv2d(WIDTHS[-1], questions, 3, padding=1)

    def forward(self, levels: list[Tensor], hints: dict[int, Tensor]) -> Answer:
        """`hints` are added at the steps of those numbers, so they need not survive the encoder."""
        features = self.top(levels[-1])
        features = features * self.context(features.mean((2, 3), keepdim=True)).sigmoid()
        decoded = []
        for step, skip in enumerate(levels[-2::-1]):
            features = scaled(self.narrow[step](features), 2.0) + self.skips[step](skip)
            features = self.mix[step](features + hints[step] if step in hints else features)
            decoded.append(features)
        return Answer(self.fine(decoded[3]).flatten(0, 1), [self.coarse(decoded[1]).flatten(0, 1)])
