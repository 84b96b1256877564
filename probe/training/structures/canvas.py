"""A drawn piece of wall with its labels, and the random fields that it is painted from. All wrap round the hole."""

import math
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.records import Array
from pipeline.structures.overview import LAYERS, RADIUS_PX, WIDTH_PX

HEIGHT_PX = 224
SHAPE = (HEIGHT_PX, WIDTH_PX)
ROWS = np.arange(HEIGHT_PX, dtype=np.float32)[:, None]
COLUMNS = np.arange(WIDTH_PX, dtype=np.float32)
ANGLES = COLUMNS / np.float32(RADIUS_PX)
FIELD_ROWS = 2048


@cache
def _field(octave_across: int, octave_along: int) -> Array:
    white = np.random.default_rng([octave_across, octave_along]).standard_normal((FIELD_ROWS, WIDTH_PX))
    along, across = np.fft.fftfreq(FIELD_ROWS)[:, None] * 2**octave_along, np.fft.rfftfreq(WIDTH_PX) * 2**octave_across
    field = np.fft.irfft2(np.fft.rfft2(white) * np.exp(-3 * (along**2 + across**2)), white.shape)
    return np.tile(field / field.std(), 2).astype(np.float32)


def above(field: Array, level: float, softness: float) -> Array:
    """1 where the field is over the level and 0 where under, with an edge `softness` wide."""
    return np.asarray(np.clip((field - level) / softness + 0.5, 0, 1))


def blurred(plane: Array, across_px: float, along_px: float) -> Array:
    return cv2.GaussianBlur(plane, (0, 0), across_px, sigmaY=along_px)


class WallDrawing:
    """`colour` is blue, green and red planes of 0-1. `certain` weighs the labels of the two kinds of line.

    `relief` is how far the wall lies outside its cylinder, in pixels. It shows only on a wall that is `in_relief`.
    """

    def __init__(self, rng: Generator, in_relief: bool = False) -> None:
        self.rng, self.in_relief = rng, in_relief
        self.relief: Array = np.zeros(SHAPE, np.float32)
        self.colour: Array = np.zeros((3, *SHAPE), np.float32)
        self.labels: dict[str, Array] = {name: np.zeros(SHAPE, np.float32) for name in LAYERS}
        self.certain: Array = np.ones(SHAPE, np.float32)

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def scale(self, low: float, high: float) -> float:
        """As likely in each octave."""
        return math.exp(self.between(math.log(low), math.log(high)))

    def sign(self) -> int:
        return 1 if self.chance(0.5) else -1

    def count(self, low: int, high: int) -> range:
        return range(self.rng.integers(low, high + 1))

    def noise(self, across_px: float, along_px: float | None = None) -> Array:
        """Of unit deviation, with features of about these sizes."""
        octaves = (min(max(round(math.log2(size)), 0), 7) for size in (across_px, along_px or across_px))
        top, left = self.rng.integers(FIELD_ROWS - HEIGHT_PX), self.rng.integers(WIDTH_PX)
        return _field(*octaves)[top : top + HEIGHT_PX, left : left + WIDTH_PX]

    def ragged(self, across_px: float, along_px: float | None = None) -> Array:
        """Noise with finer detail on it."""
        along_px = along_px or across_px
        fine = self.noise(across_px / 4, along_px / 4) * self.between(0.1, 0.5)
        return self.noise(across_px, along_px) * 0.9 + fine + self.noise(2) * self.between(0, 0.15)

    def round_hole(self, size_px: float) -> Array:
        """Noise that changes only with the column."""
        return np.asarray(self.noise(size_px, 1)[0])

    def along_hole(self, size_px: float) -> Array:
        """Noise that changes only with the row."""
        return self.noise(1, size_px)[:, :1]

    def wave(self, amplitude_px: float, turns: int = 1) -> Array:
        return np.asarray(amplitude_px * np.cos(turns * ANGLES + self.between(0, math.tau)))

    def interval(self, shortest_px: float, longest_px: float, wander_px: float, softness_px: float) -> Array:
        """1 over some length of the hole, which ends in uneven edges."""
        rows = ROWS + self.wave(wander_px) + self.ragged(32) * (wander_px / 3) - self.between(0, HEIGHT_PX)
        return above(-np.abs(rows), -self.scale(shortest_px, longest_px) / 2, softness_px)

    def tint(self, level: float, warmth: float, green: float = 0.0) -> Array:
        """A colour. Warmth runs from blue through grey at 0 to rust at 0.5."""
        return (level * np.exp([-warmth - green, green, 0.8 * warmth - green])).astype(np.float32)[:, None, None]

    def paint(self, colour: Array, cover: Array) -> None:
        self.colour += (colour - self.colour) * cover

    def shade(self, log_gain: Array) -> None:
        self.colour *= np.exp(log_gain)

    def mark(self, label: str, cover: Array) -> None:
        np.maximum(self.labels[label], cover, out=self.labels[label])

    def hide(self, cover: Array) -> None:
        """Nothing that was labelled shows under this."""
        for plane in self.labels.values():
            plane *= 1 - cover

    @property
    def level(self) -> float:
        return float(self.colour[:, ::8, ::8].mean())
