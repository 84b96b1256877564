"""The training loop."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from probe.training.classifier.batches import patch_labels
from probe.training.classifier.network import MASK_STRIDE
from probe.training.classifier.photographs import UNKNOWN, Labelled

MOMENTUM = 0.95
WEIGHT_DECAY = 0.03
ADAM_RATE_SHARE = 0.3
WARM_UP_STEPS = 50
DECAY_SHARE = 0.6  # of the steps, over which the rate falls to nothing
CRACK_PIXEL_WEIGHT = 2.0
PATCH_LOSS_WEIGHT = 0.7
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al., "Muon", 2024


def _orthogonalised(update: Any) -> Any:
    """A kernel's update with all its singular values brought near 1."""
    matrix = tf.reshape(update, (-1, update.shape[-1]))
    matrix /= tf.norm(matrix) + 1e-12
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(5):
        gram = tf.matmul(matrix, matrix, transpose_a=True)
        matrix = linear * matrix + matrix @ (cubic * gram + quintic * gram @ gram)
    return tf.reshape(matrix, update.shape)


class _Optimiser:
    """Muon for the hidden kernels, which Keras's own Muon leaves to Adam; Adam for the rest."""

    def __init__(self, weights: list[Any]) -> None:
        self._weights = weights
        self._momenta = {
            index: tf.Variable(tf.zeros(weight.shape))
            for index, weight in enumerate(weights)
            if len(weight.shape) == 4 and min(weight.shape[2:]) > 4
        }
        self._rest = [index for index in range(len(weights)) if index not in self._momenta]
        self._adam = keras.optimizers.Adam(beta_2=0.99)
        self._adam.build([weights[index] for index in self._rest])

    def apply(self, gradients: list[Any], rate: Any) -> None:
        gradients, _ = tf.clip_by_global_norm(gradients, 2.0)
        for index, momentum in self._momenta.items():
            ahead = gradients[index] + MOMENTUM * momentum.assign(MOMENTUM * momentum + gradients[index])
            weight = self._weights[index]
            weight.assign(weight * (1 - rate * WEIGHT_DECAY) - rate * _orthogonalised(ahead))
        self._adam.learning_rate.assign(rate * ADAM_RATE_SHARE)
        self._adam.apply([gradients[index] for index in self._rest])


def _loss(outputs: list[Any], mask: Any, cracked: Any, certain: Any) -> Any:
    """Cross-entropy and Dice on the known pixels, and cross-entropy on the unambiguous patches."""
    pixel_logits, patch_logits = (tf.cast(output, tf.float32) for output in outputs)
    crack, known = (
        tf.nn.avg_pool2d(tf.cast(pixels, tf.float32), MASK_STRIDE, MASK_STRIDE, "VALID")
        for pixels in (mask > UNKNOWN, mask != UNKNOWN)
    )
    entropy = tf.nn.weighted_cross_entropy_with_logits(crack, pixel_logits, CRACK_PIXEL_WEIGHT)
    found = tf.sigmoid(pixel_logits) * known
    # Crop by crop, or the wide cracks in a batch would drown its hairlines.
    overlap, total = (tf.reduce_sum(x, axis=(1, 2, 3)) for x in (found * crack, found + crack))
    dice = 1 - (2 * overlap + 50) / (total + 50)
    patch_entropy = tf.nn.sigmoid_cross_entropy_with_logits(cracked, patch_logits[..., 0])
    return (
        2 * tf.reduce_mean(entropy * known)
        + 0.5 * tf.reduce_mean(dice)
        + PATCH_LOSS_WEIGHT * tf.reduce_mean(patch_entropy * certain)
    )


def fit(network: Any, batches: Iterator[Labelled], steps: int, peak_rate: float) -> None:
    optimiser = _Optimiser(network.trainable_variables)

    def step(grey: Any, mask: Any, cracked: Any, certain: Any, rate: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = _loss(network(tf.cast(grey, tf.float32) / 255), mask, cracked, certain)
        optimiser.apply(tape.gradient(loss, network.trainable_variables), rate)
        return loss

    compiled = tf.function(step)
    progress = tqdm(islice(batches, steps), "training", total=steps, unit="batch", disable=None)
    for done, batch in enumerate(progress):
        rate = peak_rate * min(1, (done + 1) / WARM_UP_STEPS, (1 - done / steps) / DECAY_SHARE)
        labels = patch_labels(batch.mask)
        targets = (labels.cracked.astype(np.float32), labels.certain.astype(np.float32))
        loss = compiled(batch.grey[..., None], batch.mask[..., None], *targets, tf.constant(rate, tf.float32))
        progress.set_postfix(loss=f"{loss:.2f}", refresh=False)
