"""How sure a trace is, from what lies along it and beside it on the overview."""

from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.records import Array
from pipeline.structures.overview import OverviewWindow
from pipeline.structures.stacking import blurred, sample

BLANK = np.ones((15, 15), np.uint8)  # unseen wall this large is blank; less is a glint or a speck
BESIDE_PX = np.array([-24.0, -18.0, -12.0, 12.0, 18.0, 24.0])
MAX_CONTRAST = 0.25  # in log colour; a blacker crack is no more likely to be a plane
MIN_CONTRAST = 0.01
HUE_COUNTS = 3 * np.eye(3) - 2 / 3  # three times as much as brightness, since a rusty fill may be no darker
LEVEL_WITHIN_PX = 6.0
CONTRAST_POWER = 0.6
# The terms of the score's logit, chosen on the development walls.
BASE = 0.3
PER_SUPPORT = 7.0
PER_CLUTTER = -32.0
PER_CONTRAST = 2.4
PER_PROMINENCE = 4.0
PER_LEVEL = -4.0
SURE_SUPPORT = (0.7, 0.92)  # over which the network alone makes the score, however faint the trace


@dataclass(frozen=True)
class TraceEvidence:
    """Maps of one window."""

    lines: Array  # the network's probability of a fracture or a vein
    contrast: Array  # the logarithm of how much each pixel's colour differs from the wall round it
    seen: Array  # 0-1, and low where the wall is smeared or obscured

    @classmethod
    def of(cls, window: OverviewWindow) -> "TraceEvidence":
        lines = np.minimum(window.layer("fracture") + window.layer("vein"), 1)
        colour = cv2.transform(np.log(window.picture + np.float32(30)), HUE_COUNTS)
        unlike = np.sqrt(((blurred(colour, 1, 1) - blurred(colour, 5, 5)) ** 2) @ np.ones(3, np.float32))
        unlike = np.maximum(blurred(unlike, 1.5, 1.5), window.layer("open"))  # a wide opening is black all through
        blank = cv2.morphologyEx((~window.seen & (window.layer("open") < 0.5)).view(np.uint8), cv2.MORPH_OPEN, BLANK)
        lines[cv2.dilate(blank, BLANK) > 0] = 0  # the edge of blank wall is no trace
        clear = np.maximum(1 - window.layer("obscured") - window.layer("smeared"), 0)
        return cls(lines, np.log(np.minimum(unlike, MAX_CONTRAST) + MIN_CONTRAST), window.seen * clear)

    def judge(self, x: Array, y: Array, support: Array, weights: Array, scales: Array) -> tuple[Array, Array]:
        """For each row of `y`: how plainly it shows, which ranks rivals for one trace, and its score of 0-1.

        `support` is the part of `lines` along it that no better trace has taken. A true trace is on the network's map
        all the way round, and is plain to see. A chance one links stray lines, and a splice is dead level.
        """
        # The root makes a faint trace that goes all the way round worth more than a clear one that goes half way.
        found, contrast = (np.average(along, 1, weights) for along in (np.sqrt(support), sample(self.contrast, x, y)))
        beside = y[:, None] + scales[:, None] * BESIDE_PX[:, None]
        clutter, texture = (sample(layer, x, beside).mean(axis=(1, 2)) for layer in (self.lines, self.contrast))
        logit = BASE + PER_SUPPORT * found + PER_CLUTTER * clutter * (1 - found)
        logit += PER_CONTRAST * contrast + PER_PROMINENCE * (contrast - texture)
        logit += PER_LEVEL * np.exp(-np.ptp(y, axis=1) / LEVEL_WITHIN_PX)
        score = np.maximum(1 / (1 + np.exp(-logit)), np.interp(found, SURE_SUPPORT, (0, 1)))
        return found**2 * np.exp(CONTRAST_POWER * contrast), score
