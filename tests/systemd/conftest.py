import os

import pytest

SYSTEM_TOOLS = ("systemctl", "systemd-sysusers", "systemd-tmpfiles", "udevadm", "nmcli", "runuser", "chgrp", "sync")


@pytest.fixture
def host_untouched(tmp_path, monkeypatch):
    """Fails the test if it calls a tool that changes this computer. The call itself goes nowhere."""
    folder = tmp_path / "tools"
    folder.mkdir()
    for name in SYSTEM_TOOLS:
        (folder / name).write_text('#!/bin/sh\ntouch "$0.called"\nexit 1\n')
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    yield
    assert not list(folder.glob("*.called"))
