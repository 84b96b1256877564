"""Endless, seamless rock without cracks. Any rows can be made alone, and always come out the same."""

import cv2
import numpy as np

from pipeline.records import Array

BLOCK_ROWS = 64  # white noise is drawn in blocks, each with its own seed
OCTAVES = 7  # the coarsest has cells of 64 pixels, so widths are multiples of 64
MARGIN = 2  # what pyrUp reads beyond a row
UNIFORM_SD = 73.9  # of a random byte
ROCK_COLOURS_BGR = [
    (150, 152, 156),  # granite
    (128, 140, 172),  # pink granite
    (112, 146, 172),  # sandstone
    (158, 172, 178),  # limestone
    (112, 118, 110),  # basalt
    (118, 134, 122),  # greenstone
]


def white_noise(key: tuple[int, ...], first_row: int, rows: int, width: int) -> Array:
    """Rows of an endless field with mean 0 and standard deviation 1."""
    blocks = range(first_row // BLOCK_ROWS, (first_row + rows - 1) // BLOCK_ROWS + 1)
    data = b"".join(np.random.default_rng([*key, block % 2**32]).bytes(BLOCK_ROWS * width) for block in blocks)
    start = first_row % BLOCK_ROWS
    values = np.frombuffer(data, np.int8).reshape(-1, width)[start : start + rows]
    return values * np.float32(1 / UNIFORM_SD)


def fractal_noise(key: tuple[int, ...], weights: list[float], first_row: int, rows: int, width: int) -> Array:
    """The sum of octaves of noise, finest first, wrapping round the hole."""
    if len(weights) == 1:
        return white_noise((*key, 1), first_row, rows, width) * np.float32(weights[0])
    coarse_first = first_row // 2 - MARGIN
    coarse = fractal_noise(key, weights[1:], coarse_first, rows // 2 + 2 * MARGIN + 2, width // 2)
    enlarged = cv2.pyrUp(cv2.copyMakeBorder(coarse, 0, 0, MARGIN, MARGIN, cv2.BORDER_WRAP))
    start = first_row - 2 * coarse_first
    field: Array = enlarged[start : start + rows, 2 * MARGIN : -2 * MARGIN]
    if weights[0] == 0:
        return field
    octave = white_noise((*key, len(weights)), first_row, rows, width)
    return cv2.scaleAdd(octave, weights[0], field)


class Rock:
    """Mineral grains under mottling and bedding. Each seed is another rock."""

    def __init__(self, seed: int, width_px: int, mm_per_px: float) -> None:
        self._seed, self._width, self._mm_per_px = seed, width_px, mm_per_px
        rng = np.random.default_rng([seed, 0])
        cell_mm = mm_per_px * 2.0 ** np.arange(OCTAVES)

        grain_mm = np.exp(rng.uniform(np.log(0.4), np.log(2.0)))
        grains = np.exp(-0.5 * np.log2(cell_mm / grain_mm) ** 2)
        self._grain_weights = [0.0, *(grains[1:] / np.linalg.norm(grains[1:]))]
        self._minerals = _mineral_colours(rng)

        mottle = cell_mm ** rng.uniform(0.0, 0.35)
        self._shade_weights = list(mottle / np.linalg.norm(mottle) * rng.uniform(0.14, 0.24))

        self._bed_wavelengths_mm = np.exp(rng.uniform(np.log(25), np.log(900), 8))
        self._bed_phases = rng.uniform(0, 2 * np.pi, 8)
        self._bed_contrast = rng.uniform(0.01, 0.04)
        angles = np.linspace(0, 2 * np.pi, width_px, endpoint=False) + rng.uniform(0, 2 * np.pi)
        self._bed_rise_mm = np.cos(angles) * rng.uniform(0, 0.15) * width_px * mm_per_px

    def rows(self, first_row: int, rows: int) -> Array:
        """BGR, uint8."""
        grains = fractal_noise((self._seed, 1), self._grain_weights, first_row, rows, self._width)
        minerals = cv2.applyColorMap(_to_bytes(grains, 64, 128), self._minerals)
        shade = fractal_noise((self._seed, 2), self._shade_weights, first_row, rows, self._width)
        shade += self._bedding(first_row, rows)
        gain = cv2.cvtColor(_to_bytes(shade, 128, 128), cv2.COLOR_GRAY2BGR)
        return cv2.multiply(minerals, gain, scale=1 / 128)

    def _bedding(self, first_row: int, rows: int) -> Array:
        """Waves along dipping beds: sin(a + b), expanded so that one product makes the image."""
        wavenumbers = 2 * np.pi / self._bed_wavelengths_mm
        along = np.outer(np.arange(first_row, first_row + rows) * self._mm_per_px, wavenumbers)
        around = np.outer(wavenumbers, self._bed_rise_mm) + self._bed_phases[:, None]
        left = np.hstack([np.sin(along), np.cos(along)]) * self._bed_contrast
        right = np.vstack([np.cos(around), np.sin(around)])
        return np.asarray(left.astype(np.float32) @ right.astype(np.float32))


def _to_bytes(field: Array, scale: float, offset: float) -> Array:
    return cv2.addWeighted(field, scale, field, 0, offset, dtype=cv2.CV_8U)


def _mineral_colours(rng: np.random.Generator) -> Array:
    """A colour map in steps, which cuts smooth noise into grains with sharp edges."""
    base = np.array(ROCK_COLOURS_BGR[rng.integers(len(ROCK_COLOURS_BGR))])
    boundaries = np.sort(rng.normal(128, 30, 5))
    contrast = rng.uniform(0.05, 0.16)
    brightness = rng.permutation(np.linspace(-1.5, 1.5, 6))[:, None] * contrast
    colours = base * (1 + brightness + rng.normal(0, contrast / 4, (6, 3)))
    return np.asarray(np.clip(colours[np.searchsorted(boundaries, np.arange(256))], 0, 255), np.uint8)[:, None]
