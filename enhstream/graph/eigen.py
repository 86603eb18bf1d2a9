"""The smallest eigenvectors of a graph's Laplacian, by Davidson's method with a multigrid preconditioner."""

from functools import lru_cache

import numpy as np
from scipy.linalg import lapack

from enhstream.graph.jit import kernel
from enhstream.graph.multilevel import Multilevel
from enhstream.graph.sparse import Graph

_ZERO = 1e-10
"""Eigenvalues below this part of the mean are all one: the graph is as good as disconnected."""
_TOLERANCE = 6e-4
"""About the share of a vector's entries whose sign may still be in doubt."""
_SPARE = 2
"""Starting vectors beyond those wanted, so that none of those is missed."""
_ROOM = 16
"""Steps between restarts."""
_MOST_STEPS = 40
"""For each vector, and three times more. A spectrum with no gap leaves the answer open, and ends here."""


def working_bytes(size: int, count: int) -> int:
    """About how many bytes `eigenvectors` takes beside the graph, for `count` vectors on `size` nodes.

    >>> working_bytes(100 * 100, 1) // 2**20
    5
    """
    return 8 * size * (4 * (count + _SPARE) + 2 * _ROOM + 24)


def eigenvectors(graph: Graph, mass: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """The `count` smallest solutions of `(D - W) y = λ diag(mass) y` after the constant one.

    Returns the eigenvalues and, as rows, the vectors, with `Σ mass·y² = 1` and arbitrary signs. A graph
    too small to have that many gives fewer. The degrees as `mass` make this the normalised cut's problem.

    >>> from enhstream.graph.stencil import StencilGraph
    >>> path = StencilGraph(np.zeros((1, 1, 3), np.float32), radius=1, sigma_distance=1e9)
    >>> values, vectors = eigenvectors(path, np.ones(3))
    >>> values.round(3).tolist(), np.abs(vectors).round(2).tolist()
    ([1.0], [[0.71, 0.0, 0.71]])
    """
    size = len(mass)
    zero = _ZERO * graph.degrees.sum() / mass.sum()
    inverse = Multilevel(graph, zero / 10 * mass)
    space = _Subspace(graph, mass, count + _SPARE + _ROOM)
    space.start(inverse, _noise(min(count + _SPARE, size - 1), size) / np.sqrt(mass))
    count = min(count, space.used)

    def correction(index: int) -> np.ndarray | None:
        """The direction that improves a vector, or None if it is good enough."""
        vector, residual = space.residual(index)
        step, value, following = inverse.solve(residual), space.values[index], space.values[count]
        if index == count:  # the next vector need only show that it will not sink below the last one wanted
            sinking, last = residual @ step, space.values[count - 1]
            return step if last > max(zero, value - 4 * sinking) and sinking > _TOLERANCE * value else None
        if value <= zero:
            return None
        allowed = _TOLERANCE * max(1 - value / following, 0.02)
        if _doubt(vector, step, mass) <= allowed:
            # Where the preconditioner falls short of the true inverse, the step understates the error.
            reach = value * (mass * vector) @ inverse.solve(mass * vector)
            if _doubt(vector, step / min(reach, 1), mass) <= allowed:
                return None
        return step

    index = settled = steps = 0
    while settled <= count < space.used and steps < _MOST_STEPS * (count + 3):
        step = correction(index)
        if step is not None and space.extend(step):
            settled, steps = 0, steps + 1
        else:
            settled, index = settled + 1, (index + 1) % (count + 1)
    return space.values[:count], space.vectors(count)


@lru_cache(maxsize=2)
def _noise(count: int, size: int) -> np.ndarray:
    return np.random.default_rng(0).random((count, size), np.float32) - 0.5


class _Subspace:
    """A growing basis, orthonormal under the mass, and the best eigenvectors within it (Rayleigh–Ritz)."""

    def __init__(self, graph: Graph, mass: np.ndarray, room: int) -> None:
        self._graph, self._mass = graph, mass
        self._rows = np.empty((room + 1, len(mass)))
        self._rows[0] = mass.sum() ** -0.5  # the constant vector, only there to be kept out of the rest
        self._basis, self._products = self._rows[1:], np.empty((room, len(mass)))
        self._projected = np.zeros((room, room))
        self.used = 0

    def start(self, inverse: Multilevel, guesses: np.ndarray) -> None:
        """Begin with the guesses after inverse iteration, which leaves their slowest parts."""
        for _ in range(2):
            self.used = 0
            for guess in guesses:
                self.used += _orthonormalise(
                    self._rows, self.used + 1, self._mass, inverse.solve(self._mass * guess)
                )
            guesses = self._basis[: self.used]
        for row in range(self.used):
            self._project(row)
        self._solve()

    def extend(self, direction: np.ndarray) -> bool:
        """Add a direction, unless the basis already holds it."""
        if self.used == len(self._basis):
            self._restart(self.used - _ROOM + _SPARE)
        if not _orthonormalise(self._rows, self.used + 1, self._mass, direction):
            return False
        self._project(self.used)
        self.used += 1
        self._solve()
        return True

    def vectors(self, count: int) -> np.ndarray:
        return self._mixes[:count] @ self._basis[: self.used]

    def residual(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """An approximate eigenvector, and by how much it misses the equation."""
        return _residual(self._basis, self._products, self._mixes[index], self.values[index], self._mass)

    def _project(self, row: int) -> None:
        self._products[row] = self._graph.laplacian(self._basis[row])
        # The earlier rows are the smoother ones, so their products carry less rounding error.
        self._projected[row, : row + 1] = self._products[: row + 1] @ self._basis[row]

    def _solve(self) -> None:
        self.values, mixes, _ = lapack.dsyev(self._projected[: self.used, : self.used], lower=True)
        self._mixes = mixes.T

    def _restart(self, keep: int) -> None:
        self._basis[:keep], self._products[:keep] = self.vectors(keep), self._mixes[:keep] @ self._products
        self._projected[:keep, :keep] = np.diag(self.values[:keep])
        self.used = keep
        self._solve()


@kernel(fastmath=True)
def _dot(one: np.ndarray, other: np.ndarray, mass: np.ndarray) -> float:
    total = 0.0
    for i in range(len(mass)):
        total += one[i] * mass[i] * other[i]
    return total


@kernel(fastmath=True)
def _orthonormalise(rows: np.ndarray, row: int, mass: np.ndarray, vector: np.ndarray) -> bool:
    """Put the part of `vector` that the earlier rows lack into `rows[row]`. False if there is none."""
    new = rows[row]
    for i in range(len(new)):
        new[i] = vector[i]
    for _ in range(3):
        removed = 0.0
        for earlier in range(row):
            old = rows[earlier]
            share = _dot(old, new, mass)
            removed += share * share
            for i in range(len(new)):
                new[i] -= share * old[i]
        left = _dot(new, new, mass)
        if left <= 1e-28 * removed:
            return False
        scale = 1 / np.sqrt(left)
        for i in range(len(new)):
            new[i] *= scale
        if left > 1e-4 * removed:  # little cancelled, so rounding has left nothing to remove
            return True
    return False


@kernel(fastmath=True)
def _residual(
    basis: np.ndarray, products: np.ndarray, mix: np.ndarray, value: float, mass: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    vector, residual = np.zeros(len(mass), np.float64), np.zeros(len(mass), np.float64)
    for row in range(len(mix)):
        direction, product, share = basis[row], products[row], mix[row]
        for i in range(len(mass)):
            vector[i] += share * direction[i]
            residual[i] += share * product[i]
    # A true residual sums to zero, and the preconditioner would blow up what rounding leaves of the sum.
    stray = total = 0.0
    for i in range(len(mass)):
        residual[i] -= value * mass[i] * vector[i]
        stray += residual[i]
        total += mass[i]
    for i in range(len(mass)):
        residual[i] -= stray / total * mass[i]
    return vector, residual


@kernel(fastmath=True)
def _doubt(vector: np.ndarray, step: np.ndarray, mass: np.ndarray) -> float:
    """The share of entries, counted softly, that `step` would change by more than their own size.

    A norm would not do: when a few pixels split off, all the others lie very near zero.
    """
    along = _dot(vector, step, mass)
    total = 0.0
    for i in range(len(vector)):
        change = step[i] - along * vector[i]
        total += change * change / (change * change + vector[i] * vector[i] + 1e-300)
    return total / len(vector)
