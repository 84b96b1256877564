"""Review, the site, imports, comparison and specimens, small and large, by command, API and page. Needs Chromium.

    python -m tests.benchmarks.features [PART...]

CPU time is that of every process at work: the command, or the server, its worker and the browser.
Inputs are simulated once, into build/bench/.
"""

import os
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from playwright.sync_api import expect

from pipeline.records import Zone
from probe.cli.main import COMMANDS
from probe.sim.hole import random_hole
from probe.sim.specimen import Specimen
from probe.sim.wall import true_wall
from probe.store.results_writer import ResultsWriter
from tests.benchmarks.h264 import write_h264
from tests.benchmarks.measure import print_heading, print_row, probe_cost, python_cost
from tests.benchmarks.recordings import CACHE, SD, SEED, recording
from tests.benchmarks.site import large_site, linked_copy
from tests.browser import Screen, chromium
from tests.drawn_overlay import burned, clock
from tests.drawn_run import plane
from tests.field_service import Service
from tests.long_run import long_run

POLL_S, SETTLE_MS = 0.05, 1000
SHEET = "[hole]\ndiameter_mm = 76\n"
LOADS = {"width_mm": 50, "thickness_mm": 12.5, "max_load_kn": 5, "ratio": 0.1}
DECODE = """import cv2, sys
video = cv2.VideoCapture(sys.argv[1], cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
while video.read()[0]: pass"""


def descendants_cpu_s():
    ticks, children = {}, {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            pid, fields = int(path.parent.name), path.read_text().rpartition(")")[2].split()
            ticks[pid] = sum(map(int, fields[13 if pid == os.getpid() else 11 : 15]))
            children.setdefault(int(fields[1]), []).append(pid)

    def below(pid):
        return ticks[pid] + sum(map(below, children.get(pid, ())))

    return below(os.getpid()) / os.sysconf("SC_CLK_TCK")


@contextmanager
def timed(size, name):
    cpu_s, wall_s = descendants_cpu_s(), time.monotonic()
    yield
    wall_s = time.monotonic() - wall_s
    print_row(name, size, f"{descendants_cpu_s() - cpu_s:.2f}", f"{wall_s:.2f}")


def command(size, name, *arguments):
    with timed(size, f"`probe {name}`"):
        probe_cost(*name.split(), *arguments)


def request(api, size, name, method, path, **options):
    """With the long work that it starts, if any."""
    with timed(size, f"API: {name}"):
        reply = api.request(method, path, **options).raise_for_status()
        answer = reply.json() if reply.headers.get("Content-Type") == "application/json" else {}
        while "stage" in answer and answer["state"] != "done":
            assert not answer["problem"], answer
            time.sleep(POLL_S)
            answer = api.get(f"/tasks/{answer['id']}").json()
    return answer


@contextmanager
def page_of(folder):
    """On a server that has read nothing yet."""
    with Service("view", folder) as service, chromium() as browser:
        screen = Screen(browser, service.origin, "tablet")
        service.api().get("/status")
        yield screen, service.link


def cached(name, make):
    if not (path := CACHE / name).exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as draft:
            make(Path(draft, name))
            Path(draft, name).replace(path)
    return path


def hole(length_m, path):
    """Each metre has six planes and two doubtful ones, and every tenth a broken zone."""
    rng, add_picks = np.random.default_rng(SEED), ResultsWriter.add_picks
    more = [replace(plane(*at), score=0.3) for at in rng.uniform(0, (length_m, 80, 360), (2 * length_m, 3)).tolist()]
    more += [Zone(top_m + 0.4, top_m + 0.5, "broken", 0.9) for top_m in range(0, length_m, 10)]
    with patch.object(ResultsWriter, "add_picks", lambda writer, picks: add_picks(writer, [*picks, *more])):
        return linked_copy(cached(f"hole-{length_m}m", partial(long_run, length_m=length_m)), path)


def start_up(_):
    with timed("", "baseline: Python with NumPy and OpenCV"):
        python_cost("-c", "import cv2")
    for name in COMMANDS:
        command("", f"{name} --help")


def review(scratch):
    for length_m in (3, 300):
        size, run = f"{length_m} m", hole(length_m, scratch / f"api-{length_m}/BH")
        command(size, "check", run)
        command(size, "export --format report", run, "--out", scratch / f"report-{length_m}")
        with Service("view", run) as service:
            review_by_api(partial(request, service.api(), size), length_m)
        with page_of(hole(length_m, scratch / f"page-{length_m}/BH")) as (screen, link):
            review_on_page(screen, link, size)


def review_by_api(ask, length_m):
    run = "/runs/BH"
    ask("list the runs, first request", "GET", "/runs")
    keys = ask("open the review", "GET", f"{run}/review")["queue"]
    for path in ("cracks?top_m=1&bottom_m=2", "caliper", "statistics", "summary"):
        ask(path.partition("?")[0], "GET", f"{run}/{path}")
    planes = ask("planes", "GET", f"{run}/planes")["planes"]
    for name, one in (("first", planes[2]), ("next", planes[3])):
        tap = {"depth_m": one["bottom_m"], "angle_deg": one["deepest_deg"]}
        ask(f"tap to snap, {name}", "POST", f"{run}/picks", json={"tap": tap})
    ask("add a zone", "POST", f"{run}/picks", json={"top_m": 1, "bottom_m": 1.1})
    ask(
        "add a breakout", "POST", f"{run}/picks", json={"top_m": 2, "bottom_m": 2.2, "kind": "breakout", "angle_deg": 9}
    )
    for state, key in zip(("unreviewed", "checked"), keys, strict=False):
        ask(f"accept, {state}", "PATCH", f"{run}/picks/{key}", json={})
        ask(f"then the review, {state}", "GET", f"{run}/review")
        ask(f"then the cracks, {state}", "GET", f"{run}/cracks?top_m=1&bottom_m=2")
        ask(f"undo, {state}", "POST", f"{run}/undo")
        ask(f"check the whole hole, {state}", "POST", f"{run}/checked", json={"top_m": 0, "bottom_m": length_m})
    tops_m = np.arange(0, length_m - 0.5, 0.5)
    for holds, rows in {
        "lithology": ["from,to,name", *(f"{top_m},{top_m + 0.5},Shale" for top_m in tops_m)],
        "picks": ["depth,dip,dip direction", *(f"{top_m + 0.3},40,120" for top_m in tops_m)],
    }.items():
        ask(f"load {holds}, two rows a metre", "PUT", f"/tables/BH/{holds}", content="\n".join(rows))
    ask("then the review, with both", "GET", f"{run}/review")


def review_on_page(screen, link, size):
    page = screen.page
    with timed(size, "page: open, to the picks"):
        page.goto(link)
        screen.button("Review").wait_for()
    screen.tap("Check")
    screen.tap("Whole hole")
    with timed(size, "page: check the whole hole"):
        screen.tap("Mark as checked")
        screen.shows("m is checked")
    screen.tap("Below")
    page.wait_for_timeout(SETTLE_MS)
    read_back = page.expect_response("**/review"), page.expect_response("**/cracks?*")
    with timed(size, "page: reject, until read back"), read_back[0], read_back[1]:
        screen.tap("Reject")
    with timed(size, "page: undo"):
        screen.tap("Undo")
        screen.shows("Undone")
    with timed(size, "page: Sets"):
        screen.open("Sets")
        page.locator("table").first.wait_for()


def site(scratch):
    for holes in (2, 50):
        size, source = f"{holes} holes", cached(f"site-{holes}", partial(large_site, holes=holes))
        folder, runs = linked_copy(source, scratch / f"api-{holes}"), "&".join(f"run=BH-{n:02}" for n in range(holes))
        with Service("view", folder) as service:
            ask = partial(request, service.api(), size)
            ask("list the runs, first request", "GET", "/runs")
            for path in ("site", "site/drawings/plan", "site/drawings/sets", "site/links"):
                ask(path, "GET", f"/{path}?{runs}")
            planes = service.api().get("/runs/BH-00/planes").json()["planes"]
            first, second = ([name, planes[0]["depth_m"]] for name in ("BH-00", "BH-01"))
            ask("confirm a link", "PUT", "/site/links", json={"first": first, "second": second, "status": "confirmed"})
            ask("then the links", "GET", f"/site/links?{runs}")
            ask("export csv", "POST", f"/site/export?{runs}", json={"formats": ["csv"]})
            ask("edit one hole", "POST", "/runs/BH-01/picks", json={"top_m": 1, "bottom_m": 1.1})
            ask("then the site", "GET", f"/site?{runs}")
        with page_of(folder) as (screen, link):
            site_on_page(screen, link, size)


def site_on_page(screen, link, size):
    page = screen.page
    with timed(size, "page: list of runs"):
        page.goto(link)
        page.locator(".run-entry").first.wait_for()
    with timed(size, "page: Site, 3D with its links"), page.expect_response("**/site/links?*"):
        screen.open("Site")
    for view, shown in (("Plan", ".plan img"), ("Sets", ".sets img"), ("Links", "text=proposed link")):
        with timed(size, f"page: Site, {view}"):
            page.get_by_role("button", name=view, exact=True).tap()
            page.locator(shown).first.wait_for()
    screen.tap("Confirmed")
    screen.shows("1 confirmed link")
    page.locator(".site-link").get_by_role("button", name="Reject").tap()
    page.locator(".site-link").get_by_role("button", name="Reject", pressed=True).wait_for()
    with timed(size, "page: Site, Links after a decision"):
        screen.tap("Rejected")
        screen.shows("1 rejected link")
    screen.tap("Holes")
    with timed(size, "page: leave a hole out"), page.expect_response("**/site?*"):
        page.get_by_role("checkbox").last.tap()


def compare(scratch):
    for length_m in (1, 10):
        size, folder = f"{length_m} m", scratch / str(length_m)
        command(size, "compare", hole(length_m, folder / "A"), hole(length_m, folder / "B"), "--out", folder / "out")
        with page_of(folder) as (screen, link):
            screen.page.goto(link)
            screen.page.locator(".run-entry").first.tap()
            screen.open("Compare")
            with timed(size, "page: compare"):
                screen.tap("Find changes")
                screen.button("Find changes").wait_for(state="detached")


def import_on_page(folder, size, path, **fields):
    with page_of(hole(1, folder / "BH")) as (screen, link):
        screen.page.goto(link)
        screen.page.get_by_label("All runs").tap()
        screen.page.get_by_label("Video or images").set_input_files(path)
        for label, value in {"Diameter": 76, **fields}.items():
            screen.fill(label, str(value))
        with timed(size, f"page: import {path.suffix}"):
            screen.tap("Import")
            screen.page.get_by_text(f"Open {path.stem}").wait_for()


def images(scratch):
    (config := scratch / "probe.toml").write_text(SHEET)
    metre = true_wall(random_hole(SEED, 0, 1, pitch_mm=0.5), 0, 1)[0]
    for length_m in (1, 20):
        size, path = f"{length_m} m", scratch / f"wall-{length_m}.png"
        cv2.imwrite(str(path), np.tile(metre, (length_m, 1, 1)))
        command(size, "import --top 0", path, "--bottom", length_m, "--config", config, "--out", path.with_suffix(""))
        import_on_page(scratch / f"page-{length_m}", size, path, Top=0, Bottom=length_m)


def with_screen_depth(length_m, folder):
    source = recording(SD, length_m)
    log, video = np.loadtxt(source / "depth.csv", delimiter=",", skiprows=1), cv2.VideoCapture(source / "video.mp4")

    def frames():
        while (frame := video.read()[1]) is not None:
            time_s = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            lines = [(0.02, 0.01, clock(time_s)), (0.76, 0.92, f"{31 + np.interp(time_s, *log.T):.2f} m")]
            yield time_s, burned(frame, lines, outline_px=1)

    folder.mkdir()
    write_h264(folder, frames(), video.get(cv2.CAP_PROP_FPS))


def video(scratch):
    (config := scratch / "probe.toml").write_text(SHEET)
    for length_m in (0.4, 2):
        size, path = f"{length_m} m", cached(f"screen-{length_m}m", partial(with_screen_depth, length_m)) / "video.mp4"
        with timed(size, "baseline: decode every frame"):
            python_cost("-c", DECODE, path)
        command(size, "depths", path, "--out", scratch / f"depths-{length_m}.csv")
        command(size, "import", path, "--config", config, "--out", scratch / f"run-{length_m}")
        import_on_page(scratch / f"page-{length_m}", size, path)


def photographs(count, folder):
    folder.mkdir()
    specimen = Specimen(SEED, (1920, 1374))
    for number in range(1, count + 1):
        shot = specimen.photograph(specimen.longest_mm * number / (count + 1))
        cv2.imwrite(str(folder / f"cycles_{number}000.jpg"), shot.grey)


def specimens(scratch):
    loads = [f"--{name.replace('_', '-')}={value}" for name, value in LOADS.items()]
    for count in (4, 60):
        size, photos = f"{count} photographs", cached(f"photos-{count}", partial(photographs, count))
        test = scratch / f"tests-{count}/CT"
        command(size, "measure", photos, "--out", test)
        command(size, "growth", test, *loads, "--offset-mm=12", "--out", test)
        with Service("view", test) as service:
            ask, last = partial(request, service.api(), size), f"cycles_{count}000.jpg"
            ask("open a test", "GET", "/specimens/CT")
            ask("add a photograph", "PUT", "/specimens/CT/files/cycles_99000.jpg", content=(photos / last).read_bytes())
            ask("then measure", "POST", "/specimens/CT/measure?files=false")
            ask("correct a count", "PATCH", f"/specimens/CT/photos/{last}", json={"cycles": 98_000})
            ask("then the test", "GET", "/specimens/CT")
        with page_of(test) as (screen, link):
            with timed(size, "page: open a test"):
                screen.page.goto(link)
                screen.page.get_by_role("link", name="CT").tap()
                screen.shows("Paris law")
            expect(screen.page.get_by_text("Measuring")).to_have_count(0)
            with timed(size, "page: drop a reading"):
                screen.page.get_by_role("button", name="Drop", exact=True).tap()
                screen.shows("dropped")


PARTS = {part.__name__: part for part in (start_up, review, site, compare, images, video, specimens)}

if __name__ == "__main__":
    CACHE.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or PARTS:
        print_heading(name, "input", "CPU s", "wall s")
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            PARTS[name](Path(folder))
