"""The files that `probe detect` writes for one image."""

from pathlib import Path

import cv2
import numpy as np

from pipeline.cracks.classifier import Classification
from pipeline.cracks.neighbours import confirmed
from pipeline.records import PATCH_PX, Array
from probe.errors import InputError
from probe.export.table import write_table
from probe.store.files import replacing

CRACK_BGR = (0, 0, 255)
PATCH_BGR = (255, 160, 0)
JPEG_SIDE_PX = 65_500  # the format's limit


def write_detection(folder: Path, name: str, found: Classification, patch_roles: Array) -> None:
    places = np.indices(found.patches.shape)
    table: dict[str, Array] = {
        "row": places[0],
        "col": places[1],
        "probability": found.patches,
        "crack": confirmed(patch_roles),
        "role": patch_roles,
    }
    flat = {column: values.ravel() for column, values in table.items()}
    write_table(folder / f"{name}.patches.csv", flat, decimals={"probability": 3})
    write_image(folder / f"{name}.mask.png", found.mask())


def write_overlay(folder: Path, name: str, grey: Array, found: Classification, patch_roles: Array) -> None:
    """The image with its cracks outlined, so that they still show, and its cracked patches boxed."""
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    for top, left in np.argwhere(confirmed(patch_roles)) * PATCH_PX:
        cv2.rectangle(picture, (left, top, PATCH_PX, PATCH_PX), PATCH_BGR)
    mask = found.mask()
    cv2.drawContours(picture, cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0], -1, CRACK_BGR)
    shrink = JPEG_SIDE_PX / max(grey.shape)
    if shrink < 1:
        picture = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    write_image(folder / f"{name}.overlay.jpg", picture)


def write_image(path: Path, image: Array) -> None:
    encoded, data = cv2.imencode(path.suffix, image)
    if not encoded:
        raise InputError(f"{path} would be too long for its format. Cut the image into parts.")
    with replacing(path) as draft:
        data.tofile(draft)
