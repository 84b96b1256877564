"""A crew's whole day in Chromium on the simulated rig. PROBE_SCREENSHOTS names a folder for pictures of it."""

import io
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from probe.findings.findings import Findings
from probe.sim.hole import SimHole, TruePlane
from probe.sim.rig.options import RigOptions
from probe.sim.rig.rig import SimRig
from probe.store.check import check
from probe.store.run import Run
from tests.browser import CHROMIUM
from tests.crew_screen import CrewScreen
from tests.field_service import PATIENT, Service, SystemTools
from tests.hil.bench import wait_for

pytestmark = [pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH"), pytest.mark.timeout(600)]

HOLE_ID, RUN_NAME = "<b>BH/7", "b-BH-7"
NOTE = "<img src=x onerror=alert(1)>"
PLANES = (TruePlane(0.16, 35, 220, 2.0), TruePlane(0.26, 25, 100, 1.5))
BOTTOM_M, ROD_M = 0.3, 0.2
JOG_ENDED = "That jog has ended. Lift your finger and press again."
CONFLICT = "Failed to load resource: the server responded with a status of 409 (Conflict)"


class Day(CrewScreen):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.refused_jogs = []
        self.page.on(
            "response", lambda reply: reply.url.endswith("/jog") and not reply.ok and self.refused_jogs.append(reply)
        )

    def depth_passes(self, depth_m):
        self.page.wait_for_function("(m) => Number(document.querySelector('output').value) >= m", arg=depth_m)

    def findings(self):
        return Findings(Run.open(self.rig.folder / "runs" / RUN_NAME))

    def wall_is_drawn(self):
        expect(self.page.locator(".leaflet-tile canvas").first).to_be_attached()


@pytest.mark.parametrize(("size", "rods"), [("phone", False), ("tablet", True)])
def test_a_crews_day(browser, tmp_path, size, rods):
    tools, stick = SystemTools(tmp_path / "tools"), tmp_path / "stick"
    stick.mkdir()
    options = RigOptions(
        hole=SimHole(planes=PLANES, pitch_mm=0.3),
        camera_size=(320, 240),
        fps=12,
        imu_hz=50,
        stroke_mm=ROD_M * 1000 if rods else None,
        referenced=not rods,
        start_mm=5 if rods else 0,
        timeout_s=1,
        settings={
            "control": PATIENT,
            "processing": {"mm_per_px": 0.2},
            "service": {"usb_dir": str(stick), "allow_shutdown": True},
        },
    )
    with SimRig(tmp_path / "rig", options) as rig, Service("serve", "--config", rig.config_path, env=tools.env) as box:
        day = Day(browser, box, rig, size)
        with day.context:
            rig_up(day, rods)
            log_down(day, rods)
            lose_contact(day)
            close(day, rods)
            look_around(day)
            hand_over(day, stick)
            assert tools.calls == ["systemctl poweroff"]
            # On a busy machine a jog's half second can run out. Its renewal may be refused for that, and nothing else.
            assert [reply.json()["detail"] for reply in day.refused_jogs] == [JOG_ENDED] * len(day.refused_jogs)
        assert day.errors == [f"{CONFLICT} at {box.origin}/api/jog"] * len(day.refused_jogs)
        assert day.outside == []


def rig_up(day, rods):
    day.page.goto(day.service.link)
    day.fill("Hole ID", HOLE_ID)
    assert "secret" not in day.page.url
    day.fill("Taped depth", "0,5")
    day.look("sheet")
    day.tap("Open the run")
    if rods:
        day.tap("Home the lift")
    day.shows("Check the rig")
    day.shows("Live")
    day.look("checks")
    day.tap("The checks are done")

    before_m = day.rig.state().depth_m
    while day.rig.state().depth_m < before_m + 0.002:
        expect(day.button("Hold to jog Down")).to_be_enabled()
        day.button("Hold to jog Down").hover()
        day.page.mouse.down()
        wait_for(
            lambda: (
                not day.page.locator(".jog [aria-pressed=true]").count() or day.rig.state().depth_m > before_m + 0.002
            )
        )
        day.page.mouse.up()
    day.activity_is("At rest")
    day.rest()
    day.look("zero")
    day.tap("The mark is level")
    day.sight()
    day.look("bearing")
    day.tap("Record the bearing")


def change_rod(day):
    day.shows("Change a rod")
    day.rig.clamp()
    day.tap("The rods are clamped")
    day.look("rod")
    day.tap("Return the carriage")
    day.fill("Rod length", str(ROD_M))
    day.rig.unclamp()
    day.tap("The clamp is free")


def log_down(day, rods):
    expect(day.page.get_by_label("Log to")).to_have_value(str(BOTTOM_M))
    day.look("start")
    day.tap("Casing")
    day.page.get_by_role("textbox", name="Speed").fill("0.3")  # so slow that it cannot arrive before it is stopped
    day.tap("Start down")
    day.activity_is("Logging")
    day.tap("Pause")
    day.tap("Resume down")
    day.activity_is("Logging")
    day.button("STOP").first.tap()
    day.shows("STOP was pressed")
    day.rest()
    day.look("stopped")
    day.tap("Reset the stop")
    day.page.get_by_role("textbox", name="Speed").fill("3")
    day.tap("Resume down")
    if rods:
        change_rod(day)
        day.tap("Resume down")
    day.depth_passes(0.22)
    day.tap("Inflow")
    day.look("logging")
    expect(day.page.locator("button.primary")).to_have_text("Close the run")
    day.fill("Words for the next mark", NOTE)
    day.tap("Note")
    day.wall_is_drawn()
    day.look("bottom")


def lose_contact(day):
    day.page.route("**/api/heartbeat", lambda _: None)  # never answered, as when the Wi-Fi fades
    day.shows("No contact for")
    expect(day.page.locator(".stale")).to_have_count(5)
    day.look("stale")
    day.page.unroute_all(behavior="ignoreErrors")
    expect(day.page.locator(".stale")).to_have_count(0)

    # A page in a pocket cannot stop the lift, so it sends no heartbeat.
    day.page.evaluate("void Object.defineProperty(document, 'hidden', { value: true, configurable: true })")
    day.shows("No contact for")
    day.page.evaluate("delete document.hidden")
    day.activity_is("At rest")


def close(day, rods):
    day.tap("Close the run")
    day.look("closing")
    day.tap("Bring the probe up")
    if rods:
        change_rod(day)
        day.tap("Resume up")
    expect(day.button("At the mark")).to_be_visible()
    day.rest()
    day.sight()
    day.tap("At the mark")
    day.shows("Depth error")
    day.tap("Bottom")
    day.look("errors")
    day.tap("Finish the run")
    day.shows("Oriented by")
    found = day.findings().planes
    assert [round(plane.dip_deg) for plane in found] == pytest.approx([plane.dip_deg for plane in PLANES], abs=3)


def look_around(day):
    runs = day.rig.folder / "runs"
    shutil.copytree(runs / RUN_NAME, runs / "earlier")
    day.open("Compare")
    day.tap("Find changes")
    day.shows("They agree")
    day.look("compare")

    depths_m = [plane.depth_m for plane in day.findings().planes]
    day.open("Sheet")
    day.fill("Mark to lens", "0.8")
    day.tap("Save the corrections")
    day.shows("The job sheet is corrected")
    assert [plane.depth_m - 0.8 for plane in day.findings().planes] == pytest.approx(depths_m)


def hand_over(day, stick):
    day.open("Files")
    with day.page.expect_download() as download:
        day.tap("Tables")
    assert "planes.csv" in zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())).namelist()
    day.tap("Copy the run")
    day.shows("and verified")
    day.look("files")
    verdict = check(Run.open(stick / RUN_NAME))
    assert (verdict.closed, verdict.problems) == (True, [])

    day.open("All runs")
    day.shows(HOLE_ID)
    day.look("runs")
    day.open("Box")
    day.tap("Show the sign-in code")
    day.shows(day.service.secret)
    day.look("box")
    day.tap("Shut the box down")
    day.tap("Yes, shut down")
    day.shows("Shutting down")
