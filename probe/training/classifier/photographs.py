"""The public photographs that shipped weights may learn from, and which of them are held back."""

import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from pipeline.records import Array
from probe.errors import InputError

SECOND_HAND_SETS = ("rissbilder", "volker")
# Neighbouring photo numbers show the same wall, so the development split takes whole runs of them.
DEVELOPMENT_NUMBERS = (range(2812, 2818), range(2888, 2895), range(3120, 3127), range(1655, 1660))


@dataclass(frozen=True)
class Labelled:
    grey: Array
    mask: Array  # 255 on a crack, 0 on sound wall, UNKNOWN where nobody can say


UNKNOWN = 1


@dataclass(frozen=True)
class Photographs:
    hairlines: list[Labelled]  # masks drawn by hand
    wide: list[Labelled]  # masks made by a threshold
    clear: list[Labelled]
    development: list[Labelled]  # never trained on: for calibration and for choosing between recipes


def read_labelled(image: Path) -> Labelled:
    mask_path = image.parents[1] / "masks" / f"{image.stem}.png"
    grey, mask = (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in (image, mask_path))
    if grey is None or mask is None or grey.shape != mask.shape:
        raise InputError(f"{image} and {mask_path} are not an image and its mask. Fetch the set again.")
    return Labelled(grey, np.where(mask > 127, 255, 0).astype(np.uint8))


def set_images(cracks: Path, name: str) -> list[Path]:
    images = sorted((cracks / name / "images").glob("*.jpg"))
    if not images:
        raise InputError(f"{cracks / name / 'images'} holds no photographs. See docs/models.md for the layout.")
    return images


def _in_development(image: Path) -> bool:
    number = re.search(r"(\d{4})_", image.name)
    return number is not None and any(int(number[1]) in run for run in DEVELOPMENT_NUMBERS)


def load_photographs(cracks: Path, second_hand: bool = True) -> Photographs:
    wide = set_images(cracks, "metu_cracked") + set_images(cracks, "rock_ct")
    clear = set_images(cracks, "metu_clear")
    hairlines = []
    if second_hand:
        held_out = set((cracks / "validation.txt").read_text().split())
        for name in SECOND_HAND_SETS:
            hairlines += [image for image in set_images(cracks, name) if f"{name}/{image.stem}" not in held_out]
    return Photographs(
        hairlines=[read_labelled(image) for image in hairlines if not _in_development(image)],
        wide=[read_labelled(image) for image in wide],
        clear=[read_labelled(image) for image in clear],
        development=[read_labelled(image) for image in hairlines if _in_development(image)],
    )
