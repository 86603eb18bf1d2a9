"""Turn the command line's configs, inputs and outputs into one pipeline, a folder job, or a group."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from enhstream.api.configs import ConfigLike, configure, load
from enhstream.cli.job import carry_out
from enhstream.errors import UserError
from enhstream.offline.archive import VIDEO_FORMATS, Archive
from enhstream.stream.config import Config
from enhstream.stream.listing import shipped


def dispatch(
    configs: Sequence[ConfigLike],
    outputs: Sequence[str],
    frames: int | None,
    stats: Path | None,
    jobs: int | None,
    scheduler: str | None,
    input: Sequence[str] = (),
    recursive: bool = False,
    **options: Any,
) -> None:
    """`options` are those of `configure`."""
    # After `--input *.mp4`, all files but the first come as configs.
    more = [str(one) for one in configs[1:] if input and not _is_config(one)]
    configs, inputs = [configs[0], *(one for one in configs[1:] if one not in more)], [*input, *more]
    if len(configs) > 1:
        from enhstream.cli.group import carry_out_all

        if recursive or jobs or scheduler:
            raise UserError("--recursive, --jobs and --scheduler are for one config")
        carry_out_all(_group(configs, inputs, outputs, options), frames, stats)
    config, video_format = load(configs[0]), str(options.get("format")).lower().lstrip(".")
    archive = Archive(inputs if len(inputs) > len(config.sources) == 1 else (), recursive)
    if video_format in VIDEO_FORMATS:
        archive, options = archive._replace(video_format=video_format), options | {"format": None}
    config = configure(config, input=inputs[:1] if archive.inputs else inputs, outputs=outputs, **options)
    carry_out(config, frames, stats, jobs, scheduler, archive if any(archive) else None)


def _is_config(name: ConfigLike) -> bool:
    path = Path(str(name))
    return name in shipped() or path.suffix.lower() in (".yaml", ".yml") or not path.exists()


def _group(
    configs: Sequence[ConfigLike], inputs: list[str], outputs: Sequence[str], options: dict[str, Any]
) -> dict[str, Config]:
    """Each by its name. Inputs and outputs go to the configs in turn, and the page is for all."""
    own, shared = [one for one in outputs if one != "web"], ["web"] * ("web" in outputs)
    for option, given in (("--input", inputs), ("--output", own)):
        if len(given) not in (0, len(configs)):
            raise UserError(f"{len(configs)} configs take {option} {len(configs)} times, in order, or never")
    stems, group = [Path(str(config)).stem for config in configs], {}
    for number, (config, stem) in enumerate(zip(configs, stems, strict=True)):
        name, mine = f"{stem} {number + 1}" if stems.count(stem) > 1 else stem, slice(number, number + 1)
        try:
            group[name] = configure(config, input=inputs[mine], outputs=[*shared, *own[mine]], **options)
            group[name].build()
        except UserError as error:
            raise UserError(f"{name}: {error}") from None
    return group
