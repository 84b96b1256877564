"""The classifier's net: a small U-Net with a second head that scores each 64x64 patch.

Memory traffic, not arithmetic, sets its speed, so only one thin layer works at half size and none at full.
"""

from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from probe.training.quantise import depth_to_space

STEM_WIDTH = 16
BRIGHTNESS_FILTERS = 2
WIDTHS = (16, 32, 64, 64)  # at 1/4, 1/8, 1/16 and 1/32 of the image's size
MASK_STRIDE = 2  # the pixel logits come at half size
INPUT_GAIN = 8  # brings a wall's usual contrast to about 1
WEIGHTS_FILE = "classifier.npz"  # the float weights, from which `probe train` starts
PATCH_LOGITS = "patch_logits"


def _without_brightness(kernel: Any) -> Any:
    """Make most first-layer filters blind to brightness, which would swamp a faint hairline in int8."""
    blind = tf.cast(tf.range(STEM_WIDTH) >= BRIGHTNESS_FILTERS, kernel.dtype)
    return kernel - blind * tf.reduce_mean(kernel, axis=(0, 1), keepdims=True)


def _convolved(features: Any, width: int, size: int = 3, stride: int = 1, **options: Any) -> Any:
    return layers.Conv2D(width, size, stride, "same", activation="relu", kernel_initializer="he_normal", **options)(
        features
    )


def _doubled(features: Any, width: int) -> Any:
    return depth_to_space(layers.Conv2D(4 * width, 1)(features))


def build_network(widths: tuple[int, ...] = WIDTHS) -> Any:
    """Grey 0-1 in, with sides that are multiples of 64; pixel logits and patch logits out."""
    grey = keras.Input((None, None, 1))
    features = layers.Rescaling(INPUT_GAIN, offset=-INPUT_GAIN / 2)(grey)
    features = layers.Conv2D(STEM_WIDTH, 4, 2, "same", activation="relu", kernel_constraint=_without_brightness)(
        features
    )
    skips = []
    for width in widths:
        features = _convolved(features, width, stride=2)
        features = _convolved(features, width)
        skips.append(features)
    for skip, width in zip(skips[-2:0:-1], widths[-2:0:-1], strict=True):
        features = _convolved(_doubled(features, width) + skip, width)
    features = _convolved(_doubled(features, widths[0]) + skips[0], STEM_WIDTH)

    patches = _convolved(layers.MaxPooling2D(4)(features), 32, 1)
    patches = _convolved(patches, 32, 4, stride=4)
    return keras.Model(grey, [_doubled(features, 1), layers.Conv2D(1, 1, name=PATCH_LOGITS)(patches)])


def save_weights(network: Any, path: Path) -> None:
    with path.open("wb") as file:
        np.savez_compressed(file, *(weights.astype(np.float16) for weights in network.get_weights()))


def load_weights(network: Any, path: Path) -> None:
    with np.load(path) as archive:
        network.set_weights([weights.astype(np.float32) for weights in archive.values()])
