"""Picks on real walls: python -m tests.benchmarks.real_walls

The walls, their labels and the rule that matches a plane to a trace are outside data (PROBE_SHARED).
"""

import csv
import json
import math
import sys
import tempfile
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np

from pipeline.geology.orientation import Orientation, angle_between_deg, apparent_dip_deg
from pipeline.records import MIN_SCORE
from probe.config.job import Hole, Job
from probe.processing.importing import ImageOptions, import_run
from probe.store.results import Results
from tests.benchmarks.measure import print_heading, print_row
from tests.conftest import SHARED

WALLS = SHARED / "data/borehole"
RESISTIVITY_MM, RESISTIVITY_M_PER_ROW = 216, 0.00762


def planes_on(image, diameter_mm, length_m):
    with tempfile.TemporaryDirectory() as scratch:
        cv2.imwrite(path := f"{scratch}/wall.png", image)
        job = Job(hole=Hole(id="W", diameter_mm=diameter_mm, heading_deg=0))
        imported = import_run([Path(path)], job, Path(scratch, "run"), ImageOptions([0], [length_m]))
        return Results.open(imported.run).planes()


def in_rows(plane, rows_per_m, mirrored):
    """As the scorer wants a plane: its mean row, and its cosine and sine terms."""
    amplitude_m, deepest_rad = plane.amplitude_mm / 1000, math.radians(plane.deepest_deg) * (-1 if mirrored else 1)
    return (
        np.array([plane.depth_m, amplitude_m * math.cos(deepest_rad), amplitude_m * math.sin(deepest_rad)]) * rows_per_m
    )


def fractures(scorer, mirrored):
    picked, offered, queues = defaultdict(int), 0, []
    walls = json.loads((WALLS / "picked/traces.json").read_text())
    for name, wall in walls.items():
        image = cv2.imread(str(next(WALLS.glob(f"picked/{name}.*"))))
        planes = planes_on(image[:, :: -1 if mirrored else 1], wall["diameter_mm"], wall["length_m"])
        traced = [(plane, in_rows(plane, len(image) / wall["length_m"], mirrored)) for plane in planes if plane.trace]
        counted = [rows for plane, rows in traced if plane.kind == "fracture" and plane.score >= MIN_SCORE]
        picked[wall["group"]] += scorer.count(wall["traces"], counted, image.shape[1])
        offered += scorer.count(wall["traces"], [rows for _, rows in traced], image.shape[1])
        queues.append((sum(plane.score < MIN_SCORE for plane in planes), wall["length_m"]))
    queued, lengths_m = np.transpose(queues)
    print_row(
        "mirrored" if mirrored else "as given",
        *(
            "{found} found, {missed} missed, {false} false: F1 {f1}".format(**scorer.summary(picked[group]))
            for group in ("push-rod", "televiewer")
        ),
        f"{offered[0] / offered[:2].sum():.0%}",
        f"{queued.sum() / lengths_m.sum():.1f} ({(queued / lengths_m).max():.0f})",
    )


def bedding():
    image = cv2.imread(str(WALLS / "logs/resistivity.png"))
    ours, published = defaultdict(list), defaultdict(list)
    for plane in planes_on(image, RESISTIVITY_MM, len(image) * RESISTIVITY_M_PER_ROW):
        if plane.kind == "bedding" and plane.score >= MIN_SCORE:
            ours[int(plane.depth_m)].append((apparent_dip_deg(plane.amplitude_mm, RESISTIVITY_MM), plane.deepest_deg))
    for row in csv.DictReader((WALLS / "logs/resistivity_picks.csv").read_text().splitlines()):
        metre = int(float(row["centre_row"]) * RESISTIVITY_M_PER_ROW)
        published[metre].append((float(row["apparent_dip_deg"]), float(row["azimuth_deg"])))
    pairs = [[middle(picks[metre]) for picks in (ours, published)] for metre in ours.keys() & published.keys()]
    print(
        f"\nBedding in the resistivity log, on {len(pairs)} of {len(published)} metres: a median of "
        f"{np.median([angle_between_deg(*pair) for pair in pairs]):.1f}° from the published picks, and "
        f"{np.median([own.dip_deg - other.dip_deg for own, other in pairs]):.1f}° steeper."
    )


def middle(orientations):
    """By the median, since a metre's published picks include fractures."""
    return Orientation.from_pole(np.median([Orientation(*each).pole for each in orientations], axis=0))


def main():
    if not WALLS.is_dir():
        print("The real walls are not here. Set PROBE_SHARED.")
        return
    sys.path.append(str(SHARED / "tools"))
    print_heading("walls", "push-rod", "televiewer", "picked or queued", "queued a metre (worst wall)")
    for mirrored in (False, True):
        fractures(import_module("score_picks"), mirrored)
    bedding()


if __name__ == "__main__":
    main()
