import json
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest

from drivers.errors import LinkError
from probe.cli.main import main
from probe.config.rig import load_config
from tests.drivers.benches import PATIENCE_S, until


@pytest.mark.parametrize("reply_only", [False, True])
def test_the_link_is_cut_at_the_chosen_exchange(bench, reply_only):
    opened = bench(timeout_s=0.15)
    opened.lift.connect()
    opened.lift.enable()
    opened.rig.cut_link("lift", at_exchange=3, reply_only=reply_only)  # Speed, target and arm; then go.
    with pytest.raises(LinkError):
        opened.lift.move_to(5, 50)
    assert opened.rig.max_outstanding_mm == pytest.approx(5 * reply_only)
    opened.rig.clear("lift-silent")
    asked_s = opened.clock.now()
    opened.lift.stop()
    assert opened.rig.stops()[-1] > asked_s


def test_wire_time_slows_a_counter_read(bench):
    opened = bench(wire_time=True)
    first, second = opened.counter.connect(), opened.counter.read()
    assert second.time_s - first.time_s > 17 * 10 / 9600


def test_the_camera_shows_the_wall_until_mud_hides_it(bench):
    def detail():
        since_s = opened.clock.now() + 0.05
        frame = until(lambda: (frame := opened.camera.read(PATIENCE_S)).time_s > since_s and frame)
        picture = cv2.imdecode(np.frombuffer(frame.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE).astype(np.float32)
        return np.abs(cv2.GaussianBlur(picture, (0, 0), 1) - cv2.GaussianBlur(picture, (0, 0), 2)).mean()

    opened = bench()
    opened.camera.open()
    clear = detail()
    opened.rig.inject("mud")
    assert detail() < 0.8 * clear


def test_the_command_runs_a_rig_until_stopped(tmp_path):
    def state():
        return json.loads((tmp_path / "state.json").read_text())

    arguments = ["sim", "--dir", str(tmp_path), "--camera", "tiny", "--fault", "jam@0.05"]
    with subprocess.Popen([sys.executable, "-m", "probe", *arguments], stdout=subprocess.PIPE) as process:
        try:
            assert b"ready" in process.stdout.readline()
            assert load_config(tmp_path / "probe.toml").control.state_dir.is_relative_to(tmp_path)
            assert (state()["depth_m"], state()["speed_mm_s"]) == (0, 0)
            (tmp_path / "crew").write_text("lower fast\nlower 200\n")
            assert b"Not understood" in process.stdout.readline()
            until(lambda: state()["faults"] == ["jam"])
            assert state()["depth_m"] == pytest.approx(0.05, abs=0.002)
            second = subprocess.run(process.args, capture_output=True, text=True)
            assert second.returncode == 2 and "already runs" in second.stderr
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE_S) == 0
    assert not (tmp_path / "lift").is_symlink()


@pytest.mark.parametrize(
    ("arguments", "finding"),
    [
        (["--fault", "jamm@1"], "no such fault"),
        (["--fault", "jam@deep"], "give a depth"),
        (["--fault", "jam@nan"], "give a depth"),
        (["--hole-m", "1"], "--hole-m is 1"),
        ([], "is not the simulator's"),
    ],
)
def test_bad_input_changes_nothing(tmp_path, capsys, monkeypatch, arguments, finding):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    (tmp_path / "probe.toml").write_text("# a real rig\n")
    assert main(["sim", "--dir", str(tmp_path), *arguments]) == 2
    assert finding in capsys.readouterr().err
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("probe.toml", "# a real rig\n")]
