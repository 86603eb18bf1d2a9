"""COCO's run-length masks."""

import numpy as np


def runs(pixels: np.ndarray, corner: tuple[int, int], shape: tuple[int, ...]) -> list[int]:
    """The runs' lengths, down each column and off first, in a mask of `shape` with `pixels` at (x, y).

    >>> runs(np.array([[True, True], [False, True]]), (1, 0), (2, 4))
    [2, 1, 1, 2, 2]
    """
    columns = np.zeros((pixels.shape[1], shape[0]), bool)
    columns[:, corner[1] : corner[1] + len(pixels)] = pixels.T
    changes = np.flatnonzero(np.diff(columns.ravel(), prepend=False, append=False)) + corner[0] * shape[0]
    return np.trim_zeros(np.diff(changes, prepend=0, append=shape[0] * shape[1]), "b").tolist()


def as_text(lengths: list[int]) -> str:
    """From the fourth on, each is told by how it differs from the last of its kind, in letters of five bits.

    >>> as_text([2, 1, 1, 2, 40])
    '2111W1'
    """
    letters = []
    for place, length in enumerate(lengths):
        rest = length - (lengths[place - 2] if place > 2 else 0)
        while not -16 <= rest < 16:
            letters.append(48 + 32 + (rest & 31))
            rest >>= 5
        letters.append(48 + (rest & 31))
    return bytes(letters).decode()
