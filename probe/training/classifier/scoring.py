"""How well a classifier's patches agree with labelled pictures."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pipeline.cracks.classifier import THRESHOLD, Classifier
from pipeline.cracks.neighbours import confirmed, roles
from pipeline.records import Array
from probe.training.classifier.batches import patch_labels
from probe.training.classifier.photographs import Labelled


@dataclass(frozen=True)
class Judged:
    """One entry for each unambiguous patch."""

    crack_share: Array
    cracked: Array
    probability: Array
    called: Array  # after the neighbour rule


def judge(classifier: Classifier, pictures: Iterable[Labelled]) -> Judged:
    parts = []
    for picture in pictures:
        labels, probability = patch_labels(picture.mask), classifier.classify(picture.grey).patches
        called, scored = confirmed(roles(probability >= THRESHOLD)), np.nonzero(labels.certain)
        parts.append([values[scored] for values in (labels.crack_share, labels.cracked, probability, called)])
    return Judged(*map(np.concatenate, zip(*parts, strict=True)))
