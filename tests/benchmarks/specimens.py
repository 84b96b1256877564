"""Crack length on specimens: accuracy beside the paper's method, boxes on real photographs, speed and growth rate.

python -m tests.benchmarks.specimens [lengths] [boxes] [speed] [growth] [--model OTHER.tflite ...]
"""

import argparse
import csv
import tempfile
import time
from collections import defaultdict
from dataclasses import astuple
from pathlib import Path

import cv2
import numpy as np

from models.runner import MODELS
from pipeline.fatigue.locating import Locator, find_candidates
from pipeline.fatigue.measuring import measure_crack
from pipeline.fatigue.picture import Frame, Picture, square
from probe.inputs.image import read_image
from probe.sim.specimen import Specimen
from probe.specimens.growth import growth
from probe.specimens.options import MeasureOptions
from probe.specimens.series import Series
from tests.benchmarks.measure import print_heading, print_row
from tests.conftest import SHARED

DATA = SHARED / "data"
TARGET_MM = 0.05
FRESH_SEEDS = range(20_000, 20_060)  # neither trained nor tuned on
FRESH_SHARES = (0, 0.15, 0.5, 0.9)  # of the longest crack that fits
PAPER_SIZE = (3840, 2748)
PAPER_THRESHOLD, PAPER_CLOSING, PAPER_AREA_PX, PAPER_MARGIN_PX = 83, (3, 15), 200, 40
JOINED_PX, SPECK_PX = 12, 20  # pieces of a mask this close are one crack, and a crack is longer than this
TURNS = {
    "as they are": lambda grey: [grey],
    "turned and mirrored": lambda grey: [np.rot90(side, k) for side in (grey, grey[::-1]) for k in range(4)][1:],
    "turned 20°, at half size": lambda grey: [slanted(grey)],
}


def slanted(grey):
    half = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    move = cv2.getRotationMatrix2D((half.shape[1] / 2, half.shape[0] / 2), 20, 1)
    return cv2.warpAffine(half, move, half.shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def paper_length_px(picture, notch, path):
    """Fixed threshold, closing, area filter and furthest pixel, in a box round `path` that starts at the notch."""
    places = notch.from_picture(path)
    low, high = places.min(axis=0) - PAPER_MARGIN_PX, places.max(axis=0) + PAPER_MARGIN_PX
    box = picture.full.view(notch, np.arange(0, high[0]), np.arange(low[1], high[1]), cv2.INTER_NEAREST)
    mask = cv2.morphologyEx((box <= PAPER_THRESHOLD).view(np.uint8), cv2.MORPH_CLOSE, np.ones(PAPER_CLOSING, np.uint8))
    stats = cv2.connectedComponentsWithStats(mask)[2][1:]
    return max((left + width for left, _, width, _, area in stats if area >= PAPER_AREA_PX), default=np.nan)


def measured(series, grey, folder):
    path = folder / "shot.bmp"
    cv2.imwrite(str(path), grey)
    return series.add(path)


def errors(one, grey, length_mm, px_per_mm, truth=None):
    """Our error and the paper's in millimetres, our scale's in percent, and whether our uncertainty covers ours.

    The paper's method is handed the true scale, and the true notch and box or else ours.
    """
    truth = truth or (one.crack and (Frame(one.crack.path[0], one.crack.axis), one.crack.path))
    papers = paper_length_px(Picture(np.ascontiguousarray(grey)), *truth) / px_per_mm - length_mm if truth else np.nan
    if one.length_mm is None:
        return np.nan, papers, np.nan, False
    ours = one.length_mm - length_mm
    return ours, papers, 100 * (one.mm_per_px * px_per_mm - 1), abs(ours) <= one.uncertainty_mm


def print_errors(title, rows):
    ours, papers, scales, covered = np.abs(np.array(rows, float)).T
    cells = [f"{np.nanmedian(one):.3f}, {np.nanmax(one):.3f}, {np.sum(one <= TARGET_MM)}" for one in (ours, papers)]
    print_row(title, len(rows), *cells, np.isnan(ours).sum(), f"{np.nanmax(scales):.3f}%", int(covered.sum()))


def shared_series():
    with (DATA / "fatigue/rendered/truth.csv").open() as file:
        return [(DATA / "fatigue/rendered" / row["image"], row) for row in csv.DictReader(file)]


def outside_lengths(folder):
    for title, turn in TURNS.items():
        rows, series = [], defaultdict(lambda: Series(MeasureOptions()))
        for image, truth in shared_series():
            grey = read_image(image, grey=True)
            for way, turned in enumerate(turn(grey)):
                px_per_mm = float(truth["px_per_mm"]) * max(turned.shape) / max(grey.shape)
                rows.append(errors(measured(series[way], turned, folder), turned, float(truth["length_mm"]), px_per_mm))
        print_errors(f"independent renderer, {title}", rows)


def fresh_lengths(folder):
    rows, invented = defaultdict(list), 0
    for seed in FRESH_SEEDS:
        size = PAPER_SIZE if seed % 2 else (PAPER_SIZE[0] // 2, PAPER_SIZE[1] // 2)
        specimen, series = Specimen(seed, size), Series(MeasureOptions())
        for share in FRESH_SHARES:
            shot = specimen.photograph(share * specimen.longest_mm)
            jpeg = cv2.imencode(".jpg", shot.grey, [cv2.IMWRITE_JPEG_QUALITY, 90])[1]
            grey = cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)
            one = measured(series, grey, folder)
            if share:
                truth = Frame(shot.notch_tip, specimen.axis), cv2.findNonZero(shot.mask).reshape(-1, 2)
                rows[size].append(errors(one, grey, shot.length_mm, specimen.px_per_mm, truth))
            else:
                invented += bool(one.crack)
    for size, found in rows.items():
        print_errors(f"our renderer, {size[0]}×{size[1]}", found)
    print(f"\nA length was given for {invented} of {len(FRESH_SEEDS)} specimens with no crack.")


def lengths(_):
    ours = f"median mm, worst mm, within {TARGET_MM}"
    print_heading("images", "count", ours, "the paper's method", "no length", "worst scale", "within uncertainty")
    with tempfile.TemporaryDirectory() as folder:
        outside_lengths(Path(folder))
        fresh_lengths(Path(folder))


def true_cracks(mask):
    """The box and the longest span of each crack in a mask."""
    count, labels = cv2.connectedComponents(cv2.dilate(mask, square(JOINED_PX)))
    cracks = []
    for label in range(1, count):
        hull = cv2.convexHull(cv2.findNonZero(mask * (labels == label))).reshape(-1, 2)
        span_px = np.linalg.norm(hull[:, None] - hull, axis=2).max()
        if span_px >= SPECK_PX:
            cracks.append((np.r_[hull.min(axis=0), hull.max(axis=0) + 1], span_px))
    return cracks


def overlap(first, second):
    shared = np.prod((np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])).clip(0))
    return shared / (np.prod(first[2:] - first[:2]) + np.prod(second[2:] - second[:2]) - shared)


def average_precision(images, least_overlap):
    """As in PASCAL VOC, over every point of the curve. `images` holds the boxes found and the true ones."""
    scored = []
    for boxes, truths in images:
        taken = set()
        for *edges, score in map(astuple, boxes):
            best, index = max(((overlap(np.array(edges), true), k) for k, true in enumerate(truths)), default=(0, 0))
            hit = best >= least_overlap and index not in taken
            taken |= {index} if hit else set()
            scored.append((score, hit))
    hits = np.array([hit for _, hit in sorted(scored, key=lambda pair: -pair[0])], bool)
    precision = np.maximum.accumulate((hits.cumsum() / np.arange(1, len(hits) + 1))[::-1])[::-1]
    return precision[hits].sum() / sum(len(truths) for _, truths in images)


def photographs(folder):
    for image in sorted((folder / "images").glob("*.jpg")):
        mask = read_image(folder / "masks" / f"{image.stem}.png", grey=True) > 127
        yield read_image(image, grey=True), mask.view(np.uint8)


def rendered():
    for seed in FRESH_SEEDS[:24]:
        specimen = Specimen(seed, (960, 687), grain_px=0.5)
        for share in FRESH_SHARES:
            shot = specimen.photograph(share * specimen.longest_mm)
            yield shot.grey, shot.mask


def print_boxes(title, labelled, models):
    pictures = [(Picture(grey), true_cracks(mask)) for grey, mask in labelled]
    for model in models:
        locator, images, misses = Locator(model), [], []
        for picture, cracks in pictures:
            candidates = find_candidates(picture.overview, locator.probability(picture.overview).image)
            images.append(([candidate.box for candidate in candidates], [box for box, _ in cracks]))
            if cracks and model == models[0]:
                crack, span_px = measure_crack(picture, locator).crack, max(span for _, span in cracks)
                misses.append(abs(crack.length_px / span_px - 1) if crack else 1)
        error = f"{np.median(misses):.1%}, {np.sum(np.less(misses, 0.1))} of {len(misses)} within 10%" if misses else ""
        precisions = (f"{average_precision(images, least):.2f}" for least in (0.5, 0.75))
        print_row(title, "/".join(model.parts[-2:]), *precisions, error)


def boxes(models):
    print_heading("images", "network", "mAP 0.5", "mAP 0.75", "median length error (none found counts as 100%)")
    models = [*models, MODELS / "classifier.tflite"]
    print_boxes("welded steel", photographs(DATA / "fatigue"), models)
    print_boxes("DeepCrack", photographs(DATA / "cracks/deepcrack"), models)
    print_boxes("rendered specimens", rendered(), models)


def cpu_ms(work, images):
    """The mean over the images of each one's best of five."""
    times = np.zeros((5, len(images)))
    for repeat, index in np.ndindex(times.shape):
        start = time.process_time()
        work(images[index])
        times[repeat, index] = time.process_time() - start
    return 1000 * times.min(axis=0).mean()


def speed(_):
    images = [image for image, _ in shared_series()]
    decoding_ms = cpu_ms(lambda image: cv2.imread(str(image)), images)
    print_heading("work on a 3840×2748 JPEG", "CPU ms", "decodings")
    with tempfile.TemporaryDirectory() as out:
        for title, work in (
            ("decode (`cv2.imread`)", lambda image: cv2.imread(str(image))),
            ("decode to grey", lambda image: cv2.imread(str(image), cv2.IMREAD_GRAYSCALE)),
            ("read, align and measure", Series(MeasureOptions()).add),
            ("the same, with the picture and width table written", Series(MeasureOptions(), Path(out)).add),
        ):
            spent_ms = cpu_ms(work, images)
            print_row(title, f"{spent_ms:.1f}", f"{spent_ms / decoding_ms:.1f}")


def growth_rate(_):
    authors_rate = 4.1937e-9 * 40**3.1865
    table = DATA / "reference/fatigue/ct_specimen_1.txt"
    print_heading("fit range", "method", "m (author 3.19)", "da/dN at 40 MPa√m, against the author's")
    for title, fit_range in (("the author's", (30.17, 57.89)), ("found", None)):
        found = growth(table, width_mm=40, thickness_mm=10, max_load_kn=9.81, ratio=0.1, fit_range=fit_range)
        for method, law in found.paris.items():
            span = f"{title}, {law.lowest_delta_k:.1f} to {law.highest_delta_k:.1f}"
            print_row(span, method, f"{law.m:.2f}", f"{law.rate(40) / authors_rate - 1:+.1%}")


PARTS = {"lengths": lengths, "boxes": boxes, "speed": speed, "growth": growth_rate}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--model", type=Path, nargs="+", default=[], help="networks to score beside the shipped one")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    for part in args.parts:
        PARTS[part]([MODELS / "specimen.tflite", *args.model])
