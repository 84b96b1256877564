"""The structure network: ResNet-18 to stride 16, a wider look, and a thin decoder to half the picture's size."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from pipeline.records import Array
from pipeline.structures.overview import LAYERS
from probe.training.optimising import minimise
from probe.training.quantise import depth_to_space

WEIGHTS_FILE = "detector.npz"
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406])  # red, green, blue
IMAGENET_SD = np.array([0.229, 0.224, 0.225])
BATCH_NORM_EPSILON = 1e-5
LOSS_WEIGHTS = (6.0, 3.0, 0.8, 0.8, 0.6, 0.5, 0.5)  # in the order of LAYERS: lines cover few pixels
OVERLAP_WEIGHT = 0.5
RARE_LOGIT = -4.0
MAX_LOGIT = 8.0  # wider logits would waste the 256 steps of an int8 output


def _conv(x: Any, name: str, channels: int, size: int = 3, stride: int = 1, relu: bool = False) -> Any:
    if stride > 1 and size % 2 and size > 1:  # as the backbone was trained; Keras would pad one side only
        x = keras.layers.ZeroPadding2D(size // 2)(x)
    padding, activation = "same" if stride == 1 else "valid", "relu" if relu else None
    return keras.layers.Conv2D(channels, size, stride, padding, activation=activation, name=name)(x)


def _stage(x: Any, name: str, channels: int, stride: int) -> Any:
    for block in (f"{name}.0", f"{name}.1"):
        shortcut = x if stride == 1 else _conv(x, f"{block}.downsample.0", channels, 1, stride)
        x = _conv(_conv(x, f"{block}.conv1", channels, 3, stride, relu=True), f"{block}.conv2", channels)
        x, stride = keras.layers.ReLU()(x + shortcut), 1
    return x


def _enlarged(coarse: Any, fine: Any, name: str, channels: int) -> Any:
    x = depth_to_space(_conv(coarse, f"{name}.up", 4 * channels, 1)) + _conv(fine, f"{name}.side", channels, 1)
    return _conv(keras.layers.ReLU()(x), f"{name}.mix", channels, relu=True)


def build_network(precision: str = "float32") -> Any:
    """BGR of 0-1 in, a logit for each of LAYERS out."""
    keras.mixed_precision.set_global_policy(precision)
    picture = keras.Input((None, None, 3))
    stem = _conv(keras.layers.Rescaling(1, -0.5)(picture), "conv1", 64, 7, 2, relu=True)
    quarter = _stage(keras.layers.MaxPool2D(3, 2)(keras.layers.ZeroPadding2D(1)(stem)), "layer1", 64, 1)
    eighth = _stage(quarter, "layer2", 128, 2)
    sixteenth = _stage(eighth, "layer3", 256, 2)
    x = _conv(_conv(sixteenth, "wide.0", 96, 3, 2, relu=True), "wide.1", 96, relu=True)
    for fine, name, channels in ((sixteenth, "up16", 96), (eighth, "up8", 64), (quarter, "up4", 48)):
        x = _enlarged(x, fine, name, channels)
    x = keras.layers.ReLU()(_conv(x, "head.0", 48, 1) + _conv(stem, "head.side", 48, 2, 2))
    network = keras.Model(picture, depth_to_space(_conv(x, "head.1", 4 * len(LAYERS))))
    network.get_layer("conv1").trainable = False
    return network


def start_from_imagenet(network: Any, backbone: Mapping[str, Array]) -> None:
    """Take timm's ResNet-18 weights, with each batch norm folded into its convolution."""
    for layer in network.layers:
        if f"{layer.name}.weight" not in backbone:
            continue
        norm = layer.name.replace("conv", "bn").replace("downsample.0", "downsample.1")
        gain = backbone[f"{norm}.weight"] / np.sqrt(backbone[f"{norm}.running_var"] + BATCH_NORM_EPSILON)
        kernel = backbone[f"{layer.name}.weight"].transpose(2, 3, 1, 0) * gain
        bias = backbone[f"{norm}.bias"] - backbone[f"{norm}.running_mean"] * gain
        if layer.name == "conv1":
            kernel = kernel / IMAGENET_SD[:, None]
            bias = bias + np.einsum("yxio,i->o", kernel, 0.5 - IMAGENET_MEAN)
            kernel = kernel[:, :, ::-1]
        layer.set_weights([kernel, bias])
    kernel, bias = network.get_layer("head.1").get_weights()
    network.get_layer("head.1").set_weights([kernel / 10, bias + RARE_LOGIT])


def fit(network: Any, batches: Iterator[Sequence[Array]], steps: int, peak_rate: float) -> None:
    def loss(pictures: Any, labels: Any, weights: Any) -> Any:
        pictures, labels, weights = (tf.cast(each, tf.float32) / 255 for each in (pictures, labels, weights))
        logits = tf.cast(network(pictures, training=True), tf.float32)
        entropy = tf.nn.sigmoid_cross_entropy_with_logits(labels, logits) * weights
        excess = tf.nn.relu(tf.abs(logits) - MAX_LOGIT) ** 2
        found, lines = tf.sigmoid(logits[..., :2]) * weights[..., :2], labels[..., :2] * weights[..., :2]
        missed = tf.reduce_sum((found - lines) ** 2) / (tf.reduce_sum(found**2 + lines**2) + 20)
        return tf.reduce_sum(tf.reduce_mean(entropy + excess / 500, (0, 1, 2)) * LOSS_WEIGHTS) + OVERLAP_WEIGHT * missed

    minimise(loss, network, batches, steps, peak_rate)


def save_weights(network: Any, path: Path) -> None:
    np.savez_compressed(path, *(weight.astype(np.float16) for weight in network.get_weights()))


def load_weights(network: Any, path: Path) -> None:
    with np.load(path) as stored:
        network.set_weights([stored[name].astype(np.float32) for name in stored.files])
