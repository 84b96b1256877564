import io
import sys

import pytest

from probe.cli.main import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stations.csv").write_text("depth_m,inclination_deg,azimuth_deg\n100,30,270\n")
    return tmp_path


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("export run --format pdf --out out", "invalid choice: 'pdf'"),
        ("survey stations.csv", "--out. See `probe survey --help`."),
        ("survey stations.csv --out stations.csv/out.csv", "stations.csv is a file"),
        ("compare before after --out stations.csv", "stations.csv is a file"),
    ],
)
def test_a_bad_argument_is_named_in_one_line(capsys, line, cause):
    assert main(line.split()) == 2
    [said] = capsys.readouterr().err.splitlines()
    assert cause in said


@pytest.mark.parametrize(("name", "status"), [("job.toml", 2), ("capture/index.sqlite", 2), ("export/path.csv", 0)])
def test_a_table_is_never_written_over_part_of_a_run(folder, name, status):
    for file in (folder / "run/job.toml", folder / "run" / name):
        file.parent.mkdir(exist_ok=True)
        file.write_text("kept")
    assert main(["survey", "stations.csv", "--out", f"run/{name}"]) == status
    assert ((folder / "run" / name).read_text() == "kept") == bool(status)


def test_a_terminal_that_lacks_a_letter_still_gets_the_result(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed := io.BytesIO(), "ascii", write_through=True))
    assert main(["survey", "stations.csv", "--out", "out.csv"]) == 0
    assert b"taken as 30.0?" in printed.getvalue()
    assert b"50.00 m west, 0.00 m north and 86.60 m below" in printed.getvalue()
