import io
import signal

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from probe.calibration.counter_scale import calibrate_by_hand, calibrate_with_lift
from probe.calibration.imu_mounting import POSES, calibrate_imu, fit_mounting
from probe.calibration.saving import save_changes
from probe.cli.calibrate import TerminalCrew
from probe.cli.main import main
from probe.config.rig import load_config
from probe.control.safety.latch import read_latch, write_latch
from probe.errors import InputError, ProbeError
from probe.sim.motion import ImuErrors
from probe.sim.rig.options import DriveOptions
from tests.drivers.benches import until

NOMINAL_MM_PER_COUNT = 200 / 4096


@pytest.fixture(autouse=True)
def patient_mover(monkeypatch):
    """On these fast clocks, a busy host would look like a stuck motor."""
    monkeypatch.setattr("probe.control.motion.mover.NO_PROGRESS_S", 1000)


class Crew(TerminalCrew):
    def __init__(self, answer=lambda question: ""):
        self._ask, self.told = answer, []

    def tell(self, message):
        self.told.append(message)


def with_lift(opened, crew, travel_m=0.2):
    config = opened.config
    return calibrate_with_lift(config, travel_m, crew, opened.clock)


def taping(rig):
    return Crew(lambda question: f"{rig.state().depth_m:.5f}" if "tape" in question else "")


@pytest.mark.parametrize("referenced", [True, False])
def test_the_lift_finds_a_worn_wheel_and_its_direction(bench, referenced):
    wrong = {"counter": {"direction": 1, "mm_per_count": 1}}
    opened = bench(rate=25, wheel_error=0.005, counter_direction=-1, referenced=referenced, settings=wrong)
    found = with_lift(opened, taping(opened.rig))
    assert found == {"mm_per_count": pytest.approx(NOMINAL_MM_PER_COUNT / 1.005, rel=3e-4), "direction": -1}
    assert opened.rig.state().depth_m == pytest.approx(0, abs=1e-4)
    assert opened.rig.max_outstanding_mm <= 50


def test_the_tape_shows_up_a_wrong_lift(bench):
    opened = bench(rate=25, drive=DriveOptions(direction=-1), settings={"lift": {"direction": 1, "mm_per_turn": 25}})
    crew = taping(opened.rig)
    assert with_lift(opened, crew) == {"mm_per_count": pytest.approx(NOMINAL_MM_PER_COUNT, rel=4e-4), "direction": 1}
    assert "direction = -1" in crew.told[0] and "mm_per_turn = 20." in crew.told[1]


@pytest.mark.parametrize(("fault", "finding"), [("jam", "counter does not"), ("alarm", "voltage")])
def test_a_fault_stops_and_latches(bench, fault, finding):
    opened = bench(rate=10)
    opened.rig.arm(fault, 0.02)
    with pytest.raises(Exception, match=finding):
        with_lift(opened, Crew(), travel_m=2)
    assert opened.rig.state().outstanding_mm == 0
    assert finding in read_latch(opened.config.control.state_dir)


def test_a_slipping_wheel_gives_no_result(bench):
    opened = bench(rate=25)
    opened.rig.arm("wheel-slip", 0.1)
    with pytest.raises(ProbeError, match="differently coming back"):
        with_lift(opened, Crew())


def test_nothing_moves_unasked_past_the_stroke_or_while_latched(bench, monkeypatch, capsys):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    opened = bench(stroke_mm=500)
    config = ["--config", str(opened.rig.config_path)]
    before = opened.rig.config_path.read_text()
    assert main(["calibrate", *config, "--travel-m", "0.2"]) == 2
    assert main(["calibrate", *config, "counter"]) == 2
    write_latch(opened.config.control.state_dir, "Jam.")
    assert main(["calibrate", "counter", *config, "--travel-m", "0.2"]) == 1
    for line, finding in zip(capsys.readouterr().err.splitlines(), ["terminal", "only 0.50 m", "Jam."], strict=True):
        assert finding in line
    assert (opened.rig.max_outstanding_mm, opened.rig.config_path.read_text()) == (0, before)


def test_by_hand_a_mistyped_length_is_asked_for_again(bench):
    opened = bench(rate=10, hand_lowered=True, wheel_error=-0.02)
    rig, mistakes = opened.rig, ["1,5", "", "nan"]

    def answer(question):
        if "tape" not in question:
            return ""
        rig.lower_by_hand(500)
        until(lambda: rig.state().depth_m > 0.5)
        rig.lower_by_hand(0)
        return mistakes.pop() if mistakes else str(rig.state().depth_m)

    found = calibrate_by_hand(opened.config.counter, Crew(answer), opened.clock)
    assert found["mm_per_count"] == pytest.approx(NOMINAL_MM_PER_COUNT / 0.98, rel=2e-4)


def test_six_poses_give_the_imus_mounting(bench):
    mounting = Rotation.from_euler("xyz", [92, -3, 130], degrees=True).as_matrix()
    errors = ImuErrors(accel_bias_m_s2=0.3)
    unknown = {"imu": {"camera_from_sensor": None}}
    opened = bench(rate=4, camera_from_sensor=mounting, imu_errors=errors, settings=unknown)
    crew = Crew(lambda question: opened.rig.hold_probe(POSES[question.split(".")[0]]))
    save_changes(opened.rig.config_path, {"imu": calibrate_imu(opened.config.imu, crew, opened.clock)})
    assert np.array(load_config(opened.rig.config_path).imu.camera_from_sensor) == pytest.approx(mounting, abs=0.005)


def test_unsteady_hands_spoil_neither_the_offset_nor_the_axis():
    rng, offset = np.random.default_rng(0), np.array([0.3, -0.2, 0.4])
    held = {up: Rotation.from_rotvec(rng.normal(0, 0.04, 3)).apply(up) for up in POSES.values()}
    held[0, 0, -1] = np.array([0, 0, -1])
    rotation, found_offset = fit_mounting({up: 9.81 * true_up + offset for up, true_up in held.items()})
    assert found_offset == pytest.approx(offset)
    assert rotation[2] == pytest.approx([0, 0, 1], abs=1e-6)
    assert rotation == pytest.approx(np.eye(3), abs=0.05)


@pytest.mark.parametrize(("scale", "finding"), [((-1, 1, 1), "mirror"), ((1, 0, 1), "do not fit")])
def test_wrong_poses_are_refused(scale, finding):
    with pytest.raises(ProbeError, match=finding):
        fit_mounting({up: 9.81 * np.multiply(up, scale) for up in POSES.values()})


def test_saving_keeps_comments_mode_and_links(tmp_path):
    real, link = tmp_path / "rig.toml", tmp_path / "probe.toml"
    text = '[hole]\ndiameter_mm = 76\n\n# The red one.\n[imu]\nport = "p"\nrate_hz = 100  # enough\n'
    real.write_text(text)
    real.chmod(0o640)
    link.symlink_to(real)
    with pytest.raises(InputError):
        save_changes(link, {"imu": {"rate_hz": 7}})
    assert real.read_text() == text
    save_changes(link, {"imu": {"rate_hz": 50}})
    assert real.read_text() == text.replace("100", "50")
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
