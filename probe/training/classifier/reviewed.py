"""Turn a crew's reviews into labelled scenes: they say which traces are real, and binarisation says which pixels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.cracks.classifier import CRACK_LEVEL
from pipeline.geometry.sinusoid import MAD_TO_SD, Sinusoid
from pipeline.records import Array, Crack, Plane, WallGrid
from probe.findings.findings import Findings
from probe.findings.review import Reviewed
from probe.store.results import Results
from probe.store.run import Run
from probe.training.classifier.fields import SCENE_PX, SHAPE
from probe.training.classifier.photographs import UNKNOWN, Labelled

Verdict = Literal["crack", "sound", "unreviewed"]

SOUND_KINDS = ("vein", "bedding")
SLACK_MM = 1.5  # how far a pick may lie from the crack it stands for
UNMEASURED_WIDTH_MM = 2.0
BINARISING_SDS = 1.5
SMALLEST_PART_PX = 40
SCENE_SPACING_PX = SCENE_PX // 2
MAX_SCENES = 1500  # 300 MB


@dataclass(frozen=True)
class _Trace:
    points: Array  # (column, row) on the wall; columns may run past the seam
    reach_px: int
    verdict: Verdict


def reviewed_scenes(rng: Generator, runs: Sequence[Run]) -> list[Labelled]:
    """Squares of wall along every reviewed pick, or a random choice of them if they are many."""
    reviewed = []
    for run in runs:
        results = Results.open(run)
        traces = list(_traces(run, results))
        reviewed.append((results, traces, _places(traces, results.grid)))
    share = MAX_SCENES / max(sum(len(places) for *_, places in reviewed), 1)
    return [
        _scene(results, traces, top, left)
        for results, traces, places in reviewed
        for top, left in places
        if rng.random() < share
    ]


def _traces(run: Run, results: Results) -> Iterator[_Trace]:
    grid, findings = results.grid, Findings(run)
    picks: list[Reviewed[Any]] = [pick.review for pick in findings.all_planes]
    picks += findings.reviews.laid_over(Crack, findings.detections(Crack))
    for pick in picks:
        width_mm = pick.shape.aperture_mm if isinstance(pick.shape, Plane) else pick.shape.max_width_mm
        reach_mm = SLACK_MM + (UNMEASURED_WIDTH_MM if math.isnan(width_mm) else width_mm) / 2
        for points in _polylines(pick.shape, grid):
            yield _Trace(points, math.ceil(reach_mm / grid.mm_per_px), _verdict(pick))


def _verdict(pick: Reviewed[Any]) -> Verdict:
    if pick.status == "unreviewed":
        return "unreviewed"
    return "sound" if pick.status == "rejected" or pick.kind in SOUND_KINDS else "crack"


def _polylines(shape: Plane | Crack, grid: WallGrid) -> list[Array]:
    if isinstance(shape, Crack):
        return [branch[:, ::-1] / (grid.deg_per_column, grid.m_per_row) for branch in shape.branches]
    columns = np.linspace(0, grid.width_px, grid.width_px // 8 + 1)
    depths_mm = Sinusoid.of_plane(shape, grid.diameter_mm / 2).y(columns * grid.around_mm_per_px)
    return [np.column_stack([columns, depths_mm / grid.mm_per_px])]


def _places(traces: Sequence[_Trace], grid: WallGrid) -> list[tuple[int, int]]:
    """The (top, left) of overlapping scenes that cover the reviewed traces, from the top down."""
    corners = set()
    for trace in traces:
        if trace.verdict != "unreviewed":
            columns, rows = trace.points.T
            middles = np.round(np.column_stack([rows, columns % grid.width_px]) / SCENE_SPACING_PX) * SCENE_SPACING_PX
            corners |= {(top, left) for top, left in (middles.astype(int) - SCENE_PX // 2).tolist()}
    return sorted(corners)


def _scene(results: Results, traces: Sequence[_Trace], top: int, left: int) -> Labelled:
    layers, columns = (results.grey, results.crack, results.seen), np.arange(left, left + SCENE_PX)
    grey, detected, seen = (read(top, SCENE_PX).take(columns, axis=1, mode="wrap") for read in layers)
    nearby = [t for t in traces if t.points[:, 1].min() < top + 2 * SCENE_PX and t.points[:, 1].max() > top - SCENE_PX]

    def corridor(trace: _Trace) -> Array:
        canvas, width_px = np.zeros(SHAPE, np.uint8), results.grid.width_px
        first, last = ((left - trace.points[:, 0].max()) // width_px, (left - trace.points[:, 0].min()) // width_px)
        for turns in range(int(first), int(last) + 2):
            points = np.round(trace.points - (left - turns * width_px, top)).astype(np.int32)
            cv2.polylines(canvas, [points], False, 1, 2 * trace.reach_px + 1)
        return canvas.view(bool)

    mask = np.where(detected >= CRACK_LEVEL, UNKNOWN, 0).astype(np.uint8)
    for verdict, label in (("sound", 0), ("unreviewed", UNKNOWN), ("crack", UNKNOWN)):
        for trace in nearby:
            if trace.verdict == verdict:
                mask[corridor(trace)] = label
    for trace in nearby:
        if trace.verdict == "crack":
            mask[binarised(grey, corridor(trace) & seen, trace.reach_px)] = 255
    mask[~seen] = UNKNOWN
    return Labelled(grey, mask)


def binarised(grey: Array, corridor: Array, reach_px: int) -> Array:
    """The crack's pixels in a corridor: connected parts that are darker, or else brighter, than the wall round them."""
    if not corridor.any():
        return corridor
    background = cv2.medianBlur(grey, min(4 * reach_px + 1, 255))
    relief = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1) - background
    if relief[corridor].mean() < 0:
        relief = -relief
    noise = MAD_TO_SD * float(np.median(np.abs(relief)))
    level = max(BINARISING_SDS * noise, float(np.percentile(relief[corridor], 98)) / 2)
    _, parts, stats, _ = cv2.connectedComponentsWithStats((corridor & (relief > level)).view(np.uint8))
    kept = stats[:, cv2.CC_STAT_AREA] >= SMALLEST_PART_PX
    kept[0] = False
    return cv2.dilate(kept[parts.astype(int)].view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
