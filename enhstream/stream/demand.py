"""Which of a stage's layers anyone reads, so that the rest need not be made."""

from enhstream.layers import LAYERS
from enhstream.stream.config import Config
from enhstream.stream.stage import Sink, Stage

EVERY_LAYER = frozenset("*")


def read_below(config: Config, name: str) -> frozenset[str]:
    """The layers that are read below the stage `name`. A branch that ends in no sink is read whole."""

    def below(name: str, stage: Stage, given: frozenset[str]) -> frozenset[str]:
        children, given = config.children(name), given.union(stage.gives)
        if config.samplers(name) or not (children or isinstance(stage, Sink)):
            return EVERY_LAYER
        read = frozenset[str]()
        for entry in children:
            further = below(entry.name, child := entry.build(), given)
            read |= frozenset() if is_spare(child, further) else child.reads_among(given)
            made = further.intersection(child.gives, LAYERS)
            read |= further.union(*(LAYERS[layer].made_from for layer in made))
        return read

    *above, last = (entry.build() for entry in config.path_to(name))
    return below(name, last, frozenset(layer for stage in above for layer in stage.gives))


def is_spare(stage: Stage, read: frozenset[str]) -> bool:
    """Whether the stage may be passed over, where these layers are read below it."""
    return stage.only_gives and read.isdisjoint(("*", *stage.gives, *stage.changes))
