"""The tip network, a small U-Net that marks the crack's centre line and the notch's root, and its training."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from numpy.random import Generator

from pipeline.fatigue.pairing import METAL_LEVEL
from pipeline.records import Array
from probe.training.optimising import minimise
from probe.training.quantise import depth_to_space, export_int8
from probe.training.specimen.tip_scenes import COLUMNS, ROWS, tip_scenes

WIDTHS = (16, 32, 48, 48)  # at 1/2, 1/4, 1/8 and 1/16 of the view's size
INPUT_GAIN = 6  # brings a hairline's contrast to about 1
BATCH_VIEWS = 24
NEW_VIEWS = 12  # in each batch: drawing a view costs as much as learning from it
VIEWS_KEPT = 3000
PEAK_RATE = 0.008
QUANTISING_VIEWS = 200
MAX_LOGIT = 8  # clipped here, so that int8 keeps fine steps near zero


def _convolved(features: Any, width: int, size: Any = 3, stride: Any = 1) -> Any:
    return layers.Conv2D(width, size, stride, "same", activation="relu", kernel_initializer="he_normal")(features)


def _build() -> Any:
    pair = keras.Input((None, None, 1))
    features = layers.Rescaling(INPUT_GAIN, offset=-INPUT_GAIN * METAL_LEVEL / 255)(pair)
    features = _convolved(features, 2 * WIDTHS[0], (8, 4), (4, 2))
    skips = [features := _convolved(features, WIDTHS[0], 1)]
    for width in WIDTHS[1:]:
        features = _convolved(features, width, stride=2)
        skips.append(features := _convolved(features, width, (3, 7) if len(skips) == len(WIDTHS) - 1 else 3))
    for skip, width in zip(skips[-2::-1], WIDTHS[-2::-1], strict=True):
        features = _convolved(depth_to_space(layers.Conv2D(4 * width, 1)(features)) + skip, width)
    bias = keras.initializers.Constant(-3)
    return keras.Model(pair, depth_to_space(layers.Conv2D(8, 1, bias_initializer=bias)(features)))


def _batches(rng: Generator, scenes: Iterator[tuple[Array, Array]]) -> Iterator[Sequence[Array]]:
    kept = deque(islice(scenes, BATCH_VIEWS), VIEWS_KEPT)
    while True:
        kept.extend(new := list(islice(scenes, NEW_VIEWS)))
        old = [kept[index] for index in rng.integers(len(kept), size=BATCH_VIEWS - NEW_VIEWS)]
        mirrored = [(pair.reshape(ROWS, 2, COLUMNS)[::-1].reshape(-1, COLUMNS), label[::-1]) for pair, label in old]
        pairs, labels = map(np.stack, zip(*new, *mirrored, strict=True))
        yield pairs[..., None], labels


def train_tip_network(rng: Generator, textures: Sequence[Array], steps: int, path: Path) -> None:
    scenes = tip_scenes(rng, textures)
    trained = _build()

    def loss(pairs: Any, labels: Any) -> Any:
        """Plain cross-entropy, so that the output is a true log-odds."""
        logits = tf.cast(trained(tf.cast(pairs, tf.float32) / 255), tf.float32)
        return 10 * tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels, logits))

    minimise(loss, trained, _batches(rng, scenes), steps, PEAK_RATE)
    keras.mixed_precision.set_global_policy("float32")
    network = _build()
    network.set_weights(trained.get_weights())
    clipped = keras.Model(network.input, layers.ReLU(2 * MAX_LOGIT)(network.output + MAX_LOGIT) - MAX_LOGIT)
    export_int8(clipped, [pair for pair, _ in islice(scenes, QUANTISING_VIEWS)], path)
