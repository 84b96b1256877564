"""Average a map of the wall along every sinusoid at once. Fractures and bedding are both found this way."""

import math
from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pipeline.geometry.sinusoid import terms
from pipeline.records import Array
from pipeline.structures.overview import RADIUS_PX, WIDTH_PX

MAX_DIP_DEG = 83.0  # against the hole; a steeper trace is longer than a window
MAX_AMPLITUDE_PX = 2 * math.ceil(RADIUS_PX * math.tan(math.radians(MAX_DIP_DEG)) / 2)
STEP_PX = 3.0  # between neighbouring sinusoids, across their flanks
STACKED_COLUMNS = 48
ROW_STEP = 2
LEVELS = np.iinfo(np.int16).max // STACKED_COLUMNS  # sums of short integers are quicker than those of floats


@cache
def waves() -> Array:
    """The cosine and sine terms, in pixels, of sinusoids that are evenly spread over all orientations."""
    found, amplitude = [np.zeros((1, 2))], STEP_PX
    while amplitude < MAX_AMPLITUDE_PX:
        step = STEP_PX * math.hypot(1, 0.8 * amplitude / RADIUS_PX)
        angles = np.linspace(0, math.tau, round(math.tau * amplitude / step), endpoint=False)
        found.append(amplitude * np.column_stack([np.cos(angles), np.sin(angles)]))
        amplitude += step
    return np.vstack(found)


def stack(layer: Array, middles: range) -> Array:
    """The layer's mean along each of `waves()`, centred on every ROW_STEP-th row of `middles`.

    The layer must lie between -1 and 1, and reach MAX_AMPLITUDE_PX beyond them.
    """
    columns = cv2.resize(layer, (STACKED_COLUMNS, len(layer) // ROW_STEP), interpolation=cv2.INTER_AREA)
    columns = np.round(columns.T * LEVELS).astype(np.int16, order="C")
    x = (np.arange(STACKED_COLUMNS) + 0.5) * WIDTH_PX / STACKED_COLUMNS
    starts = np.round((middles.start + terms(x, RADIUS_PX)[:, 1:] @ waves().T) / ROW_STEP).astype(int)
    total = np.zeros((len(waves()), len(middles) // ROW_STEP), np.int16)
    for column, start in zip(sliding_window_view(columns, total.shape[1], axis=1), starts, strict=True):
        total += column[start]
    return total / np.float32(STACKED_COLUMNS * LEVELS)


def sample(layer: Array, x: Array, y: Array) -> Array:
    """The layer at points measured from its top left corner. It wraps in x, and its end rows go on in y."""
    x, y = np.broadcast_arrays(x, y)
    columns, rows = (np.asarray(v, np.float32).reshape(-1, x.shape[-1]) - 0.5 for v in (x, y))
    found = cv2.remap(layer, columns, rows.clip(0, len(layer) - 1), cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return found.reshape(*x.shape, *layer.shape[2:])


def blurred(layer: Array, across_px: float, along_px: float) -> Array:
    margin = math.ceil(3 * across_px)
    wrapped = cv2.copyMakeBorder(layer, 0, 0, margin, margin, cv2.BORDER_WRAP)
    size = 2 * margin + 1, 2 * math.ceil(3 * along_px) + 1
    return cv2.GaussianBlur(wrapped, size, across_px, sigmaY=along_px)[:, margin:-margin]
