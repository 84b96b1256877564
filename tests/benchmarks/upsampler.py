"""The upsampler against bicubic, on stills and on the pipeline's own mosaics: python -m tests.benchmarks.upsampler

Each recording's wall is built with plain bicubic, with the upsampler off (which sharpens a little), and with it on.
The true wall is moved onto it tile by tile, and the shading is matched; both are fitted to the bicubic wall and
used for all alike.
"""

import json
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.spatial.transform import Rotation
from skimage.registration import phase_cross_correlation

from pipeline.cracks.classifier import THRESHOLD, Classifier
from pipeline.geometry.cylinder import Pose
from pipeline.records import PATCH_PX, STRIP_ROWS, WallStrip
from pipeline.wall.mosaic.upsampling import FACTORS, Upsampler
from probe.cli.main import main as probe
from probe.config.job import Processing
from probe.processing.wall import WallBuilder
from probe.sim.camera import sim_lens
from probe.sim.hole import random_hole
from probe.sim.recording import write_recording
from probe.sim.script import Script
from probe.sim.sensors import SimSurvey
from probe.store.run import Run
from probe.training.upsampler.pairs import as_mosaic, rock_walls
from tests.benchmarks.h264 import write_h264
from tests.conftest import SHARED

TILE_PX, BORDER_PX = 128, 32
SHADING_PX = 72
FILTER_REACH = 5
CLEAR_MARGIN_PX = 10
# Seed, diameter and picture size.
SIMULATED = [(101, 76, (568, 408)), (102, 96, (568, 408)), (103, 76, (284, 204)), (104, 96, (176, 128))]


def imported(video, path):
    folder = video.parent
    files = {"--config": "probe.toml", "--depth": "depth.csv", "--imu": "imu.csv"}
    options = [part for option, name in files.items() for part in (option, str(folder / name))]
    assert probe(["import", str(video), *options, "--out", str(path)]) == 0
    return Run.open(path)


def built_wall(run, upsampler):
    builder = WallBuilder(Run(run.path, run.job.model_copy(update={"processing": Processing(upsampler=upsampler)})))
    strips = {it.index: cv2.cvtColor(it.image, cv2.COLOR_BGR2GRAY) for it in builder if isinstance(it, WallStrip)}
    return builder.grid, min(strips) * STRIP_ROWS, np.vstack([strips[index] for index in sorted(strips)])


def truth_on_grid(folder, grid):
    """The first scored row, and the true wall and mask from there at raw angles."""
    facts = json.loads((folder / "truth.json").read_text())
    first = np.loadtxt(folder / "poses.csv", delimiter=",", skiprows=1, max_rows=1)
    roll_rad = Pose.from_matrix(first[1:4], Rotation.from_quat(first[4:], scalar_first=True).as_matrix()).roll_rad
    top, start, end = (round(depth_m / grid.m_per_row) for depth_m in (facts["top_m"], *facts["scored_m"]))
    rows = slice(start - top, start - top + (end - start) // PATCH_PX * PATCH_PX)
    images = (cv2.imread(str(folder / name), cv2.IMREAD_GRAYSCALE)[rows] for name in ("wall.jpg", "mask.png"))
    fitted = (cv2.resize(image, (grid.width_px, len(image)), interpolation=cv2.INTER_LANCZOS4) for image in images)
    return start, *(np.roll(image, -round(np.degrees(roll_rad) / grid.deg_per_column), axis=1) for image in fitted)


def matched_truth(true, bicubic):
    """Every other tile's place, true pixels and shading."""
    side, inner = TILE_PX + 2 * BORDER_PX, np.s_[BORDER_PX:-BORDER_PX, BORDER_PX:-BORDER_PX]
    window = cv2.createHanningWindow((side, side), cv2.CV_32F)
    for top in range(0, len(true) - side, 2 * TILE_PX):
        for left in range(0, true.shape[1] - side, TILE_PX):
            tiles = [image[top : top + side, left : left + side].astype(np.float32) for image in (bicubic, true)]
            details = [(tile - cv2.GaussianBlur(tile, (0, 0), 8)) * window for tile in tiles]
            shift = phase_cross_correlation(*details, upsample_factor=20, normalization=None)[0]
            moved = ndimage.shift(tiles[1], shift, order=5, mode="reflect")
            wanted, got = (cv2.blur(tile, (SHADING_PX, SHADING_PX)) for tile in (moved, tiles[0]))
            place = np.s_[top + BORDER_PX : top + side - BORDER_PX, left + BORDER_PX : left + side - BORDER_PX]
            yield place, moved[inner], (wanted / got)[inner]


def psnr_db(wall, tiles):
    return 10 * np.log10(255**2 / np.mean([(wall[place] * shading - true) ** 2 for place, true, shading in tiles]))


def linear_gain_db(bicubic, tiles, grid):
    """What the best filter gains when fitted to this very truth: a guide to how much the mosaic still holds."""
    step = min(max(1, int(grid.camera_mm_per_px / grid.mm_per_px)), BORDER_PX // FILTER_REACH)
    reach, sparse = FILTER_REACH * step, np.s_[::5, ::5]
    windows = sliding_window_view(np.pad(bicubic, reach), (2 * reach + 1,) * 2)[..., ::step, ::step]
    taps = np.concatenate([windows[place][sparse] * shading[sparse][..., None, None] for place, _, shading in tiles])
    true = np.ravel([true[sparse] for _, true, _ in tiles])
    taps = taps.reshape(len(true), -1).astype(float)
    best = taps @ np.linalg.solve(taps.T @ taps, taps.T @ true)
    return 10 * np.log10(np.mean((taps[:, taps.shape[1] // 2] - true) ** 2) / np.mean((best - true) ** 2))


def false_patches(wall, mask):
    """How many of the patches with no crack within 1 mm are called cracked, and how many there are."""
    near = cv2.dilate(mask, np.ones((2 * CLEAR_MARGIN_PX + 1,) * 2, np.uint8)) > 127
    clear = ~near.reshape(-1, PATCH_PX, mask.shape[1] // PATCH_PX, PATCH_PX).any(axis=(1, 3))
    return int((Classifier().classify(wall, wrap=True).patches[clear] >= THRESHOLD).sum()), int(clear.sum())


def report(name, video, scratch):
    run = imported(video, scratch / f"{name}.run")
    with patch("pipeline.wall.mosaic.canvas.RESTORING", np.array([0, 1, 0], np.float32)):
        grid, first_row, bicubic = built_wall(run, False)
    others = [built_wall(run, upsampler)[2] for upsampler in (False, True)]
    start, true, mask = truth_on_grid(video.parent / "truth", grid)
    walls = [wall[start - first_row :][: len(true)] for wall in (bicubic, *others)]
    tiles = list(matched_truth(true, walls[0]))
    plain_db, off_db, on_db = (psnr_db(wall, tiles) for wall in walls)
    counts, clear = zip(*(false_patches(wall, mask) for wall in (*walls, true)), strict=True)
    print(
        f"== {name}, {grid.camera_mm_per_px:.2f} mm a camera pixel: bicubic {plain_db:.2f} dB, "
        f"off {off_db - plain_db:+.2f}, on {on_db - plain_db:+.2f}, best linear filter "
        f"{linear_gain_db(walls[0], tiles, grid):+.2f}; false patches (bicubic, off, on, truth) {counts} of {clear[0]}"
    )


def blurred(rng, truth_x2):
    """The usual test of an upsampler: blur and little noise, with no codec."""
    small = cv2.resize(cv2.GaussianBlur(truth_x2, (0, 0), 1.6, sigmaY=2), None, fx=0.5, fy=0.5)
    return cv2.convertScaleAbs(small + rng.normal(0, 0.5, small.shape))


def report_stills(name, walls):
    """Whole unseen images, shrunk by each factor and enlarged again."""
    walls = [wall[: len(wall) // 8 * 8].copy() for wall in walls]
    for degrade in (blurred, as_mosaic):
        rng, gains_db = np.random.default_rng(1), {}
        for factor in FACTORS:
            upsampler, gains = Upsampler(factor), []
            for wall in walls:
                truth_x2 = cv2.resize(wall, None, fx=2 / factor, fy=2 / factor, interpolation=cv2.INTER_AREA)
                mosaic = degrade(rng, truth_x2.astype(np.float32))
                bicubic = cv2.resize(mosaic, wall.shape[::-1], interpolation=cv2.INTER_CUBIC)
                gains.append(cv2.PSNR(upsampler(mosaic), wall) - cv2.PSNR(bicubic, wall))
            gains_db[factor] = round(float(np.mean(gains)), 2)
        print(f"== {len(walls)} {name}, {degrade.__name__}: mean gain in dB by factor {gains_db}")


def held_out_photographs():
    cracks = SHARED / "data" / "cracks"
    names = (line.split("/") for line in (cracks / "validation.txt").read_text().split())
    return [cv2.imread(str(cracks / group / "images" / f"{name}.jpg"), cv2.IMREAD_GRAYSCALE) for group, name in names]


def report_speed():
    mosaic = np.random.default_rng(0).integers(0, 256, (408, 568), np.uint8)
    for factor in FACTORS:
        upsampler = Upsampler(factor)
        upsampler(mosaic)
        start = time.process_time()
        for _ in range(5):
            upsampler(mosaic)
        print(f"== 408×568 by {factor}: {(time.process_time() - start) / 5 * 1000:.0f} ms")


def main():
    cv2.setNumThreads(1)
    report_speed()
    report_stills("simulated rocks", rock_walls(np.random.default_rng(100), 24))
    if SHARED.is_dir():
        report_stills("photographs", held_out_photographs())
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for seed, diameter_mm, size in SIMULATED:
            name = f"simulated {diameter_mm} mm {size[0]}×{size[1]}"
            hole = random_hole(seed, 0.06, 0.3, diameter_mm=diameter_mm)
            survey = SimSurvey(hole, Script().rest(1).feed(0.3), sim_lens(*size))
            report(name, write_recording(survey, scratch / name, write_h264), scratch)
        for video in sorted(SHARED.glob("data/recordings/*-sd/video.mp4")):
            report(video.parent.name, video, scratch)


if __name__ == "__main__":
    main()
