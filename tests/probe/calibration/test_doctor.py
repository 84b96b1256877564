import os
import re

import pytest

from models.runner import MODELS
from probe.calibration import device_checks, host_checks
from probe.calibration.doctor import examine
from probe.cli.main import main
from probe.config.control import ControlSettings
from probe.control.ipc.client import Client
from probe.control.safety.holder import hold_rig
from probe.control.safety.latch import write_latch


@pytest.fixture(autouse=True)
def short_watch(monkeypatch):
    monkeypatch.setattr(device_checks, "WATCH_S", 0.3)


def found(checks, level):
    return {check.subject: check.message for check in checks if check.level == level}


def test_a_sound_rig_passes_and_its_lift_is_only_read(bench, capsys):
    own_models = {name: str(MODELS / f"{name}.tflite") for name in ("classifier", "detector")}
    rig = bench(settings={"processing": own_models}).rig
    assert main(["doctor", "--config", str(rig.config_path)]) == 0
    printed = capsys.readouterr().out
    passed = [line.split()[1] for line in printed.splitlines() if line.startswith("ok")]
    assert float(re.search(r"pictures at about (\S+) m/min", printed)[1]) > 0
    assert {"disk", "lift", "counter", "imu", "camera"} <= set(passed)
    assert rig.mechanics.drive.writes == rig.mechanics.counter.writes == 0


def test_every_fault_is_named_in_one_visit(bench):
    opened = bench(imu_generation=3)
    for fault in ("alarm", "counter-silent", "camera-frozen"):
        opened.rig.inject(fault)
    write_latch(opened.config.control.state_dir, "Jam at 3 m.")
    checks = list(examine(opened.config))
    failed = found(checks, "failed")
    assert "voltage is too low" in failed["lift"]
    assert "does not answer" in failed["counter"]
    assert "Fit an LPMS-ME1" in failed["imu"]
    assert "frozen" in failed["camera"]
    assert "Jam at 3 m" in found(checks, "warning")["latch"]


def test_a_missing_port_is_bad_input_and_a_wrong_mounting_is_noticed(bench, capsys):
    rig = bench(settings={"imu": {"camera_from_sensor": None}}).rig
    rig.inject("lift-unplugged")
    assert main(["doctor", "--config", str(rig.config_path)]) == 2
    printed = capsys.readouterr()
    assert "lift's port" in printed.err
    assert "probe calibrate imu" in printed.out


def test_a_controller_is_asked_and_its_ports_are_left_alone(bench, monkeypatch):
    opened = bench()
    with hold_rig(opened.config.control.state_dir, "probe log"):
        assert "`probe log`" in found(examine(opened.config), "failed")["controller"]
        devices = {"lift": {"ok": True}, "imu": {"ok": False, "problem": "The IMU is silent."}}
        monkeypatch.setattr(Client, "status", lambda _: {"devices": devices})
        assert found(examine(opened.config), "failed") == {"imu": "The IMU is silent."}
    assert opened.rig.wire == []


def test_a_full_or_unwritable_disk_fails(tmp_path):
    full = host_checks.check_disk(ControlSettings(runs_dir=tmp_path, reserve_mb=1e12))
    assert "MB free" in found(full, "failed")["disk"]
    (tmp_path / "file").touch()
    blocked = host_checks.check_disk(ControlSettings(runs_dir=tmp_path / "file" / "runs"))
    assert "Cannot write" in found(blocked, "failed")["disk"]


@pytest.mark.parametrize(
    ("port", "file", "text", "remedy"),
    [
        ("ttyUSB0", "proc/cmdline", "", "by-path"),
        ("ttyUSB0", "sys/bus/usb-serial/devices/ttyUSB0/latency_timer", "16\n", "latency_timer"),
        ("ttyUSB0", "usr/lib/udev/rules.d/85-brltty.rules", "", "apt remove brltty"),
        ("ttyAMA0", "proc/cmdline", "console=ttyAMA0,115200 quiet", "raspi-config"),
        ("ttyS0", "proc/device-tree/model", "Raspberry Pi 4 Model B\0", "disable-bt"),
    ],
)
def test_linux_traps_are_found(tmp_path, port, file, text, remedy):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(text)
    assert remedy in list(host_checks.check_port("imu", str(tmp_path / port), tmp_path))[-1].message


def test_a_kernel_without_an_adapters_driver_or_exfat_is_named(tmp_path):
    modules, adapter = tmp_path / "lib/modules" / os.uname().release, tmp_path / "sys/bus/usb/devices/1-2"
    for folder in (modules, adapter):
        folder.mkdir(parents=True)
    (adapter / "idVendor").write_text("1a86\n")
    (adapter / "idProduct").write_text("7523\n")
    (modules / "modules.dep").write_text("kernel/drivers/usb/serial/ftdi_sio.ko:\n")
    no_driver, no_exfat = host_checks.check_kernel(tmp_path)
    assert "CH340" in no_driver.message and "exFAT" in no_exfat.message
    (modules / "modules.builtin").write_text("kernel/fs/exfat/exfat.ko\nkernel/drivers/usb/serial/ch341.ko\n")
    assert list(host_checks.check_kernel(tmp_path)) == []
