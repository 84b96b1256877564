"""A MobileNet-style network with the wall classifier's outputs, to compare the shipped one with."""

from typing import Any

import keras
from keras import layers

from probe.training.classifier.network import INPUT_GAIN, STEM_WIDTH
from probe.training.quantise import depth_to_space

WIDTHS = (32, 64, 96, 128)  # at 1/4, 1/8, 1/16 and 1/32 of the image's size


def _separable(features: Any, width: int, stride: int = 1) -> Any:
    features = layers.DepthwiseConv2D(3, stride, "same", depthwise_initializer="he_normal")(features)
    return layers.Conv2D(width, 1, activation="relu", kernel_initializer="he_normal")(features)


def build_mobilenet() -> Any:
    grey = keras.Input((None, None, 1))
    features = layers.Rescaling(INPUT_GAIN, offset=-INPUT_GAIN / 2)(grey)
    features = layers.Conv2D(STEM_WIDTH, 4, 2, "same", activation="relu")(features)
    skips = []
    for width in WIDTHS:
        features = _separable(features, width, stride=2)
        features += _separable(features, width)
        skips.append(features)
    for skip, width in zip(skips[-2::-1], WIDTHS[-2::-1], strict=True):
        features = _separable(depth_to_space(layers.Conv2D(4 * width, 1)(features)) + skip, width)
    pixels = depth_to_space(layers.Conv2D(4, 1)(features))
    return keras.Model(grey, [pixels, layers.Conv2D(1, 1)(layers.MaxPooling2D(16)(features))])
