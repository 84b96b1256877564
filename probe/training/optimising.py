"""The training loop that every network shares."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import keras
import tensorflow as tf
from tqdm import tqdm

from pipeline.records import Array

MOMENTUM = 0.95
WEIGHT_DECAY = 0.03
ADAM_RATE_SHARE = 0.3
WARM_UP_STEPS = 50
DECAY_SHARE = 0.6  # of the steps, over which the rate falls to nothing
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al., "Muon", 2024
CHARBONNIER_EPSILON = 1e-3


def make_repeatable(seed: int) -> None:
    """Call before building a network. More threads would change the order of sums."""
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    keras.utils.set_random_seed(seed)


def charbonnier(difference: Any) -> Any:
    return tf.sqrt(difference**2 + CHARBONNIER_EPSILON**2)


def _orthogonalised(update: Any) -> Any:
    """A kernel's update with all its singular values brought near 1."""
    matrix = tf.reshape(update, (-1, update.shape[-1]))
    matrix = tf.cast(matrix / (tf.norm(matrix) + 1e-12), keras.mixed_precision.global_policy().compute_dtype)
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(5):
        gram = tf.matmul(matrix, matrix, transpose_a=True)
        matrix = linear * matrix + matrix @ (cubic * gram + quintic * gram @ gram)
    return tf.reshape(tf.cast(matrix, update.dtype), update.shape)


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


def minimise(
    loss: Callable[..., Any], network: Any, batches: Iterator[Sequence[Array]], steps: int, peak_rate: float
) -> None:
    """`loss` takes the arrays of one batch, as tensors."""
    optimiser = _Optimiser(network.trainable_variables)

    def step(batch: Sequence[Any], rate: Any) -> Any:
        with tf.GradientTape() as tape:
            value = loss(*batch)
        optimiser.apply(tape.gradient(value, network.trainable_variables), rate)
        return value

    compiled = tf.function(step)
    progress = tqdm(islice(batches, steps), "training", total=steps, unit="batch", disable=None)
    for done, batch in enumerate(progress):
        rate = peak_rate * min(1, (done + 1) / WARM_UP_STEPS, (1 - done / steps) / DECAY_SHARE)
        progress.set_postfix(loss=f"{compiled(batch, tf.constant(rate, tf.float32)):.3g}", refresh=False)
