"""Export a Keras network as the int8 TFLite file that `models.runner.Model` runs."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from pipeline.records import Array


def export_int8(network: Any, samples: Iterable[Array], path: Path, shape: tuple[int, int] | None = None) -> None:
    """Quantise a network whose one input is a grey image of values 0-1.

    `samples` are typical uint8 images, from which the activations' ranges are taken. The file takes images of
    any size, unless `shape` (rows, columns) fixes one.
    """

    def representative() -> Iterator[list[Array]]:
        for grey in samples:
            yield [grey[None, :, :, None].astype(np.float32) / 255]

    image = keras.Input((*(shape or (None, None)), 1), batch_size=1)
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(image, network(image, training=False)))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = representative
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    path.write_bytes(converter.convert())


def depth_to_space(features: Any, factor: int = 2) -> Any:
    """The one way of enlarging a feature map that stays in XNNPACK when the image's size can change."""

    def output_shape(shape: tuple[Any, ...]) -> tuple[Any, ...]:
        batch, *sides, channels = shape
        return (batch, *(side and side * factor for side in sides), channels // factor**2)

    return keras.layers.Lambda(lambda x: tf.nn.depth_to_space(x, factor), output_shape=output_shape)(features)
