"""A controller on a rig, worked through its socket as a crew's page works it."""

import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import numpy as np
import tomlkit

from probe.config.rig import load_config
from probe.control.ipc.client import Client
from probe.control.ipc.protocol import NoControllerError
from probe.control.station import Station
from probe.store.capture import Capture
from probe.store.check import check
from probe.store.run import Run

PILOT = "test"
PATIENCE_S = 90
POLL_S = 0.03
DEPTH_TOLERANCE_M = 0.002
# Scenarios are a few centimetres long, and most are not about the processor.
QUICK = {"rest_s": 0, "approach_m": 0, "live_processing": False}
# A busy machine must not pass for a silent device or a stalled disk. Scenarios that wait out a silence allow less.
PATIENT = {"silence_s": 10, "stall_s": 20}
USUAL = {"silence_s": 3}
STILL_TURNS = 8  # of the control loop: more than it takes to start a move
# Connecting takes most of a short scenario, so those that are not about the link do without its delays.
INSTANT_LINK = {"wire_time": False, "reply_delay_s": 0}


def wait_for(condition, patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(POLL_S)
    return result


class Bench(ExitStack):
    def __init__(self, rig, folder, control=None):
        super().__init__()
        self.rig = rig
        self.run_path = folder / "run"
        self.config_path = folder / "bench.toml"
        settings = load_config(rig.config_path).model_dump(mode="json", exclude_none=True)
        settings["control"] |= QUICK | PATIENT | (control or {})
        self.config_path.write_text(tomlkit.dumps(settings))
        self.config = load_config(self.config_path)
        self.client = Client(self.config.control.state_dir)
        self.station = self.process = None
        self._controller = self.enter_context(ExitStack())

    def start_controller(self, connected=True):
        """In this process, which is quicker."""
        self.station = self._controller.enter_context(Station(self.config, self.rig.clock).running("a test"))
        if connected:
            self.wait_until_healthy()
        return self

    def end_controller(self):
        self._controller.close()

    def spawn_controller(self, *options, **keywords):
        """In a process of its own, which can be killed."""
        self.process = self.spawn("probe.control", "--config", self.config_path, *options, **keywords)
        self.wait_until_healthy()
        return self

    def spawn(self, module, *arguments, **keywords):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        process = subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], **streams | keywords)
        self.enter_context(process)
        self.callback(process.send_signal, signal.SIGKILL)
        return process

    def probe(self, command, *arguments, **keywords):
        return self.spawn("probe", command, "--config", self.config_path, *arguments, **keywords)

    def wait(self, condition, patience_s=PATIENCE_S):
        """Keep up the heartbeat until the status meets the condition, and return that status."""
        seen = [None]

        def met():
            with suppress(NoControllerError):
                seen[0] = self.client.heartbeat(PILOT)
                return condition(seen[0])

        try:
            wait_for(met, patience_s)
        except AssertionError:
            raise AssertionError(f"waited in vain; the last status was {seen[0]}") from None
        return seen[0]

    def wait_until_healthy(self):
        return self.wait(lambda status: all(device["ok"] for device in status["devices"].values()))

    def open_run(self, **sheet):
        self.client.open_run(self.run_path, {"stick_up_m": 0, "mark_to_lens_m": 0} | sheet)
        return self.client.zero()

    def descend(self, to_m=0.5, past_m=0.02):
        """Start a run, and return once it is under way."""
        self.open_run()
        self.client.start(PILOT, to_m)
        return self.pass_depth(past_m)

    def pass_depth(self, depth_m):
        status = self.wait(lambda now: now["latch"] or (now["depth_m"] and now["depth_m"]["value"] >= depth_m))
        assert status["latch"] is None, status["latch"]
        return status

    def settle(self, patience_s=PATIENCE_S):
        """Wait for the present motion to end, however it does."""
        ended = ("idle", "paused", "stopped")
        return self.wait(lambda status: status["activity"] in ended and status["at_rest"], patience_s)

    def arrive(self, depth_m):
        status = self.settle()
        assert (status["latch"], status["activity"]) == (None, "idle"), status["message"]
        assert abs(self.rig.state().depth_m - depth_m) < DEPTH_TOLERANCE_M
        return status

    def change_rod(self, rod_m):
        """Wait for the end of the stroke, and do as the crew does."""
        status = self.settle()
        assert (status["rod_stage"], status["latch"]) == ("due", None), status["message"]
        self.rig.clamp()
        self.client.rod_change(PILOT, "begin")
        self.client.rod_change(PILOT, "return")
        status = self.settle()
        assert (status["rod_stage"], status["latch"]) == ("returned", None), status["message"]
        self.rig.unclamp()
        self.client.rod_change(PILOT, "finish", rod_m)
        return self.client.resume(PILOT)

    def stopped(self):
        """The latched reason, once the lift has truly come to rest."""
        reason = self.wait(lambda status: status["latch"] or status["activity"] == "idle")["latch"]
        assert reason, "the feed ended with no stop"
        self.true_rest()
        return reason

    def true_rest(self):
        def resting():
            state = self.rig.state()
            return None if state.motor_mm_s or state.speed_mm_s or state.outstanding_mm > 0.1 else state

        return wait_for(resting)

    def assert_stays_at_rest(self):
        before = self.true_rest()
        for _ in range(STILL_TURNS):
            turned_s = self.station.controller.turned_real_s
            wait_for(lambda turned_s=turned_s: self.station.controller.turned_real_s > turned_s)
        assert abs(self.rig.state().carriage_mm - before.carriage_mm) < 0.1

    def assert_depth_is_true(self):
        self.wait(lambda now: now["depth_m"] and abs(now["depth_m"]["value"] - self.rig.state().depth_m) < 0.002)

    def capture(self):
        return Capture(Run.open(self.run_path))

    def depths(self):
        """The recorded rows of time, depth and motor travel."""
        return self.capture().depths(limit=-1)

    def assert_run_is_readable(self):
        assert check(Run.open(self.run_path)).problems == []
        capture = self.capture()
        for times_s in (self.depths()[:, 0], capture.imu(limit=-1)[:, 0], [f.time_s for f in capture.all_frames()]):
            assert np.all(np.diff(times_s) > 0)
