"""What the page shows is what the box knows, on any screen, and the box can be set up from it."""

import pytest
from playwright.sync_api import expect

from probe.config.rig import load_config
from probe.store.entries import list_entries
from probe.store.run import Run
from probe.web.app import STATIC_DIR
from tests.browser import CHROMIUM
from tests.crew_screen import CrewScreen
from tests.field_service import SystemTools
from tests.probe.web.test_service import Box

pytestmark = [pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH"), pytest.mark.timeout(600)]
PAGE_WITH_NO_IMPORT_MAP = (STATIC_DIR / "index.html").read_text().replace('"importmap"', '"unknown"')


@pytest.fixture
def box(tmp_path):
    with Box(tmp_path / "rig") as made:
        yield made


def new_screen(browser, box, size, name):
    screen = CrewScreen(browser, box.service, box.rig, size, f"{name}-{size}")
    box.enter_context(screen.context)
    # As in Safari 15, which has neither of these.
    screen.page.add_init_script("delete AbortSignal.timeout")
    screen.page.route(
        f"{box.service.origin}/", lambda route: route.fulfill(body=PAGE_WITH_NO_IMPORT_MAP, content_type="text/html")
    )
    return screen


def test_two_screens_show_one_sheet_one_plan_and_one_list_of_entries(browser, box):
    box.serve().wait_until_healthy()
    phone, tablet = (new_screen(browser, box, size, "two") for size in ("phone", "tablet"))
    phone.page.goto(box.service.link)
    tablet.page.goto(box.service.origin)
    tablet.fill("Code", "wrong")
    tablet.tap("Sign in")
    tablet.shows("not the right one")
    expect(tablet.page.get_by_label("Code")).to_have_value("wrong")
    tablet.fill("Code", box.service.secret.upper().replace("-", " "))
    tablet.tap("Sign in")
    expect(tablet.page.get_by_label("Hole ID")).to_be_visible()
    with tablet.page.expect_response(lambda reply: reply.status == 401):
        tablet.page.goto(f"{box.service.origin}/#secret=an-old-one")

    phone.fill("Hole ID", "钻孔-7")
    phone.fill("Taped depth", "-2")
    expect(tablet.page.get_by_label("Taped depth")).to_have_value("-2")
    phone.open("Runs")
    phone.open("Log")
    phone.page.reload()
    expect(phone.page.get_by_label("Hole ID")).to_have_value("钻孔-7")
    phone.tap("Open the run")
    phone.shows("“Taped depth” = -2")
    phone.fill("Taped depth", "2")
    for label in ("Open the run", "The checks are done", "The mark is level"):
        phone.tap(label)
    tablet.shows("Give the bearing")
    expect(tablet.page.locator(".run-name")).to_have_text("钻孔-7")
    phone.sight()
    phone.tap("Record the bearing")

    phone.fill("Speed", "60")
    expect(phone.page.locator(".controls .banner.danger")).to_be_visible()
    expect(phone.button("Start down")).to_be_disabled()
    phone.look("too-fast")
    phone.fill("Speed", "2")
    expect(tablet.page.get_by_label("Speed")).to_have_value("2")
    expect(phone.button("Start down")).to_be_enabled()

    for words in ("cloudy", "clear"):
        tablet.fill("Words for the next mark", words)
        tablet.tap("Water")
        expect(tablet.page.get_by_label("Words for the next mark")).to_have_value("")
    tablet.look("watching")
    phone.open("Entries")
    phone.shows("A later one counts")
    phone.tap("clear")
    phone.tap("Withdraw it")
    phone.tap("cloudy")
    phone.page.get_by_role("textbox", name="Depth").fill("0,4")
    phone.look("entries")
    phone.tap("Save the correction")
    phone.shows("0.400 m · cloudy")
    [folder] = (box.rig.folder / "runs").iterdir()
    marks = [(entry.depth_m, entry.withdrawn) for entry in list_entries(Run.open(folder)) if entry.kind == "water"]
    assert marks == [(pytest.approx(0.4), False), (pytest.approx(0, abs=0.001), True)]


def test_a_box_is_completed_calibrated_shut_down_and_started_again_from_the_page(browser, box, tmp_path):
    path, sound, tools = box.rig.config_path, load_config(box.rig.config_path), SystemTools(tmp_path / "tools")
    unfinished = path.read_text().replace('/imu"', '/nowhere"').replace("mm_per_turn", "# mm_per_turn")
    path.write_text(f"{unfinished}\n[service]\nallow_shutdown = true\n")
    box.serve(env=tools.env)
    phone = new_screen(browser, box, "phone", "setup")
    phone.page.goto(box.service.link)
    phone.shows("The rig cannot run")
    phone.look("incomplete")
    phone.open("Choose ports and settings")
    phone.fill("Travel per motor turn", str(sound.lift.mm_per_turn))
    phone.look("settings")
    phone.tap("Save the settings")
    phone.shows("does not exist")
    phone.page.locator("summary", has_text="Tilt and gyro").tap()
    phone.page.get_by_label("Tilt and gyro: Port").select_option(label="imu")
    phone.tap("Save the settings")
    expect(phone.page.locator(".checks .good")).to_have_count(5)
    assert load_config(path).imu == sound.imu

    phone.page.get_by_text("The lens", exact=True).tap()
    with phone.page.expect_download() as download:
        phone.tap("The target to print")
    assert download.value.path().read_bytes().startswith(b"%PDF")
    phone.tap("In air")
    phone.shows("No target is in view")
    expect(phone.page.get_by_alt_text("The camera's picture")).to_be_visible()
    phone.look("lens")
    phone.tap("Give up")
    expect(phone.page.locator(".checks .good")).to_have_count(5)

    phone.tap("Shut the box down")
    phone.tap("Yes, shut down")
    phone.shows("Shutting down")
    box.service.process.terminate()
    box.service.process.wait()
    box.serve(env=tools.env, port=box.service.origin.rpartition(":")[2])
    expect(phone.button("Shut the box down")).to_be_visible()


def test_a_browser_that_cannot_run_the_page_says_so(browser, box):
    box.serve()
    phone = new_screen(browser, box, "phone", "old")
    phone.page.route("**/main.js", lambda route: route.fulfill(body="not ; a # script", content_type="text/javascript"))
    phone.page.goto(box.service.link)
    expect(phone.page.get_by_text("STOP does not work here")).to_have_css("opacity", "1")
