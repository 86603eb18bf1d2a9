"""Make a config mean the same in a worker with another working directory."""

from pathlib import Path

from enhstream.stream.config import Config


def portable(config: Config) -> Config:
    """A copy whose stages' paths are absolute."""
    for entry in config:
        paths = {name: value for name, value in entry.build() if isinstance(value, Path)}
        config = config.with_values(
            entry.name, {n: path.expanduser().absolute() for n, path in paths.items()}
        )
    return config
