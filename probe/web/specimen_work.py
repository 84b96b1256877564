"""The long jobs behind the specimens tab. Each runs in a process of its own, on a folder of uploads."""

import os
from pathlib import Path
from typing import Any

from probe.errors import InputError
from probe.specimens.options import GrowthOptions, MeasureOptions

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def _files(uploads: Path) -> list[Path]:
    """By their bare names, so that messages speak of them as the user knows them."""
    os.chdir(uploads)
    return sorted(path for path in Path().iterdir() if not path.name.startswith("."))


def measure_uploads(uploads: Path, options: MeasureOptions, folder: Path) -> dict[str, Any]:
    """A table among the photographs gives their cycle counts."""
    from probe.specimens.series import measure

    folder, files = folder.resolve(), _files(uploads)
    tables = [path for path in files if path.suffix.lower() in TABLE_SUFFIXES]
    if len(tables) > 1:
        raise InputError("Choose at most one table of images and cycles with the photographs.")
    images = [path for path in files if path not in tables]
    measurements = measure(images, folder, tables[0] if tables else None, **options.model_dump())
    return {"rows": [one.row() | {"length": one.length_text, "picture": one.annotated} for one in measurements]}


def growth_of_upload(uploads: Path, options: GrowthOptions, folder: Path) -> dict[str, Any]:
    from probe.specimens.growth import growth

    folder, files = folder.resolve(), _files(uploads)
    if len(files) != 1:
        raise InputError("Choose one table of cycles and lengths.")
    return {"summary": growth(files[0], folder, **options.model_dump()).summary()}
