"""How a view is lit, learned from the wall as it slides by.

The ring light's fall-off, the lens's vignetting and the shading of an off-centre probe stay put in the picture,
while the rock moves through it. So the light is the mean of many frames, smoothed round the hole. A crack is in
too few of them, or too narrow, to count as shadow. A power-law gamma keeps all of this a plain product.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from pipeline.records import Array
from pipeline.wall.view import Picture, View, polar_rays

RINGS, SPOKES = 40, 64
SMOOTHING_RAD = math.radians(25)
LARGEST_CORRECTION = 0.12  # in log brightness, so that a crack along the hole is not smoothed in
CORRECTIONS = 2
LIT_SHARE = 0.45  # of the brightest ring; dimmer ones beyond it are outside the lens's image circle
LEAST_LIT_FIELD = 0.6
EDGE_FADE_PX = 3  # of the thumbnail
MID_GREY = 128
LEVEL_KEPT = 0.35  # as an exponent: a dark bed stays darker than a pale one
LARGEST_GAIN = 8.0
VEILED_SHARE = 0.6


class Light:
    def __init__(self, view: View) -> None:
        self._view, lens = view, view.thumbnail_lens
        self._ring_rad = view.widest_rad / (RINGS - 1)
        spokes_rad = np.arange(SPOKES) * math.tau / SPOKES
        u, v = lens.project(*polar_rays(np.arange(RINGS)[:, None] * self._ring_rad, spokes_rad))
        self._polar_maps = u.astype(np.float32), v.astype(np.float32)
        self._inside = lens.contains(u, v).astype(np.float32)
        apart_rad = (spokes_rad[:, None] - spokes_rad + math.pi) % math.tau - math.pi
        self._smoothing = np.exp(-0.5 * (apart_rad / SMOOTHING_RAD) ** 2).astype(np.float32)
        self._coverage = np.maximum(self._inside @ self._smoothing, 1e-12)

        x, y, z = np.moveaxis(np.nan_to_num(lens.rays(), nan=-1), -1, 0)
        self._field_rad = np.arccos(z)
        self._picture_maps = (np.arctan2(x, -y) / math.tau % 1 * SPOKES, self._field_rad / self._ring_rad)
        rows, columns = (np.minimum(np.arange(side), np.arange(side)[::-1]) for side in z.shape)
        self._border_px = np.minimum(rows[:, None], columns).astype(np.float32)

    def rings(self, picture: Picture) -> Array:
        """A frame's brightness by angle from the axis (rows) and round it."""
        grey = picture.thumbnail.astype(np.float32)
        return cv2.remap(grey, *self._polar_maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def lit_rad(self, rings: Array) -> float:
        """The angle from the axis up to which there is a picture."""
        profile = self._profile(rings)
        dim = np.flatnonzero(profile >= LIT_SHARE * profile.max())[-1] + 1
        if dim == RINGS:
            return self._view.widest_rad
        return float(max((dim - 2) * self._ring_rad, LEAST_LIT_FIELD * self._view.full_circle_rad))

    def usable(self, lit_rad: float) -> Array:
        """A thumbnail that is 1 where the picture can be used, fading to 0 at its edges."""
        inside_px = np.minimum(self._border_px, (lit_rad - self._field_rad) * self._view.thumbnail_lens.fx)
        return np.asarray(np.clip(inside_px / EDGE_FADE_PX, 0, 1), np.float32)

    def veiled(self, rings: Array) -> bool:
        """Clear water or air is dark far down the hole. Muddy water throws the light back."""
        inner = np.sort(rings[: RINGS // 2], axis=None)
        return bool(inner[len(inner) // 20] > VEILED_SHARE * self._profile(rings).max())

    def gain(self, rings: Sequence[Array], weights: Array) -> Array:
        """A thumbnail of the factors that even out the light of these frames."""
        mean = np.tensordot(weights / weights.sum(), np.array(rings), 1).astype(np.float32)
        log_mean = np.log(mean + 1)
        log_light = self._smoothed(log_mean)
        for _ in range(CORRECTIONS):
            log_light += self._smoothed(np.clip(log_mean - log_light, -LARGEST_CORRECTION, LARGEST_CORRECTION))
        target = MID_GREY * (self._profile(mean).max() / MID_GREY) ** LEVEL_KEPT
        gain = np.minimum(target * np.exp(-log_light), LARGEST_GAIN).astype(np.float32)
        wrapped = np.hstack([gain, gain[:, :1]])
        return cv2.remap(wrapped, *self._picture_maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def _smoothed(self, rings: Array) -> Array:
        return np.asarray((rings * self._inside) @ self._smoothing / self._coverage)

    def _profile(self, rings: Array) -> Array:
        return np.asarray((rings * self._inside).sum(axis=1) / np.maximum(self._inside.sum(axis=1), 1))
