"""Train a network from its recipe, and export it. Run again, it goes on from its last checkpoint."""

import argparse
import copy
from pathlib import Path

import cv2
import torch

from training.loop import train
from training.recipes import RECIPES

parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
parser.add_argument("recipe", choices=RECIPES)
parser.add_argument("--out", type=Path, default=Path("training/run"), help="a folder for the results")
parser.add_argument("--samples", type=int, help="how many to train on, in place of the recipe's number")
parser.add_argument("--threads", type=int, default=1, help="how many cores to use")
arguments = parser.parse_args()

recipe = RECIPES[arguments.recipe]
torch.set_num_threads(arguments.threads)
torch.set_flush_denormal(True)
cv2.setNumThreads(1)
arguments.out.mkdir(parents=True, exist_ok=True)
train(
    copy.replace(recipe, samples=arguments.samples or recipe.samples),
    arguments.out / f"{arguments.recipe}.onnx",
    torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu"),
)
