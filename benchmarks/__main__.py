"""Print every benchmark as one table: `make bench`, or `make bench ONLY="pipeline live"`."""

import os
import sys
from importlib import import_module

for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ[pool] = "1"  # for the peers too

print("| Work | Against | Ours | Theirs | Ratio | Target |\n|---|---|--:|--:|--:|--:|")
for module in sys.argv[1:] or ("pipeline", "files", "methods", "offline", "live"):
    for row in import_module(f"benchmarks.{module}").rows():
        times = (f"{s:.2f} s" if s >= 1 else f"{1000 * s:.3g} ms" for s in (row.ours_s, row.peer_s))
        target = f"{row.target:g}×{' missed' * (row.ratio < row.target)}" if row.target else ""
        print(
            f"| {row.work} | {row.against} | {' | '.join(times)} | {row.ratio:.3g}× | {target} |", flush=True
        )
