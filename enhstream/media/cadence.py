"""Fit frames that come at uneven times into a steady rate."""

from fractions import Fraction

_JITTER = Fraction(3, 4)


class Cadence:
    """Counts slots of one period each. A frame takes the slot of its time, and those between are repeats.

    >>> cadence = Cadence(Fraction(10))
    >>> [cadence.advance(Fraction(time, 100)) for time in (0, 14, 16, 17, 60)]
    [1, 1, 1, 0, 4]
    """

    def __init__(self, rate: Fraction) -> None:
        self.rate, self.filled = rate, 0
        self.origin = Fraction(0)
        """The time of the first slot."""

    def advance(self, time: Fraction) -> int:
        """Fill the slots up to this frame's, and say how many those are. With 0 its slot has gone."""
        if not self.filled:
            self.resume(time)
        ahead = self.place(time) - self.filled
        count = 1 if abs(ahead) < _JITTER else max(0, round(ahead) + 1)
        self.filled += count
        return count

    def place(self, time: Fraction) -> Fraction:
        """A time, in slots."""
        return (time - self.origin) * self.rate

    def resume(self, time: Fraction) -> None:
        """Give the next slot to this time, and so pass over a gap."""
        self.origin = time - self.filled / self.rate
