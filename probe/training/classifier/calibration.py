"""Make the patch probabilities mean what they say, on pictures that the net was not trained on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize

from pipeline.records import PATCH_PX, Array
from probe.training.classifier.batches import patch_labels
from probe.training.classifier.photographs import Labelled

# The pictures are of cracks in plain facades. Rock has fewer cracks, and more that looks like one.
WALL_ODDS = 0.25


def platt_scaling(logits: Array, cracked: Array) -> tuple[float, float]:
    """The slope and offset that, applied to the logits, make the labels likeliest."""

    def cross_entropy(line: Array) -> float:
        scaled = line[0] * logits.astype(float) + line[1]
        return float(np.mean(np.logaddexp(0, scaled) - cracked * scaled))

    slope, offset = minimize(cross_entropy, [1.0, 0.0]).x
    return float(slope), float(offset)


def calibrate(patch_layer: Any, network: Any, pictures: Sequence[Labelled]) -> None:
    """Fold the scaling into the network's last layer, so that the model file needs nothing beside it."""
    logits, cracked = [], []
    for picture in pictures:
        labels = patch_labels(picture.mask)
        rows, columns = np.multiply(labels.cracked.shape, PATCH_PX)
        _, patch_logits = network(picture.grey[None, :rows, :columns, None].astype(np.float32) / 255)
        logits.append(np.asarray(patch_logits)[0, ..., 0][labels.certain])
        cracked.append(labels.cracked[labels.certain])
    slope, offset = platt_scaling(np.concatenate(logits), np.concatenate(cracked))
    kernel, bias = patch_layer.get_weights()
    patch_layer.set_weights([slope * kernel, slope * bias + offset + np.log(WALL_ODDS)])
