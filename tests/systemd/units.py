"""Read the shipped unit as systemd would."""

import shlex
import shutil

import pytest

from systemd.installer.box import SHIPPED


def setting(name):
    lines = (SHIPPED / "probe.service").read_text().splitlines()
    (value,) = (line.partition("=")[2] for line in lines if line.startswith(f"{name}="))
    return value


def arguments(name, config_path):
    """Of one of the unit's commands, for a rig elsewhere."""
    return [word.replace("/etc/probe/probe.toml", str(config_path)) for word in shlex.split(setting(name))[1:]]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")
