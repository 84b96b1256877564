import csv

import numpy as np
import pytest

from probe.export.table import ROWS_AT_ONCE, write_blocks, write_table


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_numbers_keep_their_precision_and_missing_ones_are_empty(tmp_path):
    columns = {
        "north_m": np.array([6543210.1234, np.nan, -1e-9]),
        "id": [1, None, 3],
        "crack": np.array([True, False, True]),
        "rate": [1.25e-7, -2.0, np.nan],
    }
    write_table(tmp_path / "new" / "t.csv", columns, {"north_m": 4})
    assert rows_of(tmp_path / "new" / "t.csv") == [
        ["north_m", "id", "crack", "rate"],
        ["6543210.1234", "1", "1", "1.25e-07"],
        ["", "", "0", "-2"],
        ["0.0000", "3", "1", ""],
    ]


def test_typed_text_stays_text(tmp_path):
    formulas, others = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1"], ['3", wet\r\nα', "banana"]
    write_table(tmp_path / "t.csv", {"note": np.array(formulas + others)})
    assert [row[0] for row in rows_of(tmp_path / "t.csv")[1:]] == [f"'{text}" for text in formulas] + others


def test_blocks_join_into_one_table(tmp_path):
    counts = np.arange(ROWS_AT_ONCE + 5)
    write_blocks(tmp_path / "t.csv", ["n"], ({"n": part} for part in np.split(counts, [0, 3])))
    assert np.array_equal(np.loadtxt(tmp_path / "t.csv", skiprows=1), counts)


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "t.csv"
    write_table(path, {"a": []})
    with pytest.raises(ValueError, match="shorter"):
        write_table(path, {"a": [1, 2], "b": [1]})
    assert list(tmp_path.iterdir()) == [path]
    assert rows_of(path) == [["a"]]
