"""Use an earlier photograph to take a crack's end off a scratch that was there all along."""

import math
from dataclasses import replace

import numpy as np

from pipeline.cracks import polylines
from pipeline.fatigue.crack import Crack, cut_across
from pipeline.fatigue.picture import Picture
from pipeline.records import Array

SPACING_PX = 2
SMOOTHING_POINTS = 2
NEW_BELOW, OLD_ABOVE = 0.35, 0.6  # a line's earlier darkness, over its darkness now
LEAST_NEW_PX, LEAST_OLD_PX = 16, 14
JUNCTION_DOUBT_PX = 4


def off_old_marks(crack: Crack, picture: Picture, earlier: Picture, shift_px: Array, earlier_length_px: float) -> Crack:
    """A crack grows at its tip, so a line that was already dark beyond its newest stretch is no part of it."""
    line = polylines.resample(np.c_[crack.path, crack.widths_px / 2], SPACING_PX)
    now, before = (
        polylines.running_median(cut_across(image, line - (*shift, 0))[1], SMOOTHING_POINTS)
        for image, shift in ((picture, (0, 0)), (earlier, shift_px))
    )
    span = LEAST_NEW_PX // SPACING_PX
    new_stretches = np.flatnonzero(np.convolve(before < NEW_BELOW * now, np.ones(span))[: len(line)] == span)
    if not len(new_stretches):
        return crack
    old = (before > OLD_ABOVE * now)[new_stretches[-1] :]
    count = int(new_stretches[-1] + old.argmax())
    if old.sum() * SPACING_PX < LEAST_OLD_PX or old[old.argmax() :].mean() < 1 / 2:
        return crack
    doubt_px = math.hypot(crack.doubt_px, JUNCTION_DOUBT_PX)
    cut = replace(crack, path=line[:count, :2], widths_px=2 * line[:count, 2], doubt_px=doubt_px, leaves_picture=False)
    return cut if cut.length_px > earlier_length_px else crack
