"""Every fault ends in a right reading or a safe stop, and none in a wrong depth."""

import pytest

from probe.control.latch import read_latch
from probe.control.protocol import RefusedError
from tests.hil.bench import PILOT, USUAL, wait_for

soak = pytest.mark.soak


def recover(bench, fault):
    """Mend the fault. Nothing moves, even after a reset."""
    bench.rig.clear(fault)
    wait_for(lambda: read_latch(bench.config.control.state_dir))
    with pytest.raises(RefusedError, match="latched"):
        bench.client.resume(PILOT)
    bench.wait(lambda status: (status["devices"]["lift"]["age_s"] or 1) < 0.2)
    bench.client.reset()
    status = bench.wait_until_healthy()
    bench.assert_stays_at_rest(0.2)
    return status


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("jam", "jam"),
        ("slip", "slip"),
        ("limit", "bottom limit"),
        ("alarm", "voltage"),
        pytest.param("lift-silent", "lift", marks=soak),
        ("lift-unplugged", "went away"),
        pytest.param("counter-silent", "counter", marks=soak),
        ("imu-silent", "IMU"),
        ("camera-frozen", "frozen"),
        pytest.param("drive-fault", "current", marks=soak),
        pytest.param("counter-unplugged", "counter", marks=soak),
        pytest.param("imu-unplugged", "IMU", marks=soak),
        pytest.param("camera-silent", "camera", marks=soak),
        pytest.param("camera-unplugged", "camera", marks=soak),
    ],
)
def test_a_fault_latches_a_stop_and_the_run_goes_on_after_a_reset(make_bench, fault, reason):
    bench = make_bench(USUAL if fault.endswith(("silent", "unplugged", "frozen")) else None).start_controller()
    bench.descend()
    bench.rig.inject(fault)
    assert reason in bench.stopped()
    recover(bench, fault)
    bench.assert_depth_is_true()

    to_m = bench.rig.state().depth_m + 0.01
    bench.client.start(PILOT, to_m)
    bench.arrive(to_m)
    bench.client.close_run()
    bench.assert_run_is_readable()
    assert reason in bench.capture().events("stop")[0].data["reason"]


def test_the_motor_gives_the_depth_while_the_counter_is_silent(make_bench):
    bench = make_bench(USUAL, simulated=True).start_controller()
    bench.descend()
    bench.rig.inject("counter-silent")
    assert "counter" in bench.stopped()
    wait_for(lambda: bench.depths()[-1:, 1].tolist() == pytest.approx([bench.rig.state().depth_m], abs=0.004))
    assert bench.capture().events("counter-silent")


def test_slack_cable_stops_the_lift_and_can_be_wound_in(make_bench):
    bench = make_bench(simulated=True).start_controller()
    bench.descend()
    bench.rig.inject("slack")
    assert "slack" in bench.stopped()
    hung = bench.rig.state()
    assert hung.carriage_mm - hung.depth_m * 1000 < 200

    bench.client.reset()
    bench.client.start(PILOT, hung.depth_m)
    bench.arrive(hung.depth_m)
    bench.assert_depth_is_true()


@pytest.mark.parametrize("fault", ["wheel-slip", "counter-reset"])
def test_a_depth_that_cannot_be_trusted_is_withheld_until_it_is_tied_again(bench, fault):
    bench.descend()
    bench.rig.inject(fault)
    assert "depth" in bench.stopped()
    assert recover(bench, fault)["depth_m"] is None
    with pytest.raises(RefusedError, match="depth"):
        bench.client.resume(PILOT)
    bench.client.zero(bench.rig.state().depth_m)
    bench.assert_depth_is_true()


def test_a_drive_that_was_reset_must_be_referenced_again(bench):
    bench.descend()
    bench.rig.inject("drive-reset")
    assert "reference" in bench.stopped()
    recover(bench, "drive-reset")
    with pytest.raises(RefusedError, match="position"):
        bench.client.resume(PILOT)
    bench.client.reference()
    to_m = bench.rig.state().depth_m + 0.01
    bench.client.start(PILOT, to_m)
    bench.arrive(to_m)


def test_mud_is_no_reason_to_stop(bench):
    bench.descend(0.14)
    bench.rig.inject("mud")
    bench.arrive(0.14)


NOISES = ("corrupt", "split", "late", "echo")
ALL_AT_ONCE = [[f"{device}-{noise}" for device in ("lift", "counter", "imu")] for noise in NOISES]
SINGLY = [[fault] for faults in ALL_AT_ONCE for fault in faults] + [["camera-corrupt"], ["imu-brownout"]]


@pytest.mark.parametrize(
    "faults", [ALL_AT_ONCE[0], *(pytest.param(f, marks=soak) for f in ALL_AT_ONCE[1:] + SINGLY)], ids="+".join
)
def test_a_noisy_line_gives_a_right_depth_or_a_stop(make_bench, faults):
    bench = make_bench(USUAL).start_controller()
    bench.descend(0.1)
    for fault in faults:
        bench.rig.inject(fault)
    status = bench.wait(lambda status: status["activity"] in ("idle", "stopped"))
    depth_m = bench.true_rest().depth_m
    assert depth_m < 0.102 and (status["latch"] or depth_m > 0.098)
    for fault in faults:
        bench.rig.clear(fault)
    bench.assert_depth_is_true()
    bench.client.close_run()
    assert bench.depths()[:, 1].min() > -0.001 and bench.depths()[:, 1].max() < depth_m + 0.001


def test_the_controller_waits_for_missing_devices_and_a_dead_camera_strands_no_probe(make_bench):
    bench = make_bench(simulated=True)
    for fault in ("lift-unplugged", "counter-unplugged", "camera-silent"):
        bench.rig.inject(fault)
    bench.start_controller(connected=False)
    status = bench.wait(lambda status: "Plug it in" in status["devices"]["lift"]["problem"])
    assert not status["devices"]["counter"]["ok"] and status["latch"] is None

    bench.rig.clear("lift-unplugged")
    bench.rig.clear("counter-unplugged")
    bench.wait(lambda status: status["devices"]["lift"]["ok"] and status["devices"]["counter"]["ok"])
    bench.open_run()
    with pytest.raises(RefusedError, match="camera"):
        bench.client.start(PILOT, 0.02)
    assert bench.rig.state().depth_m == 0
    bench.client.travel(PILOT, 0.02)
    bench.arrive(0.02)
