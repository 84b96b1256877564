import subprocess
import sys

import pytest

from probe.config.rig import load_config
from probe.control.safety import stop_settings
from probe.control.safety.latch import LATCH_NAME, Latch, read_latch, write_latch


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff[control]\r\nstate_dir = "state"\r\n[lift]\r\nport = "p"\r\naddress = 3\r\nbaud = "fast"\r\n',
        'control.state_dir = "state"\nlift = {port = "p", address = 3, unheard_of = 1}',
        '[lift] # ours\nport = "p"\nspeed = 1,5\naddress = 3\n[counter\nbaud = 9600\n[control]\nstate_dir = "state"',
    ],
)
def test_a_stops_settings_are_found_among_broken_ones(tmp_path, text):
    path = tmp_path / "probe.toml"
    path.write_bytes(text.encode())
    assert stop_settings.state_dir(path) == tmp_path / "state"
    found = stop_settings.settings(stop_settings.read_tables(path), "lift", port=str, address=int, baud=int)
    assert found == {"port": "p", "address": 3}


@pytest.mark.parametrize("control", ["", "[control]\nrest_s = 1", '[control]\nstate_dir = "~/state"'])
def test_a_stop_and_the_controller_find_the_same_state_folder(tmp_path, monkeypatch, control):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    path = tmp_path / "probe.toml"
    path.write_text(f"[hole]\ndiameter_mm = 76\n{control}")
    settings = load_config(path).control
    assert stop_settings.state_dir(path) == settings.state_dir
    assert settings.state_dir.is_relative_to(home) and settings.runs_dir.is_relative_to(home)


def test_the_first_reason_stays_and_a_torn_latch_holds(tmp_path):
    write_latch(tmp_path, "First.")
    write_latch(tmp_path, "Second.")
    assert read_latch(tmp_path) == "First."
    (tmp_path / LATCH_NAME).write_bytes(b"")
    assert read_latch(tmp_path)


def test_a_stop_during_a_reset_survives_it(tmp_path):
    latch = Latch(tmp_path)
    latch.set("First.")
    times_set = latch.times_set
    latch.set("Again.")
    latch.clear(times_set)
    latch.save()
    assert latch.reason and read_latch(tmp_path)


def test_probe_stop_imports_nothing_heavy(tmp_path):
    path = tmp_path / "probe.toml"
    path.write_text('[control]\nstate_dir = "state"\n[lift]\nport = "/dev/null"')
    command = [sys.executable, "-X", "importtime", "-m", "probe", "stop", "--config", path]
    imports = subprocess.run(command, capture_output=True, text=True).stderr
    assert "minimalmodbus" in imports and not any(name in imports for name in ("numpy", "pydantic", "cv2"))
    assert read_latch(tmp_path / "state")
