import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.browser import CHROMIUM, Screen, chromium
from tests.drawn_specimen import drawn, saved, wandering


def test_uploads_stay_in_their_batch_and_old_batches_go(api, tasks):
    first = api.post("/specimens").json()["batch"]
    assert api.put(f"/specimens/{first}/files/a b.png", content=bytes(200_000)).status_code == 204
    for name in (".hidden", "..%5Cup.png", "x" * 300):
        assert api.put(f"/specimens/{first}/files/{name}", content=b"x").status_code == 400
    assert [path.name for path in tasks.uploads.rglob("*") if path.is_file()] == ["a b.png"]
    assert api.post(f"/specimens/{first}/measure", json={"mm_per_px": -1}).status_code == 400
    os.utime(tasks.uploads / first, (0, 0))
    for _ in range(4):
        api.post("/specimens")
    assert api.post(f"/specimens/{first}/measure", json={}).status_code == 404


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_from_photographs_to_growth_rates_in_the_page(run, tmp_path):
    images = [saved(tmp_path / f"cycles_{1000 * mm}.png", drawn(wandering(mm))) for mm in (3, 6)]
    (broken := tmp_path / "<b>broken.jpg").write_bytes(b"")
    command = [sys.executable, "-u", "-m", "probe", "view", run.path, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            link = next(word for line in viewer.stdout for word in line.split() if word.startswith("http://"))
            with chromium() as browser:
                screen = Screen(browser, "/".join(link.split("/")[:3]), "tablet")
                screen.page.goto(link)
                screen.open("Specimens")
                screen.page.get_by_label("Photographs", exact=True).set_input_files([*images, broken])
                screen.tap("Measure")
                screen.shows("<b>broken.jpg is not an image")
                screen.tap("Work out rates")
                screen.shows("2 readings of 1 specimen")
                screen.page.wait_for_function(
                    "[...document.images].filter((one) => one.naturalWidth > 800).length == 3"
                )
                if folder := os.environ.get("PROBE_SCREENSHOTS"):
                    screen.page.screenshot(path=Path(folder) / "specimens.png")
                with screen.page.expect_download() as download:
                    screen.tap("rates.csv")
                rate = float(download.value.path().read_text().splitlines()[1].split(",")[4])
                assert rate == pytest.approx(1e-3, rel=0.02)
                assert (screen.errors, screen.outside) == ([], [])
        finally:
            viewer.terminate()
