"""The 64x64 patches, georeferenced. Wall that was not seen, or is casing, has none."""

from collections.abc import Iterator

import numpy as np

from pipeline.cracks.neighbours import confirmed
from pipeline.records import PATCH_PX, STRIP_ROWS, Array
from probe.findings.findings import Findings
from probe.store.results import MIN_SEEN_SHARE, PATCH_DTYPE, PATCH_ROWS

BLOCK_ROWS = 64 * STRIP_ROWS


def patch_blocks(findings: Findings, *, everything: bool = False) -> Iterator[dict[str, Array]]:
    """Columns of the cracked patches, or of all, in order of depth. `row` and `col` place one on the raw wall."""
    results = findings.results
    flagged = results.patches()
    if not everything:
        yield _columns(findings, flagged[confirmed(flagged["role"])])
        return
    stored = results.rows
    for first_row in stored[::BLOCK_ROWS]:
        rows = range(first_row, min(first_row + BLOCK_ROWS, stored.stop))
        probability = results.cell_probability(rows)
        cells = np.zeros(probability.shape, PATCH_DTYPE)
        first = first_row // PATCH_PX
        cells["row"], cells["col"] = np.mgrid[first : first + len(cells), : probability.shape[1]]
        cells["probability"] = probability
        here = flagged[slice(*np.searchsorted(flagged["row"], [first, first + len(cells)]))]
        cells[here["row"] - first, here["col"]] = here
        judged = (results.cell_seen(rows) >= MIN_SEEN_SHARE) & np.isfinite(probability)
        yield _columns(findings, cells[judged | (cells["role"] != "")])


def patch_pictures(findings: Findings, rows: Array, cols: Array) -> Iterator[Array]:
    """Each patch's colour picture. Rows in order decode each strip once."""
    number, strip = None, np.empty(0)
    for row, col in zip(rows.tolist(), cols.tolist(), strict=True):
        if row // PATCH_ROWS != number:
            number = row // PATCH_ROWS
            strip = findings.results.image(number * STRIP_ROWS, STRIP_ROWS)
        top, left = row % PATCH_ROWS * PATCH_PX, col * PATCH_PX
        yield strip[top : top + PATCH_PX, left : left + PATCH_PX]


def _columns(findings: Findings, cells: Array) -> dict[str, Array]:
    grid, where = findings.results.grid, findings.georeference
    raw_m = (cells["row"] + 0.5) * PATCH_PX * grid.m_per_row
    depth_m = np.clip(where.depth_m(raw_m), *findings.wall_m)  # the end of an image may cut a patch in two
    in_rock = (depth_m >= findings.rock_top_m) & (depth_m <= findings.bottom_m)
    cells, raw_m, depth_m = cells[in_rock], raw_m[in_rock], depth_m[in_rock]
    angle_deg = where.angle_deg(raw_m, (cells["col"] + 0.5) * PATCH_PX * grid.deg_per_column)
    east_m, north_m, elevation_m = findings.caliper.position(depth_m, angle_deg).T
    return {
        "depth_m": depth_m,
        "angle_deg": angle_deg,
        "size_mm": np.full(len(cells), PATCH_PX * grid.mm_per_px),
        "east_m": east_m,
        "north_m": north_m,
        "elevation_m": elevation_m,
        "probability": cells["probability"],
        "crack": confirmed(cells["role"]),
        "role": cells["role"],
        "row": cells["row"],
        "col": cells["col"],
    }
