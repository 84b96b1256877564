import numpy as np
import pytest

from probe.processing.wall import WallBuilder
from probe.sim.camera import sim_lens
from probe.sim.motion import Wobble
from probe.sim.recording import write_capture
from probe.store.events import Event
from tests.surveys import small_survey, unchanged


def turned(rows):
    time_s, gx, gy, gz, ax, ay, az = rows.T
    return np.column_stack([time_s, gy, -gx, gz, ay, -ax, az])


@pytest.mark.parametrize(
    ("edit_imu", "events", "named"),
    [
        (unchanged, [], None),
        (turned, [], "turned about 90° clockwise"),
        (lambda rows: rows * [1, 1, 1, 1, -1, -1, -1], [], "accelerometer's sign"),
        (unchanged, [Event(0, "imu-uncalibrated")], "never calibrated"),
    ],
    ids=["sound", "turned", "reversed", "uncalibrated"],
)
def test_an_imu_that_cannot_be_trusted_in_an_inclined_hole_is_named(tmp_path, edit_imu, events, named):
    lying = Wobble(3, heading_deg=20, offset_mm=1.5, fixed_offset_mm=11)
    hole = {"inclination_deg": 30, "azimuth_deg": 70, "pitch_mm": 0.4}
    survey = small_survey(3, hole=hole, wobble=lying, edit_imu=edit_imu, lens=sim_lens(320, 240))
    builder = WallBuilder(write_capture(survey, tmp_path / "run", events))
    list(builder)
    assert bool(builder.notes["disputed"]) == bool(named)
    assert not named or named in builder.notes["warnings"][-1]
