"""What the camera and the mosaic do to a piece of wall.

A few frames see it at a slant, each through the lens's blur, the sensor's noise and the codec; they are then resampled
and averaged. Compression erases faint texture and keeps edges, which no plain blur imitates.
"""

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.records import Array
from probe.training.classifier.fields import log_uniform

CAMERA_PIXEL_SIZE = (0.7, 1.6)  # round the hole, in mosaic pixels
SLANT = (0.8, 1.5)  # how much longer a pixel is along the hole
LENS_BLUR_PX = (0.35, 1.0)  # with the pixel's own width
FRAMES = (2, 6)
SENSOR_NOISE = (0.5, 3.0)
JPEG_QUALITY = (45, 101)
MISPLACED_PX = 0.12  # by the tracker, in mosaic pixels
JPEG_BLOCK_PX = 8


def as_mosaic(rng: Generator, truth_x2: Array) -> Array:
    """From float32 truth at twice the mosaic's resolution to the uint8 mosaic."""
    pixel_size = log_uniform(rng, *CAMERA_PIXEL_SIZE) * np.array([1, rng.uniform(*SLANT)])
    around_px, along_px = 2 * pixel_size * rng.uniform(*LENS_BLUR_PX)
    blurred = cv2.GaussianBlur(truth_x2, (0, 0), around_px, sigmaY=along_px)
    noise, quality = log_uniform(rng, *SENSOR_NOISE), int(rng.integers(*JPEG_QUALITY))
    frames = [_filmed(rng, blurred, pixel_size, noise, quality) for _ in range(rng.integers(*FRAMES))]
    return np.asarray(np.mean(frames, axis=0).round(), np.uint8)


def _filmed(rng: Generator, blurred_x2: Array, pixel_size: Array, noise: float, quality: int) -> Array:
    """One frame's view, put back on the mosaic's pixels."""
    size = np.array(blurred_x2.shape[::-1]) // 2
    start = -rng.uniform(2, 2 + JPEG_BLOCK_PX, 2) * pixel_size
    mosaic_from_frame = np.column_stack([np.diag(pixel_size), start])
    seen_from = 2 * mosaic_from_frame
    seen_from[:, 2] += 0.5 + 2 * rng.normal(0, MISPLACED_PX, 2)
    frame_size = ((size - start) / pixel_size + 3).astype(int).tolist()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    frame = cv2.warpAffine(blurred_x2, seen_from, frame_size, flags=flags, borderMode=cv2.BORDER_REFLECT)
    noisy = np.clip(frame + rng.normal(0.5, noise, frame.shape), 0, 255).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    decoded = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    return cv2.warpAffine(decoded, mosaic_from_frame, size.tolist())
