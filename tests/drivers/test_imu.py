import numpy as np
import pytest

from drivers.clock_fit import ClockFit
from drivers.errors import LinkError, WrongDeviceError
from drivers.lpbus import Command
from probe.sim.hole import SimHole
from probe.sim.motion import STEADY, ImuErrors, Wobble
from tests.drivers.benches import until

PERFECT = ImuErrors(0, 0, 0, 0)


def gather(imu, count):
    samples = []
    until(lambda: samples.extend(imu.read()) or len(samples) >= count)
    return samples


def test_samples_are_in_the_camera_frame_with_specific_force_upward(bench):
    spinning = Wobble(offset_mm=0, tilt_deg=0, twist_deg=0, spin_deg_s=30)
    opened = bench(wobble=spinning, imu_errors=PERFECT, imu_nacks_while_streaming=True)
    opened.imu.connect()
    sample = gather(opened.imu, 3)[-1]
    assert sample.gyro == pytest.approx((0, 0, np.radians(30)), abs=1e-4)
    assert sample.accel == pytest.approx((0, 0, -9.81), abs=1e-3)
    assert sample.time_s <= opened.clock.now()


def test_in_a_level_hole_the_top_of_the_picture_is_up(bench):
    opened = bench(hole=SimHole(inclination_deg=90, pitch_mm=1), wobble=STEADY, imu_errors=PERFECT)
    assert gather(opened.imu, 1)[0].accel == pytest.approx((0, -9.81, 0), abs=1e-3)


def test_a_later_generation_is_sent_nothing_that_it_would_misread(bench):
    opened = bench(imu_generation=3)
    with pytest.raises(WrongDeviceError, match="factory reset"):
        opened.imu.connect()
    assert opened.rig.imu.commands == {Command.COMMAND_MODE, Command.GET_SENSOR_ID, Command.STREAM_MODE}


def test_a_brown_out_is_noticed_and_the_sensor_set_up_again(bench):
    opened = bench(rate=4, imu_hz=50, wobble=STEADY, imu_errors=PERFECT)
    samples = gather(opened.imu, 5)
    opened.rig.inject("imu-brownout")
    until(lambda: samples.extend(opened.imu.read()) or opened.imu.resets)
    samples += gather(opened.imu, 10)
    assert opened.imu.resets == 1
    assert np.all(np.diff([sample.time_s for sample in samples]) > 0)
    assert np.array([sample.accel[2] for sample in samples]) == pytest.approx(-9.81, abs=1e-3)


@pytest.mark.parametrize("fault", ["corrupt", "split", "late", "echo"])
def test_a_bad_line_gives_no_wrong_sample(bench, fault):
    opened = bench(rate=2, wobble=STEADY, imu_errors=PERFECT)
    opened.rig.inject(f"imu-{fault}")
    samples = gather(opened.imu, 50)
    assert np.array([sample.accel[2] for sample in samples]) == pytest.approx(-9.81, abs=1e-3)
    assert (opened.imu.dropped > 0) == (fault == "corrupt")


def test_it_comes_back_after_a_replug(bench):
    opened = bench()
    gather(opened.imu, 1)
    opened.rig.inject("imu-unplugged")
    for _ in range(2):
        with pytest.raises(LinkError, match="went away"):
            opened.imu.read()
    opened.rig.clear("imu-unplugged")
    assert gather(opened.imu, 1)


@pytest.mark.parametrize("drift", [0, 0.01, -0.01])
def test_the_clock_fit_sees_through_bursts_and_stalls(drift):
    sensor_s = 5000 + np.arange(0, 200, 0.02)
    true_s = 77 + sensor_s * (1 + drift)
    delay_s = np.random.default_rng(0).uniform(0, 0.016, len(true_s)) + np.maximum(sensor_s % 20 - 18.5, 0)
    fit, errors_s = ClockFit(), []
    for sensor, true, delay in zip(sensor_s, true_s, delay_s, strict=True):
        fit.observe(sensor, true + delay)
        errors_s.append(fit.host_s(sensor) - true)
    assert np.abs(errors_s[500:]).max() < 0.003
    assert fit.drift == pytest.approx(drift, abs=1e-5)
