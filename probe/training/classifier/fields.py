"""Random fields and curves, from which the synthetic walls are drawn. Images are float32, 0-1."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.records import Array

SCENE_PX = 320
SHAPE = (SCENE_PX, SCENE_PX)
ROWS, COLUMNS = np.indices(SHAPE, dtype=np.float32)
CURVE_STEP_PX = 2


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def either_sign(rng: Generator) -> int:
    return 1 if rng.random() < 0.5 else -1


def noise(rng: Generator, size_px: float, stretch: float = 1) -> Array:
    """Smooth noise of about unit deviation, with features `size_px` wide and `stretch` times as tall."""
    cells = (int(SCENE_PX / size_px / stretch) + 2, int(SCENE_PX / size_px) + 2)
    return cv2.resize(rng.standard_normal(cells, np.float32), SHAPE, interpolation=cv2.INTER_CUBIC)


def fractal(rng: Generator, coarsest_px: float, finest_px: float, gain: float = 0.6) -> Array:
    """Noise of about unit deviation in octaves, each `gain` times as strong as the last."""
    field: Array = np.zeros((2, 2), np.float32)
    size_px, strength, power = max(coarsest_px, finest_px), 1.0, 0.0
    while size_px >= finest_px:
        cells = int(SCENE_PX / size_px) + 2
        field = cv2.resize(field, (cells, cells), interpolation=cv2.INTER_CUBIC)
        field = cv2.scaleAdd(rng.standard_normal(field.shape, np.float32), strength, field)
        size_px, strength, power = size_px / 2, strength * gain, power + strength**2
    return cv2.resize(field / math.sqrt(power), SHAPE, interpolation=cv2.INTER_CUBIC)


def above(field: Array, level: float, softness: float) -> Array:
    """1 where the field is over the level and 0 where under, with an edge `softness` wide."""
    return np.asarray(np.clip((field - level) / softness + 0.5, 0, 1))


def along(angle_rad: float) -> Array:
    """Each pixel's distance from the centre, in one direction."""
    return math.cos(angle_rad) * (COLUMNS - SCENE_PX / 2) + math.sin(angle_rad) * (ROWS - SCENE_PX / 2)


def blurred(image: Array, sigma_px: float) -> Array:
    if sigma_px > 3:
        box = (2 * round(1.2 * sigma_px) + 1,) * 2
        return cv2.blur(cv2.blur(image, box), box)
    return cv2.GaussianBlur(image, (0, 0), sigma_px)


def shifted(image: Array, right_px: float, down_px: float) -> Array:
    move = np.array([[1, 0, right_px], [0, 1, down_px]], np.float32)
    return cv2.warpAffine(image, move, SHAPE, borderMode=cv2.BORDER_REFLECT)


def blend(image: Array, shade: Array | float, cover: Array) -> Array:
    return np.asarray(image + (shade - image) * cover, np.float32)


def wobble(rng: Generator, count: int, period: float) -> Array:
    """`count` values of about unit deviation that change course every `period` of them."""
    places = np.cumsum(rng.uniform(0.3, 1.7, int(2 * count / period) + 4)) * period - 2 * period
    return np.asarray(np.interp(np.arange(count), places, rng.standard_normal(len(places))))


def curve(rng: Generator, middle: Array, angle_rad: float, length_px: float, bend: float, roughness: float) -> Array:
    """(x, y) points of a stretch of sinusoid, with slopes up to `bend`, made jagged by `roughness`."""
    forward = np.arange(-length_px / 2, length_px / 2, CURVE_STEP_PX)
    wavelength_px = log_uniform(rng, 250, 2500)
    phase = 2 * np.pi * (forward / wavelength_px + rng.random())
    aside = bend * wavelength_px / (2 * np.pi) * np.sin(phase)
    for period_px in (5, 14, 40, 110):
        jog_px = roughness * rng.uniform(0.4, 1.4) * period_px**0.85
        aside += jog_px * wobble(rng, len(forward), period_px / CURVE_STEP_PX)
    aside -= aside[len(aside) // 2]
    cos, sin = math.cos(angle_rad), math.sin(angle_rad)
    return np.asarray(middle + np.c_[cos * forward - sin * aside, sin * forward + cos * aside])


def ribbon(points: Array, left_px: Array, right_px: Array) -> Array:
    """How much of each pixel is covered by a band that reaches so far to either side of a curve."""
    reach = int(np.clip(left_px.mean() + right_px.mean(), 2, len(points) // 2))
    ends = np.pad(points, ((reach, reach), (0, 0)), "edge")
    tangents = ends[2 * reach :] - ends[: -2 * reach]
    normals = tangents[:, ::-1] * (1, -1) / np.maximum(np.hypot(*tangents.T), 1e-6)[:, None]
    outline = np.r_[points + normals * left_px[:, None], (points - normals * right_px[:, None])[::-1]]
    doubled = np.zeros((2 * SCENE_PX, 2 * SCENE_PX), np.uint8)
    cv2.fillPoly(doubled, [np.round(2 * outline + 0.5).astype(np.int32)], 255)
    return cv2.resize(doubled, SHAPE, interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def somewhere(rng: Generator) -> Array:
    return rng.uniform(0.15 * SCENE_PX, 0.85 * SCENE_PX, 2)
