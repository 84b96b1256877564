"""A deep hole on rods, with a wheel that is half a percent off until it is calibrated."""

from pathlib import Path

import pytest

from drivers.clock import Clock
from probe.calibration.counter_scale import calibrate_with_lift
from probe.calibration.saving import save_changes
from tests.hil.bench import PILOT

RATE = 10
ROD_M = 1.5
# The ptys cannot go faster with the clock, so a device has longer, by that clock, to be heard from.
FAST = {"speed_m_min": 6, "return_m_min": 6, "slow_m_min": 3, "silence_s": 10}


class CrewWithATape:
    def __init__(self, rig):
        self.rig = rig

    def tell(self, message):
        raise AssertionError(message)

    def wait(self, instruction):
        pass

    def show(self, progress, jpeg=b""):
        return True

    def ask_length_m(self, question, usual_m):
        return round(self.rig.state().depth_m, 4)


def resident_mb(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096 / 1e6


@pytest.mark.soak
def test_a_hundred_metres_ends_at_the_true_depth_in_flat_memory(make_bench):
    hole_m, clock = 100, Clock(RATE)
    bench = make_bench(
        FAST,
        clock=clock,
        hole_m=hole_m + 1,
        stroke_mm=ROD_M * 1000,
        wheel_error=0.005,
        wire_time=False,
        reply_delay_s=0,
        imu_hz=10,
        fps=3,
    )
    config = bench.config
    found = calibrate_with_lift(config, 1.0, CrewWithATape(bench.rig), clock)
    assert config.counter.mm_per_count / found["mm_per_count"] == pytest.approx(1.005, abs=0.0005)
    save_changes(bench.config_path, {"counter": found})

    root = Path(__file__).parents[2]
    process = bench.spawn("tests.hil.fast_controller", bench.config_path, RATE, cwd=root)
    bench.wait_until_healthy()
    bench.open_run()
    bench.client.start(PILOT, hole_m)
    memory_mb = []
    for _ in range(int(hole_m / ROD_M)):
        bench.change_rod(ROD_M)
        memory_mb.append(resident_mb(process))
    status = bench.settle()
    bench.client.close_run()

    error_m = bench.depths()[-1, 1] - bench.rig.state().depth_m
    print(
        f"{error_m * 1000:+.1f} mm at {hole_m} m; memory {memory_mb[6]:.1f} MB at 10 m, {memory_mb[-1]:.1f} at the end"
    )
    assert status["activity"] == "idle" and status["run"]["rod_tally_m"] == 99
    assert bench.rig.state().depth_m == pytest.approx(hole_m, rel=0.0005) and abs(error_m) < 0.0005 * hole_m
    assert memory_mb[-1] < 1.1 * memory_mb[6]
    bench.assert_run_is_readable()
