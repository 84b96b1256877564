"""Locate cracks as scored boxes, with the network that tells them from scratches, pits and marker lines."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from models.runner import MODELS
from pipeline.cracks.classifier import CRACK_LEVEL, Classifier
from pipeline.fatigue.picture import Layer, square
from pipeline.records import Array

FAINT_LEVEL = 50  # of 255: a crack may be followed through pixels this probable, but not found in them
GAP_PX = 12  # pieces closer than this, on the layer that the network saw, are one crack
HALF_SCORE_PX = 25  # a speck this long scores half what a long crack would
LEAST_SCORE = 0.05
MOST_BOXES = 50


@dataclass(frozen=True)
class Box:
    """A located crack. Its edges are in the full picture's pixels."""

    left: int
    top: int
    right: int
    bottom: int
    score: float


@dataclass(frozen=True)
class Candidate:
    box: Box
    layer: Layer  # that the network saw
    window: tuple[slice, slice]  # on that layer
    probability: Array  # in the window, 0-255, and 0 on other cracks

    def points(self) -> Array:
        rows, columns = np.nonzero(self.probability >= CRACK_LEVEL)
        return self.layer.to_picture(np.c_[columns + self.window[1].start, rows + self.window[0].start])


class Locator:
    """Not thread-safe: give each thread its own."""

    def __init__(self, model: Path | None = None) -> None:
        # Changing a network's input size costs as much as running it, so each size has its own.
        self._whole, self._close = (Classifier(model or MODELS / "specimen.tflite") for _ in range(2))

    def probability(self, layer: Layer) -> Layer:
        return Layer(self._whole.classify(layer.image).pixels, layer.factor)

    def close_look(self, view: Array) -> Array:
        return self._close.classify(view).pixels


def find_candidates(layer: Layer, probability: Array) -> list[Candidate]:
    """The best first."""
    near = cv2.dilate((probability >= FAINT_LEVEL).view(np.uint8), square(GAP_PX))
    outlines, nesting = cv2.findContours(near, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    found = []
    for index, outline in enumerate(outlines):
        if nesting[0, index, 3] >= 0:  # the edge of a hole
            continue
        left, top, width, height = cv2.boundingRect(outline)
        window = np.s_[top : top + height, left : left + width]
        inside = np.zeros((height, width), np.uint8)
        cv2.drawContours(inside, outlines, index, 1, cv2.FILLED, hierarchy=nesting, maxLevel=1, offset=(-left, -top))
        own = probability[window] * inside
        core = (own >= CRACK_LEVEL).view(np.uint8)
        x, y, width, height = cv2.boundingRect(core)
        span_px = float(np.hypot(width, height))
        score = cv2.mean(own, core)[0] / 255 * span_px / (span_px + HALF_SCORE_PX)
        if score >= LEAST_SCORE:
            x, y, width, height = (layer.factor * cells for cells in (left + x, top + y, width, height))
            found.append(Candidate(Box(x, y, x + width, y + height, score), layer, window, own))
    return sorted(found, key=lambda candidate: -candidate.box.score)[:MOST_BOXES]
