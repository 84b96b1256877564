"""The cracked patches' pictures, a thousand to a sheet: a long hole has too many for a file each."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from pipeline.records import PATCH_PX, Array
from probe.export.columns import OF_POINTS, Table, bearings, doubt_column
from probe.findings.findings import Findings
from probe.findings.patches import patch_blocks, patch_pictures

SHEET_SIDE = 32  # in patches
SHEET_PATCHES = SHEET_SIDE**2


def linked_patch_blocks(findings: Findings, everything: bool = False) -> Iterator[Table]:
    """The patches' columns, with the sheet that holds each cracked one and its top left corner there."""
    [cracked] = patch_blocks(findings)
    cracked_cells = _cell_numbers(findings, cracked)
    names = np.array([_sheet_name(number) for number in range(len(cracked_cells) // SHEET_PATCHES + 1)], object)
    for block in patch_blocks(findings, everything=True) if everything else [cracked]:
        sheet, place = np.divmod(np.searchsorted(cracked_cells, _cell_numbers(findings, block)), SHEET_PATCHES)
        top, left = (np.where(block["crack"], side * PATCH_PX, np.nan) for side in np.divmod(place, SHEET_SIDE))
        yield {
            **{name: values for name, values in block.items() if name not in ("row", "col")},
            "angle_deg": bearings(block["angle_deg"]),
            "role": block["role"].tolist(),
            "image": np.where(block["crack"], names[sheet], "").tolist(),
            "image_x_px": left,
            "image_y_px": top,
            "doubts": doubt_column(findings, OF_POINTS, block["depth_m"], block["depth_m"], brief=True),
        }


def patch_sheets(findings: Findings) -> Iterator[tuple[str, Array]]:
    """Each sheet's name and picture. Patches lie on the JPEG's own blocks, so none bleeds into the next."""
    [cracked] = patch_blocks(findings)
    count = len(cracked["row"])
    pictures = patch_pictures(findings, cracked["row"], cracked["col"])
    for number, first in enumerate(range(0, count, SHEET_PATCHES)):
        rows = math.ceil(min(count - first, SHEET_PATCHES) / SHEET_SIDE)
        sheet = np.zeros((rows, PATCH_PX, SHEET_SIDE, PATCH_PX, 3), np.uint8)
        for place, picture in enumerate(islice(pictures, SHEET_PATCHES)):
            sheet[place // SHEET_SIDE, :, place % SHEET_SIDE] = picture
        yield _sheet_name(number), sheet.reshape(rows * PATCH_PX, SHEET_SIDE * PATCH_PX, 3)


def _sheet_name(number: int) -> str:
    return f"patches/sheet-{number + 1:04d}.jpg"


def _cell_numbers(findings: Findings, block: dict[str, Array]) -> Array:
    return np.asarray(block["row"] * (findings.wall.grid.width_px // PATCH_PX) + block["col"])
