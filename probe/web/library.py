"""The runs that the page may see. A name is only ever looked up in a listing, so it cannot reach outside."""

import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path

from probe.errors import ProbeError
from probe.specimens.layout import by_name
from probe.store.layout import is_run
from probe.store.run import Run
from probe.web.snapshots import read_run

MAX_STEM_CHARS = 40


class NotFoundError(ProbeError):
    """There is nothing by that name."""


class Library:
    """Each of `places` is a run, or a folder of runs."""

    def __init__(self, places: Sequence[Path]) -> None:
        self.places = [place.resolve() for place in places]
        self._given = list(self.places)

    def folders(self) -> dict[str, Path]:
        inside = ([place] if _is_run(place) else sorted(filter(_is_run, place.glob("*"))) for place in self.places)
        return by_name(itertools.chain.from_iterable(inside))

    def new_folder(self, stem: str) -> Path:
        """For a new run: in the first folder of runs, or else beside the first run, or in the working folder."""
        parent = next((place for place in self._given if not _is_run(place)), None)
        if parent:
            return unused_folder(parent, stem)
        folder = unused_folder(self.places[0].parent if self._given else Path.cwd(), stem)
        self.places = list(dict.fromkeys([*self.places, folder]))
        return folder

    def without_paths(self, message: str) -> str:
        """The page knows a run by its name, not by where it lies."""
        for place in self.places:
            message = message.replace(f"{place.parent if _is_run(place) else place}{os.sep}", "")
        return message

    def open(self, name: str) -> Run:
        folder = self.folders().get(name)
        if folder is None:
            raise NotFoundError("There is no such run. Choose one from the list.")
        return read_run(folder)


def unused_folder(parent: Path, stem: str) -> Path:
    """`stem`, then `stem-2` and so on."""
    paths = (parent / (stem if n == 1 else f"{stem}-{n}") for n in itertools.count(1))
    return next(path for path in paths if not path.exists())


def folder_stem(hole_id: str) -> str:
    """A name that is safe on any disk, FAT32 included. The hole's own name stays in its job sheet."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", hole_id)[:MAX_STEM_CHARS].strip("-") or "hole"


def _is_run(folder: Path) -> bool:
    return not folder.is_symlink() and is_run(folder)
