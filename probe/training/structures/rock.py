"""Sound rock, and everything on it that is no fracture: bands, drill marks, stains and casing."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from pipeline.records import Array
from pipeline.structures.overview import RADIUS_PX, WIDTH_PX
from probe.training.structures.canvas import COLUMNS, HEIGHT_PX, ROWS, SHAPE, WallDrawing, above, blurred


def paint_rock(c: WallDrawing, photographs: Sequence[Array]) -> None:
    warmth = c.rng.normal(0.02, 0.05) if c.chance(0.55) else c.between(-0.2, 0.5 if c.chance(0.3) else 0.25)
    if c.chance(0.4):  # a logger's own white balance and exposure
        c.colour += c.tint(c.between(0.45, 0.72), c.rng.normal(0, 0.015), c.rng.normal(0, 0.004))
    else:
        c.colour += c.tint(c.between(0.22, 0.7), warmth, c.rng.normal(0, 0.02))
    strength, stretch = c.scale(0.015, 0.08), c.scale(1, 6) if c.chance(0.4) else 1
    texture = c.noise(1) * c.scale(0.008, 0.05)
    for size_px in (2, 4, 8, 16, 48):
        texture += c.noise(size_px, size_px * stretch) * (strength * c.between(0.2, 1.1))
    c.shade(texture)
    hue = c.ragged(c.scale(4, 64), c.scale(4, 64)) * c.scale(0.004, 0.06)
    c.shade(np.stack([-hue, hue * c.between(-0.3, 0.5), hue]))
    if photographs and c.chance(0.35):
        c.shade(_photograph(c, photographs, SHAPE) * c.between(0.5, 1.6))
    if c.chance(0.25):
        grains = above(c.noise(c.scale(1.5, 5)) + c.noise(32) * c.between(0, 0.8), c.between(1, 2.6), 0.5)
        c.shade(grains * c.between(-0.7, 0.6))
    if c.chance(0.1):
        _patchwork(c, photographs)


def _photograph(c: WallDrawing, photographs: Sequence[Array], shape: tuple[int, int]) -> Array:
    grey = np.rot90(photographs[int(c.rng.integers(len(photographs)))], int(c.rng.integers(4)))
    log_grey = np.log(cv2.resize(grey, shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32) + 8)
    return np.asarray(log_grey - log_grey.mean())


def _patchwork(c: WallDrawing, photographs: Sequence[Array]) -> None:
    """Squares of other surfaces, some of them ruled: repairs, tiles and blocks of a bad mosaic."""
    side = int(c.between(24, 100))
    for top in range(-int(c.between(0, side)), HEIGHT_PX, side):
        for left in range(-int(c.between(0, side)), WIDTH_PX, side):
            tile = c.noise(c.scale(1, 6))[:side, :side] * c.scale(0.01, 0.2) + c.between(-0.12, 0.12)
            if photographs:
                tile += _photograph(c, photographs, (side, side))
            if c.chance(0.3):
                ruled = np.zeros((side, side), np.uint8)
                for place in c.rng.integers(side, size=c.rng.integers(1, 6)).tolist():
                    cv2.line(ruled, (0, place), (side, place + int(c.between(-3, 3))), 1, int(c.scale(1, 4)))
                tile += (ruled if c.chance(0.6) else ruled.T) * np.float32(c.between(-1.2, 0.4))
            part = c.colour[:, max(top, 0) : top + side, max(left, 0) : left + side]
            part *= np.exp(tile[: part.shape[1], : part.shape[2]])


def _looked_up(profile: Array, rows: Array) -> Array:
    """A profile along the hole, read at other rows."""
    return cv2.remap(profile, np.zeros(SHAPE, np.float32), rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def paint_bands(c: WallDrawing) -> None:
    """Bedding or foliation: many layers that share one plane."""
    amplitude_px = RADIUS_PX * math.tan(math.radians(c.between(0, 45) if c.chance(0.65) else c.between(45, 78)))
    rows = ROWS + c.wave(amplitude_px) + c.ragged(64) * c.scale(0.3, 4)
    thickness_px = c.scale(3, 40) * math.hypot(1, amplitude_px / RADIUS_PX / 2)
    profile = c.along_hole(thickness_px) + c.along_hole(thickness_px / 3) * c.between(0, 0.7)
    if c.chance(0.35):
        profile = np.tanh(profile * 3)
    where = c.interval(120, 400, 10, 20) if c.chance(0.25) else np.ones(SHAPE, np.float32)
    bands = _looked_up(profile, rows) * where * c.scale(0.05, 0.25) * (1 + c.noise(32) * c.between(0, 0.35))
    hue = _looked_up(c.along_hole(thickness_px), rows) * where * c.scale(0.003, 0.06)
    c.shade(np.stack([bands - hue, bands + hue * c.between(-0.5, 1), bands + hue]))
    c.mark("banded", where)
    if c.chance(0.12):  # a coarse log, enlarged
        blur_px = c.between(1.2, 2.2)
        c.shade(bands * c.between(0, 3))
        c.colour = np.stack([blurred(plane, blur_px, blur_px) for plane in c.colour])


def paint_ripples(c: WallDrawing) -> None:
    """A rough wall in raking light. An off-centre camera bends its ridges into arcs."""
    rows = ROWS + c.wave(c.between(0, 22)) + c.wave(c.between(0, 7), 2) + c.noise(32, 64) * c.between(0, 4)
    columns = np.broadcast_to(COLUMNS, SHAPE).copy()
    for _ in c.count(1, 2):
        height = c.ragged(c.scale(6, 64), c.scale(2, 12))
        height = np.abs(height) if c.chance(0.5) else height
        lit = np.diff(height, axis=0, append=height[-1:])
        bent = cv2.remap(lit / lit.std(), columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        c.shade(bent * np.exp(c.noise(64) * 0.5 + c.wave(0.5)) * c.scale(0.015, 0.09))


def paint_rifling(c: WallDrawing) -> None:
    """The bit's spiral grooves, which repeat and never close on themselves."""
    pitch_px = c.scale(7, 60)
    starts = c.sign() * max(1, round(c.scale(10, 260) / pitch_px))
    rows = ROWS + c.wave(c.between(0, 28)) + c.wave(c.between(0, 7), 2) + c.ragged(32) * c.scale(0.3, 3)
    turns = (rows + c.along_hole(32) * pitch_px * c.between(0, 0.25)) / pitch_px + starts * COLUMNS / WIDTH_PX
    phase = turns - np.floor(turns)
    groove = np.exp(-(((phase - 0.5) * pitch_px / c.scale(0.8, 4)) ** 2))
    profile = -groove * c.between(0, 1.6) + (phase - 0.5 - np.sign(phase - 0.5) / 2) * c.between(-1.6, 1.6)
    profile += np.sin(math.tau * phase) * c.between(-0.5, 0.5)
    strength = above(c.noise(64) + c.wave(0.8), c.between(-1.5, 0.3), 2) * (1 + 0.4 * c.noise(16, 4))
    marks = profile * strength * c.scale(0.07, 0.35)
    if c.in_relief:
        c.relief += (
            (np.abs(np.sin(math.pi * phase)) * c.sign() + groove * 0.3) * strength * pitch_px * c.scale(0.03, 0.14)
        )
        marks *= c.between(0, 0.6)
    hue = np.cos(math.tau * phase + c.between(0, 6)) * strength * c.scale(0.003, 0.1)
    c.shade(np.stack([marks - hue, marks, marks + hue / 2]))


def paint_stains(c: WallDrawing) -> None:
    for _ in c.count(1, 3):
        kind = c.rng.choice(6, p=(0.24, 0.12, 0.14, 0.28, 0.1, 0.12))
        if kind == 0:  # wet patches, as wide as the hole
            wet = c.ragged(c.scale(32, 128), c.scale(12, 32)) + c.noise(64, 2) * 0.1
            c.shade(above(wet, c.between(0.6, 1.6), c.scale(0.1, 0.8)) * -c.between(0.12, 0.45))
        elif kind == 1:  # calcite blotches and glare
            cover = above(c.ragged(c.scale(4, 32), c.scale(16, 64)), c.between(1.5, 2.5), c.scale(0.1, 1))
            c.paint(c.tint(c.between(0.75, 1.1), 0.02), cover)
        elif kind == 2:  # rust
            cover = above(c.ragged(c.scale(4, 32), c.scale(8, 64)), c.between(0.8, 2), c.scale(0.2, 2))
            c.paint(c.tint(c.level * c.between(0.7, 1.2), c.between(0.15, 0.5)), cover * c.between(0.3, 0.9))
        elif kind == 3:  # stringers
            field = c.ragged(c.scale(12, 40), c.scale(16, 128))
            threads = above(-np.abs(field), -c.scale(0.04, 0.15), 0.12) * above(c.noise(32), c.between(0, 1), 1)
            fill = c.tint(c.between(0.7, 1), c.between(0, 0.12)) if c.chance(0.7) else c.tint(c.level * 0.8, 0.2)
            c.paint(fill, threads * c.between(0.3, 0.9))
        elif kind == 4:  # pits
            pits = above(c.ragged(c.scale(4, 16), c.scale(4, 16)), c.between(2, 3), 0.3)
            c.shade(np.roll(pits, 2 * c.sign(), axis=0) * c.between(0, 0.4) - pits * c.between(0.3, 1.3))
        else:  # a change of rock
            contact = above(ROWS + c.wave(c.scale(2, 70)) + c.ragged(32) * 2, c.between(0, HEIGHT_PX), c.scale(1, 12))
            c.colour *= 1 + (c.tint(c.scale(0.7, 1.4), c.rng.normal(0, 0.06)) - 1) * contact


def paint_breakouts(c: WallDrawing) -> None:
    sides = c.wave(1, 2) + c.ragged(8, c.scale(4, 32)) * c.between(0.05, 0.3)
    cover = above(sides, c.between(0.6, 0.95), c.scale(0.05, 0.5)) * c.interval(60, 300, 4, 10)
    c.shade(cover * (c.noise(4) * c.between(0, 0.3) - c.scale(0.2, 2)))


def paint_casing(c: WallDrawing) -> None:
    """Steel or plastic above a shoe, with level joints."""
    rows = (ROWS + c.wave(c.scale(0.2, 3)) - c.between(30, 300)) * np.ones(SHAPE, np.float32)
    cover = above(-rows, 0, 1)
    pipe = c.tint(c.between(0.25, 0.8), c.rng.normal(0, 0.05)) * (1 + c.noise(2, 64) * c.scale(0.002, 0.03))
    pipe += (c.tint(0.35, 0.45) - pipe) * above(c.ragged(c.scale(8, 32)), c.between(0.5, 3), 0.3)
    for place_px in (0, -c.between(20, 200)):
        pipe *= 1 - blurred(above(-np.abs(rows - place_px), -c.scale(0.5, 4), 1), 0.5, 0.5) * c.between(0, 0.8)
    c.paint(pipe, cover)
    c.hide(cover)
