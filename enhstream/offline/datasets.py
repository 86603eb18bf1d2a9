"""Find the labelled stills or videos in a folder, in any of the usual layouts."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from enhstream.errors import UserError
from enhstream.media.folders import list_pictures, result_names

MAX_FRAMES = 10_000_000

_PICTURES = re.compile(r"(jpeg)?images?|imgs|videos|.*-image", re.I)
_MASKS = re.compile(r"masks?|gt|ground_truth_mask|annotations|.*-mask", re.I)
_RESOLUTIONS = ("480p", "1080p", "Full-Resolution")
_VIDEO = re.compile(r"[^.].*\.(avi|m2?ts|m4v|mkv|mov|mp4|mpe?g|ogv|ts|webm|wmv|y4m)", re.I | re.S)


@dataclass(frozen=True)
class Item:
    """A still or a video, with its true masks."""

    name: str
    source: Path
    """A picture, a video, or a folder of a video's frames."""
    masks: tuple[Path | None, ...]
    """For each frame, up to the last that is labelled."""
    still: bool = False
    alpha: Path | None = None
    """A still's true soft matte."""

    def files(self) -> list[Path]:
        return [
            *(list_pictures(self.source) if self.source.is_dir() else [self.source]),
            *filter(None, (*self.masks, self.alpha)),
        ]


def find_items(dataset: Path) -> list[Item]:
    """The items of a folder, or those named in one of DAVIS's `ImageSets` lists, with absolute paths."""
    dataset = dataset.expanduser().absolute()
    items = _listed(dataset) if dataset.is_file() else list(_search(dataset))
    if not items:
        raise UserError(
            f"{dataset}: no labelled data here. Put stills in images/NAME.jpg with masks/NAME.png, "
            "or videos in videos/NAME.mp4 with masks/NAME/00000.png and so on"
        )
    return items


def _listed(listing: Path) -> list[Item]:
    if listing.parent.parent.name != "ImageSets":
        raise UserError(f"{listing}: a data set is a folder, or a list in DAVIS's ImageSets folder")
    # DAVIS 2016 lists each frame's path, and DAVIS 2017 each video's name.
    words = listing.read_text(encoding="utf-8", errors="replace").split()
    names = {Path(word).parent.name or word for word in words}
    items = [item for item in _search(listing.parents[2]) if item.name in names]
    for name in sorted(names - {item.name for item in items}):
        raise UserError(f"{listing}: the video '{name}' is not in this data set")
    return items


def _search(root: Path) -> Iterator[Item]:
    loose, folders = list_pictures(root), _folders(root)
    pictures = [folder for folder in folders if _PICTURES.fullmatch(folder.name)]
    masks = next((folder for folder in folders if _MASKS.fullmatch(folder.name)), None)
    if pictures and masks:
        for folder in pictures:
            size = next((size for size in _RESOLUTIONS if (folder / size).is_dir()), "")
            yield from _stills(list_pictures(folder / size), masks / size)
            yield from _videos(folder / size, masks / size)
    elif len(folders) == 1:  # the folder that an archive unpacks into
        yield from _search(folders[0])
    elif any(map(_is_png, loose)):  # MSRA10K keeps NAME.png beside NAME.jpg
        yield from _stills([path for path in loose if not _is_png(path)], root)


def _stills(pictures: list[Path], folder: Path) -> Iterator[Item]:
    for (path, name), mask in zip(result_names(pictures).items(), _masks_of(pictures, folder), strict=True):
        if not mask:
            raise _missing(folder / f"{path.stem}.png", path)
        alpha = folder.with_name("alphas") / f"{path.stem}.png"
        yield Item(name, path, (mask,), True, alpha if alpha.is_file() else None)


def _videos(folder: Path, masks: Path) -> Iterator[Item]:
    for frames in _folders(folder):
        if pictures := list_pictures(frames):
            yield Item(frames.name, frames, _some_masks(pictures, masks / frames.name))
    for name in sorted(filter(_VIDEO.fullmatch, os.listdir(folder))):
        video = folder / name
        yield Item(video.stem, video, _numbered(masks / video.stem, video))


def _masks_of(pictures: list[Path], folder: Path) -> Iterator[Path | None]:
    others = sorted(list_pictures(folder), key=_is_png)
    by_stem = {path.stem: path for path in others}  # where there is a choice, the PNG
    return (
        None if by_stem.get(picture.stem) == picture else by_stem.get(picture.stem) for picture in pictures
    )


def _some_masks(pictures: list[Path], folder: Path) -> tuple[Path | None, ...]:
    masks = tuple(_masks_of(pictures, folder))
    if not any(masks):
        raise _missing(folder / f"{pictures[0].stem}.png", pictures[0].parent)
    return masks


def _numbered(folder: Path, video: Path) -> tuple[Path | None, ...]:
    found = list_pictures(folder) if folder.is_dir() else []
    masks = {int(path.stem): path for path in found if path.stem.isdecimal()}
    if not masks:
        raise _missing(folder / "00000.png", video)
    if max(masks) >= MAX_FRAMES:
        raise UserError(f"{masks[max(masks)]}: a mask's name is its frame's number, counted from 0")
    return tuple(map(masks.get, range(max(masks) + 1)))


def _missing(mask: Path, source: Path) -> UserError:
    return UserError(f"{mask} is missing: {source.name} has no true mask")


def _folders(folder: Path) -> list[Path]:
    with os.scandir(folder) as entries:
        return sorted(
            Path(e.path) for e in entries if e.is_dir() and not e.name.startswith((".", "__MACOSX"))
        )


def _is_png(path: Path) -> bool:
    return path.suffix.lower() == ".png"
