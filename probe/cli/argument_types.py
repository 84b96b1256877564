"""Kinds of argument that several commands take, so that a bad one is refused before any work."""

import math
from argparse import ArgumentTypeError
from pathlib import Path


def number(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def positive(text: str) -> float:
    if (value := number(text)) <= 0:
        raise ArgumentTypeError("must be more than 0")
    return value


def out_folder(text: str) -> Path:
    """It need not exist yet."""
    path = Path(text)
    if file := next((place for place in (path, *path.parents) if place.is_file()), None):
        raise ArgumentTypeError(f"{file} is a file, not a folder")
    return path


def out_file(text: str) -> Path:
    path = Path(text)
    out_folder(str(path.parent))
    return path
