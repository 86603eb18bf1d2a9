"""Each network that enhstream ships, and how it is trained."""

from training.lessons.tracker import following
from training.loop import Recipe
from training.networks.tracker import Tracker

RECIPES = {
    "tracker": Recipe(Tracker, following, samples=448_000, encoder_rate=5e-4, decoder_rate=2.5e-3),
}
