"""How quickly the page follows the probe, stops the lift and shows any depth. Needs Chromium.

These are wall-clock times, so run it on a quiet machine. Name `live`, `stop` or `depth` to run only those.
"""

import random
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from probe.sim.rig.options import RigOptions
from probe.sim.rig.rig import SimRig
from tests.benchmarks.measure import print_heading, print_row
from tests.browser import Screen, chromium, launch
from tests.field_service import PATIENT, Service
from tests.hil.bench import wait_for
from tests.long_run import long_run

LIVE_FROM_M, LIVE_TO_M = 0.4, 1.4
SAMPLE_S = 0.1
PROCESSING_S = 300
BROWSERS, STOPS = 10, 15
LONG_RUN_M, JUMPS, EDITS = 100, 20, 5
# Keeps the deepest row of wall in any tile that has come. Rows that nothing has painted yet are flat.
WATCH_TILES = r"""() => {
    const [plainFetch, columns, flat] = [window.fetch, 64, 12];
    window.deepestRow = 0;
    async function note(blob, level, index) {
        const tile = await createImageBitmap(blob);
        const canvas = new OffscreenCanvas(columns, tile.height).getContext("2d", { willReadFrequently: true });
        canvas.drawImage(tile, 0, 0, columns, tile.height);
        for (let row = tile.height - 1; row >= 0; row -= 1) {
            const greens = canvas.getImageData(0, row, columns, 1).data.filter((_, at) => at % 4 === 1);
            if (Math.max(...greens) - Math.min(...greens) <= flat) continue;
            window.deepestRow = Math.max(window.deepestRow, (index * tile.height + row + 1) * 2 ** level);
            return;
        }
    }
    window.fetch = async (url, options) => {
        const [response, tile] = [await plainFetch(url, options), url.match(/tiles.(\d+).(\d+)/)];
        if (tile) response.clone().blob().then((blob) => note(blob, Number(tile[1]), Number(tile[2])));
        return response;
    };
}"""
TOUCH_TO_REQUEST = """() => performance.getEntriesByName(`${location.origin}/api/stop`)[0]?.requestStart
    + performance.timeOrigin - window.touchedMs"""
# Resolves with the milliseconds from asking for a depth until every tile in view is drawn.
TIME_A_JUMP = """(depth) => new Promise((resolve) => {
    const input = document.querySelector(".depth-tools form input");
    input.value = depth;
    input.dispatchEvent(new Event("input"));
    setTimeout(() => {
        const began = performance.now();
        input.form.requestSubmit();
        const poll = () => requestAnimationFrame(() => {
            const view = document.querySelector(".wall-map").getBoundingClientRect();
            const drawn = [...document.querySelectorAll(".leaflet-tile-loaded canvas")]
                .map((tile) => tile.getBoundingClientRect());
            const covered = (y) => drawn.some(({ top, bottom }) => top - 1 <= y && y <= bottom + 1);
            const rows = Array.from({ length: 50 }, (_, row) => view.top + (row * view.height) / 49);
            if (rows.every(covered)) requestAnimationFrame(() => resolve(performance.now() - began));
            else poll();
        });
        poll();
    });
})"""


def print_times_heading():
    print_heading("page", "samples", "median ms", "worst ms", "target ms")


def report(name, times_ms, target_ms=""):
    print_row(name, len(times_ms), f"{np.median(times_ms):.0f}", f"{max(times_ms):.0f}", target_ms)


def timed_ms(work, *arguments, **options):
    began_s = time.monotonic()
    work(*arguments, **options)
    return 1000 * (time.monotonic() - began_s)


@contextmanager
def logging_rig(folder):
    """A run open on the simulated rig, with the processor following it, ready to start."""
    options = RigOptions(timeout_s=1, settings={"control": PATIENT | {"rest_s": 2}})
    with SimRig(folder, options) as rig, Service("serve", "--config", rig.config_path) as service:
        api = service.api()
        api.wait_until_healthy()
        name = api.do("/runs")["run"]["name"]
        api.do("/zero")
        api.do("/bearing", bearing_deg=40)
        yield rig, service, api
        api.do("/pause")
        api.do("/close")
        wait_for(lambda: api.get(f"/runs/{name}").json()["state"] == "finished", PROCESSING_S)


def watching(browser, service, size="tablet"):
    screen = Screen(browser, service.origin, size)
    screen.page.goto(service.link)
    return screen


def live(browser, folder):
    """At each moment: how long ago the lens passed the deepest wall that the page has decoded."""
    with logging_rig(folder) as (rig, service, api):
        screen, trail = watching(browser, service), []
        with screen.context:
            screen.page.evaluate(WATCH_TILES)
            name = api.do("/start", to_m=LIVE_TO_M + 0.1, speed_m_min=3)["run"]["name"]
            while rig.state().depth_m < LIVE_TO_M:
                assert not api.do("/heartbeat")["latch"]
                time.sleep(SAMPLE_S)
                deepest_row = screen.page.evaluate("window.deepestRow")
                trail.append((time.monotonic(), rig.state().depth_m, deepest_row))
        m_per_row = api.get(f"/runs/{name}/wall").json()["mm_per_px"] / 1000
    time_s, lens_m, shown_rows = np.array(trail).T
    behind_s = time_s - np.interp(shown_rows * m_per_row, lens_m, time_s)
    report("live wall behind the probe at 3 m/min", 1000 * behind_s[lens_m > LIVE_FROM_M], 2000)


def stop(browser, folder):
    """From the touch, by the page's clock, to the stop frame leaving for the drive.

    The page that is touched has a browser to itself, as it has a tablet to itself.
    """
    with logging_rig(folder) as (rig, service, api), launch(browser.browser_type) as others:
        screens = [watching(owner, service, "phone") for owner in (browser, *[others] * (BROWSERS - 1))]
        for screen in screens:
            screen.page.locator(".camera img").wait_for()
        page, delays_ms, box_ms = screens[0].page, [], []
        page.evaluate(
            "addEventListener('pointerdown', (event) => "
            "{ window.touchedMs = Date.now() - (performance.now() - event.timeStamp) }, true)"
        )
        for _ in range(STOPS):
            page.evaluate("performance.clearResourceTimings()")
            api.do("/start", to_m=9)
            api.wait(lambda _: rig.state().motor_mm_s)
            time.sleep(random.uniform(0.5, 1))
            page.touchscreen.tap(screens[0].size["width"] - 80, 40)
            api.wait(lambda now: now["latch"] and now["at_rest"])
            touched_s = page.evaluate("window.touchedMs") / 1000 - time.time() + rig.clock.now()
            delays_ms.append(1000 * min(sent_s - touched_s for sent_s in rig.stops() if sent_s > touched_s))
            box_ms.append(delays_ms[-1] - page.wait_for_function(TOUCH_TO_REQUEST).json_value())
            api.do("/reset")
        screens[0].context.close()
    report(f"STOP to the wire, {BROWSERS} pages open", delays_ms, 150)
    report("of which, after the request leaves the browser", box_ms)


def depth(browser, folder):
    review(browser, long_run(folder / "long", LONG_RUN_M), LONG_RUN_M)


def review(browser, run, length_m):
    with Service("view", run.path) as service:
        screen = Screen(browser, service.origin, "tablet")
        with screen.context:
            wall_ms = timed_ms(screen.page.goto, service.link)
            wall_ms += timed_ms(screen.page.locator(".leaflet-tile-loaded canvas").first.wait_for)
            report(f"open a {length_m:g} m run, to the wall", [wall_ms])
            report("and to its picks", [wall_ms + timed_ms(screen.button("Review").wait_for)])
            for name, zooms in (("the whole width", 0), ("0.1 mm a pixel or finer", 2)):
                for _ in range(zooms):
                    screen.tap("Zoom in")
                    screen.page.wait_for_timeout(1000)
                depths_m = [f"{random.uniform(1, length_m - 1):.2f}" for _ in range(JUMPS)]
                report(f"any depth, at {name}", [screen.page.evaluate(TIME_A_JUMP, each) for each in depths_m], 500)

            api, path = service.api(), f"/runs/{run.path.name}"
            planes = api.get(f"{path}/planes").json()["planes"]
            times_ms = [
                timed_ms(api.patch, f"{path}/picks/{plane['key']}", json={}) + timed_ms(api.get, f"{path}/planes")
                for plane in planes[:EDITS]
            ]
            report(f"accept one of {len(planes):,} planes, and list them again", times_ms)


def main():
    random.seed(0)
    print_times_heading()
    with chromium() as browser:
        for measure in (live, stop, depth):
            if measure.__name__ in (sys.argv[1:] or [measure.__name__]):
                with tempfile.TemporaryDirectory() as folder:
                    measure(browser, Path(folder))


if __name__ == "__main__":
    main()
