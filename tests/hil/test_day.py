"""A crew's day, and its variations: rods, no lift, and a run cut short."""

import signal
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

from probe.config.report import ReportSettings
from probe.control.ipc.protocol import RefusedError
from probe.store.run import Run
from tests.hil.bench import INSTANT_LINK, PILOT, wait_for

RIG_OPTIONS = INSTANT_LINK


def test_from_job_sheet_to_closing_check(stepped):
    bench = stepped({"rest_s": 1})
    client = bench.client
    assert bench.open_run(id="BH-7", stick_up_m=0.45, mark_to_lens_m=0.8)["depth_m"]["value"] == pytest.approx(0.35)
    client.bearing(120)
    assert client.start(PILOT, 0.38)["activity"] == "resting"
    bench.arrive(0.03)
    client.mark("note", "=rust <b>stain</b>")
    with pytest.raises(RefusedError, match="recording from this zero"):
        client.zero()
    client.amend_sheet({"operator": "Day shift"})
    client.start(PILOT, 0.353)
    bench.arrive(0.003)
    run = client.closing_check(150)["run"]
    assert client.frame().startswith(b"\xff\xd8")
    client.close_run("blockage")

    assert run["depth_misclosure_m"]["error"] == pytest.approx(0.003, abs=0.001) and run["depth_misclosure_m"]["ok"]
    assert run["heading_misclosure_deg"]["error"] == pytest.approx(-30, abs=3)
    assert not run["heading_misclosure_deg"]["ok"]
    bench.assert_run_is_readable()
    hole = Run.open(bench.run_path).job.hole
    assert (hole.id, hole.operator) == ("BH-7", "Day shift")
    (note,) = bench.capture().events("note")
    assert note.depth_m == pytest.approx(0.03, abs=0.002) and note.data == {"text": "=rust <b>stain</b>"}
    assert [event.data["bearing_deg"] for event in bench.capture().events("bearing")] == [120, 150]
    time_s, depth_m, _ = bench.depths().T
    assert time_s[np.argmax(depth_m > 0.001)] - time_s[0] >= 1
    assert len(bench.capture().frames()) >= 2 * (time_s[-1] - time_s[0])


def test_a_sheet_that_is_corrected_while_the_page_saves_the_title_block_keeps_both(stepped):
    bench = stepped()
    bench.open_run()
    with ThreadPoolExecutor(1) as pool:

        def revised(job):
            wait([pool.submit(bench.client.amend_sheet, {"depth_m": 1.5})], timeout=0.3)
            return job.model_copy(update={"report": ReportSettings(revision="B")})

        Run.open(bench.run_path).amend_job(revised)
    job = Run.open(bench.run_path).job
    assert (job.hole.depth_m, job.report.revision) == (1.5, "B")


@pytest.mark.parametrize("back_to_m", [None, pytest.param(0.05, marks=pytest.mark.soak)])
def test_the_carriages_return_is_not_probe_travel(make_bench, back_to_m):
    bench = make_bench({"speed_m_min": 6, "return_m_min": 6}, stroke_mm=100).start_controller()
    bench.descend(0.11)
    assert bench.change_rod(0.1)["run"]["rod_tally_m"] == 0.1
    bench.arrive(0.11)
    if back_to_m:
        bench.client.start(PILOT, back_to_m)
        assert bench.change_rod(0.1)["run"]["rod_tally_m"] == 0
        bench.arrive(back_to_m)
    bench.client.close_run()
    assert bench.depths()[-1, 1:] == pytest.approx(back_to_m or 0.11, abs=0.002)


def test_a_forgotten_clamp_stops_the_carriage(stepped):
    bench = stepped({"speed_m_min": 6}, stroke_mm=100)
    bench.descend()
    assert bench.settle()["rod_stage"] == "due"
    bench.client.rod_change(PILOT, "begin")
    with pytest.raises(RefusedError, match="clamped"):
        bench.client.resume(PILOT)
    bench.client.rod_change(PILOT, "return")
    assert "clamp" in bench.stopped()
    bench.assert_depth_is_true()


def test_a_probe_lowered_by_hand_is_recorded(stepped):
    bench = stepped(hand_lowered=True)
    with pytest.raises(RefusedError, match="by hand"):
        bench.client.jog("down", "press")
    bench.open_run()
    bench.client.start(PILOT, 0.1)
    bench.rig.lower_by_hand(100)
    assert bench.settle()["latch"] is None
    bench.rig.lower_by_hand(0)
    bench.assert_depth_is_true()
    bench.client.close_run()
    _, depth_m, motor_m = bench.depths().T
    assert depth_m[-1] == pytest.approx(bench.rig.state().depth_m, abs=0.002) and np.isnan(motor_m).all()


@pytest.mark.soak
def test_an_interrupted_run_goes_on_once_its_depth_is_kept(make_bench):
    bench = make_bench().spawn_controller()
    bench.descend()
    wait_for(lambda: bench.capture().frames())
    bench.process.send_signal(signal.SIGKILL)
    bench.process.wait()
    depth_m = bench.true_rest().depth_m
    frames_before = len(bench.capture().frames())

    client = bench.start_controller().client
    bench.assert_stays_at_rest()
    client.reopen_run(bench.run_path)
    with pytest.raises(RefusedError, match="interrupted"):
        client.start(PILOT, depth_m + 0.04)
    client.keep_depth()
    client.start(PILOT, depth_m + 0.04)
    bench.arrive(depth_m + 0.04)
    client.close_run()
    bench.assert_run_is_readable()
    assert len(bench.capture().frames()) > frames_before + 3 and bench.capture().events("resumed")


def test_the_zero_outlives_the_controller_but_not_the_counters_memory(make_bench):
    bench = make_bench(simulated=True).start_controller()
    bench.descend(0.025)
    bench.arrive(0.025)
    bench.end_controller()
    bench.start_controller().assert_depth_is_true()

    bench.end_controller()
    bench.rig.inject("counter-reset")
    status = bench.start_controller().client.status()
    assert status["depth_m"] is None and "Zero the probe" in status["message"]
