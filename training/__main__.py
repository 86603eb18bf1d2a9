"""Train a network from its recipe, and export it. Run again, it goes on from its last checkpoint."""

import argparse
import copy
import os
import sys
from pathlib import Path

# Or glibc returns memory, and oneDNN compiles its kernels anew, at every step. Both are read at start-up.
QUICK = {
    "MALLOC_MMAP_THRESHOLD_": "2000000000",
    "MALLOC_TRIM_THRESHOLD_": "4000000000",
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "16384",
    "LRU_CACHE_CAPACITY": "16384",
    "OPENBLAS_NUM_THREADS": "1",
}


def main() -> None:
    import cv2
    import torch

    from training.recipes import RECIPES

    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("--out", type=Path, default=Path("training/run"), help="a folder for the results")
    parser.add_argument("--samples", type=int, help="how many to train on, in place of the recipe's number")
    parser.add_argument("--threads", type=int, default=1, help="how many cores the network uses")
    parser.add_argument("--workers", type=int, default=1, help="how many make the scenes; a GPU needs many")
    arguments = parser.parse_args()

    recipe = RECIPES[arguments.recipe]
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    arguments.out.mkdir(parents=True, exist_ok=True)
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    recipe = copy.replace(recipe, samples=arguments.samples or recipe.samples)
    recipe.train(arguments.out / arguments.recipe, device, arguments.workers)


if __name__ == "__main__":
    if sys.platform == "linux" and QUICK.keys() - os.environ.keys():
        os.execve(sys.executable, sys.orig_argv, QUICK | os.environ)
    main()
