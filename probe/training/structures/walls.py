"""Whole drawn walls, and the batches that the network learns from."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.records import Array
from pipeline.structures.overview import LAYERS
from probe.training.structures import breaks, imaging, relief, rock
from probe.training.structures.canvas import WallDrawing

BATCH = 8


class LabelledWall(NamedTuple):
    """`labels` and `weights` are uint8, at half the picture's size, with a channel for each of LAYERS."""

    picture: Array
    labels: Array
    weights: Array


def _maybe(c: WallDrawing, *steps: tuple[float, Callable[[WallDrawing], None]]) -> None:
    for share, step in steps:
        if c.chance(share):
            step(c)


def draw_wall(rng: Generator, photographs: Sequence[Array] = ()) -> LabelledWall:
    push_rod = rng.random() < 0.7  # a slim, rough hole and a plain logger; otherwise a cored hole, well imaged
    c = WallDrawing(rng, in_relief=rng.random() < (0.5 if push_rod else 0.15))
    rock.paint_rock(c, photographs)
    if push_rod:
        _maybe(
            c, (0.08, rock.paint_bands), (0.3 if c.in_relief else 0.4, rock.paint_ripples), (0.25, rock.paint_rifling)
        )
    else:
        _maybe(c, (0.5, rock.paint_bands), (0.08, rock.paint_rifling), (0.1, rock.paint_breakouts))
    _maybe(
        c,
        (0.6 if push_rod else 0.3, rock.paint_stains),
        (0.25, lambda c: breaks.paint_vein(c, push_rod)),
        (0.2, breaks.paint_short_cracks),
        (0.05, breaks.paint_scratches),
        (0.09, breaks.paint_broken),
        (0.68, lambda c: breaks.paint_fractures(c, push_rod or c.chance(0.2))),
        (c.in_relief, relief.roughen),
        (c.in_relief, relief.light_relief),
        (0.09, breaks.paint_opening),
        (0.0 if push_rod else 0.2, breaks.paint_level_crack),
        (0.0 if push_rod else 0.1, rock.paint_casing),
        ((0.7 if c.in_relief else 0.35) if push_rod else 0.0, imaging.off_centre),
        ((0.1 if c.in_relief else 0.35) if push_rod else 0.0, imaging.stretch),
        (0.1 if push_rod else 0.0, imaging.crop),
        (0.1, imaging.obscure),
        (0.07, imaging.smear),
        (0.8 if push_rod else 0.1, imaging.stitch_slices),
        (0.55 if push_rod else 0.12, imaging.rule_seams),
        (0.45 if push_rod else 0.1, imaging.splice),
        (0.4, imaging.streak),
        (0.9 if push_rod else 0.4, imaging.light),
        (0.06, imaging.letter),
    )
    labels = np.dstack([halved(c.labels[name]) for name in LAYERS])
    weights = np.full_like(labels, 255)
    weights[..., :2] = halved(c.certain)[..., None]
    return LabelledWall(imaging.photograph(c), labels, weights)


def halved(plane: Array) -> Array:
    return cv2.convertScaleAbs(cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), alpha=255)


def varied(rng: Generator, example: LabelledWall) -> LabelledWall:
    """Turned about the hole, mirrored, and in other light."""
    turn = int(rng.integers(example.labels.shape[1]))
    way = np.s_[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
    picture, labels, weights = (
        np.roll(layer, turn * layer.shape[1] // example.labels.shape[1], axis=1)[way] for layer in example
    )
    gains = np.exp(rng.normal(0, 0.12) + rng.normal(0, 0.025, 3))
    curves = (np.arange(256)[:, None] / 255) ** np.exp(rng.normal(0, 0.15)) * gains * 255
    return LabelledWall(
        cv2.LUT(np.ascontiguousarray(picture), curves.clip(0, 255).astype(np.uint8)[None]), labels, weights
    )


def drawn_examples(rng: Generator, photographs: Sequence[Array] = ()) -> Iterator[LabelledWall]:
    while True:
        yield varied(rng, draw_wall(rng, photographs))


def batches(examples: Iterator[LabelledWall]) -> Iterator[list[Array]]:
    while True:
        yield [np.stack(layers) for layers in zip(*(next(examples) for _ in range(BATCH)), strict=True)]
