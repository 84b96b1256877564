"""The wall's own shape, and how it looks to a camera that sees it at a slant, by its own lamp."""

import cv2
import numpy as np

from pipeline.records import Array
from probe.training.structures.canvas import COLUMNS, HEIGHT_PX, ROWS, SHAPE, WallDrawing, above, blurred


def roughen(c: WallDrawing) -> None:
    """Chatter marks, flakes and hollows, which are deeper in some places than others."""
    strength = c.scale(0.03, 0.16) * np.exp(c.noise(64) * 0.45)
    for along_px in (2, 4, 8, 16):
        field = c.noise(along_px * c.scale(1, 6), along_px)
        field = np.abs(field) * c.sign() if c.chance(0.4) else field
        c.relief += field * strength * (along_px**0.8 * c.between(0.1, 0.8))
    c.relief += c.noise(48, c.scale(24, 64)) * c.scale(0.3, 3)
    if c.chance(0.3):
        flakes = above(c.ragged(c.scale(12, 48), c.scale(8, 32)), c.between(1.2, 2.2), c.scale(0.2, 1))
        c.relief += flakes * c.scale(1, 5)


def cut_groove(c: WallDrawing, across: Array, half: Array, shown: Array) -> None:
    """An open fracture. Its lips are chipped, and one may stand proud of the other."""
    depth_px = (1.5 + half * c.scale(0.7, 2.5)) * shown * np.exp(c.noise(c.scale(2, 8), 8) * c.between(0.05, 0.4))
    if c.chance(0.5):  # the near lip is a sharp, toothed edge, and the far side a ribbed slope
        teeth = np.round(c.round_hole(c.scale(4, 16)) * 1.2) * c.between(0, 0.3) * half
        along = (across + half + teeth) / (2 * half + 1)
        inside = above(along, 0, 0.1) * np.clip(c.between(1, 1.6) - along, 0, 1)
        c.shade(inside * shown * c.noise(c.scale(1, 4), 16) * c.between(0.03, 0.22))
    else:
        inside = np.clip(1 - (across / (half + 1)) ** 2, 0, 1) ** c.between(0.6, 1.5)
    chipped = np.exp(-np.abs(across) / (half * c.between(1, 3) + 1)) * (1 + 0.5 * c.ragged(8)) * c.between(0, 0.7)
    step = np.tanh(across / (half + 1)) * np.exp(-np.abs(across) / 30) * c.rng.normal(0, 0.35)
    c.relief += depth_px * (inside + chipped) + step * (2 + half.mean()) * shown
    c.shade(inside * shown * -c.scale(0.1, 1.3) * above(c.round_hole(32), c.between(-2, 0), 2))


def light_relief(c: WallDrawing) -> None:
    """A slope that faces the camera is bright and drawn out. One that faces away is dark, or hidden."""
    lean = c.scale(0.4, 1.6) * (1 + c.wave(c.between(0, 0.5)))
    down, round_ = np.gradient(blurred(c.relief, 0.5, 0.5))
    facing = (1 - lean * down + c.wave(c.between(0.2, 1)) * round_) / np.sqrt(1 + 0.5 * (down**2 + round_**2))
    hollow = np.maximum(c.relief - cv2.blur(c.relief, (15, 15)), 0)
    direct = c.between(0.25, 0.8)
    c.colour *= (1 - direct + direct * np.maximum(facing, 0) ** c.between(1, 1.6)) * np.exp(
        -hollow * c.scale(0.01, 0.15)
    )
    # Labels stay, since a fracture is picked at its mouth.
    seen_at = np.maximum.accumulate(ROWS - lean * (c.relief - c.relief.mean()) * c.between(0.3, 1), axis=0)
    apart = COLUMNS * np.float64(4 * HEIGHT_PX)  # so that all columns are one rising sequence
    rows = np.interp((ROWS + apart).T, (seen_at + apart).T.ravel(), (ROWS + apart).T.ravel()).T - apart
    maps = np.broadcast_to(COLUMNS, SHAPE).copy(), rows.clip(0, HEIGHT_PX - 1).astype(np.float32)
    c.colour = np.stack([cv2.remap(plane, *maps, cv2.INTER_LINEAR) for plane in c.colour])
    if c.chance(0.65):  # the lamp is behind the lens, so an edge's shadow shows beyond it
        hidden_px = np.clip(np.diff(maps[1], axis=0, prepend=maps[1][:1]) - 2, 0, 6)
        fading = np.exp(np.arange(-12, 1, dtype=np.float32) / c.scale(0.7, 5))
        shadow = cv2.filter2D(hidden_px, -1, fading[:, None], anchor=(0, len(fading) - 1))
        c.shade(np.minimum(shadow, 6) * above(c.round_hole(64), c.between(-2, 0), 2) * -c.between(0.04, 0.16))
