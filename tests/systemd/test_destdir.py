"""`make install DESTDIR=...` from a stick, all real but for pip, which lends this environment's packages."""

import configparser
import os
import site
import subprocess
import sys
import zipfile

import cv2
import pytest

from systemd import wheels
from tests.systemd.units import needs, setting

pytestmark = [pytest.mark.usefixtures("host_untouched"), needs("make")]
LENDING_PIP = f"""
import pathlib, site, sys
assert "--no-index" in sys.argv
line = "import site; site.addsitedir('{site.getsitepackages()[0]}')"
pathlib.Path(site.getsitepackages()[0], "lent.pth").write_text(line)
"""


def make(folder, *words):
    env = {name: os.environ[name] for name in ("PATH", "HOME")}
    command = ["make", f"PYTHON={sys.executable} -S", *words]  # a box's own Python has no packages
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, umask=0o077)


@pytest.fixture
def stick(tmp_path):
    pip = tmp_path / "pip-1-py3-none-any.whl"
    with zipfile.ZipFile(pip, "w") as wheel:
        wheel.writestr("pip/__main__.py", LENDING_PIP)
    wheels.fill_stick(tmp_path / "MY STICK", [pip])
    return tmp_path / "MY STICK"


def read_card(path, scratch):
    subprocess.run(["pdftoppm", "-r", "100", "-gray", "-singlefile", path, scratch / "card"], check=True)
    page = cv2.imread(str(scratch / "card.pgm"))
    middle = page.shape[1] // 2
    return [cv2.QRCodeDetector().detectAndDecode(half)[0] for half in (page[:, :middle], page[:, middle:])]


@needs("pdftoppm")
def test_a_box_is_set_up_from_a_stick_twice_and_removed(stick, tmp_path):
    root = tmp_path / "the box"
    on_stick = set(stick.rglob("*"))
    installed = make(stick, "install", f"DESTDIR={root}", "WIFI=yes", "IMU=/dev/ttyAMA0")
    assert installed.returncode == 0, installed.stderr
    assert "[lift] mm_per_turn is missing" in installed.stdout
    assert set(stick.rglob("*")) == on_stick

    program = root / setting("ExecStart").split()[0].lstrip("/")
    assert "calibrate" in subprocess.check_output([program, "--help"], text=True)
    assert (root / "etc/systemd/system/multi-user.target.wants/probe.service").is_file()
    assert (root / "opt/probe/current/bin").stat().st_mode & 0o777 == 0o755
    assert not [path for path in root.rglob("*") if path.is_file() and bytes(root) in path.read_bytes()]

    secret, card = root / "var/lib/probe/.local/state/probe/secret", root / "var/lib/probe/card.pdf"
    profile = root / "etc/NetworkManager/system-connections/probe-wifi.nmconnection"
    assert [path.stat().st_mode & 0o777 for path in (secret, profile, card)] == [0o600, 0o600, 0o640]
    wifi = configparser.ConfigParser()
    wifi.read(profile)
    assert read_card(card, tmp_path) == [
        f"WIFI:T:WPA;S:{wifi['wifi']['ssid']};P:{wifi['wifi-security']['psk']};;",
        f"http://10.42.0.1:8080/#secret={secret.read_text().strip()}",
    ]

    secrets = secret.read_text(), profile.read_text()
    repeated = make(stick, "install", f"DESTDIR={root}")
    assert repeated.returncode == 0 and "Building" not in repeated.stdout
    assert (secret.read_text(), profile.read_text()) == secrets

    assert make(stick, "uninstall", f"DESTDIR={root}").returncode == 0
    left = {path for path in root.rglob("*") if not path.is_dir()}
    assert left == {secret, card, profile, root / "etc/probe/probe.toml", root / "etc/udev/rules.d/91-probe-imu.rules"}


def test_a_wrong_option_changes_nothing(stick, tmp_path):
    for option in ("WIFI=maybe", "WHEELS=nowhere", "LIFT=/dev/ttyUSB7"):
        refused = make(stick, "install", f"DESTDIR={tmp_path / 'box'}", option)
        assert refused.returncode and refused.stderr.startswith(f"probe: {option} is")
        assert not (tmp_path / "box").exists()
