"""Following a capture as it grows."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from threading import Event

import numpy as np
import pytest

from pipeline.wall.mosaic.preview import ProvisionalStrip
from probe.processing.processor import process
from probe.processing.wall import WallBuilder, sensors
from probe.sim.recording import to_jpeg
from probe.sim.script import Script
from probe.store.capture import Capture
from probe.store.capture_writer import CaptureWriter
from probe.store.events import Event as Entry
from probe.store.results import Results
from probe.store.run import Run
from tests.built_wall import BuiltWall
from tests.surveys import outside, small_survey

FLUSH_S = 0.4


def record(survey, writer, wait):
    """A little at a time."""
    rows = [(time_s, writer.add_frame, [to_jpeg(frame)]) for time_s, frame in survey.frames()]
    rows += [(time_s, writer.add_depth, [depth_m]) for time_s, depth_m in survey.depths().tolist()]
    rows += [(time_s, writer.add_imu, [rest[:3], rest[3:]]) for time_s, *rest in survey.imu().tolist()]
    flushed_s = 0
    for time_s, add, values in sorted(rows, key=lambda row: row[0]):
        if time_s > flushed_s + FLUSH_S:
            writer.flush()
            wait()
            flushed_s = time_s
        add(time_s, *values)
    writer.flush()


@pytest.mark.parametrize("ending", ["close", "abandon"])
def test_following_gives_what_a_later_pass_does_and_a_preview_besides(tmp_path, monkeypatch, ending):
    survey = small_survey(20, edit_imu=outside(2, 99 if ending == "abandon" else 2))
    run, hungry, pause = Run.create(tmp_path / "run", survey.job), Event(), sensors.Watch.pause
    monkeypatch.setattr(sensors, "POLL_S", 0.01)
    monkeypatch.setattr(sensors, "KEEPING_UP_S", 99)  # a loaded machine is no reason to fail
    monkeypatch.setattr(sensors.Watch, "pause", lambda watch: (hungry.set(), pause(watch)))

    def until_the_processor_runs_out():
        hungry.clear()
        assert hungry.wait(60)

    writer = CaptureWriter(run)
    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(BuiltWall, run, survey, follow=True)
        try:
            record(survey, writer, until_the_processor_runs_out)
        finally:
            getattr(writer, ending)()
    live, later = following.result(), BuiltWall(run, survey)

    assert live.notes == later.notes
    np.testing.assert_array_equal(*([astuple(point) for point in wall.points] for wall in (live, later)))
    assert live.strips.keys() == later.strips.keys()
    for index, strip in later.strips.items():
        assert np.array_equal(live.strips[index].image, strip.image)
        assert np.array_equal(live.strips[index].seen, strip.seen)
    assert not any(isinstance(item, ProvisionalStrip) for item in later.items)
    if ending == "close":
        assert isinstance(live.items[0], ProvisionalStrip)


def test_a_water_mark_that_is_moved_after_its_wall_was_built_counts(tmp_path):
    survey, past_the_mark = small_survey(21), Event()
    run = Run.create(tmp_path / "run", survey.job)
    with ThreadPoolExecutor(1) as pool, CaptureWriter(run) as writer:
        writer.add_event(Entry(1.0, "water", 0.03))
        record(survey, writer, lambda: None)
        following = pool.submit(process, run, follow=True, progress=lambda share: share > 0.5 and past_the_mark.set())
        assert past_the_mark.wait(60)
        writer.add_event(Entry(9.0, "water", 0.07))
    following.result()
    assert Results.open(run).notes["water_mark_m"] == 0.07


def test_giving_up_on_a_live_run_does_not_wait_for_its_end(tmp_path):
    survey = small_survey(21, Script().rest(0.5).feed(0.05))
    run = Run.create(tmp_path / "run", survey.job)
    with CaptureWriter(run) as writer:
        record(survey, writer, wait=lambda: None)
        items = iter(WallBuilder(run, follow=True))
        assert isinstance(next(items), ProvisionalStrip)
        items.close()
        assert Capture(run).growing


def test_a_damaged_frame_is_left_out_and_counted(tmp_path):
    survey = small_survey(22)
    run = Run.create(tmp_path / "run", survey.job)
    with CaptureWriter(run) as writer:
        for time_s, depth_m in survey.depths().tolist():
            writer.add_depth(time_s, depth_m)
        for number, (time_s, frame) in enumerate(survey.frames()):
            writer.add_frame(time_s, b"not a picture" if number in (0, 20) else to_jpeg(frame))
    wall = BuiltWall(run, survey)
    assert wall.notes["warnings"] == ["2 damaged frames were left out."]
    assert wall.seen(0.06, 0.25) > 0.99


def test_a_frame_from_while_the_computer_stalled_does_not_shift_the_wall_below(tmp_path):
    # The lift ends its move and waits, so halfway through the stall the probe is not halfway there.
    survey = small_survey(
        23,
        Script().rest(0.5).feed(0.15).rest(1.2).feed(0.25),
        edit_depths=outside(2.9, 4.6),
        edit_frame=lambda time_s, frame: None if 2.9 < time_s < 3.9 else frame,
    )
    run = Run.create(tmp_path / "run", survey.job)
    with CaptureWriter(run) as writer:
        record(survey, writer, wait=lambda: None)
    wall = BuiltWall(run, survey)
    assert np.abs(wall.depth_errors_mm[wall.track("time_s") > 4.7]).max() < 1
    assert wall.position_errors_mm(0.06, 0.28).max() < 0.5
    assert "were left out" in wall.notes["warnings"][0]
