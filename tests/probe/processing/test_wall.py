"""The wall of simulated surveys, against the simulator's truth."""

from dataclasses import asdict, replace

import cv2
import numpy as np
import pytest

from probe.config.job import Lens
from probe.sim.camera import sim_lens
from probe.sim.hole import TruePlane, marked_pipe
from probe.sim.light import RingLight
from probe.sim.motion import ImuErrors, Wobble, turn
from probe.sim.recording import write_capture
from probe.sim.script import Script
from probe.sim.wall import true_wall
from probe.store.events import Event
from tests.built_wall import BuiltWall
from tests.surveys import LENGTH_M, FaultySurvey, none, outside, small_survey

TOP_M = 0.06  # the camera looks ahead, so the wall starts below the lens


@pytest.fixture
def build(tmp_path):
    return lambda survey, events=(): BuiltWall(write_capture(survey, tmp_path / "run", events), survey)


def assert_true(wall, top_m=TOP_M, bottom_m=LENGTH_M, within_mm=0.5):
    assert np.percentile(wall.position_errors_mm(top_m, bottom_m), 95) <= within_mm
    assert wall.seen(top_m, bottom_m) > 0.99


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(float)


@pytest.mark.parametrize("delay_s", [0.03, 0.15])
def test_the_cameras_delay_is_found_and_taken_out(build, delay_s):
    wall = build(small_survey(1, camera_delay_s=delay_s, upsampler=delay_s < 0.1))
    assert wall.notes["delay_s"] == pytest.approx(delay_s, abs=0.004)
    assert wall.notes["warnings"] == []
    assert_true(wall)


@pytest.mark.parametrize(("diameter_mm", "model"), [(46, "pinhole"), (300, "fisheye")])
def test_the_wall_is_as_true_in_proportion_in_any_hole(build, diameter_mm, model):
    size = diameter_mm / 76
    hole = {"diameter_mm": diameter_mm, "pitch_mm": 0.2 * size}
    script = Script().rest(0.5).feed(LENGTH_M * size, speed_m_min=3 * size)
    wall = build(small_survey(2, script, hole, lens=sim_lens(model=model), wobble=Wobble(2, offset_mm=7 * size)))
    assert_true(wall, TOP_M * size, LENGTH_M * size, within_mm=0.5 * size)


@pytest.mark.parametrize(
    "options",
    [
        {"script": Script(LENGTH_M).rest(0.5).feed(0)},
        {"script": Script().rest(0.5).feed(0.2).rest(1).feed(0.05).feed(LENGTH_M)},
        {"script": Script().rest(0.5).jerk(LENGTH_M), "frame_rate_hz": 20, "camera_delay_s": 0.08},
        {"dropped_s": ((2, 2.4),)},
        {"edit_imu": none},
        {"wobble": Wobble(fixed_offset_mm=14, tilt_deg=3), "light": RingLight(image_circle_deg=55)},
    ],
    ids=["up run", "pause and reversal", "lowered by hand", "dropped frames", "no IMU", "lying on one side"],
)
def test_the_wall_holds_however_the_probe_moves(build, options):
    wall = build(small_survey(3, **options))
    assert np.abs(wall.roll_errors_deg).max() < 0.3
    assert_true(wall)


def test_a_marked_pipe_is_stitched_straight_while_the_camera_turns(build):
    wobble = Wobble(offset_mm=0, fixed_offset_mm=8, roll_deg_per_m=90)
    script = Script().rest(1).feed(0.15, 4).rest(5).feed(0.5, 4)
    pipe = replace(marked_pipe(blank_m=(0.22, 0.42)), pitch_mm=0.2)
    wall = build(small_survey(0, script, asdict(pipe), wobble=wobble))
    image = np.roll(grey(wall.image(0.06, 0.52)), wall.grid.width_px // 2, axis=1)

    line_deg = cv2.blur(image, (9, 301)).argmin(axis=1) * wall.grid.deg_per_column
    marked = np.abs(np.linspace(0.06, 0.52, len(image)) - 0.32) > 0.1
    assert np.abs(line_deg[marked] - 180).max() < 2
    for ring_mm in (100, 200, 500):
        near = cv2.blur(image[(ring_mm - 70) * 10 : (ring_mm - 50) * 10], (101, 9))
        assert near.argmin(axis=0) / 10 == pytest.approx(10, abs=1)


def test_the_high_side_and_inclination_are_the_holes_and_not_the_tilted_probes(build):
    wall = build(small_survey(4, hole={"inclination_deg": 20, "azimuth_deg": 120}, wobble=Wobble(4, tilt_deg=3)))
    true_high_side_deg = -np.degrees(wall.true_poses[0, 5])
    assert wall.track("inclination_deg") == pytest.approx(20, abs=0.3)
    assert (wall.track("high_side_deg") - true_high_side_deg + 180) % 360 - 180 == pytest.approx(0, abs=0.8)


def test_a_probe_that_spins_at_rest_does_not_teach_the_gyro_a_bias(build):
    errors = ImuErrors(gyro_bias_deg_s=0)
    script = Script().rest(4).feed(LENGTH_M)
    wall = build(small_survey(5, script, {"blank_m": ((0.1, 1),)}, wobble=Wobble(5, spin_deg_s=0.5), imu_errors=errors))
    assert wall.notes["gyro_bias_deg_s"] == pytest.approx(0, abs=0.03)
    assert abs(wall.roll_errors_deg[-1]) < 3 * wall.points[-1].roll_sd_deg < 0.5


def test_dirt_on_the_window_does_not_hold_the_probe_still_on_blank_wall(build):
    shade = np.ones((408, 568, 1), np.float32)
    for x, y in np.random.default_rng(0).integers((80, 0), (480, 408), (60, 2)).tolist():
        cv2.circle(shade, (x, y), 3, 0.5, -1)
    wall = build(small_survey(6, hole={"blank_m": ((0.1, 0.22),)}, edit_frame=lambda _, f: (f * shade).astype("u1")))
    assert np.abs(wall.depth_errors_mm).max() < 1
    assert wall.seen(TOP_M, LENGTH_M) > 0.99


def test_the_picture_overrules_the_counter_when_the_probe_hangs_up(build):
    def steady(rows):
        return np.column_stack([rows[:, 0], Script().rest(0.5).feed(LENGTH_M).travel_m(rows[:, 0])])

    script = Script().rest(0.5).feed(0.1).rest(0.4).feed(0.16, 9).feed(LENGTH_M)
    wall = build(small_survey(7, script, edit_depths=steady, frame_rate_hz=15))
    assert_true(wall)
    assert "The picture and the logged depth differ" in wall.notes["warnings"][0]


def test_depth_returns_to_the_counters_when_the_pictures_scale_is_wrong(build):
    def slower(rows):  # from 0.25 m on, the picture travels a tenth further than the counter
        return np.column_stack([rows[:, 0], np.interp(rows[:, 1], [0, 0.25, 1.25], [0, 0.25, 1.15])])

    wall = build(small_survey(8, Script().rest(0.5).feed(1.0), edit_depths=slower))
    assert wall.points[-1].depth_m == pytest.approx(0.925, abs=0.02)
    assert wall.notes["diameter_by_motion_mm"] < 74


class Resumed(FaultySurvey):
    """The probe is turned by hand while nothing is recording."""

    def frame_pose(self, time_s):
        position_mm, hole_from_camera = super().frame_pose(time_s)
        return position_mm, turn(2, 2.2 * (time_s > 4)) @ hole_from_camera


@pytest.mark.parametrize("blank_m", [(), ((0.11, 0.2),)], ids=["textured", "blank"])
def test_a_resumed_run_is_tied_by_the_wall_or_says_that_it_is_not(build, blank_m):
    script, silent = Script().rest(0.5).feed(0.1).rest(6).feed(LENGTH_M), outside(3, 8)
    options = {"dropped_s": ((3, 8),), "edit_imu": silent, "edit_depths": silent}
    wall = build(Resumed(**vars(small_survey(9, script, {"blank_m": blank_m}, **options))))
    if blank_m:
        assert wall.notes["roll_breaks_s"] == [pytest.approx(8, abs=0.2)]
        assert wall.points[-1].roll_sd_deg > 45
    else:
        assert wall.notes["roll_breaks_s"] == []
        assert_true(wall)


def test_a_gyro_that_turns_the_wrong_way_is_reported(build):
    wall = build(small_survey(10, edit_imu=lambda rows: rows * [1, 1, -1, -1, 1, 1, 1]))
    assert "turns the opposite way to the gyro" in wall.notes["warnings"][0]
    assert np.abs(wall.roll_errors_deg).max() < 2


@pytest.mark.parametrize("by_event", [False, True], ids=["job sheet", "crew's mark"])
def test_the_lens_changes_at_the_water_level(build, by_event):
    stated, events = ({"water_level_m": None}, [Event(2.0, "water", 0.07)]) if by_event else (None, [])
    wall = build(small_survey(11, hole={"water_level_m": 0.07}, lens=sim_lens(water=True), stated=stated), events)
    assert np.abs(wall.depth_errors_mm).max() < 0.5
    assert_true(wall, top_m=0.125)
    assert wall.seen(0.075, 0.09) == 0  # only through the surface


def test_video_alone_is_scaled_by_the_diameter_and_says_so(build):
    rough = Lens(width=568, height=408, fov_deg=165)  # it is nearer 178°
    wall = build(small_survey(12, edit_depths=none, edit_imu=none, stated_lens=rough, frame_rate_hz=12))
    assert wall.points[-1].depth_m == pytest.approx(LENGTH_M, rel=0.12)
    assert np.abs(wall.roll_errors_deg).max() < 2
    assert (wall.notes["depth"], wall.notes["raw_angle"]) == ("estimated", "unknown")


def during(edit):
    return lambda time_s, frame: edit(frame) if 2.1 < time_s < 4.1 else frame


@pytest.mark.parametrize(
    "options",
    [
        {"hole": {"muddy_m": ((0.11, 0.2),)}},
        {"edit_frame": during(lambda frame: frame // 40)},
        {"edit_frame": during(lambda frame: cv2.add(cv2.blur(frame, (25, 25)) // 4, (60, 75, 90, 0)))},
        {"edit_frame": during(lambda frame: cv2.multiply(frame, (9, 9, 9, 0)))},
        {"dropped_s": ((1.8, 4.1),)},
    ],
    ids=["mud", "dark", "muddy water", "glare", "missed"],
)
def test_what_the_camera_could_not_see_is_marked(build, options):
    wall = build(small_survey(13, **options))
    assert wall.seen(0.145, 0.185) < 0.05
    if "hole" in options:
        assert wall.seen(0.11, 0.2) < 0.03  # right up to the mud's edges
    assert wall.seen(TOP_M, 0.09) > 0.99 and wall.seen(0.225, LENGTH_M) > 0.99


def test_a_run_with_the_light_off_shows_no_wall_and_says_so(build):
    wall = build(small_survey(15, Script().rest(0.5).feed(0.05), edit_frame=lambda _, frame: frame // 40))
    assert not any(strip.seen.any() for strip in wall.strips.values())
    assert "No frame shows any wall" in wall.notes["warnings"][0]


def test_the_light_is_evened_out_but_a_wide_crack_and_the_colour_are_kept(build):
    def flicker(time_s, frame):
        return cv2.convertScaleAbs(frame, alpha=0.9 + 0.1 * np.sin(9 * time_s))

    hole = {"blank_m": ((0, 0.21),), "planes": (TruePlane(0.15, 10, 0, 10),)}
    wall = build(small_survey(14, hole=hole, wobble=Wobble(14, fixed_offset_mm=6), edit_frame=flicker))
    plain = cv2.blur(grey(wall.image(TOP_M, 0.13)), (31, 31))
    assert np.ptp(plain) < 0.12 * plain.mean()
    assert grey(wall.image(0.14, 0.16)).min(axis=0).max() < 0.35 * plain.mean()
    rocks = (wall.image(0.22, 0.25), true_wall(wall.survey.hole, 0.22, 0.25)[0])
    built, true = (rock.mean(axis=(0, 1)) for rock in rocks)
    assert built / built.sum() == pytest.approx(true / true.sum(), abs=0.01)
