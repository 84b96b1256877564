import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from probe.sim.hole import SimHole
from probe.sim.motion import STEADY, ImuErrors, SimImu, Wobble
from probe.sim.script import Script

PERFECT = ImuErrors(0, 0, 0, 0)


@pytest.mark.parametrize(("inclination_deg", "force"), [(0, [0, 0, -9.81]), (90, [0, -9.81, 0]), (180, [0, 0, 9.81])])
def test_at_rest_the_accelerometer_points_up(inclination_deg, force):
    gyro, accel = SimImu(SimHole(inclination_deg=inclination_deg, azimuth_deg=70), STEADY, errors=PERFECT).read(1, 0)
    assert gyro == pytest.approx(0) and accel == pytest.approx(force, abs=1e-6)


def test_the_gyro_integrates_to_the_true_turn_in_a_curved_hole():
    hole = SimHole(inclination_deg=40, build_deg_per_m=5, turn_deg_per_m=10)
    wobble, script = (
        Wobble(2, tilt_deg=3, roll_deg_per_m=90, spin_deg_s=1),
        Script().rest(0.5).feed(0.3, 9).feed(0.2, 9),
    )
    times_s = (np.arange(round(script.duration_s * 100)) + 0.5) / 100
    gyro, _ = SimImu(hole, wobble, errors=PERFECT).read(*script.motion(times_s), times_s)
    attitude = hole.world_from_hole(0) @ wobble.pose(0)[1]
    for step in Rotation.from_rotvec(gyro / 100).as_matrix():
        attitude = attitude @ step
    assert attitude == pytest.approx(hole.world_from_hole(0.2) @ wobble.pose(0.2, len(times_s) / 100)[1], abs=1e-3)


def test_heading_is_clockwise_from_north():
    wobble = Wobble(heading_deg=90, tilt_deg=0, twist_deg=0)
    assert wobble.top_deg(0) == pytest.approx(90)
    assert SimHole().world_from_hole(0) @ wobble.pose(0)[1] @ [0, -1, 0] == pytest.approx([1, 0, 0])


def test_a_script_reaches_its_targets_and_its_speed_and_acceleration_agree():
    script = Script(2).rest(1).jerk(2.3).rest(1).feed(2.1).rest(0.1)
    times_s = np.arange(-0.5, script.duration_s, 0.001)
    travel_m, speed_m_s, accel_m_s2 = script.motion(times_s)
    assert (travel_m[0], travel_m.max(), travel_m[-1]) == pytest.approx((2, 2.3, 2.1))
    assert speed_m_s.min() == pytest.approx(-0.05)
    assert np.cumsum(speed_m_s) / 1000 == pytest.approx(travel_m - 2, abs=2e-4)
    assert np.cumsum(accel_m_s2) / 1000 == pytest.approx(speed_m_s, abs=3e-3)
