import zipfile

import pytest
from playwright.sync_api import expect

from probe.store.run import Run
from tests.browser import CHROMIUM, Screen
from tests.drawn_run import drawn_run, plane
from tests.field_service import Service

COLLARS = "Hole,Easting,Northing,RL\nA,1000,2000,100\n<b>B</b>,1002,2000,100\n"
BOTH = {"run": ["a", "b"]}


def two_holes(folder):
    """With no collars yet. Once placed, one plane dips east through both."""
    for name, hole_id, depth_m in (("a", "A", 1.0), ("b", "<b>B</b>", 3.0)):
        drawn_run(folder / name, 0, 4, picks=[plane(depth_m, 48, 90)], mm_per_px=2, id=hole_id)


def test_collars_place_the_holes_and_a_bad_table_changes_none(api, run):
    two_holes(run.path.parent)
    assert "no collar" in api.get("/site", params=BOTH).json()["notes"][0]

    def load(table):
        return api.put("/site/collars", params=BOTH, content=table, headers={"Content-Type": "text/csv"})

    assert load(COLLARS.replace("1002", "")).json()["detail"].startswith("The table, line 3")
    assert Run.open(run.path.with_name("a")).job.hole.collar is None
    assert load(COLLARS).json() == {"notes": []}
    _, second = api.get("/site", params=BOTH).json()["holes"]
    assert second["planes"]["position_m"] == [[2, 0, -3]]
    assert second["planes"]["pole"] == [[0.707, 0, 0.707]]


def test_the_site_follows_an_edit_and_a_decision_on_holes_that_it_has_read(api, run):
    two_holes(run.path.parent)
    api.put("/site/collars", params=BOTH, content=COLLARS)
    [proposed] = api.get("/site/links", params=BOTH).json()["links"]
    api.put("/site/links", json={"first": ["a", 1], "second": ["b", 3], "status": "confirmed"})
    assert api.get("/site/links", params=BOTH | {"status": "confirmed"}).json()["links"] == [
        proposed | {"status": "confirmed"}
    ]
    [pick] = api.get("/runs/b/planes").json()["planes"]
    api.patch(f"/runs/b/picks/{pick['key']}", json={"status": "rejected"})
    assert [hole["planes"]["id"] for hole in api.get("/site", params=BOTH).json()["holes"]] == [[1], []]
    assert api.get("/site/links", params=BOTH | {"status": "confirmed"}).json()["count"] == 0
    titles = " ".join(figure["title"] for figure in api.get("/site/drawings/plan", params=BOTH).json())
    assert titles.startswith("Plan") and titles.count("Section") == 2 and "3D" not in titles


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
def test_a_name_that_would_land_on_another_is_hidden(tmp_path, browser):
    for name, east_m in (("first", 0), ("beside", 0.05), ("apart", 4)):
        drawn_run(tmp_path / name, 0, 4, picks=[plane(1)], mm_per_px=2, id=name, collar=(east_m, 0, 0))
    with Service("view", tmp_path) as service:
        screen = Screen(browser, service.origin, "tablet")
        screen.page.goto(service.link)
        screen.open("Site")
        expect(screen.page.locator(".hole-name:visible")).to_have_text(["apart", "beside"])


def test_an_unknown_run_or_none_is_refused(api):
    assert api.get("/site", params={"run": ["BH-01", "../elsewhere"]}).status_code == 404
    assert api.get("/site").status_code == 400


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
def test_from_a_table_of_collars_to_a_confirmed_link_in_the_files(tmp_path, browser):
    two_holes(tmp_path / "runs")
    (tmp_path / "collars.csv").write_text(COLLARS)
    with Service("view", tmp_path / "runs") as service:
        screen = Screen(browser, service.origin, "phone")
        page = screen.page
        page.goto(service.link)
        screen.open("Site")
        screen.shows("No hole has a collar")
        screen.tap("Holes")
        page.locator("input[type=file]").set_input_files(tmp_path / "collars.csv")
        screen.shows("1002.00, 2000.00, 100.00")
        screen.tap("Links")
        screen.shows("1 proposed link")
        page.get_by_role("button", name="Confirm", exact=True).tap()
        page.get_by_role("button", name="Confirm", exact=True, pressed=True).wait_for()
        page.reload()
        screen.shows("0 proposed links")
        screen.tap("3D")
        page.locator(".hole-name", has_text="<b>B</b>").wait_for()
        screen.tap("Plan")
        page.get_by_alt_text("Plan").wait_for()
        screen.tap("Files")
        with page.expect_download() as download:
            screen.tap("Tables")
        with zipfile.ZipFile(download.value.path()) as files:
            assert b"confirmed" in files.read("links.csv")
        assert not screen.errors and not screen.outside
