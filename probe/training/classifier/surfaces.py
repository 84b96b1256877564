"""Sound rock and concrete. Each texture is a factor near 1, so that textures can be multiplied."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.records import Array
from probe.training.classifier.fields import (
    COLUMNS,
    ROWS,
    SCENE_PX,
    SHAPE,
    above,
    along,
    blurred,
    either_sign,
    fractal,
    log_uniform,
    noise,
    shifted,
)


def mottled(rng: Generator) -> Array:
    field = fractal(rng, log_uniform(rng, 12, 160), rng.uniform(1.5, 3), rng.uniform(0.55, 1.1))
    return np.exp(log_uniform(rng, 0.03, 0.25) * field)


def crystalline(rng: Generator) -> Array:
    """Dark and light grains in a matrix: granite, or the aggregate in concrete and asphalt."""
    size_px = log_uniform(rng, 2.5, 24)
    dark, light = (
        above(fractal(rng, size_px, max(2, size_px / 3), 0.5), rng.uniform(0.4, 1.6), rng.uniform(0.2, 1))
        for _ in range(2)
    )
    return (1 - rng.uniform(0.1, 0.7) * dark) * (1 + rng.uniform(0.05, 0.6) * light)


def rough(rng: Generator) -> Array:
    """A bumpy surface lit from one side, with dim hollows."""
    height = fractal(rng, log_uniform(rng, 5, 120), rng.uniform(2, 4), rng.uniform(0.4, 0.7))
    if rng.random() < 0.4:  # flakes and ledges
        height += rng.uniform(0.3, 1) * np.floor(height * rng.uniform(0.5, 2))
    light = rng.uniform(0, 2 * np.pi)
    slope = height - shifted(height, 1.5 * math.cos(light), 1.5 * math.sin(light))
    shade: Array = slope / slope.std() + rng.uniform(0, 0.7) * height
    return np.asarray(np.exp(log_uniform(rng, 0.04, 0.28) * np.clip(shade, -3, 2)))


def weathered(rng: Generator) -> Array:
    """An outcrop in the sun: lumps and scales that throw short, hard shadows."""
    height = fractal(rng, log_uniform(rng, 20, 140), rng.uniform(2, 5), rng.uniform(0.45, 0.65))
    height += rng.uniform(0, 0.6) * np.abs(fractal(rng, log_uniform(rng, 15, 60), 4, 0.5))
    height = cv2.resize(height[: int(SCENE_PX / log_uniform(rng, 1, 3.5))], SHAPE)
    slope = np.diff(height, axis=1, prepend=height[:, :1])
    over_ray = height / slope.std() + rng.uniform(1.1, 2.2) * COLUMNS
    shadow = blurred(above(np.maximum.accumulate(over_ray, axis=1) - over_ray, 1, 2), rng.uniform(0.5, 1.3))
    lit = np.exp(log_uniform(rng, 0.06, 0.22) * np.clip(slope / slope.std(), -2, 2))
    return np.asarray(lit * (1 - rng.uniform(0.15, 0.6) * shadow), np.float32)


def layered(rng: Generator) -> Array:
    """Foliation, bedding or drill scoring: many bands that bend together and fade in and out."""
    across = along(rng.uniform(0, np.pi)) + log_uniform(rng, 1, 35) * noise(rng, rng.uniform(120, 400))
    across += rng.uniform(0, 2) * noise(rng, log_uniform(rng, 8, 40))
    spacing_px = log_uniform(rng, 2, 55)
    place = np.arange(4 * SCENE_PX) / spacing_px
    if rng.random() < 0.5:
        profile = np.interp(place, np.arange(len(place)), rng.standard_normal(len(place)))
    else:  # the ridges that a bit leaves, each with a shaded flank
        turns = place / 2 + 0.3 * np.sin(place * rng.uniform(0.2, 1))
        profile = 3 * either_sign(rng) * ((turns % 1) ** rng.uniform(1, 2.5) - 0.4)
    bands = profile.astype(np.float32).take((across + 2 * SCENE_PX).astype(np.int32), mode="wrap")
    strength = log_uniform(rng, 0.04, 0.22) * np.clip(1 + 0.5 * noise(rng, log_uniform(rng, 15, 120)), 0, 1.6)
    return np.exp(strength * blurred(bands, rng.uniform(0.6, 1.5 + spacing_px / 10)))


def streaked(rng: Generator) -> Array:
    """Smear along the hole, run-off down a wall, or the grain of formwork boards."""
    size_px = log_uniform(rng, 1.5, 8)
    field: Array = noise(rng, size_px, log_uniform(rng, 4, 60)) + noise(rng, 4 * size_px, log_uniform(rng, 3, 20))
    return np.exp(log_uniform(rng, 0.02, 0.13) * field)


def faceted(rng: Generator) -> Array:
    """A broken face, or the clasts of a breccia: shades that meet with no gap between them."""
    jitter = fractal(rng, 60, 4, 0.55) * rng.uniform(1, 8)
    shade: Array = np.zeros(SHAPE, np.float32)
    for _ in range(rng.integers(2, 7)):
        corners = rng.uniform(0, SCENE_PX, 2) + rng.normal(0, log_uniform(rng, 25, 200), (6, 2))
        cv2.fillConvexPoly(shade, cv2.convexHull(corners.astype(np.int32)), rng.normal(-0.05, 0.35))
    shade = cv2.remap(shade, COLUMNS + jitter, ROWS + jitter.T, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    return np.exp(blurred(shade, log_uniform(rng, 0.5, 2.5)))


GRAINS = (mottled, crystalline, rough, weathered)
STRUCTURES = (layered, layered, streaked, faceted, rough, mottled, weathered)


def texture(rng: Generator) -> Array:
    factor = GRAINS[rng.integers(len(GRAINS))](rng)
    for _ in range(rng.integers(3)):
        factor *= STRUCTURES[rng.integers(len(STRUCTURES))](rng)
    return np.asarray(factor / factor.mean(), np.float32)
