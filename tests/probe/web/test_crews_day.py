"""A crew's whole day in Chromium on the simulated rig. PROBE_SCREENSHOTS names a folder for pictures of it."""

import io
import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from probe.findings.findings import Findings
from probe.sim.hole import SimHole, TruePlane
from probe.sim.rig.options import RigOptions
from probe.sim.rig.rig import SimRig
from probe.store.check import check
from probe.store.run import Run
from tests.browser import CHROMIUM, Screen, chromium
from tests.field_service import PATIENT, Service, SystemTools
from tests.hil.bench import wait_for

pytestmark = [pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH"), pytest.mark.timeout(600)]

HOLE_ID, RUN_NAME = "<b>BH/7", "b-BH-7"
NOTE = "<img src=x onerror=alert(1)>"
PLANES = (TruePlane(0.16, 35, 220, 2.0), TruePlane(0.26, 25, 100, 1.5))
BOTTOM_M, ROD_M = 0.3, 0.2
MIN_TARGET_PX = 44


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


class Day(Screen):
    def __init__(self, browser, service, rig, size):
        super().__init__(browser, service.origin, size)
        self.service, self.rig, self.name, self.looks = service, rig, size, 0

    def look(self, title):
        """Whatever is shown, STOP is uncovered, nothing spills sideways and every control suits a glove."""
        if folder := os.environ.get("PROBE_SCREENSHOTS"):
            self.looks += 1
            self.page.screenshot(path=Path(folder) / f"{self.name}-{self.looks:02d}-{title}.png")
        expect(self.button("STOP").first).to_be_in_viewport(ratio=1)
        faults = self.page.evaluate(
            """(least) => {
                const { x, y, width, height } = document.querySelector(".stop").getBoundingClientRect();
                const main = document.querySelector("main");
                const small = [...document.querySelectorAll("button, a, input, select, summary")].filter((control) => {
                    const box = control.getBoundingClientRect();
                    return control.checkVisibility() && Math.min(box.width, box.height) < least;
                });
                return [
                    !document.elementFromPoint(x + width / 2, y + height / 2).matches(".stop") && "STOP is covered",
                    main.scrollWidth > main.clientWidth && "it scrolls sideways",
                    ...small.map((control) => control.outerHTML),
                ].filter(Boolean);
            }""",
            MIN_TARGET_PX,
        )
        assert faults == []

    def activity_is(self, text):
        expect(self.page.locator(".activity")).to_have_text(text)

    def depth_passes(self, depth_m):
        self.page.wait_for_function("(m) => Number(document.querySelector('output').value) >= m", arg=depth_m)

    def rest(self):
        wait_for(lambda: not self.rig.state().motor_mm_s)

    def findings(self):
        return Findings(Run.open(self.rig.folder / "runs" / RUN_NAME))

    def wall_point(self, across, down):
        box = self.page.locator(".wall-map").bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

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
            review(day)
            look_around(day)
            hand_over(day, stick)
            assert tools.calls == ["systemctl poweroff"]
        # On a loaded machine a jog's half-second lease can lapse, and its next renewal is then rightly refused.
        assert [error for error in day.errors if not error.endswith("/api/jog")] == []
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
    day.tap("All good")

    before_m = day.rig.state().depth_m
    while day.rig.state().depth_m < before_m + 0.002:
        day.button("Hold to jog Down").hover()
        day.page.mouse.down()
        day.page.wait_for_timeout(300)
        day.page.mouse.up()
    day.activity_is("At rest")
    day.rest()
    day.look("zero")
    day.tap("The mark is level")
    day.fill("Bearing from grid north", f"{day.rig.options.wobble.top_deg(day.rig.state().depth_m):.1f}")
    day.look("bearing")
    day.tap("Record the bearing")


def change_rod(day):
    day.shows("Clamp the rods")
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
    day.shows("At the depth asked for")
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
    day.tap("Bottom")
    day.look("closing")
    day.tap("Bring the probe up")
    if rods:
        change_rod(day)
        day.tap("Bring the probe up")
    expect(day.button("Bring the probe up")).to_be_hidden()
    expect(day.button("Pause")).to_be_hidden()
    day.rest()
    day.fill("Bearing now", f"{day.rig.options.wobble.top_deg(day.rig.state().depth_m):.1f}")
    day.tap("At the mark")
    day.shows("Depth error")
    day.look("errors")
    day.tap("Finish the run")
    day.shows("Oriented by")
    found = day.findings().planes
    assert [round(plane.dip_deg) for plane in found] == pytest.approx([plane.dip_deg for plane in PLANES], abs=3)


def review(day):
    day.open("Wall")
    day.wall_is_drawn()
    day.tap("Review 2 planes")
    day.look("review")
    day.tap("Accept")
    expect(day.page.locator(".pick-title")).to_contain_text(f"{day.findings().planes[1].depth_m:.3f} m")
    day.tap("Reject")
    day.shows("No plane is waiting")
    expect(day.page.locator(".wall-mark.note")).to_have_text(NOTE)
    day.tap("Undo")
    day.tap("Review 1 plane")
    with day.page.expect_response(re.compile("/planes")):
        day.page.get_by_label("Type").select_option("vein")
    expect(day.page.locator(".pick .state")).to_have_text("accepted")

    before = day.findings().planes[1]
    day.page.get_by_title("Trough").hover()
    trough = wait_for(day.page.get_by_title("Trough").bounding_box)
    x, y = trough["x"] + trough["width"] / 2, trough["y"] + trough["height"] / 2
    day.page.mouse.down()
    day.page.mouse.move(x, y + 20, steps=3)
    with day.page.expect_response(re.compile("/picks/")):
        day.page.mouse.up()
    after = day.findings().planes[1]
    mm_per_screen_px = 76 * 3.1416 / day.page.locator(".wall-map").bounding_box()["width"]
    assert (after.bottom_m - before.bottom_m) * 1000 == pytest.approx(20 * mm_per_screen_px, rel=0.15)
    assert (after.top_m, after.review.kind) == (pytest.approx(before.top_m, abs=0.001), "vein")

    day.tap("Measure")
    for across in (0.25, 0.75):
        day.page.touchscreen.tap(*day.wall_point(across, 0.5))
    half_way_round = day.page.locator(".inspector b")
    assert float(half_way_round.inner_text().split()[0]) == pytest.approx(76 * 3.1416 / 2, abs=2)
    day.look("measure")
    day.tap("Add")
    for across, down in ((0.2, 0.3), (0.5, 0.35), (0.8, 0.3)):
        day.page.touchscreen.tap(*day.wall_point(across, down))
    day.shows("accepted")
    [added] = [plane for plane in day.findings().planes if plane.review.detected is None]
    assert added.deepest_deg == pytest.approx(180, abs=3)


def look_around(day):
    day.open("3D")
    day.shows("Cracks are red")
    expect(day.page.locator(".stage-labels .north")).to_be_visible()
    day.look("3d")
    day.open("Sets")
    day.page.wait_for_function("() => document.querySelector('.stereonet img')?.complete")
    day.shows("Image RQD")
    day.look("sets")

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
