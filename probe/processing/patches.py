"""Classify each strip of the wall once, with its neighbours as context, and apply the neighbour rule."""

from collections import OrderedDict
from collections.abc import Sequence

import cv2
import numpy as np

from pipeline.cracks import polylines
from pipeline.cracks.classifier import CONTEXT_ROWS, THRESHOLD, Classifier
from pipeline.cracks.neighbours import roles
from pipeline.records import MIN_SCORE, PATCH_PX, STRIP_ROWS, Array, Plane, WallGrid
from pipeline.wall.illumination import MID_GREY
from probe.store.results import MIN_SEEN_SHARE
from probe.store.results_writer import ResultsWriter

KEPT_STRIPS = 4
CONTEXT_CELLS = CONTEXT_ROWS // PATCH_PX
BLOCK_ROWS = 64 * STRIP_ROWS
TRACE_STEP_PX = 4
MIN_CROSSING_PX = 16


class PatchStage:
    """Strips come in any order. One waits for both its neighbours, or for the end of the run."""

    def __init__(self, writer: ResultsWriter, classifier: Classifier) -> None:
        self._writer = writer
        self._classifier = classifier
        self._recent: OrderedDict[int, tuple[Array, Array]] = OrderedDict()
        self._stored: set[int] = set()
        self._waiting: set[int] = set()

    def add(self, added: int) -> None:
        """Take a strip that is stored. It is read back, so that this stage gives the same when run alone."""
        self._recent.pop(added, None)
        self._stored.add(added)
        self._waiting.add(added)
        for index in (added - 1, added, added + 1):
            if index in self._waiting and {index - 1, index + 1} <= self._stored:
                self._classify(index)

    def finish(self) -> None:
        for index in sorted(self._waiting):
            self._classify(index)

    def _classify(self, index: int) -> None:
        self._waiting.remove(index)
        parts = [self._strip(neighbour) for neighbour in (index - 1, index, index + 1)]
        grey, seen = (
            np.vstack([above[-CONTEXT_ROWS:], own, below[:CONTEXT_ROWS]])
            for above, own, below in zip(*parts, strict=True)
        )
        whole = seen.all()
        found = self._classifier.classify(grey if whole else _filled(grey, seen), wrap=True)
        pixels = found.pixels if whole else found.pixels * seen
        self._writer.add_mask(index, pixels[CONTEXT_ROWS:-CONTEXT_ROWS], found.patches[CONTEXT_CELLS:-CONTEXT_CELLS])

    def _strip(self, index: int) -> tuple[Array, Array]:
        results, rows = self._writer.results, (index * STRIP_ROWS, STRIP_ROWS)
        strip = self._recent.pop(index, None) or (results.grey(*rows), results.seen(*rows))
        self._recent[index] = strip
        if len(self._recent) > KEPT_STRIPS:
            self._recent.popitem(last=False)
        return strip


def flag_patches(writer: ResultsWriter, planes: Sequence[Plane]) -> None:
    """Store the cracked patches and their roles. One that a fracture crosses is cracked, however it looks alone."""
    results, margin = writer.results, STRIP_ROWS // PATCH_PX
    grid, stored = results.grid, results.rows
    fractures = [plane for plane in planes if plane.kind == "fracture" and plane.score >= MIN_SCORE]
    crossed = [(_crossed_cells(plane, grid), plane.score) for plane in fractures]
    for first_row in stored[::BLOCK_ROWS]:
        around = range(first_row - STRIP_ROWS, min(first_row + BLOCK_ROWS, stored.stop) + STRIP_ROWS)
        probability, first = results.cell_probability(around), first_row // PATCH_PX
        seen = results.cell_seen(around)
        probability[seen < MIN_SEEN_SHARE] = 0
        for cells, score in crossed:
            rows, columns = (cells - (first - margin, 0)).T
            here = rows[inside := (rows >= 0) & (rows < len(probability))], columns[inside]
            probability[here] = np.maximum(probability[here], score)
        cracked = (probability >= THRESHOLD) & (seen > 0)
        role, probability = roles(cracked, wrap=True)[margin:-margin], probability[margin:-margin]
        writer.add_patches(
            (first + row, col, float(probability[row, col]), str(role[row, col]))
            for row, col in np.argwhere(role != "").tolist()
        )


def _crossed_cells(plane: Plane, grid: WallGrid) -> Array:
    """The row and column of each patch that holds more than a corner of the trace."""
    line = polylines.resample(np.array(plane.trace) / (grid.m_per_row, grid.deg_per_column), TRACE_STEP_PX)
    line = line[plane.traced_at(line[:, 1] * grid.deg_per_column)]
    line[:, 1] %= grid.width_px
    cells, points = np.unique((line // PATCH_PX).astype(int), axis=0, return_counts=True)
    return np.asarray(cells[points * TRACE_STEP_PX >= MIN_CROSSING_PX])


def _filled(grey: Array, seen: Array) -> Array:
    """Carry the nearby rock's tone into what was not seen, so that its edge does not look like a crack."""
    size, weight = (grey.shape[1] // PATCH_PX, grey.shape[0] // PATCH_PX), seen.astype(np.float32)
    total, share = (
        cv2.GaussianBlur(cv2.resize(layer, size, interpolation=cv2.INTER_AREA), (0, 0), 1)
        for layer in (grey * weight, weight)
    )
    faint = 1e-3  # far from any rock, the tone falls back to mid grey
    tone = ((total + MID_GREY * faint) / (share + faint)).astype(np.uint8)
    return np.where(seen, grey, cv2.resize(tone, grey.shape[::-1]))
