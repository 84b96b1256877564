"""Tell what a program drew on an unwrapped image from the wall: headers, bands with no data, and side margins.

What is drawn has no noise, and ends at an edge as straight as a ruler. Rock has grain, and a void has ragged or
sinusoidal edges, however pale or black either is.
"""

import math
from itertools import pairwise

import cv2
import numpy as np
from scipy import ndimage

from pipeline.errors import UnusableInputError
from pipeline.records import Array

NO_DATA_MM = 15.0  # a blank patch or band that is broader than this is not a filled fracture
BLACK = 3  # grey levels
RINGING = 12  # grey levels that JPEG adds round letters and edges
BLOCK = 8  # JPEG's, in pixels
MIN_FLAT_SHARE = 0.98  # of a line that a program filled with one colour
MIN_PAPER_SHARE = 0.6  # of a line of lettering; the rest is ink
MIN_EXACT_SHARE = 0.35  # of a line at the very same grey level, which noise does not allow
MIN_EDGE_SHARE = 1 / 3  # of an edge; along the rest the wall may have the paper's tone
MIN_STRAIGHT_SHARE = 0.8
RULE_WIDTHS = 0.03  # the height of a header's densest letters, in the image's widths
TEXT_WIDTHS = 0.15  # the height of text whose ringing leaves no line exact
HEADER_WIDTHS = 2
HAIRLINE_WIDTHS = 0.005  # too thin a margin to move an angle
FRAME_WIDTHS = 0.03  # too thin to be a sector of the wall
SAMPLES = 256  # along a line
LINES_AT_ONCE = 512


def blank_rows(image: Array, mm_per_row: float) -> Array:
    """Which rows are a header, a footer or a band with no data."""
    width = image.shape[1]
    rows = _Lines(_grey(image[:, :: max(1, width // SAMPLES)]), width)
    blank = ndimage.binary_opening(rows.filled(), np.ones(math.ceil(NO_DATA_MM / mm_per_row)))
    for from_end in (np.s_[:], np.s_[::-1]):
        if height := rows.border(from_end, HEADER_WIDTHS * width):
            blank[from_end][: height + 1] = True  # and the row that its edge bleeds into
    return np.asarray(blank)


def side_margins(image: Array, missing: Array | None = None) -> tuple[int, int]:
    """How many columns at the left and at the right are no part of the 360°."""
    width, sampled = image.shape[1], np.s_[:: max(1, len(image) // (4 * SAMPLES))]
    grey = _grey(image[sampled])
    shown = ~blank_rows(image[sampled], NO_DATA_MM) & (np.ptp(grey[:, width // 4 : -width // 4], axis=1) > 1)
    if shown.sum() < 2 * BLOCK:
        return 0, 0
    grey = grey[shown]
    columns = _Lines(np.ascontiguousarray(grey.T), width)
    left, right = (columns.border(from_end, width // 2) for from_end in (np.s_[:], np.s_[::-1]))
    sides = np.r_[:left, width - right : width]
    if len(sides) <= HAIRLINE_WIDTHS * width or len(sides) >= width - BLOCK:
        return 0, 0
    paper = (np.abs(grey[:, sides] - columns.tone[sides]) <= RINGING).mean(axis=1)
    gap = _longest(columns.filled()[left : width - right])
    wall_at_some_depths = (paper < 0.2).mean() > 0.15
    if wall_at_some_depths or len(sides) <= 1.5 * gap:  # or it is one of the gaps between a tool's pads
        return 0, 0
    lettered = ((paper > 0.5) & (paper < 0.9)).mean() > 0.01 and not gap
    if lettered or len(sides) <= FRAME_WIDTHS * width or _closes(grey[:, left : width - right], len(sides)):
        return left, right
    if np.median(columns.tone[sides]) <= BLACK or (missing is not None and missing[sampled][:, sides].mean() > 0.5):
        return 0, 0  # as programs show a sector with no data
    raise UnusableInputError(
        f"{left} columns at the left and {right} at the right are blank, and may be margins or part of the 360°. "
        "Crop them if they are margins, or make them black or transparent."
    )


class _Lines:
    """The rows of a grey picture, cut into bands at its ruled edges. Sizes go by the whole image's `width`."""

    def __init__(self, grey: Array, width: int) -> None:
        self._grey, self._width = grey, width
        parts = [_evenness(grey[start : start + LINES_AT_ONCE]) for start in range(0, len(grey), LINES_AT_ONCE)]
        self.tone, self._flat, self._paper, self._exact = map(np.concatenate, zip(*parts, strict=True))
        self._cuts = np.zeros(len(grey) + 1, bool)
        for from_end in (np.s_[:], np.s_[::-1]):
            self._cuts[from_end][self._ruled_ends(from_end)] = True
        self._cuts[[0, -1]] = True

    def filled(self) -> Array:
        """The lines of bands that hold nothing."""
        filled = np.zeros(len(self._grey), bool)
        for start, stop in pairwise(np.flatnonzero(self._cuts)):
            flat = self._flat[start:stop]
            filled[start:stop] = flat.any() and flat[BLOCK:-BLOCK].all()
        return filled

    def border(self, from_end: slice, reach: int) -> int:
        """How many lines at this end are drawn, with any lettering no further in than `reach`."""
        flat, paper, exact = self._flat[from_end], self._paper[from_end], self._exact[from_end]
        rule, end = math.ceil(RULE_WIDTHS * self._width), 0
        for start, stop in pairwise(np.flatnonzero(self._cuts[from_end][:-1])):
            if start - end > rule or not flat[max(start, reach) : max(stop - BLOCK, 0)].all():
                break
            inked, noisy = ~paper[start:stop], ~exact[start:stop]
            on_paper = inked.mean() < 0.5 and _longest(inked) <= rule
            if on_paper and not noisy.all() and _longest(noisy) <= TEXT_WIDTHS * self._width:
                end = int(stop)
        return end

    def _ruled_ends(self, from_end: slice) -> Array:
        """Where paper stops within two lines all the way across, as numbers of lines from this end."""
        grey, tone = self._grey[from_end], self.tone[from_end]
        since_exact = np.arange(len(grey))
        since_exact -= np.maximum.accumulate(np.where(self._exact[from_end], since_exact, -len(grey) - self._width))
        tried = np.flatnonzero(self._paper[from_end] & (since_exact <= TEXT_WIDTHS * self._width))
        ruled = np.zeros(len(grey), bool)
        for start in range(0, len(tried), LINES_AT_ONCE):
            lines = tried[start : start + LINES_AT_ONCE]
            ruled[lines] = _is_ruled(grey, tone, lines)
        # A sharp edge passes from both of the last two lines.
        return np.flatnonzero(ruled & ~np.r_[ruled[1:], False]) + 1


def _evenness(grey: Array) -> tuple[Array, Array, Array, Array]:
    """Each line's tone, and whether it is flat, could be paper with letters, and has no noise."""
    tone = np.median(grey, axis=1).astype(np.int16)
    off = np.abs(grey - tone[:, None])
    counts = np.bincount((grey + 256 * np.arange(len(grey))[:, None]).ravel(), minlength=256 * len(grey))
    return (
        tone,
        (off <= 1).mean(axis=1) >= MIN_FLAT_SHARE,
        (off <= RINGING).mean(axis=1) >= MIN_PAPER_SHARE,
        counts.reshape(-1, 256).max(axis=1) >= MIN_EXACT_SHARE * grey.shape[1],
    )


def _is_ruled(grey: Array, tone: Array, lines: Array) -> Array:
    """Whether the places that leave a line's tone anywhere near it all leave it just there."""
    back = np.maximum(lines[:, None] - np.arange(BLOCK), 0)
    on = np.minimum(lines[:, None] + 2 + np.arange(2 * BLOCK), len(grey) - 1)
    before, after = np.abs(grey[back] - tone[back, None]), np.abs(grey[on] - tone[lines, None, None])
    # Fine enough for chalk beside white paper, yet blind to the ringing that stops straight at JPEG's blocks.
    within = np.clip(after.mean(axis=2).max(axis=1) / 3, 1, RINGING)[:, None, None]
    kept, left = before <= within, after[:, :BLOCK] > within
    changes = (kept.mean(axis=1) > 0.5) & (left.mean(axis=1) > 0.5)
    straight = (changes & kept[:, 0] & left[:, 0]).mean(axis=1)
    return np.asarray(straight >= np.maximum(MIN_STRAIGHT_SHARE * changes.mean(axis=1), MIN_EDGE_SHARE))


def _closes(wall: Array, apart: int) -> bool:
    """Whether its two sides are as alike as neighbours, and not as columns that lie `apart`."""
    near, far = (np.abs(wall - np.roll(wall, step, axis=1).astype(np.int16)).mean(axis=0) for step in (1, apart))
    return bool(np.median(far) > 1.3 * np.median(near) and near[0] < (np.median(near) + np.median(far)) / 2)


def _grey(image: Array) -> Array:
    return cv2.cvtColor(np.ascontiguousarray(image), cv2.COLOR_BGR2GRAY)


def _longest(chosen: Array) -> int:
    ends = np.flatnonzero(np.diff(chosen, prepend=False, append=False))
    return int((ends[1::2] - ends[::2]).max(initial=0))
