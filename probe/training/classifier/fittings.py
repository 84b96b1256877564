"""What people leave on a wall or in a lining, none of it a crack: joints, mortar, hardware and writing."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.records import Array
from probe.training.classifier.fields import (
    SHAPE,
    above,
    along,
    blend,
    blurred,
    either_sign,
    log_uniform,
    noise,
    shifted,
    somewhere,
    wobble,
)


def _upright(rng: Generator) -> float:
    """Built things are mostly photographed square on, but not always."""
    return float(rng.integers(2) * np.pi / 2 + rng.normal(0, rng.choice([0.01, 0.05, 0.4])))


def _lines(distance: Array, spacing_px: float, width_px: float) -> Array:
    from_line = np.abs(distance - spacing_px * np.round(distance / spacing_px))
    return np.asarray(np.clip(width_px / 2 + 0.5 - from_line, 0, 1))


def joints(rng: Generator, wall: Array) -> Array:
    """Formwork lines, panel joints and casing seams: ruled, even, and often repeated."""
    angle_rad = _upright(rng)
    width_px = log_uniform(rng, 0.8, 14)
    for turn_rad in (0, np.pi / 2)[: rng.integers(1, 3)]:
        spacing_px = max(log_uniform(rng, 25, 1200), 5 * width_px)
        distance = along(angle_rad + turn_rad) + rng.uniform(-120, 120)
        if rng.random() < 0.5:  # chipped edges, on a line that still runs true
            distance += rng.uniform(0.1, 0.35) * min(width_px, 5) * noise(rng, rng.uniform(2, 6))
        # One black, straight line may well be a fracture, so no joint is drawn like that.
        deepest = 0.8 if spacing_px < 110 or width_px < 1.5 else 0.5
        depth = rng.uniform(0.1, deepest) * (1 if rng.random() < 0.8 else -0.7)
        patchy = np.clip(1 + rng.uniform(0, 0.5) * noise(rng, log_uniform(rng, 3, 50)), 0, 1.2)
        if rng.random() < 0.4:  # dirt gathers along it
            grime = blurred(_lines(distance, spacing_px, 3 * width_px + 3), 2.5) * (1 + 0.6 * noise(rng, 3))
            wall = wall * (1 - rng.uniform(0.05, 0.25) * grime)
        wall = wall * (1 - depth * patchy * _lines(distance, spacing_px, width_px))
        if rng.random() < 0.5:  # a lit bevel
            wall *= 1 + rng.uniform(0.05, 0.35) * _lines(distance + width_px, spacing_px, width_px)
        if rng.random() < 0.5:  # each panel has its own shade
            panel = np.floor(distance / spacing_px).astype(np.int32)
            wall *= np.exp(rng.normal(0, 0.12, 16)).astype(np.float32).take(panel, mode="wrap")
    return wall


def graticule(rng: Generator, wall: Array) -> Array:
    """The thin, faint lines that loggers rule over a wall image."""
    distance = along(rng.integers(2) * np.pi / 2) + rng.uniform(-120, 120)
    return wall * (1 - rng.uniform(0.1, 0.4) * _lines(distance, log_uniform(rng, 50, 400), rng.uniform(1, 4)))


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


def hardware(rng: Generator, wall: Array) -> Array:
    """Plates, frames, pipes and openings: plain shapes, one over another, each with its shadow."""
    turn_deg, light = np.degrees(_upright(rng)), rng.normal(0, 2.5, 2)
    for _ in range(rng.integers(1, 6)):
        box = (tuple(somewhere(rng)), (log_uniform(rng, 12, 200), log_uniform(rng, 30, 900)), turn_deg)
        shape = np.zeros(SHAPE, np.uint8)
        if rng.random() < 0.25:
            diameter_px = log_uniform(rng, 15, 200)
            cv2.ellipse(shape, (box[0], (diameter_px, diameter_px * rng.uniform(0.6, 1)), turn_deg), 255, -1)
        else:
            corners = cv2.boxPoints(box) + rng.normal(0, 2, (4, 2))
            cv2.fillConvexPoly(shape, corners.astype(np.int32), 255, cv2.LINE_AA)
        cover = shape.astype(np.float32) / 255
        wall = wall * (1 - rng.uniform(0, 0.7) * blurred(shifted(cover, *light), log_uniform(rng, 0.6, 6)))
        face = wall * log_uniform(rng, 0.6, 2) if rng.random() < 0.4 else min(1, wall.mean() * rng.uniform(0.55, 2.5))
        wall = blend(wall, face, cover)
        turn_deg += 90 * rng.integers(2)
    return wall


def scrawl(rng: Generator, wall: Array) -> Array:
    """Sprayed or drawn strokes, which loop as no fracture does."""
    count, turning = int(rng.integers(40, 250)), rng.uniform(0.04, 0.15)
    heading = rng.uniform(0, 2 * np.pi) + np.cumsum(turning * (either_sign(rng) + wobble(rng, count, 12)))
    points = somewhere(rng) + 2 * np.cumsum(np.c_[np.cos(heading), np.sin(heading)], axis=0)
    width_px = int(log_uniform(rng, 2, 14))
    paint = cv2.polylines(np.zeros(SHAPE, np.uint8), [points.astype(np.int32)], False, 255, width_px, cv2.LINE_AA)
    cover = blurred(paint.astype(np.float32) / 255, 0.6 + width_px * rng.uniform(0, 0.3))
    return np.asarray(wall * (1 - rng.uniform(0.2, 0.7) * cover))


def writing(rng: Generator, wall: Array) -> Array:
    """Labels, rulers' figures, paint and chalk."""
    ink = np.zeros(SHAPE, np.uint8)
    for _ in range(rng.integers(1, 4)):
        text = "".join(rng.choice(list(string.ascii_letters + string.digits), rng.integers(1, 9)))
        scale, (left, bottom) = log_uniform(rng, 0.4, 4), somewhere(rng).astype(int)
        thickness = max(1, round(scale * rng.uniform(0.6, 3)))
        cv2.putText(ink, text, (left - 40, bottom), int(rng.integers(8)), scale, 255, thickness, cv2.LINE_AA)
    cover = blurred(ink.astype(np.float32) / 255, log_uniform(rng, 0.5, 2.5))
    return blend(wall, 1 if rng.random() < 0.25 else 0, rng.uniform(0.3, 0.9) * cover)
