"""Whatever interrupts a hole, a crew that presses only the blue button ends with one correct hole."""

import os
import re
import signal
from contextlib import ExitStack, suppress

import pytest
from playwright.sync_api import TimeoutError as NoSuchButtonError
from playwright.sync_api import expect

from probe.control.safety.holder import find_holder
from probe.findings.findings import Findings
from probe.processing.processor import process
from probe.sim.hole import SimHole, TruePlane
from probe.sim.rig.options import RigOptions
from probe.sim.rig.rig import SimRig
from probe.store.check import check
from probe.store.run import Run
from tests.browser import CHROMIUM
from tests.crew_screen import CrewScreen
from tests.field_service import PATIENT, Service
from tests.hil.bench import wait_for

pytestmark = [pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH"), pytest.mark.timeout(600)]

PLANES = (TruePlane(0.14, 35, 220, 2.0), TruePlane(0.31, 25, 100, 1.5))
BOTTOM_M = 0.35
TROUBLE_M = 0.12
ROD_M = 0.2
MAX_PRESSES = 40
BLUE = "main button.primary:visible:enabled:not([aria-busy=true])"


class Job(ExitStack):
    def __init__(self, browser, folder, name, rods):
        super().__init__()
        options = RigOptions(
            hole=SimHole(planes=PLANES, pitch_mm=0.3),
            camera_size=(320, 240),
            fps=12,
            imu_hz=50,
            stroke_mm=ROD_M * 1000 if rods else None,
            timeout_s=1,
            settings={"control": PATIENT | {"live_processing": False}, "processing": {"mm_per_px": 0.2}},
        )
        self.browser, self.name, self.pressed = browser, name, []
        self.rig = self.enter_context(SimRig(folder, options))
        self.service = self.enter_context(Service("serve", "--config", self.rig.config_path))
        self.screen = self.new_screen("phone")

    def new_screen(self, size):
        screen = CrewScreen(self.browser, self.service, self.rig, size, f"{self.name}-{size}")
        self.enter_context(screen.context)
        screen.page.goto(self.service.link)
        return screen

    def start_again(self):
        self.service.process.wait()
        wait_for(lambda: not find_holder(self.rig.folder / "state"))
        port = self.service.origin.rpartition(":")[2]
        self.service = self.enter_context(Service("serve", "--config", self.rig.config_path, port=port))
        expect(self.screen.page.locator(BLUE)).to_have_text(re.compile("Reset the stop|Go on with it"))

    def press_blue(self):
        """Does by hand what the button says has been done, and gives the values that it asks for."""
        screen, blue = self.screen, self.screen.page.locator(BLUE)
        expect(blue).to_have_count(1)
        label = blue.inner_text().strip()
        screen.look("-".join(label.split()[:3]))
        with suppress(NoSuchButtonError):  # the box has moved on
            if label == "The rods are clamped":
                self.rig.clamp()
            if label == "The clamp is free":
                screen.fill("Rod length", str(ROD_M))
                self.rig.unclamp()
            if label in ("Record the bearing", "At the mark", "Check again"):
                screen.sight()
            with screen.page.expect_response(
                lambda reply: reply.request.method == "POST" and "heartbeat" not in reply.url
            ) as sent:
                blue.filter(has_text=label).tap(timeout=10_000)
            assert sent.value.ok, f"{label}: {sent.value.text()}"
            self.pressed.append(label)
            screen.page.wait_for_function("() => !document.querySelector('button[aria-busy=true]')")
        assert len(self.pressed) < MAX_PRESSES, self.pressed
        return label

    def press_until(self, wanted):
        while not self.press_blue().startswith(wanted):
            pass

    def start_logging(self):
        self.screen.fill("Hole ID", "BH-7")
        self.screen.fill("Taped depth", str(BOTTOM_M + 0.2))
        self.press_until("Start")

    def reach_trouble(self):
        self.screen.page.wait_for_function("(m) => Number(document.querySelector('output')?.value) >= m", arg=TROUBLE_M)

    def hole(self):
        [folder] = (self.rig.folder / "runs").iterdir()
        verdict = check(run := Run.open(folder))
        assert (verdict.closed, verdict.problems) == (True, [])
        process(run)
        return Findings(run)


def reloaded_and_stopped(job):
    job.reach_trouble()
    job.screen.page.reload()
    job.screen.button("STOP").first.tap()
    job.screen.shows("STOP was pressed")


def screen_lost(job):
    job.screen.tap("Pause")
    job.screen.fill("Speed", "0.8")  # so that it cannot arrive before the silence is noticed
    job.press_until("Resume")
    job.screen.page.close()
    job.service.api("watcher").wait(lambda now: now["activity"] == "paused")
    job.screen = job.new_screen("tablet")
    expect(job.screen.page.get_by_label("Speed")).to_have_value("0.8")
    job.screen.fill("Speed", "3")


def service_restarted(job):
    job.reach_trouble()
    job.service.process.terminate()
    job.start_again()


def power_cut(job):
    job.reach_trouble()
    cut_power(job)


def cut_power(job):
    os.killpg(job.service.process.pid, signal.SIGKILL)
    job.rig.inject("drive-reset")
    job.start_again()


def power_cut_with_rods_clamped(job):
    job.press_until("The rods are clamped")
    cut_power(job)


def power_cut_coming_up(job):
    job.press_until("Bring the probe up")
    wait_for(lambda: job.rig.state().depth_m < BOTTOM_M - 0.05)
    cut_power(job)


def fault(name):
    def until_it_is_mended(job):
        job.rig.arm(name, TROUBLE_M)
        job.screen.shows("Reset the stop")
        job.rig.clear(name)
        expect(job.screen.page.locator(".checks .bad")).to_have_count(0)

    return pytest.param(until_it_is_mended, id=name, marks=pytest.mark.soak)


def bearing_mistyped(job):
    job.press_until("Bring the probe up")
    expect(job.screen.page.locator(BLUE)).to_have_text("At the mark")
    job.screen.sight(error_deg=100)
    job.screen.tap("At the mark")
    expect(job.screen.page.locator(BLUE)).to_have_text("Check again")


IN_SOAK = (
    reloaded_and_stopped,
    screen_lost,
    service_restarted,
    power_cut_with_rods_clamped,
    power_cut_coming_up,
    bearing_mistyped,
)
FAULTS = ("wheel-slip", "jam", "slack", "camera-unplugged", "counter-unplugged", "imu-unplugged", "lift-unplugged")


@pytest.mark.parametrize(
    "interrupt", [power_cut, *(pytest.param(one, marks=pytest.mark.soak) for one in IN_SOAK), *map(fault, FAULTS)]
)
def test_the_blue_button_alone_gives_one_correct_hole(browser, tmp_path, request, interrupt):
    with Job(browser, tmp_path, request.node.callspec.id, rods=interrupt is power_cut_with_rods_clamped) as job:
        job.start_logging()
        interrupt(job)
        job.press_until("Finish the run")
        job.screen.page.wait_for_url("**/files")
        assert job.rig.state().depth_m == pytest.approx(0, abs=0.03)
        assert job.pressed.count("The mark is level: zero") == 1
    hole = job.hole()
    assert [plane.depth_m for plane in hole.planes] == pytest.approx([true.depth_m for true in PLANES], abs=0.005)
    for plane, true in zip(hole.planes, PLANES, strict=True):
        assert plane.dip_deg == pytest.approx(true.dip_deg, abs=2)
        assert plane.dip_direction_deg == pytest.approx(true.dip_direction_deg, abs=3)
