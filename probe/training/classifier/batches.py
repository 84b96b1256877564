"""An endless, seeded supply of training crops, and the targets that go with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from pipeline.records import PATCH_PX, Array
from probe.training.classifier.camera import exposed, filmed
from probe.training.classifier.fields import log_uniform
from probe.training.classifier.photographs import UNKNOWN, Labelled, Photographs
from probe.training.classifier.scenes import any_of, synthetic_scene, viewed

CROP_PX = 192
BATCH_CROPS = 16
CRACKED_SHARE = 0.02  # of a patch's pixels; a patch with fewer, but some, is ambiguous
# A scene costs several crops' training to draw, so each is cropped several times before it is replaced.
SCENES_KEPT = 600
CROPS_PER_SCENE = 6
HAIRLINE_SHARE = 0.4
METU_SHARE = 0.1
FILMED_HAIRLINE_SHARE = 0.45  # noise and blur erase the faintest, which the net must also learn


@dataclass(frozen=True)
class PatchLabels:
    crack_share: Array
    cracked: Array
    certain: Array


def patch_labels(mask: Array) -> PatchLabels:
    """For the whole patches of a mask, or of a stack of masks."""
    rows, columns = (side // PATCH_PX for side in mask.shape[-2:])
    whole = mask[..., : rows * PATCH_PX, : columns * PATCH_PX]
    patches = whole.reshape(*mask.shape[:-2], rows, PATCH_PX, columns, PATCH_PX)
    crack_share = np.count_nonzero(patches > UNKNOWN, axis=(-3, -1)) / PATCH_PX**2
    cracked = crack_share >= CRACKED_SHARE
    return PatchLabels(crack_share, cracked, cracked | ~patches.any(axis=(-3, -1)))


def cropped(rng: Generator, picture: Labelled) -> Labelled:
    top, left = (rng.integers(side - CROP_PX + 1) for side in picture.grey.shape)
    window = np.s_[top : top + CROP_PX, left : left + CROP_PX]
    return Labelled(picture.grey[window], picture.mask[window])


def batch_of(rng: Generator, crops: Sequence[Labelled]) -> Labelled:
    """The crops stacked, each turned, flipped and exposed at random."""
    pairs = []
    for crop in crops:
        pair = np.rot90(np.stack([exposed(rng, crop.grey), crop.mask]), int(rng.integers(4)), axes=(1, 2))
        pairs.append(pair[:, ::-1] if rng.random() < 0.5 else pair)
    return Labelled(*np.stack(pairs, axis=1))


def mixed_crops(rng: Generator, photographs: Photographs) -> Iterator[Labelled]:
    """Photographs and synthetic scenes, in the shares that the shipped model was trained on."""
    scenes = [synthetic_scene(rng, photographs) for _ in range(SCENES_KEPT)]
    metu = photographs.wide + photographs.clear
    while True:
        choice = rng.random()
        if choice < HAIRLINE_SHARE and photographs.hairlines:
            crop = viewed(rng, any_of(rng, photographs.hairlines), log_uniform(rng, 0.7, 1.45), CROP_PX)
            if rng.random() < FILMED_HAIRLINE_SHARE:
                crop = Labelled(filmed(rng, crop.grey, rng.choice([1, rng.uniform(1.1, 2)])), crop.mask)
            yield crop
        elif choice > 1 - METU_SHARE and metu:
            crop = viewed(rng, any_of(rng, metu), log_uniform(rng, 0.35, 2), CROP_PX)
            yield Labelled(filmed(rng, crop.grey, 1), crop.mask)
        else:
            if rng.random() < 1 / CROPS_PER_SCENE:
                scenes[rng.integers(SCENES_KEPT)] = synthetic_scene(rng, photographs)
            yield cropped(rng, any_of(rng, scenes))


def batches(rng: Generator, crops: Iterator[Labelled]) -> Iterator[Labelled]:
    while True:
        yield batch_of(rng, [next(crops) for _ in range(BATCH_CROPS)])
