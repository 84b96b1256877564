"""`probe serve` as a real process on the simulated rig, judged by the rig's true state."""

import os
import signal
import socket
import time
from contextlib import ExitStack

import pytest

from probe.control.safety.holder import find_holder
from probe.sim.rig.options import TINY_CAMERA, RigOptions
from probe.sim.rig.rig import SimRig
from probe.store.capture import Capture
from probe.store.check import check
from probe.store.run import Run
from probe.web.security.secret import load_secret
from probe.web.server import listen
from tests.field_service import PATIENT, Service
from tests.hil.bench import wait_for

HEARTBEAT_S = 3
OUTSTANDING_MM = 50


class Box(ExitStack):
    def __init__(self, folder):
        super().__init__()
        settings = {"control": PATIENT | {"heartbeat_s": HEARTBEAT_S, "live_processing": False}}
        options = RigOptions(camera_size=TINY_CAMERA, fps=5, imu_hz=10, timeout_s=1, settings=settings)
        self.rig = self.enter_context(SimRig(folder, options))

    def serve(self, **keywords):
        self.service = self.enter_context(Service("serve", "--config", self.rig.config_path, **keywords))
        self.api = self.service.api()
        return self.api

    def descend(self, **sheet):
        """Returns the run's folder once the lift is truly moving."""
        status = self.api.wait_until_healthy()
        if status["latch"]:
            self.api.do("/reset")
        if not status["run"]:
            status = self.api.do("/runs", **sheet)
            self.api.do("/zero")
        self.api.do("/start", to_m=5, speed_m_min=1)
        self.api.wait(lambda _: self.rig.state().motor_mm_s)
        return self.rig.folder / "runs" / status["run"]["name"]

    def stays_at_rest(self):
        wait_for(lambda: not self.rig.state().motor_mm_s and self.rig.state().outstanding_mm < 0.1)
        before = self.rig.state()
        time.sleep(0.3)
        assert self.rig.state().carriage_mm == pytest.approx(before.carriage_mm, abs=0.1)
        assert self.rig.max_outstanding_mm <= OUTSTANDING_MM

    def controller(self):
        return find_holder(self.rig.folder / "state")


@pytest.fixture
def box(tmp_path):
    with Box(tmp_path) as made:
        yield made


def test_a_reply_is_not_held_back_to_fill_a_packet():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        connection, _ = listener.accept()
        with connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_one_client_drives_but_any_stops_and_marks(box):
    tablet, phone = box.serve(), box.service.api("phone")
    folder = box.descend(id="../=1+1")
    assert (folder.name, Run.open(folder).job.hole.id) == ("1-1", "../=1+1")

    for path, body in [
        ("/jog", {"direction": "up", "press": "a"}),
        ("/start", {"to_m": 0}),
        ("/close", {}),
        ("/reset", {}),
    ]:
        tablet.do("/heartbeat")
        refusal = phone.post(path, json=body)
        assert (refusal.status_code, "Another screen" in refusal.text) == (409, True), path
    assert tablet.do("/heartbeat")["in_control"] == "you"
    assert phone.do("/mark", kind="note", text="<b>\n'; --")["in_control"] == "other"
    assert phone.do("/stop")["latch"] == "STOP was pressed."
    box.stays_at_rest()

    box.descend()
    assert phone.do("/control")["activity"] == "paused"
    assert tablet.post("/resume").status_code == 409
    box.stays_at_rest()
    phone.do("/close")
    assert Capture(Run.open(folder)).events("note")[0].data["text"] == "<b>\n'; --"


def test_a_jog_ends_with_its_finger_or_its_connection_and_a_run_with_its_heartbeat(box):
    tablet = box.serve()
    tablet.wait_until_healthy()

    def hold(press):
        """Returns the press that got the lift moving: on a loaded machine one may lapse first."""
        while not box.rig.state().motor_mm_s:
            if tablet.post("/jog", json={"direction": "down", "press": press}).is_error:
                press += "'"
        return press

    assert tablet.do("/release", press=hold("lifted"))["activity"] == "idle"
    box.stays_at_rest()
    lost = hold("lost")
    box.stays_at_rest()
    assert tablet.post("/jog", json={"direction": "down", "press": lost}).status_code == 409

    box.descend()
    paused = box.service.api("phone").wait(lambda now: now["activity"] == "paused")  # another's heartbeat is no help
    assert "went quiet" in paused["message"]
    assert tablet.do("/heartbeat")["activity"] == "paused"
    box.stays_at_rest()
    assert tablet.do("/resume")["activity"] == "feeding"


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "restarted"])
def test_the_lift_rests_when_the_service_ends_and_after_it_comes_back(box, ending):
    box.serve()
    secret, folder = box.service.secret, box.descend()
    box.service.process.send_signal(ending)
    wait_for(lambda: not box.controller())
    box.stays_at_rest()
    assert box.service.process.wait() == (0 if ending == signal.SIGTERM else -ending)
    assert check(Run.open(folder)).problems == []

    assert box.serve().wait_until_healthy()["activity"] == "stopped"
    assert box.service.secret == secret
    box.stays_at_rest()
    assert box.api.do(f"/runs/{folder.name}/reopen")["run"]["resumed"]


def test_the_lift_rests_when_either_process_hangs(box):
    box.serve()
    box.descend()
    box.service.process.send_signal(signal.SIGSTOP)
    box.stays_at_rest()
    box.service.process.send_signal(signal.SIGCONT)
    assert box.api.do("/heartbeat")["activity"] != "feeding"

    box.descend()
    hung = box.controller().pid
    os.kill(hung, signal.SIGSTOP)
    assert "not answering" in box.api.wait(lambda now: now["problem"])["problem"]
    box.api.do("/stop")
    box.stays_at_rest()
    assert box.api.wait_until_healthy()["latch"] == "STOP was pressed."
    assert box.controller().pid != hung


@pytest.mark.parametrize(
    ("right", "typed", "named"),
    [
        ("[control]", "[contorl]", "Did you mean control"),
        ("[control]", "[control", "line"),
        ("state_dir", "state_dri", "state_dri"),
    ],
)
def test_a_misspelling_does_not_lock_the_crew_out(tmp_path, right, typed, named):
    config, secret = tmp_path / "probe.toml", load_secret(tmp_path / "state")
    config.write_text('[hole]\ndiameter_mm = 76\n[control]\nstate_dir = "state"\n'.replace(right, typed))
    with Service("serve", "--config", config, env={"HOME": str(tmp_path / "home")}) as service:
        assert service.secret == secret
        assert named in service.api().get("/status").json()["problem"]


def test_the_page_says_what_is_wrong_until_it_is_mended(box):
    sound = box.rig.config_path.read_text()
    box.rig.config_path.write_text(sound.replace("mm_per_turn", "mm_per_trun"))
    box.rig.inject("imu-unplugged")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        name = f"probe-test-{os.getpid()}"
        systemd.bind(f"\0{name}")
        systemd.settimeout(60)
        api = box.serve(env={"NOTIFY_SOCKET": f"@{name}"})
        assert "secret=" not in box.service.link
        assert [systemd.recv(64) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
    assert "Did you mean mm_per_turn" in api.get("/status").json()["problem"]
    assert api.get(f"{box.service.origin}/").status_code == 200
    refusal = api.post("/start", json={"to_m": 1})
    assert (refusal.status_code, "Did you mean mm_per_turn" in refusal.text) == (409, True)
    api.do("/stop")

    box.rig.config_path.write_text(sound)
    status = api.wait(lambda now: not now["problem"] and now["devices"]["lift"]["ok"])
    assert not status["devices"]["imu"]["ok"]
    assert status["devices"]["imu"]["problem"]
    box.rig.clear("imu-unplugged")
    api.wait_until_healthy()
    box.stays_at_rest()
