"""The learning rate, counted in samples. Training on means adding a cycle."""

from collections.abc import Sequence
from dataclasses import dataclass

WARM_UP = 3_200


@dataclass
class Cycle:
    steady: int  # samples at the full rate
    falling: int  # and then, while it falls to zero
    rate: float = 1

    @property
    def length(self) -> int:
        return self.steady + self.falling

    def pace(self, done: int) -> float:
        return self.rate * min((done + 1) / WARM_UP, 1, (self.length - done) / self.falling)


def position(cycles: Sequence[Cycle], seen: int) -> tuple[Cycle, int]:
    """The cycle that a sample lies in, and how much of it is done."""
    for cycle in cycles[:-1]:
        if seen < cycle.length:
            return cycle, seen
        seen -= cycle.length
    return cycles[-1], seen
