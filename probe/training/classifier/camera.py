"""What a picture suffers on its way to the classifier: light, optics, noise, JPEG and upsampling."""

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.records import Array
from probe.training.classifier.fields import log_uniform

_LEVELS = np.linspace(0, 1, 256)


def exposed(rng: Generator, grey: Array) -> Array:
    """Another gamma, contrast and brightness."""
    levels = _LEVELS ** log_uniform(rng, 0.7, 1.45)
    mean = levels[int(cv2.mean(grey)[0])]
    new_mean = 0.5 * mean + 0.5 * rng.uniform(0.15, 0.85)
    levels = new_mean + (levels - mean) * log_uniform(rng, 0.7, 1.5) * np.sqrt(new_mean / max(mean, 0.1))
    return cv2.LUT(grey, np.clip(255 * levels, 0, 255).round().astype(np.uint8))


def filmed(rng: Generator, grey: Array, coarseness: float) -> Array:
    """As seen by a camera whose pixels are `coarseness` of the wall's, and brought back to size."""
    rows, columns = grey.shape
    if coarseness > 1:
        # A forward-looking lens resolves the wall differently along the hole and round it.
        size = (round(columns / coarseness), round(rows / max(1, coarseness * rng.uniform(0.6, 1.2))))
        grey = cv2.resize(cv2.GaussianBlur(grey, (0, 0), coarseness * rng.uniform(0.3, 0.6)), size)
    if rng.random() < 0.5:
        grain = rng.integers(-100, 101, grey.shape, np.int8)
        grey = cv2.addWeighted(grey, 1, grain, log_uniform(rng, 0.01, 0.1), 0, dtype=cv2.CV_8U)
    if rng.random() < 0.4:
        jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])[1]
        grey = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    if rng.random() < 0.2:  # sharpened, by the camera or by the upsampler
        amount = rng.uniform(0.3, 1.2)
        grey = cv2.addWeighted(grey, 1 + amount, cv2.GaussianBlur(grey, (5, 5), 1.2), -amount, 0)
    return cv2.resize(grey, (columns, rows), interpolation=cv2.INTER_CUBIC)
