"""Pieces of true wall, paired with their mosaics."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.records import Array
from pipeline.wall.upsampling import CONTEXT_PX, FACTORS, doubled
from probe.sim.hole import random_hole
from probe.sim.wall import true_wall
from probe.training.classifier.fields import log_uniform
from probe.training.upsampler.filming import as_mosaic

BATCH_SIZE = 16
CORE_PX = 32  # of the mosaic, inside its context
MARGIN_PX = CONTEXT_PX + 2
SIDE_PX = CORE_PX + 2 * MARGIN_PX
ROCK_SHARE = 0.4
SMOOTHEST_SCALE = 1.2  # some walls are smooth in truth, and must not be sharpened


def rock_walls(rng: Generator, count: int) -> list[Array]:
    """Simulated rock, dense with cracks."""
    holes = (random_hole(int(rng.integers(2**31)), 0, 0.05, 20, 60, diameter_mm=46) for _ in range(count))
    return [cv2.cvtColor(true_wall(hole, 0, 0.05)[0], cv2.COLOR_BGR2GRAY) for hole in holes]


def random_crop(rng: Generator, wall: Array) -> Array:
    """Up to eight of the wall's pixels to each of the mosaic's; mostly two, the usual case."""
    side = min(round(SIDE_PX * rng.choice([2, log_uniform(rng, SMOOTHEST_SCALE, FACTORS[-1])])), *wall.shape)
    top, left = (rng.integers(length - side + 1) for length in wall.shape)
    crop = np.rot90(wall[top : top + side, left : left + side][:: rng.choice([-1, 1])], int(rng.integers(4)))
    crop = np.ascontiguousarray(crop, np.float32)
    mean = crop.mean()
    return np.asarray(np.clip((crop - mean) * log_uniform(rng, 0.6, 1.4) + rng.normal(128, 20), 0, 255), np.float32)


def _resized(image: Array, side: int) -> Array:
    interpolation = cv2.INTER_AREA if side <= len(image) else cv2.INTER_CUBIC
    return cv2.resize(image, (side, side), interpolation=interpolation)


def training_pair(rng: Generator, wall: Array) -> list[Array]:
    """The mosaic with its context, then what bicubic lacks of its core at each factor, on a scale of 0-1."""
    crop = random_crop(rng, wall)
    truths = [_resized(crop, SIDE_PX * factor) for factor in FACTORS]
    mosaic = as_mosaic(rng, truths[0])
    spare = MARGIN_PX - CONTEXT_PX
    pair, bicubic = [mosaic[spare:-spare, spare:-spare, None]], mosaic.astype(np.float32)
    for factor, truth in zip(FACTORS, truths, strict=True):
        bicubic, core = doubled(bicubic), slice(MARGIN_PX * factor, -MARGIN_PX * factor)
        pair.append((truth[core, core] - bicubic[core, core]) / 255)
    return pair


def batches(rng: Generator, rocks: Sequence[Array], photographs: Sequence[Array]) -> Iterator[list[Array]]:
    while True:
        sources = [rocks if rng.random() < ROCK_SHARE else photographs for _ in range(BATCH_SIZE)]
        pairs = [training_pair(rng, walls[int(rng.integers(len(walls)))]) for walls in sources]
        yield [np.array(part) for part in zip(*pairs, strict=True)]
