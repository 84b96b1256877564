"""A damaged or read-only run gets a cause and a remedy, never a traceback."""

import errno
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from probe.cli.main import in_words, main
from probe.errors import InputError, ProbeError
from probe.store.capture import Capture
from probe.store.capture_writer import CaptureWriter
from probe.store.copying import copy_run
from probe.store.events import Event
from probe.store.results import DATABASE_FILE, Results, strip_path
from probe.store.results_writer import writing_results
from probe.store.run import Run
from tests.drawn_run import drawn_run, plane

SHAPELESS_REVIEW = '[{"key": "a", "detected": null, "drawn": null, "status": "accepted", "kind": "vein"}]'


@pytest.fixture
def run(tmp_path):
    return drawn_run(tmp_path / "run", 0, 0.25, picks=[plane(0.1)], events=[Event(0, "note", 0)])


def execute(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(sql)


@pytest.mark.parametrize(
    ("damage", "remedy"),
    [
        (lambda run, _: (run.results_dir / "current").write_bytes(b"\xff\0\xfe"), "probe process"),
        (lambda _, results: (results / DATABASE_FILE).write_bytes(b""), "probe process"),
        (lambda _, results: strip_path(results, 0).unlink(), "probe process"),
        (lambda _, results: execute(results / DATABASE_FILE, "UPDATE strips SET seen = x'01'"), "probe process"),
        (lambda run, _: execute(run.capture_dir / "index.sqlite", "UPDATE events SET data = '{'"), "from a copy"),
        (lambda run, _: (run.path / "edits.json").write_text(SHAPELESS_REVIEW), "from a copy"),
    ],
    ids=["current", "database", "strip", "blob", "events", "edits"],
)
def test_an_export_names_the_remedy(run, tmp_path, capsys, damage, remedy):
    damage(run, Results.open(run).folder)
    assert main(["export", str(run.path), "--format", "image", "--out", str(tmp_path / "out")])
    assert remedy in capsys.readouterr().err


@pytest.mark.parametrize(
    "damage", [shutil.rmtree, lambda folder: (folder / "manifest.json").write_text("[]")], ids=["gone", "manifest"]
)
def test_a_check_finds_a_spoilt_capture(run, capsys, damage):
    damage(run.capture_dir)
    assert main(["check", str(run.path)]) == 1
    assert "Damaged" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["wall/0.jpg", DATABASE_FILE])
def test_one_flipped_bit_in_the_results_is_found(run, tmp_path, capsys, name):
    path = Results.open(run).folder / name
    stored = bytearray(path.read_bytes())
    stored[stored.index(b"\xff\xda") + 20] ^= 1  # in a JPEG's picture, which still decodes
    path.write_bytes(stored)
    assert main(["check", str(run.path)]) == 1
    assert "`probe process` rebuilds them" in capsys.readouterr().out
    assert main(["export", str(run.path), "--format", "image", "--out", str(tmp_path / "out")]) == 1
    assert "probe process" in capsys.readouterr().err


def test_an_unclosed_run_is_read_without_writing_where_that_is_not_allowed(run, tmp_path, monkeypatch, capsys):
    writer = CaptureWriter(run)
    writer.add_depth(1, 0.5)
    writer.flush()
    shutil.copytree(run.path, tmp_path / "cut-off", ignore=shutil.ignore_patterns("*-shm"))
    writer.abandon()
    monkeypatch.setattr(os, "access", lambda *_: False)  # root could write in spite of any mode
    before = set(run.capture_dir.iterdir())
    assert len(Capture(run).depths()) == 1
    assert set(run.capture_dir.iterdir()) == before
    assert main(["check", str(tmp_path / "cut-off")]) == 2
    assert "writable disk" in capsys.readouterr().err


def test_a_full_disk_keeps_the_old_results(run):
    with pytest.raises(ProbeError, match="free space"), writing_results(run, Results.open(run).grid, live=False) as new:
        new._database.execute("PRAGMA max_page_count = 1")
        new.add_notes({"large": "x" * 100_000})
    assert len(Results.open(run).planes()) == 1
    assert "Make room" in in_words(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))


def test_a_rebuild_leaves_a_persons_own_folder_alone(run):
    (run.results_dir / "for the client").mkdir()
    with writing_results(run, Results.open(run).grid, live=False):
        pass
    assert (run.results_dir / "for the client").exists()


def test_a_run_is_not_copied_while_it_is_being_processed(run, tmp_path):
    with writing_results(run, Results.open(run).grid, live=False), pytest.raises(InputError, match="being processed"):
        copy_run(run, tmp_path / "stick")
    copy_run(run, tmp_path / "stick")
    assert Results.open(Run.open(tmp_path / "stick")).finished
