"""How closely the spectral methods follow dense float64 solves: `python -m benchmarks.exactness [N]`."""

import sys

import numpy as np

from benchmarks.table import DATA
from enhstream.stages.methods.enhanced import Enhanced
from enhstream.stages.methods.ncut import Ncut
from enhstream.stages.methods.psc import Psc
from tests.graph import references


def main(count: int = 200) -> None:
    images = list(references.photographs(DATA / "msra10k-val", 50, count))
    for method, solve in (
        (Ncut(), references.solve_ncut),
        (Psc(), references.solve_psc),
        (Enhanced(), references.solve_enhanced),
    ):
        agreements = [
            references.agreement(method.sides(image) > 0, sides)
            for image, (values, sides) in zip(images, map(solve, images), strict=True)
            if references.decided(values)
        ]
        print(
            f"{type(method).__name__.lower()}: {len(agreements)} of {len(images)} pictures are decided; "
            f"{sum(share >= 0.99 for share in agreements)} of them agree on 99% of pixels; "
            f"mean {np.mean(agreements):.2%}, worst {min(agreements):.2%}",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
