"""Each network, and how it is trained."""

from training.judge import Judges
from training.lessons.callers import finding_callers
from training.lessons.matte import matting
from training.lessons.people import finding_people
from training.lessons.stills import looking_once
from training.lessons.subject import finding_the_subject
from training.lessons.tracker import following
from training.loop import Recipe
from training.losses import of_alphas
from training.networks.callers import Callers
from training.networks.matte import Matte
from training.networks.people import People
from training.networks.stills import Stills
from training.networks.subject import Subject
from training.networks.tracker import Tracker

RECIPES = {
    "stills": Recipe(Stills, looking_once, samples=304_000, encoder_rate=4e-4),
    "people": Recipe(People, finding_people, samples=992_000),
    "callers": Recipe(Callers, finding_callers, samples=992_000),
    "subject": Recipe(Subject, finding_the_subject, samples=896_000),
    "tracker": Recipe(
        Tracker, following, samples=384_000, encoder_rate=5e-4, decoder_rate=2.5e-3, warm_up=0.007
    ),
    "matte": Recipe(
        Matte, matting, samples=210_000, decoder_rate=6e-3, warm_up=0.0096, steady=0.4, loss=of_alphas
    ),
    "judge": Judges(samples=2_000),
}
