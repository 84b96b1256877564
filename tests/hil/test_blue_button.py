"""The box knows where the crew is, and its next step gives a right hole after any interruption."""

import numpy as np
import pytest

from probe.control.ipc.protocol import RefusedError
from probe.control.state import STATE_NAME
from probe.store.entries import list_entries
from probe.store.run import Run
from tests.hil.bench import PILOT
from tests.hil.blue_button import COARSE, judge, press, press_until

SHEET = {"id": "BH-7", "depth_m": 1, "stick_up_m": 0.3, "mark_to_lens_m": 0.8}  # so it logs 0.3 m
soak = pytest.mark.soak


def under_way(stepped, past_m=0.12, **options):
    bench = stepped({"rest_s": 1, "slow_m_min": 3}, settings=COARSE, **options)
    press_until(bench, "start", **SHEET)
    bench.pass_depth(0.5 + past_m)
    return bench


def restart(bench, *faults):
    bench.kill_controller()
    for fault in faults:
        bench.rig.inject(fault)
    bench.true_rest()
    return bench.start_controller().client.status()


def assert_one_right_hole(bench, within_m=0.005):
    bench.assert_run_is_readable()
    assert bench.capture().closed and abs(bench.rig.state().depth_m) < within_m
    error_m, error_deg, _ = judge(bench.run_path)
    assert len(error_m) >= 6 and np.abs(error_m).max() < within_m and np.abs(error_deg).max() < 3


def test_after_a_power_cut_the_depth_is_kept_and_no_sighting_is_asked(stepped):
    bench = under_way(stepped)
    status = restart(bench, "drive-reset")
    true_m = 0.5 + bench.rig.state().depth_m
    assert status["next"]["hint"] == f"BH-7 was interrupted at {true_m:.2f} m." and not bench.capture().closed
    assert [press(bench), press(bench)] == ["reopen_run", "reference"]
    with pytest.raises(RefusedError, match="down the hole"):
        bench.client.zero()
    assert press_until(bench, "close_run") == [
        "keep_depth",
        "resume",
        "go_to",
        "retrieve",
        "closing_check",
        "close_run",
    ]
    assert_one_right_hole(bench)


@pytest.mark.parametrize(
    "fault", ["wheel-slip", *(pytest.param(f, marks=soak) for f in ("counter-reset", "slack", "jam", "imu-silent"))]
)
def test_after_a_fault_the_next_steps_finish_the_hole(stepped, fault):
    bench = under_way(stepped)
    bench.rig.inject(fault)
    bench.stopped()
    bench.rig.clear(fault)
    bench.wait_until_healthy()
    assert "zero" not in press_until(bench, "close_run")
    assert_one_right_hole(bench, within_m=0.012)


def test_a_zero_down_the_hole_can_be_undone_after_logging_on(stepped):
    bench = under_way(stepped)
    bench.client.pause()
    bench.settle()
    bench.client.zero(confirm=True)
    bench.client.start(PILOT, 0.55)
    bench.settle()
    wrong = [entry for entry in list_entries(Run.open(bench.run_path)) if entry.kind == "zero"][-1]
    status = bench.client.mend_entry(wrong.id, withdrawn=True)
    assert status["depth_m"]["value"] == pytest.approx(0.5 + bench.rig.state().depth_m, abs=0.002)
    bench.client.set_plan(0.8)
    press_until(bench, "close_run")
    assert_one_right_hole(bench)


def test_a_corrected_zero_corrects_the_depth_reached_and_the_closing_checks_limit(stepped):
    bench = stepped()
    bench.open_run(depth_m=200)
    bench.client.zero(100)
    bench.client.start(PILOT, 100.05)
    bench.arrive(0.05)
    wrong = list_entries(Run.open(bench.run_path))[-1]
    assert bench.client.mend_entry(wrong.id, depth_m=0)["run"]["deepest_m"] == pytest.approx(0.05, abs=0.002)
    check = bench.client.closing_check()["run"]["depth_misclosure_m"]
    assert (check["limit"], check["ok"]) == (0.005, False)


def test_with_the_camera_lost_the_way_up_is_offered_and_its_bearing_is_not_applied(stepped):
    bench = under_way(stepped, past_m=0.28)
    bench.rig.inject("camera-unplugged")
    bench.settle()
    bench.run(2)
    assert press_until(bench, "close_run")[-3:] == ["retrieve", "closing_check", "close_run"]
    assert_one_right_hole(bench)


def test_a_closing_check_is_taken_again_and_lapses_when_the_crew_logs_on(stepped):
    bench = under_way(stepped, past_m=0.03)
    bench.client.pause()
    bench.client.retrieve(PILOT)
    bench.settle()
    true_deg = bench.rig.options.wobble.top_deg(0)
    status = bench.client.closing_check(true_deg + 100)
    assert not status["run"]["heading_misclosure_deg"]["ok"] and status["next"]["label"] == "Check again"
    assert press(bench) == "closing_check" and bench.client.status()["run"]["heading_misclosure_deg"]["ok"]
    bench.client.go_to("log")
    assert bench.client.start(PILOT, 0.56)["run"]["depth_misclosure_m"] is None
    assert press_until(bench, "close_run") == ["go_to", "retrieve", "closing_check", "close_run"]


def test_a_rod_change_outlives_the_controller(stepped):
    bench = under_way(stepped, past_m=0.02, stroke_mm=120)
    assert press(bench) == "rod_change"
    assert restart(bench)["rod_stage"] == "clamped"
    bench.client.reopen_run()
    bench.client.keep_depth()
    with pytest.raises(RefusedError, match="clamped"):
        bench.client.start(PILOT, 0.8)
    press_until(bench, "close_run")
    rods_m = [entry.values["length_m"] for entry in list_entries(Run.open(bench.run_path)) if entry.kind == "rod"]
    assert rods_m == [0.12, 0.12, -0.12, -0.12] and abs(bench.rig.state().depth_m) < 0.002


def test_a_run_can_be_finished_at_the_end_of_a_stroke(stepped):
    bench = under_way(stepped, past_m=0.02, stroke_mm=100)
    assert bench.settle()["rod_stage"] == "due"
    bench.client.go_to("close")
    assert press_until(bench, "close_run") == ["retrieve", "closing_check", "close_run"]


def test_the_draft_and_the_plan_outlive_the_controller_and_are_what_is_done(stepped):
    bench = stepped()
    bench.client.draft_sheet({"id": "钻孔 7", "depth_m": None})
    assert restart(bench)["draft"] == {"id": "钻孔 7", "depth_m": None}
    press_until(bench, "bearing", **SHEET)
    bench.client.set_plan(0.6, 2)
    bench.end_controller()
    status = bench.start_controller().client.status()
    assert (status["plan"], status["draft"], status["step"]) == ({"to_m": 0.6, "speed_m_min": 2}, {}, "interrupted")
    press_until(bench, "start")
    bench.pass_depth(0.55)
    assert bench.rig.state().speed_mm_s == pytest.approx(2000 / 60, rel=0.02)
    bench.arrive(0.1)


def test_an_interrupted_run_can_be_finished_as_it_stands(stepped):
    bench = under_way(stepped, past_m=0.03)
    restart(bench)
    assert bench.client.close_run("collapse")["step"] == "sheet"
    assert bench.capture().closed and bench.capture().events("closed")[0].data["reason"] == "collapse"


def test_a_damaged_state_latches_a_stop(stepped):
    bench = stepped()
    bench.end_controller()
    (bench.config.control.state_dir / STATE_NAME).write_text("{")
    assert "not clamped" in bench.start_controller().client.status()["latch"]
