"""What a specimen's face shows besides its crack. Images are float32, 0-1; `grain_px` sizes the finest marks."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.records import Array

SUBPIXEL_BITS = 4
FINISHES = ("ground", "ground", "blasted", "polished", "painted")


def spread(rng: Generator, low: float, high: float) -> float:
    """A value as likely to lie in one octave of the range as in another."""
    return float(low * (high / low) ** rng.random())


def heading(angle_rad: float) -> Array:
    return np.array([math.cos(angle_rad), math.sin(angle_rad)])


def fixed_point(points: Array) -> Array:
    return np.asarray(np.round(points * 2**SUBPIXEL_BITS), np.int32)


def mottle(rng: Generator, size: tuple[int, int], width_px: float, length_px: float = 0, turn_rad: float = 0) -> Array:
    """Noise of about unit deviation, in streaks if they are given a length."""
    cell_px = np.array([[max(length_px, width_px)], [width_px]])
    cells = rng.standard_normal((math.hypot(*size) / cell_px[::-1, 0]).clip(4, 1024).astype(int), np.float32)
    to_cells = np.c_[np.array([heading(turn_rad), heading(turn_rad + math.pi / 2)]) / cell_px, [0, 0]]
    smoothness = cv2.INTER_CUBIC if width_px > 3 else cv2.INTER_LINEAR
    flags = smoothness | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(cells, to_cells, size, flags=flags, borderMode=cv2.BORDER_WRAP))


def metal(rng: Generator, size: tuple[int, int], grain_px: float) -> Array:
    finish = rng.choice(FINISHES)
    face = 1 + rng.uniform(0.01, 0.06) * mottle(rng, size, grain_px * spread(rng, 80, 500))
    if finish == "ground":
        turn_rad = rng.choice([0, math.pi / 2, rng.uniform(0, math.pi)])
        for width_px in (rng.uniform(1.5, 3), rng.uniform(4, 12)):
            streaks = mottle(rng, size, max(1, grain_px * width_px), grain_px * spread(rng, 40, 400), turn_rad)
            face += rng.uniform(0.015, 0.05) * streaks
    elif finish == "blasted":
        face += rng.uniform(0.03, 0.08) * mottle(rng, size, max(1, grain_px * rng.uniform(1.5, 5)))
    elif finish == "painted":
        face += rng.uniform(0.01, 0.04) * mottle(rng, size, max(1, grain_px * rng.uniform(5, 20)))
    return np.asarray(face * rng.uniform(0.35, 0.7), np.float32)


def scratch(rng: Generator, face: Array, grain_px: float, count: int) -> None:
    """Straight or gently bowed, dark or bright."""
    extent = np.array(face.shape[::-1])
    dark, bright = np.zeros((2, *face.shape), np.uint8)
    along = np.linspace(-0.5, 0.5, 12)[:, None]
    for _ in range(count):
        turn_rad, length_px = rng.uniform(0, math.pi), extent.max() * spread(rng, 0.04, 0.6)
        bow = rng.choice([0, 0, rng.normal(0, 0.1)]) * along**2 * heading(turn_rad + math.pi / 2)
        points = rng.random(2) * extent + length_px * (along * heading(turn_rad) + bow)
        width_px = grain_px * spread(rng, 1, 7)
        strength = 255 * rng.uniform(0.12, 0.6) * min(1, width_px + 0.2)
        layer = dark if rng.random() < 0.8 else bright
        cv2.polylines(layer, [fixed_point(points)], False, strength, max(1, int(width_px)), cv2.LINE_AA, SUBPIXEL_BITS)
    face *= 1 + (bright.astype(np.float32) - dark) / 255


def pit(rng: Generator, face: Array, grain_px: float, count: int) -> None:
    pits = np.zeros(face.shape, np.uint8)
    for centre in fixed_point(rng.random((count, 2)) * face.shape[::-1]).tolist():
        axes = fixed_point(grain_px * spread(rng, 1.5, 13) * np.array([1, rng.uniform(0.7, 1)])).tolist()
        cv2.ellipse(
            pits, centre, axes, rng.uniform(0, 180), 0, 360, rng.uniform(60, 190), -1, cv2.LINE_AA, SUBPIXEL_BITS
        )
    face *= 1 - pits / np.float32(255)


def marker_line(rng: Generator, face: Array, start: Array, turn_rad: float, width_px: float) -> None:
    """A felt pen's stroke: even and smooth, now and then turning a corner."""
    steps = 40
    turns = rng.normal(0, spread(rng, 0.01, 0.12), steps) + rng.normal(0, 1.5, steps) * (rng.random(steps) < 0.03)
    headings = turn_rad + np.cumsum(turns)
    step_px = max(face.shape) * rng.uniform(0.2, 0.8) / steps
    points = start + step_px * np.cumsum(np.c_[np.cos(headings), np.sin(headings)], axis=0)
    ink = np.zeros(face.shape, np.uint8)
    cv2.polylines(ink, [fixed_point(points)], False, 255, round(width_px), cv2.LINE_AA, SUBPIXEL_BITS)
    ragged = ink * (1 + rng.uniform(0, 0.08) * mottle(rng, (face.shape[1], face.shape[0]), width_px / 2))
    face *= 1 - (rng.uniform(0.45, 0.85) / 255) * cv2.blur(ragged, (2, 2))


def lay_ruler(rng: Generator, face: Array, edge: Array, turn_rad: float, px_per_mm: float) -> None:
    """A ruler whose graduated edge passes through `edge`, and whose body lies to the right of its heading."""
    along, inward = heading(turn_rad), heading(turn_rad + math.pi / 2)
    reach_px = max(face.shape) * rng.choice([0.3, 1, 1]) + 3 * px_per_mm
    tick_px = np.clip(px_per_mm * rng.uniform(0.6, 2), 0.025 * min(face.shape), 0.1 * min(face.shape))
    half_px = px_per_mm * rng.uniform(0.04, 0.11)
    body, ink = np.zeros((2, *face.shape), np.uint8)

    def bar(layer: Array, first_px: float, last_px: float, depth_px: float) -> None:
        corners = edge + np.outer([first_px, last_px, last_px, first_px], along)
        corners[2:] += depth_px * inward
        cv2.fillConvexPoly(layer, fixed_point(corners), 255, cv2.LINE_AA, SUBPIXEL_BITS)

    bar(body, -reach_px, reach_px, tick_px * rng.uniform(3, 6))
    if rng.random() < 0.3:  # a line joins the ticks
        bar(ink, -reach_px, reach_px, 2 * half_px)
    numbered, last = rng.random() < 0.5, int(reach_px / px_per_mm - 0.5)
    for mark in range(-last, last + 1):
        depth_px = tick_px * (1.8 if mark % 10 == 0 else 1.4 if mark % 5 == 0 else 1)
        bar(ink, mark * px_per_mm - half_px, mark * px_per_mm + half_px, depth_px)
        if numbered and mark % 10 == 0:
            place = (edge + mark * px_per_mm * along + 2.7 * tick_px * inward).astype(int).tolist()
            cv2.putText(ink, str(abs(mark)), place, 0, min(tick_px, 3 * px_per_mm) / 35, 255, max(1, round(half_px)))
    shade, ink_shade = [(0.85, 0.1), (0.85, 0.1), (0.6, 0.2), (0.12, 0.8)][rng.integers(4)]
    face += (shade - face) * (body / np.float32(255))
    face += (ink_shade - face) * (ink / np.float32(255))
