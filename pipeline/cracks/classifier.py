"""Find cracks in a grey image: a probability for each pixel, and one for each 64x64 patch."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from models.runner import Model
from pipeline.errors import UnusableInputError
from pipeline.records import PATCH_PX, Array

THRESHOLD = 0.5  # a patch this probable or more is cracked
CRACK_LEVEL = 128  # and so is a pixel at this level or more
CONTEXT_ROWS = 64  # of real wall that a strip needs above and below, for its edges not to show
TILE_PX = 1024


@dataclass(frozen=True)
class Classification:
    pixels: Array  # uint8 probability, the image's size
    patches: Array  # float32 probability on the grid from the top left; part patches at the edges count

    def mask(self) -> Array:
        """255 on a crack, 0 elsewhere."""
        return cv2.threshold(self.pixels, CRACK_LEVEL - 1, 255, cv2.THRESH_BINARY)[1]


class Classifier:
    """The shipped net, or one made by `probe train`. Not thread-safe: give each thread its own."""

    def __init__(self, path: Path | None = None) -> None:
        try:
            self._model = Model.shipped("classifier") if path is None else Model(path)
            outputs = self._model(np.zeros((PATCH_PX, PATCH_PX), np.uint8))
            if len(outputs) != 2 or outputs[1].size != 1:
                raise ValueError("it does not score patches")
        except (ValueError, RuntimeError, ZeroDivisionError) as error:
            raise UnusableInputError(
                f"{path} is not a crack classifier ({str(error).strip()}). Name one made by `probe train`."
            ) from error

    def classify(self, grey: Array, wrap: bool = False) -> Classification:
        """With `wrap`, the image is a wall whose right edge meets its left."""
        rows, columns = grey.shape
        pixels = np.empty(grey.shape, np.uint8)
        patches = np.empty((_patch_count(rows), _patch_count(columns)), np.float32)
        spans_across = _spans(columns, wrap)
        for down in _spans(rows, wrap=False):
            band = grey[down.source]
            for across in spans_across:
                tile_pixels, tile_patches = self._classify_tile(band.take(across.source, axis=1))
                pixels[down.pixels, across.pixels] = tile_pixels[down.tile_pixels, across.tile_pixels]
                patches[down.patches, across.patches] = tile_patches[down.tile_patches, across.tile_patches]
        return Classification(pixels, patches)

    def _classify_tile(self, tile: Array) -> tuple[Array, Array]:
        pixel_logits, patch_logits = self._model.quantised(tile)
        coarse = cv2.LUT(pixel_logits.codes[..., 0], np.round(255 * _sigmoid(pixel_logits.levels)).astype(np.uint8))
        patches = _sigmoid(patch_logits.levels)[patch_logits.codes[..., 0]]
        return cv2.resize(coarse, tile.shape[::-1], interpolation=cv2.INTER_LINEAR), patches


@dataclass(frozen=True)
class _Span:
    """One tile along one axis: where it is read from, and which part of its result goes where."""

    source: Array
    pixels: slice
    patches: slice
    tile_pixels: slice
    tile_patches: slice


def _spans(length: int, wrap: bool) -> list[_Span]:
    """Tiles with context wherever the image goes on. All are one size, since a change costs as much as a tile."""
    whole = _patch_count(length) * PATCH_PX
    step = _patch_count(math.ceil(whole / max(1, round(whole / TILE_PX)))) * PATCH_PX
    size = step + 2 * CONTEXT_ROWS if wrap else min(step + 2 * CONTEXT_ROWS, whole)
    source = np.pad(np.arange(length), (0, whole - length), "symmetric")
    spans = []
    for start in range(0, length, step):
        first = start - CONTEXT_ROWS if wrap else min(max(start - CONTEXT_ROWS, 0), whole - size)
        stop = min(start + step, length)
        spans.append(
            _Span(
                source=np.arange(first, first + size) % length if wrap else source[first : first + size],
                pixels=slice(start, stop),
                patches=slice(start // PATCH_PX, _patch_count(stop)),
                tile_pixels=slice(start - first, stop - first),
                tile_patches=slice((start - first) // PATCH_PX, _patch_count(stop - first)),
            )
        )
    return spans


def _patch_count(length: int) -> int:
    return -(-length // PATCH_PX)


def _sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)
