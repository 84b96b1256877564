"""CSV tables whose rows end with the hole's name, datum and north, so that each is still a plain table."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from probe.export.columns import ANGLE_DECIMALS, DEPTH_DECIMALS
from probe.export.conventions import labels
from probe.export.table import Columns, write_blocks
from probe.findings.findings import Findings

DECIMALS_BY_ENDING = {"_per_m": 2, "_m": DEPTH_DECIMALS, "_mm": 3, "_deg": ANGLE_DECIMALS, "_percent": 1}
DECIMALS_BY_NAME = {"probability": 3, "coverage": 2, "terzaghi_weight": 2}


def write_labelled(findings: Findings, path: Path, table: Columns, decimals: dict[str, int] | None = None) -> None:
    write_labelled_blocks(findings, path, [table], decimals)


def write_labelled_blocks(
    findings: Findings, path: Path, blocks: Iterable[Columns], decimals: dict[str, int] | None = None
) -> None:
    """There must be a first block, which may be empty. Numbers are rounded by the unit in their column's name."""
    row_labels = labels(findings)

    def labelled(block: Columns) -> Columns:
        rows = len(next(iter(block.values())))
        return {**block, **{name: [text] * rows for name, text in row_labels.items()}}

    rest = map(labelled, blocks)
    first = next(rest)
    by_unit = {
        name: places
        for ending, places in reversed(DECIMALS_BY_ENDING.items())
        for name in first
        if name.endswith(ending)
    }
    write_blocks(path, list(first), chain([first], rest), by_unit | DECIMALS_BY_NAME | (decimals or {}))
