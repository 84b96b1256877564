"""Write CSV tables that open safely in a spreadsheet and never appear half written."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.records import Array
from probe.errors import InputError
from probe.store.files import replacing
from probe.store.layout import belongs_to_run

Values = Sequence[Any] | Array
Columns = Mapping[str, Values]

ROWS_AT_ONCE = 20_000
FORMULA_STARTS = ("=", "+", "-", "@")


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


def refuse_overwrite(out: Path, *inputs: Path | None) -> None:
    """Check, before any work, that a table written to `out` destroys none of the inputs, and no part of a run."""
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give the name of a file to write.")
    if out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out} is also an input. Write to another file.")
    if out.exists() and belongs_to_run(out):
        raise InputError(f"{out} is part of a run, and nothing overwrites one. Write to another file.")


def write_table(path: Path, columns: Columns, decimals: Mapping[str, int] | None = None, delimiter: str = ",") -> None:
    """Write named columns of equal length. NaN and None become empty cells, and booleans 0 or 1."""
    write_blocks(path, list(columns), [columns], decimals, delimiter)


def write_blocks(
    path: Path,
    names: Sequence[str],
    blocks: Iterable[Columns],
    decimals: Mapping[str, int] | None = None,
    delimiter: str = ",",
) -> None:
    """Write a table that arrives in blocks of rows, holding one block at a time."""
    places = decimals or {}
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(map(spreadsheet_safe, names))
        for block in blocks:
            for start in range(0, max(len(block[name]) for name in names), ROWS_AT_ONCE):
                rows = slice(start, start + ROWS_AT_ONCE)
                cells = [_cells(block[name][rows], places.get(name)) for name in names]
                writer.writerows(zip(*cells, strict=True))


def _cells(values: Values, decimals: int | None) -> list[str]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return _number_cells(values, decimals)
    numbers = np.array([np.nan if value is None or isinstance(value, str) else value for value in values])
    return [
        spreadsheet_safe(value) if isinstance(value, str) else number
        for value, number in zip(values, _number_cells(numbers, decimals), strict=True)
    ]


def _number_cells(values: Array, decimals: int | None) -> list[str]:
    if values.dtype.kind in "biu":
        pattern = "%d"
    elif decimals is None:
        pattern = "%.10g"
    else:
        pattern = f"%.{decimals}f"
        values = np.round(values.astype(float), decimals) + 0.0  # adding zero turns -0.0 into 0.0
    # One format call for the column is several times faster than one for each cell.
    text = f"{pattern}\n" * len(values) % tuple(values.tolist())
    return text.replace("nan", "").splitlines()
