"""Enlarge the mosaic with a Laplacian pyramid: each doubling is bicubic plus the network's residual."""

import cv2
import numpy as np

from models.runner import Model
from pipeline.records import Array

FACTORS = (2, 4, 8)
CONTEXT_PX = 6  # input pixels on each side that an output pixel depends on


def doubled(image: Array) -> Array:
    return cv2.resize(image, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)


class Upsampler:
    """Not thread-safe: give each thread its own."""

    def __init__(self, factor: int, model: Model | None = None) -> None:
        if factor not in FACTORS:
            raise ValueError(f"the upsampler enlarges by {FACTORS}, not by {factor}")
        self._model = model or Model.shipped(f"upsampler-x{factor}")

    def __call__(self, image: Array) -> Array:
        """Grey or BGR, uint8. The network sees luminance; the same residual in every channel keeps the colour."""
        coloured = image.ndim == 3
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if coloured else image
        padded: Array = cv2.copyMakeBorder(grey, CONTEXT_PX, CONTEXT_PX, CONTEXT_PX, CONTEXT_PX, cv2.BORDER_REFLECT)
        for codes, levels in reversed(self._model.quantised(padded)):
            residual = cv2.LUT(codes, np.clip((levels * 255).round(), -128, 127).astype(np.int8))
            if coloured:
                residual = cv2.merge([residual] * 3)
            image = cv2.add(doubled(image), residual, dtype=cv2.CV_8U)
        return image
