"""The units and rules, judged by the programs that will read them."""

import configparser
import json
import os
import subprocess

import pytest

from probe.config.rig import load_config
from probe.errors import InputError
from systemd.installer.box import SHIPPED
from systemd.installer.system_files import UNITS
from tests.systemd.units import needs

CONFIG = ["--config", "/etc/probe/probe.toml"]


def judge(*command, **keywords):
    return subprocess.run(command, capture_output=True, text=True, **keywords)


@needs("systemd-analyze")
@pytest.mark.parametrize("unit", UNITS)
def test_systemd_accepts_the_unit_and_rates_it_3_or_better(tmp_path, unit):
    (tmp_path / "bin").mkdir()
    for program in ("probe", "python"):
        (tmp_path / "bin" / program).touch(0o755)
    copy = tmp_path / unit
    copy.write_text((SHIPPED / unit).read_text().replace("/opt/probe/current", str(tmp_path)))
    verify = ("systemd-analyze", "verify", "--recursive-errors=no", copy)
    verdict = judge(*verify)
    assert (verdict.returncode, unit in verdict.stderr) == (0, False), verdict.stderr
    rating = judge("systemd-analyze", "security", "--offline=true", "--threshold=30", copy)
    assert rating.returncode == 0, rating.stdout

    copy.write_text(copy.read_text().replace("ProtectHome", "ProtectHouse"))
    assert judge(*verify).returncode


@needs("node")
def test_old_and_new_polkit_allow_the_service_the_same_and_others_nothing():
    old = configparser.ConfigParser()
    old.read(SHIPPED / "polkit.pkla")
    granted = [action for name in old.sections() for action in old[name]["Action"].split(";")]
    assert {old[name]["Identity"] for name in old.sections()} == {"unix-user:probe"}
    asked = [*granted, "org.freedesktop.udisks2.filesystem-mount-system", "org.freedesktop.systemd1.manage-units"]
    script = f"""
        const polkit = {{Result: {{YES: true}}, addRule: rule => console.log(JSON.stringify(
            ["probe", "pi"].map(user => {json.dumps(asked)}.filter(id => rule({{id}}, {{user}})))))}};
        {(SHIPPED / "polkit.rules").read_text()}"""
    assert json.loads(judge("node", "-e", script).stdout) == [granted, []]


def test_the_first_settings_guess_no_scale_or_direction_and_ask_for_each(tmp_path):
    path = tmp_path / "probe.toml"
    text = (SHIPPED / "probe.toml").read_text()
    for table, key, value in [
        ("lift", "mm_per_turn", 10),
        ("lift", "direction", 1),
        ("counter", "mm_per_count", 0.05),
        ("counter", "direction", 1),
        ("counter", "modulus", 4096),
    ]:
        path.write_text(text)
        with pytest.raises(InputError, match=rf"\[{table}\] (needs )?{key}"):
            load_config(path)
        text = text.replace(f"# {key} =", f"{key} = {value}", 1)
    path.write_text(text)
    service = load_config(path).service
    assert service.allow_shutdown and service.allow_set_clock


@pytest.mark.parametrize(
    ("user", "typed", "as_service", "given"),
    [
        ("pi", ["stop", "--reason", "a  b"], True, ["stop", *CONFIG, "--reason", "a  b"]),
        ("root", ["calibrate", "imu"], True, ["calibrate", *CONFIG, "imu"]),
        ("pi", ["move", "--by", "-1"], True, ["move", *CONFIG, "--by", "-1"]),
        ("probe", ["doctor"], False, ["doctor", *CONFIG]),
        ("root", ["process", "/var/lib/probe/runs/A"], True, ["process", "/var/lib/probe/runs/A"]),
        ("pi", ["demo"], False, ["demo"]),
        ("pi", [], False, []),
    ],
)
def test_the_terminals_probe_works_the_rig_as_the_service(tmp_path, user, typed, as_service, given):
    echo = 'printf "%s\\n" "${0##*/}" "$@"'
    for name, line in {"id": f"echo {user}", "sudo": echo, "probe": echo}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        (tmp_path / name).chmod(0o755)
    script = (SHIPPED / "probe.sh").read_text().replace("/opt/probe/current/bin/", "")
    ran = judge("/bin/sh", "-c", script, "probe", *typed, env=os.environ | {"PATH": str(tmp_path)})
    assert ran.stdout.splitlines() == [*(["sudo", "-H", "-u", "probe"] if as_service else []), "probe", *given]
