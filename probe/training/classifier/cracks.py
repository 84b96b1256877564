"""Draw cracks on a wall, from hairlines to 10 mm at 0.1 mm a pixel: open, filled or lit from inside."""

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.records import Array
from probe.training.classifier.fields import (
    SHAPE,
    above,
    blend,
    blurred,
    curve,
    log_uniform,
    noise,
    ribbon,
    shifted,
    somewhere,
    wobble,
)

THINNEST_LABEL_PX = 4  # as the photographs' labellers drew hairlines
WIDEST_PX = 135  # past the 100 that we promise, since a net is unsure at the edge of what it has seen
CONTRAST_OVER_TEXTURE = 2.5  # a crack fainter than this cannot be seen, and would teach the net to guess


def add_crack(rng: Generator, wall: Array, thinnest_px: float) -> tuple[Array, Array]:
    """The wall with one crack and its branches, and their mask."""
    width_px = log_uniform(rng, thinnest_px, 14) if rng.random() < 0.8 else log_uniform(rng, 12, WIDEST_PX)
    planar = rng.random() < 0.28
    cover, mask = _trace(rng, width_px, planar)
    style = rng.random()
    if style < 0.12 and 2 < width_px < 40:
        return _bright(rng, wall, cover, width_px), mask
    if style < 0.25 and width_px > 6:
        return _filled(rng, wall, cover, width_px), mask
    return _open(rng, wall, cover, width_px, planar), mask


def add_ruled_crack(rng: Generator, wall: Array) -> tuple[Array, Array]:
    """A plane square to the hole, or along it, is as straight as any joint: only its darkness tells."""
    angle_rad = rng.integers(2) * np.pi / 2 + rng.normal(0, rng.choice([0.002, 0.03, 0.15]))
    length_px = 900 if rng.random() < 0.7 else rng.uniform(200, 400)
    points = curve(rng, somewhere(rng), angle_rad, length_px, 0.1 * rng.random() ** 2, 0.03 * rng.random() ** 2)
    width_px = log_uniform(rng, 2, 20 if rng.random() < 0.75 else WIDEST_PX)
    half_px = width_px / 2 * np.exp(0.15 * rng.random() * wobble(rng, len(points), 15))
    cover = ribbon(points, half_px, half_px)
    mask = np.where(cover > 0.3, 255, 0).astype(np.uint8)
    cv2.polylines(mask, [np.round(points).astype(np.int32)], False, 255, THINNEST_LABEL_PX - 1)
    return wall * (1 - rng.uniform(0.6, 0.95) * cover), mask


def add_weathered_crack(rng: Generator, wall: Array) -> tuple[Array, Array]:
    """As push-rod cameras show them: a wide, soft, faint trough, often beside a lit lip."""
    width_px = log_uniform(rng, 7, 36)
    cover, mask = _trace(rng, width_px, planar=False)
    trough = blurred(cover, width_px * rng.uniform(0.08, 0.25)) * (0.75 + 0.25 * np.tanh(noise(rng, 2 * width_px)))
    depth = min(0.8, max(rng.uniform(0.25, 0.5), _faintest(wall, width_px)))
    if rng.random() < 0.6:
        side_rad = rng.uniform(0, 2 * np.pi)
        lip = shifted(trough, width_px * np.cos(side_rad), width_px * np.sin(side_rad))
        wall = wall * (1 + rng.uniform(0.2, 0.7) * lip * (1 - cover))
    return wall * (1 - depth * trough), mask


def _faintest(wall: Array, width_px: float) -> float:
    at_its_width = blurred(wall, max(0.7, width_px / 4)) - blurred(wall, 4 + 2 * width_px)
    return CONTRAST_OVER_TEXTURE * float(at_its_width.std() / wall.mean())


def _trace(rng: Generator, width_px: float, planar: bool) -> tuple[Array, Array]:
    """A plane's trace is smooth and even; any other crack wanders, pinches and forks."""
    angle_rad = rng.uniform(0, np.pi) if rng.random() < 0.8 else rng.integers(2) * np.pi / 2
    roughness = log_uniform(rng, 0.004, 0.06) if planar else rng.uniform(0.06, 0.3)
    unevenness = rng.uniform(0, 0.2) if planar else rng.uniform(0.15, 0.55)
    length_px = 900 if rng.random() < 0.8 else rng.uniform(150, 400) + 3 * width_px
    trunk = curve(rng, somewhere(rng), angle_rad, length_px, rng.uniform(0, 1.3), roughness)
    limbs = [(trunk, width_px)]
    for _ in range(0 if planar else rng.poisson(0.7)):
        fork = trunk[int(len(trunk) * rng.uniform(0.35, 0.65))]
        limb = curve(rng, fork, angle_rad + rng.uniform(0.4, 2 * np.pi - 0.4), rng.uniform(120, 700), 0.5, roughness)
        limbs.append((limb[len(limb) // 2 :], max(min(width_px, 2), width_px * rng.uniform(0.3, 0.9))))

    cover, mask = np.zeros(SHAPE, np.float32), np.zeros(SHAPE, np.uint8)
    for points, limb_px in limbs:
        count = len(points)
        taper = np.clip(np.arange(count)[::-1] / (10 + limb_px), 0.15, 1)
        half_px = (limb_px / 2 - 0.2) * taper * np.exp(unevenness * wobble(rng, count, 12 + limb_px))
        left, right = (half_px * np.exp(unevenness * wobble(rng, count, 2 + limb_px / 5)) for _ in range(2))
        cover = np.maximum(cover, ribbon(points, left, right))
        cv2.polylines(mask, [np.round(points).astype(np.int32)], False, 255, THINNEST_LABEL_PX - 1)
    mask[cover > 0.3] = 255
    return cover, mask


def _open(rng: Generator, wall: Array, cover: Array, width_px: float, planar: bool) -> Array:
    # The wider a faint mark, the likelier it is a stain.
    faintest = float(np.interp(width_px, (2, 4, 12, 40), (0.12, 0.25, 0.4, 0.65)))
    faintest = max(faintest, _faintest(wall, width_px), 0.4 if planar else 0)
    depth = log_uniform(rng, min(faintest, 0.8), 0.95)
    if not planar:
        if rng.random() < 0.4:  # weathering or damp along it
            wall = wall * (1 - rng.uniform(0.1, 0.6) * blurred(cover, width_px * rng.uniform(0.5, 2) + 1))
        if rng.random() < 0.5:  # one lip catches the light, or throws a shadow
            lip = blurred(shifted(cover, *rng.normal(0, 1 + width_px / 3, 2)), 0.6 + width_px / 6)
            wall = wall * (1 + rng.uniform(-0.4, 0.5) * lip)
        if rng.random() < 0.3:  # a step in the face: one side lies in the other's shadow
            reach_px = log_uniform(rng, 2, 14)
            shadow = blurred(shifted(cover, *rng.normal(0, reach_px, 2)), reach_px)
            wall = wall * (1 - rng.uniform(0.2, 0.6) * shadow / max(float(shadow.max()), 1e-3))
    if rng.random() < 0.25 and width_px < 20:  # closed or choked here and there
        cover = cover * (0.2 + 0.8 * above(noise(rng, rng.uniform(5, 16) + width_px), -0.5, 0.8))
    debris = rng.uniform(0, 0.15 if planar else 0.65) * above(noise(rng, 3 + width_px * rng.random()), 0.6, 1.5)
    floor = wall if rng.random() < 0.6 else blurred(wall, 20)
    return blend(wall, floor * (1 - depth * (1 - debris)), cover)


def _filled(rng: Generator, wall: Array, cover: Array, width_px: float) -> Array:
    """Gouge, rubble or mineral between two dark partings."""
    inside = above(blurred(cover, 1 + width_px / 8), 0.85, 0.15)
    inside *= above(noise(rng, 3 + width_px * rng.uniform(0.3, 2)), rng.uniform(-1.2, 0.3), 0.4)
    filling = wall.mean() * rng.uniform(0.5, 1.6) * np.exp(0.2 * noise(rng, rng.uniform(2, 8)))
    return blend(wall * (1 - rng.uniform(0.55, 0.9) * cover), filling, inside)


def _bright(rng: Generator, wall: Array, cover: Array, width_px: float) -> Array:
    """Unlike a healed vein, a bright fracture is sharp, stands well out, and has parted here and there."""
    wall = wall * min(1, 0.5 / float(wall.mean()))
    parting = shifted(cover, *rng.normal(0, 1.5 + width_px / 5, 2)) * above(noise(rng, 25), -0.3, 1)
    filling = min(1.05, wall.mean() * rng.uniform(1.7, 2.6)) * np.exp(0.08 * noise(rng, 4))
    return blend(wall * (1 - rng.uniform(0.2, 0.8) * parting), filling, cover)
