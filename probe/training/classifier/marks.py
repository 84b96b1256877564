"""What a wall carries that is no crack, but draws a detector's eye."""

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.records import Array
from probe.training.classifier.fields import (
    SCENE_PX,
    SHAPE,
    above,
    along,
    blend,
    blurred,
    curve,
    either_sign,
    fractal,
    log_uniform,
    noise,
    ribbon,
    shifted,
    somewhere,
    wobble,
)


def stains(rng: Generator, wall: Array) -> Array:
    field = fractal(rng, log_uniform(rng, 25, 200), 3, rng.uniform(0.35, 0.8))
    cover = above(field, rng.uniform(0.2, 1.4), log_uniform(rng, 0.05, 1.5))
    return np.asarray(wall * (1 + rng.uniform(-0.75, 0.4) * cover))


def mud(rng: Generator, wall: Array) -> Array:
    cover = above(fractal(rng, 120, 8, 0.45), rng.uniform(0.3, 1.2), log_uniform(rng, 0.05, 0.6))
    return blend(wall, rng.uniform(0.08, 0.7) * (1 + 0.05 * noise(rng, 10)), cover)


def glare(rng: Generator, wall: Array) -> Array:
    field = noise(rng, log_uniform(rng, 15, 100), log_uniform(rng, 1, 5)) + 0.3 * noise(rng, 4)
    return blend(wall, 1.1, above(field, rng.uniform(0.8, 1.8), log_uniform(rng, 0.2, 1.5)))


def pits(rng: Generator, wall: Array) -> Array:
    """Vugs, blowholes and bolt holes, with a lit rim."""
    holes = np.zeros(SHAPE, np.uint8)
    largest_px = log_uniform(rng, 2, 30)
    for _ in range(int(log_uniform(rng, 1, 300 / largest_px))):
        axes = largest_px * rng.uniform(0.25, 1) * np.array([1, rng.uniform(0.35, 1)])
        corners = rng.uniform(0, SCENE_PX, 2) + rng.normal(0, 0.5, (12, 2)) * axes @ _turn(rng)
        cv2.fillConvexPoly(holes, cv2.convexHull(corners.astype(np.int32)), 255, cv2.LINE_AA)
    cover = blurred(holes.astype(np.float32) / 255, rng.uniform(0.5, 1.5))
    rim = shifted(cover, *rng.normal(0, 2, 2))
    return np.asarray(wall * (1 + rng.uniform(0, 0.3) * rim) * (1 - rng.uniform(0.4, 0.95) * cover))


def _turn(rng: Generator) -> Array:
    return np.asarray(cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 180), 1)[:, :2])


def veins(rng: Generator, wall: Array) -> Array:
    """Healed veins and scratches: pale, smooth and of a piece with the rock."""
    angle_rad = rng.uniform(0, np.pi)
    for _ in range(rng.integers(1, 4)):
        heading_rad = angle_rad + rng.normal(0, 0.3)
        points = curve(rng, somewhere(rng), heading_rad, rng.uniform(80, 700), rng.random(), 0.04 * rng.random())
        half_px = log_uniform(rng, 0.5, 10) * np.exp(0.4 * wobble(rng, len(points), 30))
        cover = blurred(ribbon(points, half_px, half_px), log_uniform(rng, 0.6, 3))
        wall = blend(wall, 1, rng.uniform(0.1, 0.55) * cover)
    return wall


def runs(rng: Generator, wall: Array) -> Array:
    """Water and dirt that ran down the wall: soft, straight and fading."""
    field = noise(rng, log_uniform(rng, 4, 25), rng.uniform(12, 50)) + 0.2 * noise(rng, 3, 2)
    return np.asarray(wall * (1 - rng.uniform(0.15, 0.6) * above(field, rng.uniform(1, 2), rng.uniform(1, 2))))


def _upright(rng: Generator) -> float:
    """Built things are mostly photographed square on, but not always."""
    return float(rng.integers(2) * np.pi / 2 + rng.normal(0, rng.choice([0.01, 0.05, 0.4])))


def _lines(distance: Array, spacing_px: float, width_px: float) -> Array:
    from_line = np.abs(distance - spacing_px * np.round(distance / spacing_px))
    return np.asarray(np.clip(width_px / 2 + 0.5 - from_line, 0, 1))


def joints(rng: Generator, wall: Array) -> Array:
    """Formwork lines, panel joints and casing seams: ruled, even, and often repeated."""
    angle_rad = _upright(rng)
    width_px = log_uniform(rng, 0.8, 12)
    for turn_rad in (0, np.pi / 2)[: rng.integers(1, 3)]:
        spacing_px = max(log_uniform(rng, 25, 600), 5 * width_px)
        distance = along(angle_rad + turn_rad) + rng.uniform(-120, 120)
        depth = rng.uniform(0.1, 0.8 if spacing_px < 110 else 0.55) * (1 if rng.random() < 0.8 else -0.7)
        patchy = np.clip(1 + rng.uniform(0, 0.5) * noise(rng, log_uniform(rng, 3, 50)), 0, 1.2)
        wall = wall * (1 - depth * patchy * _lines(distance, spacing_px, width_px))
        if rng.random() < 0.5:  # a lit bevel
            wall *= 1 + rng.uniform(0.05, 0.35) * _lines(distance + width_px, spacing_px, width_px)
        if rng.random() < 0.5:  # each panel has its own shade
            panel = np.floor(distance / spacing_px).astype(np.int32)
            wall *= np.exp(rng.normal(0, 0.12, 16)).astype(np.float32).take(panel, mode="wrap")
    return wall


def courses(rng: Generator, wall: Array) -> Array:
    """The mortar of a brick or block lining."""
    angle_rad, course_px = _upright(rng), log_uniform(rng, 18, 140)
    length_px, width_px = course_px * rng.uniform(1.5, 3.5), course_px * rng.uniform(0.04, 0.22)
    ragged = rng.uniform(0, 0.12) * width_px * noise(rng, rng.uniform(4, 14))
    down = along(angle_rad) + rng.uniform(0, course_px) + ragged
    course = np.floor(down / course_px)
    across = along(angle_rad + np.pi / 2) + course * length_px / 2 + ragged.T
    brick = (7 * course + np.floor(across / length_px)).astype(np.int32)
    bricks = wall * np.exp(rng.normal(0, 0.15, 31)).astype(np.float32).take(brick, mode="wrap")
    mortar = np.maximum(_lines(down, course_px, width_px), _lines(across, length_px, width_px))
    wall = blend(bricks, wall * log_uniform(rng, 0.4, 1.9), mortar)
    shadow = np.maximum(mortar - shifted(mortar, *rng.normal(0, 0.3 * width_px, 2)), 0)
    return np.asarray(wall * (1 - rng.uniform(0, 0.5) * shadow))


def edges(rng: Generator, wall: Array) -> Array:
    """The edge of a shadow, a casing or a stretch that the camera missed."""
    distance = along(_upright(rng)) + rng.uniform(-120, 120)
    cover = above(distance * either_sign(rng), 0, log_uniform(rng, 1, 12))
    if rng.random() < 0.5:
        return np.asarray(wall * (1 - rng.uniform(0.2, 0.85) * cover))
    return blend(wall, rng.uniform(-0.1, 1.1), cover)


def stitching(rng: Generator, wall: Array) -> Array:
    """Bands of a mosaic that differ in exposure and are out of register."""
    wall = wall.copy()
    band_px, strength, top = log_uniform(rng, 8, 200), log_uniform(rng, 0.02, 0.2), 0
    falloff = rng.uniform(0, 1.5) * strength
    while top < SCENE_PX:
        band = wall[top : top + int(band_px * rng.uniform(0.6, 1.4))]
        gains = np.exp(rng.normal(0, strength) + falloff * np.linspace(-1, 1, len(band)))
        band[:] = np.roll(band, int(rng.normal(0, 4)), axis=1) * gains[:, None]
        top += len(band)
    return wall


# Pasted over a crack, the rest would hide it or move it from under its label.
SEE_THROUGH = (stains, pits, veins, runs, joints)
ALL = (*SEE_THROUGH, pits, joints, mud, glare, courses, edges, stitching)
