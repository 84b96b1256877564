"""Accuracy and cost of plane fitting and of `probe compare`.

    python -m tests.benchmarks.fractures [--keep DIR] [drawn] [speed] [simulated] [recordings]

`recordings` needs the outside data (PROBE_SHARED). With --keep, runs are made once and used again.
"""

import argparse
import json
import math
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from pipeline.cracks.tracing import as_cracks, find_traces
from pipeline.geology.orientation import Orientation, angle_between_deg, apparent_dip_deg, apparent_dip_sd_deg
from pipeline.records import MIN_SCORE, PATCH_PX, STRIP_ROWS, WallStrip
from pipeline.structures.overview import StructureNetwork
from probe.cli.main import main as probe
from probe.compare.comparison import compare
from probe.config.job import Hole, Job
from probe.findings.findings import Findings
from probe.processing.picks import pick_wall, structures_of, wall_surface
from probe.processing.processor import process
from probe.sim.hole import InducedPair, TruePlane, random_hole
from probe.sim.motion import Wobble
from probe.sim.recording import write_capture
from probe.sim.script import Script
from probe.sim.sensors import SimSurvey
from probe.sim.wall import paint_rows
from probe.store.results import Results, has_results
from probe.store.results_writer import writing_results
from probe.store.run import Run
from tests.conftest import SHARED
from tests.pipeline.cracks.walls import DrawnWall, error_deg

FOUND_WITHIN_M, FOUND_WITHIN_DEG = 0.01, 10


def drawn(_):
    """Rough, partial planes among wandering cracks, or straight marks on patchy rock."""
    for cracks, marks in ((6, 0), (20, 0), (6, 25)):
        errors, scores, false, total = [], [], 0, 0
        for seed in range(100, 110):
            wall, truths = crowded_wall(seed, cracks, marks)
            planes = [plane for plane in wall.detector().pick().planes if plane.score >= MIN_SCORE]
            total += len(truths)
            for depth_mm, dip_deg, deepest_deg in truths:
                near = [plane for plane in planes if abs(plane.depth_m - depth_mm / 1000) < FOUND_WITHIN_M]
                best = min(near, key=lambda plane: error_deg(plane, 76, dip_deg, deepest_deg), default=None)
                if best and error_deg(best, 76, dip_deg, deepest_deg) < FOUND_WITHIN_DEG:
                    planes.remove(best)
                    errors.append(error_deg(best, 76, dip_deg, deepest_deg))
                    sd_deg = apparent_dip_sd_deg(best.amplitude_mm, best.amplitude_sd_mm, 38)
                    scores.append((apparent_dip_deg(best.amplitude_mm, 76) - dip_deg) / sd_deg)
            false += len(planes)
        print(
            f"{cracks / 0.6:.0f} other cracks and {marks / 0.6:.0f} marks a metre: "
            f"found {len(errors)} of {total}, {false} false in 6 m; "
            f"error median {np.median(errors):.2f}°, 95% {np.percentile(errors, 95):.2f}°; "
            f"{np.mean(np.abs(scores) < 2):.0%} of dips within two stated deviations"
        )


def crowded_wall(seed, cracks, marks):
    wall = DrawnWall(600, seed=seed)
    uniform = wall.random.uniform
    for _ in range(marks):
        patch = wall.grey[wall.random.integers(2700) :, wall.random.integers(900) :][:300, :400]
        patch[:] = (140 + (patch - 140.0) * uniform(0.3, 2)).clip(0, 255)
    for _ in range(marks):
        start = uniform((0, 0), (360, 600))
        end = start + uniform((60, -4), (190, 4))
        wall.line(start, end, uniform(0.4, 2), wander_mm=uniform(0, 0.5), shade=uniform(40, 110))
    for _ in range(cracks):
        start = uniform((0, 0), (360, 600))
        wall.line(start, start + uniform((-140, -70), (140, 70)), wander_mm=uniform(0.5, 3))
    truths = [(depth_mm, uniform(10, 65), uniform(0, 360)) for depth_mm in (100, 300, 500)]
    for truth in truths:
        start_deg = uniform(0, 360)
        wall.plane(*truth, arc_deg=(start_deg, start_deg + uniform(145, 360)), rough_mm=uniform(0.2, 1))
    return wall, truths


def speed(folder):
    """On stored 76 mm walls at 0.1 mm a pixel, decoding included."""
    for length_m in (2, 8):
        path = folder / f"wall-{length_m}m"
        results = Results.open(Run.open(path) if path.exists() else painted_run(path, length_m))
        start = time.process_time()
        cracks = as_cracks(find_traces(surface := wall_surface(results)), surface)
        planes = structures_of(results, pick_wall(results, StructureNetwork()), cracks)
        seconds = time.process_time() - start
        tracemalloc.start()
        structures_of(
            results,
            pick_wall(results, StructureNetwork()),
            as_cracks(find_traces(surface := wall_surface(results)), surface),
        )
        peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(
            f"{length_m} m, {len(planes)} structures, {len(cracks)} traces: "
            f"{seconds / length_m:.2f} CPU s a metre, peak {peak_mb:.0f} MB"
        )


def painted_run(path, length_m):
    hole = random_hole(1, 0, length_m)
    run = Run.create(path, Job(hole=Hole(id="painted", diameter_mm=hole.diameter_mm)))
    with writing_results(run, hole.grid, live=False) as writer:
        for index in range(math.ceil(length_m / hole.grid.m_per_row / STRIP_ROWS)):
            image, mask = paint_rows(hole, index * STRIP_ROWS, STRIP_ROWS)
            writer.add_strip(WallStrip(index, image, np.ones(mask.shape, bool)))
            writer.add_mask(index, cv2.GaussianBlur(mask, (0, 0), 1.5), np.zeros(np.array(mask.shape) // PATCH_PX))
    return run


def simulated(folder):
    """Through the whole pipeline at 568 by 408: down, up, and down again after fracturing.

    Apertures are 0.8 to 2.5 mm, and in the last hole 0.3, 0.5, 5 and 10 mm.
    """
    for seed, inclination_deg in ((1, 0), (2, 0), (3, 35), (4, 0)):
        hole = random_hole(seed, 0.12, 0.62, planes_per_m=8, inclination_deg=inclination_deg, azimuth_deg=120)
        if seed == 4:
            widths = zip(hole.planes, (0.3, 0.5, 5, 10), strict=True)
            hole = replace(hole, planes=tuple(replace(plane, aperture_mm=width) for plane, width in widths))
        pair = InducedPair(0.2 + seed / 100, 0.45 + seed / 50, 40 * seed)
        down, up = Script().rest(2).feed(0.65), Script(0.65).rest(2).feed(0)
        surveys = {"down": (hole, down), "up": (hole, up), "after": (replace(hole, pair=pair), down)}
        runs = {}
        for number, (name, (rock, script)) in enumerate(surveys.items()):
            path, wobble = folder / f"{name}-{seed}", Wobble(seed=10 * seed + number, heading_deg=110 * number)
            runs[name] = (
                Run.open(path) if path.exists() else write_capture(SimSurvey(rock, script, wobble=wobble), path)
            )
            if not has_results(runs[name]):
                process(runs[name])
            print_planes(runs[name], hole.planes)
        print_comparison(runs["down"], runs["up"])
        print_comparison(runs["down"], runs["after"], None if inclination_deg else vars(pair))


def recordings(folder):
    runs, truths = {}, {}
    for name in ("inclined-sd", "before-sd", "after-sd", "cracks-1080p"):
        source = SHARED / "data/recordings" / name
        if not (folder / name).exists():
            files = {"--config": "probe.toml", "--depth": "depth.csv", "--imu": "imu.csv"}
            options = [word for option, file in files.items() for word in (option, str(source / file))]
            probe(["import", str(source / "video.mp4"), *options, "--out", str(folder / name)])
        runs[name], truths[name] = Run.open(folder / name), json.loads((source / "truth/truth.json").read_text())
        keys = ("depth_m", "dip_deg", "dip_direction_deg", "aperture_mm")
        print_planes(runs[name], [TruePlane(*map(plane.get, keys)) for plane in truths[name].get("planes", [])])
    print_comparison(runs["before-sd"], runs["after-sd"], truths["after-sd"]["hydraulic_fracture"])


def print_planes(run, truths):
    picks, errors, apertures = list(Findings(run).planes), [], []
    for truth in truths:
        true = Orientation(truth.dip_deg, truth.dip_direction_deg)
        near = [pick for pick in picks if abs(pick.depth_m - truth.depth_m) < FOUND_WITHIN_M]
        best = min(near, key=lambda pick: angle_between_deg(pick.orientation, true), default=None)
        if best and angle_between_deg(best.orientation, true) < FOUND_WITHIN_DEG:
            picks.remove(best)
            errors.append(angle_between_deg(best.orientation, true))
            apertures.append(best.aperture_mm - truth.aperture_mm)
    print(
        f"{run.path.name}: found {len(errors)} of {len(truths)}, others {[round(pick.coverage, 2) for pick in picks]}; "
        f"worst {max(errors, default=math.nan):.2f}°; aperture errors {np.round(apertures, 2)} mm"
    )


def print_comparison(before, after, pair=None):
    start = time.process_time()
    comparison = compare(before, after)
    length_m = comparison.agreement.bottom_m - comparison.agreement.top_m
    print(
        f"{before.path.name} against {after.path.name}: {comparison.verdict} "
        f"{(time.process_time() - start) / length_m:.2f} CPU s a metre",
        *(doubt.reasons for doubt in comparison.agreement.log_again),
        *comparison.agreement.warnings,
    )
    for change in comparison.changes:
        print(f"  {change.kind} {change.shape}, {change.top_m:.3f}–{change.bottom_m:.3f} m, {change.length_mm:.0f} mm")
        if pair and change.shape == "axial-pair":
            ends_mm = (change.top_m - pair["top_m"]) * 1000, (change.bottom_m - pair["bottom_m"]) * 1000
            strike_deg = (change.strike_deg - pair["strike_deg"] + 90) % 180 - 90
            print(f"  errors: strike {strike_deg:+.1f}°, ends {ends_mm[0]:+.1f} and {ends_mm[1]:+.1f} mm")


def main():
    parts = {part.__name__: part for part in (drawn, speed, simulated, recordings)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--keep", type=Path)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as temporary:
        for name in args.parts:
            parts[name](args.keep or Path(temporary))


if __name__ == "__main__":
    main()
