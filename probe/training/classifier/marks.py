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
    largest_px = log_uniform(rng, 2, 70)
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


def flakes(rng: Generator, wall: Array) -> Array:
    """The edges of scales: short lines of shadow, sharp on one side only, that all face the same way."""
    edges, angle_rad = np.zeros(SHAPE, np.uint8), rng.uniform(0, 2 * np.pi)
    longest_px, spread_rad = log_uniform(rng, 25, 90), rng.uniform(0.1, 0.7)
    for _ in range(int(log_uniform(rng, 5, 2800 / longest_px))):
        heading_rad, length_px = rng.normal(angle_rad, spread_rad), longest_px * rng.uniform(0.3, 1)
        points = curve(rng, rng.uniform(0, SCENE_PX, 2), heading_rad, length_px, 0, rng.uniform(0.1, 0.4))
        cv2.polylines(edges, [np.round(points).astype(np.int32)], False, int(rng.uniform(90, 255)), 1, cv2.LINE_AA)
    lines = edges * np.clip(0.8 + 0.4 * noise(rng, 8), 0, 1) / np.float32(255)
    right, down, reach_px = -np.sin(angle_rad), np.cos(angle_rad), log_uniform(rng, 2, 9)
    shadow = sum(
        shifted(lines, right * step, down * step) * np.exp(-step / reach_px) for step in np.linspace(0, 2 * reach_px, 6)
    )
    lip = blurred(shifted(lines, -2 * right, -2 * down), 1)
    return np.asarray(
        wall * np.exp(rng.uniform(0, 0.5) * lip - log_uniform(rng, 0.35, 1.4) * blurred(shadow + lines / 4, 0.7))
    )


def runs(rng: Generator, wall: Array) -> Array:
    """Water and dirt that ran down the wall: soft, straight and fading."""
    field = noise(rng, log_uniform(rng, 4, 25), rng.uniform(12, 50)) + 0.2 * noise(rng, 3, 2)
    return np.asarray(wall * (1 - rng.uniform(0.15, 0.6) * above(field, rng.uniform(1, 2), rng.uniform(1, 2))))


def scoring(rng: Generator, wall: Array) -> Array:
    """The spiral grooves of a drill bit: soft, shaded on one flank, and one after another."""
    spacing_px = log_uniform(rng, 12, 110)
    across = along(rng.uniform(0, np.pi)) + rng.uniform(5, 45) * noise(rng, rng.uniform(200, 400))
    across += rng.uniform(0, 1.5) * noise(rng, log_uniform(rng, 6, 30))
    turns = across / spacing_px
    phase = (turns + 0.15 * np.sin(turns * rng.uniform(1, 3))) % 1
    groove = blurred(phase ** rng.uniform(1.5, 5), 0.7 + spacing_px * rng.uniform(0.01, 0.06))
    depth = rng.uniform(0.2, 0.6) * np.clip(1 + 0.4 * noise(rng, rng.uniform(40, 200)), 0, 1.3)
    crest = rng.uniform(0, 0.4) * blurred((1 - phase) ** 3, 1 + spacing_px / 20)
    return np.asarray(wall * (1 - depth * groove + crest))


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
