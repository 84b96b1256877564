import shutil
import sqlite3
import struct
from contextlib import closing

import numpy as np
import pytest

from probe.cli.main import main
from probe.config.job import Hole, Job
from probe.errors import InputError
from probe.store import capture_writer
from probe.store.capture import Capture
from probe.store.capture_writer import CaptureWriter
from probe.store.check import check
from probe.store.copying import copy_run
from probe.store.events import Event
from probe.store.run import Run

JOB = Job(hole=Hole(diameter_mm=76))


@pytest.fixture
def run(tmp_path):
    return Run.create(tmp_path / "BH #1 ?é", JOB)


def record(writer, numbers):
    for number in numbers:
        writer.add_frame(number / 10, f"frame {number}".encode())
        writer.add_depth(number / 10, number / 100)
        writer.add_imu(number / 10, (0, 0, 0.1), (0, 0, -9.81))
    writer.flush()


def pictures(run):
    capture = Capture(run)
    return [capture.jpeg(frame) for frame in capture.all_frames()]


def expected(numbers):
    return [f"frame {number}".encode() for number in numbers]


def test_a_reader_follows_the_writer_page_by_page(run):
    capture = Capture(run)
    assert not capture.frames()
    with CaptureWriter(run) as writer:
        record(writer, range(5))
        assert capture.growing
        assert capture.depths(after=3)[:, 1].tolist() == [0.03, 0.04]
        writer.add_event(Event(0.5, "note", 0.04, {"text": "=α"}))
    assert capture.closed and not capture.growing
    assert capture.events("note") == [Event(0.5, "note", 0.04, {"text": "=α"})]
    assert capture.imu(limit=2).shape == (2, 7)
    assert main(["check", str(run.path)]) == 0


def test_frames_roll_over_into_new_segments(run, monkeypatch):
    monkeypatch.setattr(capture_writer, "SEGMENT_BYTES", 20)
    with CaptureWriter(run) as writer:
        record(writer, range(5))
    assert len(list(run.capture_dir.glob("*.mjpeg"))) == 3
    assert pictures(run) == expected(range(5))
    assert not check(run).problems


def test_an_interrupted_run_is_reported_and_resumes(run, capsys):
    writer = CaptureWriter(run)
    record(writer, range(3))
    writer.add_frame(0.3, b"never flushed")
    writer.abandon()
    assert main(["check", str(run.path)]) == 0
    assert "not closed" in capsys.readouterr().out
    assert Capture(run).last_time_s == 0.2
    with CaptureWriter(run) as writer:
        record(writer, range(3, 5))
    assert pictures(run) == expected(range(5))
    assert not check(run).problems


def test_a_capture_has_one_writer(run, monkeypatch):
    monkeypatch.setattr(capture_writer, "LOCK_WAIT_S", 0)
    with CaptureWriter(run), pytest.raises(InputError, match="another process"):
        CaptureWriter(run)


def test_a_changed_frame_is_found_and_skipped(run, capsys):
    with CaptureWriter(run) as writer:
        record(writer, range(3))
    segment = run.capture_dir / "frames-0000.mjpeg"
    segment.write_bytes(segment.read_bytes().replace(b"frame 1", b"frame X"))
    assert main(["check", str(run.path)]) == 1
    assert "from number 2" in capsys.readouterr().out
    assert pictures(run) == [b"frame 0", None, b"frame 2"]


def test_a_copy_keeps_rows_that_a_crash_left_in_the_wal(run, tmp_path):
    writer = CaptureWriter(run)
    record(writer, range(4))
    shutil.copytree(run.path, tmp_path / "crashed")
    writer.abandon()
    copy_run(Run.open(tmp_path / "crashed"), tmp_path / "stick")
    assert pictures(Run.open(tmp_path / "stick")) == expected(range(4))


@pytest.mark.parametrize("ending", ["close", "abandon"])
def test_damage_stays_known_when_a_run_is_reopened_and_closed(run, ending):
    writer = CaptureWriter(run)
    record(writer, range(3))
    getattr(writer, ending)()
    segment = run.capture_dir / "frames-0000.mjpeg"
    segment.write_bytes(segment.read_bytes().replace(b"frame 1", b"frame X"))
    for numbers in (range(3, 5), range(5, 7)):
        with CaptureWriter(run) as writer:
            record(writer, numbers)
        assert any("from number 2" in problem for problem in check(run).problems)


def test_a_changed_index_stays_known_when_a_run_is_reopened(run):
    with CaptureWriter(run) as writer:
        record(writer, range(3))
    with closing(sqlite3.connect(run.capture_dir / "index.sqlite")) as index, index:
        index.execute("UPDATE depths SET depth_m = 0.011 WHERE rowid = 2")
    CaptureWriter(run).close()
    assert check(run).problems == ["index.sqlite has changed since the run was closed"]


def test_a_copy_without_its_wal_says_what_it_lacks_even_once_closed(run, tmp_path, capsys):
    with CaptureWriter(run) as writer:
        record(writer, range(4))
        shutil.copytree(run.path, tmp_path / "copy", ignore=shutil.ignore_patterns("*-wal", "*-shm"))
    assert main(["check", str(tmp_path / "copy")]) == 1
    assert "the last rows are missing (4 of frames, 4 of depths, 4 of imu)" in capsys.readouterr().out
    copy = Run.open(tmp_path / "copy")
    CaptureWriter(copy).close()
    assert "last rows are missing" in Capture(copy).known_damage()[0]
    assert Capture(run).known_damage() == []


@pytest.mark.parametrize("column", [0, 1], ids=["time", "depth"])
def test_no_flipped_bit_moves_a_stored_depth_far(run, column):
    rows = np.column_stack([12 + np.arange(64 * 6) / 25, 0.35 + np.arange(64 * 6) * 0.002])
    stored = rows.copy()
    for bit in range(64):
        (whole,) = struct.unpack("Q", struct.pack("d", rows[6 * bit + 3, column]))
        (stored[6 * bit + 3, column],) = struct.unpack("d", struct.pack("Q", whole ^ 1 << bit))
    with CaptureWriter(run) as writer:
        for time_s, depth_m in stored.tolist():
            writer.add_depth(time_s, depth_m)
    read = Capture(run).depths()
    assert (np.abs(read[:, :2] - rows).max(axis=0) <= (0.04, 0.02)).all()
    paged = np.concatenate([Capture(run).depths(after, 7) for after in range(0, len(rows), 7)])
    assert np.array_equal(paged, read, equal_nan=True)


def test_a_true_turn_in_a_sparse_log_is_kept_and_a_wild_gyro_reading_is_not(run):
    with CaptureWriter(run) as writer:
        for time_s, depth_m, spin in ((0, 0, 0.1), (200, 10, 1e150), (400, 0, 0.3)):
            writer.add_depth(time_s, depth_m)
            writer.add_imu(time_s, (0, 0, spin), (0, 0, -9.81))
    assert Capture(run).depths()[:, 1].tolist() == [0, 10, 0]
    assert Capture(run).imu()[:, 3] == pytest.approx([0.1, 0.2, 0.3])


def test_nothing_overwrites_a_run(run):
    with pytest.raises(InputError, match="already holds a run"):
        Run.create(run.path, JOB)


def test_a_failed_import_leaves_no_folder(tmp_path):
    with pytest.raises(KeyError), Run.importing(tmp_path / "run", JOB):
        raise KeyError
    assert not list(tmp_path.iterdir())


def test_a_later_format_is_refused(run):
    job = run.path / "job.toml"
    job.write_text(job.read_text().replace("format_version = 2", "format_version = 99"))
    with pytest.raises(InputError, match="Upgrade"):
        Run.open(run.path)
