"""The classifier's scores on real photographs and simulated walls: the table in models/classifier.md.

    python -m tests.benchmarks.classifier [--model FILE] [SET]...

The photographs are outside data (PROBE_SHARED); `simulated` and `simulated-sd` need none.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from pipeline.cracks.classifier import THRESHOLD, Classifier
from probe.sim.hole import InducedPair, TruePlane, random_hole
from probe.sim.wall import true_wall
from probe.training.classifier.camera import filmed
from probe.training.classifier.photographs import Labelled, load_photographs, read_labelled, set_images
from probe.training.classifier.scoring import judge
from tests.benchmarks.measure import print_heading, print_row
from tests.conftest import SHARED

CRACKS = SHARED / "data" / "cracks"
HELD_OUT = ("deepcrack", "validation", "rock_li", "walls_no_crack")
STEERED_BY = ("development", "masonry", "uav75", "cracksight")
COARSENESS = {"simulated": 1.5, "simulated-sd": 4.5}
PLAINLY_CRACKED_SHARE = 0.2  # the paper's rule
CALIBRATION_BINS = 10


def simulated_walls(coarseness):
    """Level and dipping planes of 0.3 to 10 mm, wandering cracks and an axial pair, on twelve kinds of rock."""
    rng = np.random.default_rng(1)
    for index, aperture_mm in enumerate(np.geomspace(0.3, 10, 12)):
        planes = (TruePlane(0.02, index % 3 * 3, 40, aperture_mm), TruePlane(0.07, 30, 200, 3 / aperture_mm))
        hole = replace(random_hole(8000 + index, 0, 0.1, cracks_per_m=20), planes=planes, pair=InducedPair(0, 0.1, 40))
        image, mask = true_wall(hole, 0, 0.1024)
        yield Labelled(filmed(rng, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), coarseness), mask)


def pictures(name):
    if name in COARSENESS:
        return simulated_walls(COARSENESS[name])
    if name == "development":
        return load_photographs(CRACKS).development
    if name == "validation":
        held_out = [line.split("/") for line in (CRACKS / "validation.txt").read_text().split()]
        return [read_labelled(CRACKS / folder / "images" / f"{stem}.jpg") for folder, stem in held_out]
    return map(read_labelled, set_images(CRACKS, name))


def f1(called, cracked):
    return 2 * (called & cracked).sum() / (called.sum() + cracked.sum())


def calibration_error(judged):
    """The mean gap between the probability given and the share really cracked."""
    bins = (judged.probability * CALIBRATION_BINS).astype(int)
    return np.abs(np.bincount(bins, judged.probability - judged.cracked)).sum() / len(bins)


def cells(judged):
    cracked, called, alone = judged.cracked, judged.called, judged.probability >= THRESHOLD
    plain = ~cracked | (judged.crack_share > PLAINLY_CRACKED_SHARE)
    return [
        f"{len(cracked):,}",
        f"{f1(called, cracked):.3f} ({f1(alone, cracked):.3f})" if cracked.any() else "",
        f"{called[cracked].mean():.1%}" if cracked.any() else "",
        f"{called[~cracked].mean():.1%} ({alone[~cracked].mean():.1%})",
        f"{(called == cracked)[plain].mean():.3f}",
        f"{calibration_error(judged):.3f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=[*HELD_OUT, *STEERED_BY, *COARSENESS])
    parser.add_argument("--model", type=Path)
    args = parser.parse_args()
    classifier = Classifier(args.model)
    print_heading("set", "patches", "F1", "cracked found", "sound flagged", "paper's accuracy", "calibration error")
    for name in args.sets:
        if name in COARSENESS or CRACKS.is_dir():
            print_row(f"`{name}`", *cells(judge(classifier, pictures(name))))
    print("In brackets: without the neighbour rule.")


if __name__ == "__main__":
    main()
