"""`probe serve` and `probe view` as real processes, and clients of their API."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from tests.hil.bench import PATIENCE_S, wait_for

# A loaded test machine must not pass for a silent device or a stalled disk.
PATIENT = {"rest_s": 0, "approach_m": 0, "silence_s": 10, "stall_s": 20, "reserve_mb": 1}


class Api(httpx.Client):
    def __init__(self, service, client):
        headers = {"Authorization": f"Bearer {service.secret}", "X-Probe-Client": client}
        super().__init__(base_url=f"{service.origin}/api", headers=headers, timeout=PATIENCE_S, trust_env=False)

    def do(self, path, **body):
        response = self.post(path, json=body)
        assert response.status_code == 200, response.text
        return response.json()

    def wait(self, condition, beating=True):
        """The first status that meets the condition."""

        def met():
            status = self.do("/heartbeat") if beating else self.get("/status").json()
            return status if condition(status) else None

        return wait_for(met)

    def wait_until_healthy(self):
        return self.wait(lambda now: "devices" in now and all(device["ok"] for device in now["devices"].values()))


class Service(ExitStack):
    """Runs `probe ARGUMENTS --port PORT` in a process group of its own, which ends with it."""

    def __init__(self, *arguments, port=0, env=None):
        super().__init__()
        command = [sys.executable, "-m", "probe", *map(str, arguments), "--port", str(port)]
        self.process = self.enter_context(
            subprocess.Popen(
                command, stdout=subprocess.PIPE, text=True, env=os.environ | (env or {}), start_new_session=True
            )
        )
        self.callback(self._end)
        _, self.link, *rest = self.process.stdout.readline().split()
        self.origin, _, self.secret = self.link.rstrip(";").partition("/#secret=")
        if not self.secret:  # under systemd it names the file instead
            self.secret = Path(rest[-1]).read_text().strip()

    def api(self, client="tablet"):
        return self.enter_context(Api(self, client))

    def _end(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGCONT)
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(PATIENCE_S)
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)


class SystemTools:
    """Stand-ins for systemctl and the like, first on the PATH. They note each call and give set answers."""

    NAMES = ("systemctl", "timedatectl", "udisksctl", "lsblk")
    SCRIPT = """#!/bin/sh
echo "${0##*/}" "$@" >> "${0%/*}/calls"
for last; do :; done
cat "$0.answer${last##*/}" 2>/dev/null || cat "$0.answer"
"""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name in self.NAMES:
            script = folder / name
            script.write_text(self.SCRIPT)
            script.chmod(0o755)
            self.answer(name, "")
        (folder / "calls").touch()
        self.env = {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}

    def answer(self, name, value, when=""):
        """With `when`, only to a call whose last argument is that."""
        text = value if isinstance(value, str) else json.dumps(value)
        (self.folder / f"{name}.answer{Path(when).name}").write_text(text)

    @property
    def calls(self):
        return (self.folder / "calls").read_text().splitlines()
