"""Enlarge the mosaic with a Laplacian pyramid: each doubling is bicubic plus the network's residual."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from models.runner import Model
from pipeline.records import Array

FACTORS = (2, 4, 8)
CONTEXT_PX = 6  # input pixels on each side that an output pixel depends on
TILE_COLUMNS = 160  # XNNPACK keeps 500 bytes of pointers for each input pixel


def doubled(image: Array) -> Array:
    return cv2.resize(image, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)


class Upsampler:
    """Not thread-safe: give each thread its own."""

    def __init__(self, factor: int) -> None:
        if factor not in FACTORS:
            raise ValueError(f"the upsampler enlarges by {FACTORS}, not by {factor}")
        self._model = Model.shipped(f"upsampler-x{factor}")

    def __call__(self, image: Array) -> Array:
        """Grey or BGR, uint8. The network sees luminance; the same residual in every channel keeps the colour."""
        coloured = image.ndim == 3
        for residual in self._residuals(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if coloured else image):
            image = cv2.add(doubled(image), cv2.merge([residual] * 3) if coloured else residual, dtype=cv2.CV_8U)
        return image

    def _residuals(self, grey: Array) -> Iterator[Array]:
        """For each doubling in turn. All tiles are one size, since a change of size is slow."""
        columns = grey.shape[1]
        step = math.ceil(columns / math.ceil(columns / TILE_COLUMNS))
        padded = np.pad(grey, ((CONTEXT_PX, CONTEXT_PX), (CONTEXT_PX, CONTEXT_PX + -columns % step)), "symmetric")
        tiles = [self._model.quantised(padded[:, at : at + step + 2 * CONTEXT_PX]) for at in range(0, columns, step)]
        for factor, parts in zip(FACTORS, zip(*map(reversed, tiles), strict=True), strict=False):
            codes = np.hstack([part.codes for part in parts])[:, : factor * columns]
            yield cv2.LUT(codes, np.clip((parts[0].levels * 255).round(), -128, 127).astype(np.int8))
