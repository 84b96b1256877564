"""Lengths of the hole that hold no sound core, and lengths on which that cannot be judged."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from pipeline.cracks.polylines import runs
from pipeline.records import MIN_SCORE, Array, Plane, UnjudgedWall, Zone
from pipeline.structures.overview import OverviewWindow
from pipeline.structures.stacking import blurred

SHARES = np.dtype([(name, np.float32) for name in ("broken", "cavity", "smeared", "obscured")])
MIN_BROKEN_SHARE = 0.45  # of the way round
MIN_CAVITY_SHARE = 0.3
MIN_UNJUDGED_SHARE = 0.5
# Wall is bare under the first of each pair, and clear over the second.
BARE_GRAIN = (0.005, 0.008)  # in log brightness; clear real walls have 0.01 or more
UNLIT_GREY = (28, 38)
ALONG_COUNTS = 1.2  # loggers smooth a little along the hole
MIN_LENGTH_PX = 16  # of the overview: a quarter of a diameter


def row_shares(window: OverviewWindow, rows: range, planes: Sequence[Plane], mm_per_px: float) -> Array:
    """For each of these rows of the window, the share of the way round that is each of SHARES."""
    cavity = window.layer("open")
    for plane in planes:  # the dark of a wide fracture is no cavity as well
        if plane.score >= MIN_SCORE and plane.aperture_mm > mm_per_px * 4:
            depths_m, angles_deg = np.array(plane.trace).T
            columns, middles = angles_deg / 360 * cavity.shape[1], depths_m * 1000 / mm_per_px - window.first_row
            thickness = round(1.3 * along_hole_mm(plane, mm_per_px * cavity.shape[1] / math.pi) / mm_per_px) + 4
            cv2.polylines(cavity, [np.column_stack([columns, middles]).astype(np.int32)], False, 0, thickness)
    obscured = np.maximum(window.layer("obscured"), _bare(window.picture) - window.layer("open"))
    layers = {"broken": window.layer("broken"), "cavity": cavity, "smeared": window.layer("smeared")}
    shares = np.zeros(len(rows), SHARES)
    for name, layer in (layers | {"obscured": obscured}).items():
        shares[name] = (layer * window.seen)[rows.start : rows.stop].mean(axis=1)
    return shares


def _bare(picture: Array) -> Array:
    """0-1 for wall too plain, blurred, coarse or dark to show a fracture, whatever the network takes it for."""
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).astype(np.float32)
    brightness = np.log(grey + 30)
    around, along = (
        blurred(np.abs(brightness - blurred(brightness, *reach_px)), 3, 3) for reach_px in ((2, 0.1), (0.1, 2))
    )
    plain = np.interp(np.minimum(around, ALONG_COUNTS * along), BARE_GRAIN, (1, 0))
    return np.asarray(np.maximum(plain, np.interp(blurred(grey, 3, 3), UNLIT_GREY, (1, 0))))


def find_zones(shares: Array, first_row: int, mm_per_px: float) -> Iterator[Zone]:
    for kind, least in (("broken", MIN_BROKEN_SHARE), ("cavity", MIN_CAVITY_SHARE)):
        for start, stop in _lengths(shares[kind] >= least):
            score = np.interp(shares[kind][start:stop].mean(), (least, 1), (MIN_SCORE, 1))
            yield Zone(
                (first_row + start) * mm_per_px / 1000, (first_row + stop) * mm_per_px / 1000, kind, float(score)
            )


def find_unjudged(shares: Array, first_row: int, mm_per_px: float) -> Iterator[UnjudgedWall]:
    for start, stop in _lengths(shares["smeared"] + shares["obscured"] >= MIN_UNJUDGED_SHARE):
        cause = max(("smeared", "obscured"), key=lambda name: float(shares[name][start:stop].sum()))
        yield UnjudgedWall((first_row + start) * mm_per_px / 1000, (first_row + stop) * mm_per_px / 1000, cause)


def along_hole_mm(plane: Plane, diameter_mm: float) -> float:
    return plane.aperture_mm * math.hypot(1, 2 * plane.amplitude_mm / diameter_mm)


def _lengths(flags: Array) -> list[tuple[int, int]]:
    """The runs of flagged rows, with short gaps closed and short runs dropped."""
    joined: list[tuple[int, int]] = []
    for start, stop in runs(flags):
        near = bool(joined) and start - joined[-1][1] < MIN_LENGTH_PX
        joined.append((joined.pop()[0] if near else start, stop))
    return [(start, stop) for start, stop in joined if stop - start >= MIN_LENGTH_PX]
