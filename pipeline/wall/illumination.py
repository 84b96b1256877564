"""How a view is lit, learned from the wall as it slides by.

The ring light's fall-off, the lens's vignetting and the shading of an off-centre probe stay put in the picture,
while the rock moves through it. So the light is the mean of many frames, smoothed round the hole. A crack is in
too few of them, or too narrow, to count as shadow. A power-law gamma keeps all of this a plain product.
Colour is evened out in the same way, once the changes of automatic white balance have been taken out.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.records import Array
from pipeline.wall.fixtures import Fixtures
from pipeline.wall.view import CroppedFrame, View, polar_rays

RINGS = 40
SPOKES = 64
SMOOTHING_RAD = math.radians(25)
MAX_CORRECTION = 0.12  # in log brightness, so that a crack along the hole is not smoothed in
CORRECTIONS = 2
LIT_SHARE = 0.45  # of the brightest ring; dimmer ones beyond it are outside the lens's image circle
MIN_LIT_FIELD = 0.6
SOFT_EDGE_RINGS = 2
LIT_MEMORY = 0.9  # for each keyframe
EDGE_FADE_PX = 3  # of the thumbnail
FILL_PX = (21, 21)  # of the thumbnail
MID_GREY = 128
LEVEL_KEPT = 0.35  # as an exponent: a dark bed stays darker than a pale one
MAX_GAIN = 8.0
FAR_END_SHARE = 0.05
VEILED_SHARE = 0.6
SPAN_STEPS = 22
MEMORIES = 60
SAME_LIGHT_RAD = math.radians(2.5)
DARK_TINT_GREY = 6  # added to each colour, so that the noise of the dark has no tint
MAX_TINT = 0.7
DAYLIGHT_RINGS = 11  # how widely a hand-held camera's own tints are smoothed
MIN_WEIGHT = 1e-4


class Illumination(NamedTuple):
    """How one frame is lit."""

    rings: Array  # its brightness by angle from the axis (rows) and round it
    lit_rad: float  # the angle from the axis up to which there is a picture
    lit: Array  # a thumbnail that is 1 where there is a picture, and fades to 0 at its edges
    fixtures: Fixtures
    veiled: bool
    exposure: float  # against the first frame's; it drifts, so it only compares frames close together
    tints: Array  # as `rings`: the logarithms of blue and of red over green
    balance: Array  # of those two, as `exposure` is of brightness

    @property
    def usable(self) -> Array:
        """`lit`, less the fixtures as they are known by now."""
        return np.asarray(self.lit * self.fixtures.clear)


_MEMORY = np.dtype(
    [
        ("rings", np.float32, RINGS * SPOKES),
        ("tints", np.float32, 2 * RINGS * SPOKES),
        ("exposure", float),
        ("balance", float, 2),
        ("tilt_rad", float, 2),
        ("travel_mm", float),
        ("weight", float),
    ]
)


def _filled(image: Array, hidden: Array) -> Array:
    """With the mean of what lies round each hidden pixel."""
    if not hidden.any():
        return image
    hidden = hidden if image.ndim == 2 else hidden[..., None].repeat(3, axis=-1)
    shown = ~hidden + np.float32(1e-3)
    around = cv2.blur(image * shown, FILL_PX) / cv2.blur(shown, FILL_PX)
    return np.where(hidden, around, image)


class IlluminationModel:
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
        self._recent_rings: Array | None = None
        self._last: Illumination | None = None
        self._memories, self._remembered = np.zeros(MEMORIES, _MEMORY), 0  # the oldest is written over

    def illumination(self, picture: CroppedFrame, fixtures: Fixtures) -> Illumination:
        """Call with each keyframe in turn."""
        grey = picture.thumbnail.astype(np.float32)
        rings = self._rings(_filled(grey, fixtures.mask))
        recent = rings if self._recent_rings is None else self._recent_rings
        self._recent_rings = LIT_MEMORY * recent + (1 - LIT_MEMORY) * rings
        lit_rad = self._lit_rad(self._recent_rings)
        inside_px = np.minimum(self._border_px, (lit_rad - self._field_rad) * self._view.thumbnail_lens.fx)
        # Clear water or air is dark far down the hole. Muddy water throws the light back.
        inner = np.sort(self._rings(grey)[: RINGS // 2], axis=None)
        veiled = inner[round(FAR_END_SHARE * len(inner))] > VEILED_SHARE * self._profile(rings).max()
        lit = np.clip(inside_px / EDGE_FADE_PX, 0, 1)
        colour = cv2.resize(picture.colour, grey.shape[::-1]).astype(np.float32)
        logs = np.log(self._rings(_filled(colour, fixtures.mask)) + DARK_TINT_GREY)
        tints = np.stack([logs[..., 0] - logs[..., 1], logs[..., 2] - logs[..., 1]])
        exposure, balance = self._settings(rings, tints, lit_rad)
        self._last = Illumination(rings, lit_rad, lit, fixtures, bool(veiled), exposure, tints, balance)
        return self._last

    def remember(self, illumination: Illumination, tilt_rad: Array, travel_mm: float, clear_share: float) -> None:
        """Learn from a keyframe, unless the camera has not moved. A muddy frame says little of the light."""
        last = self._memories[(self._remembered - 1) % MEMORIES]
        stayed = self._remembered and travel_mm - last["travel_mm"] < self._view.step_mm / 2
        if stayed and np.hypot(*(tilt_rad - last["tilt_rad"])) < SAME_LIGHT_RAD:
            return
        light = illumination.rings.ravel(), illumination.tints.ravel(), illumination.exposure, illumination.balance
        self._memories[self._remembered % MEMORIES] = *light, tilt_rad, travel_mm, clear_share**4 + MIN_WEIGHT
        self._remembered += 1

    def gain(self, illumination: Illumination, tilt_rad: Array, travel_mm: float) -> Array:
        """A thumbnail of the factors for brightness, blue and red that even out the light, by the frames nearest
        in travel and tilt."""
        memories = self._memories[: self._remembered]
        spans = np.abs(memories["travel_mm"] - travel_mm) / (SPAN_STEPS * self._view.step_mm)
        weights = memories["weight"] * np.maximum(1 - spans, MIN_WEIGHT**2)
        weights /= 1 + (np.hypot(*(memories["tilt_rad"] - tilt_rad).T) / SAME_LIGHT_RAD) ** 4
        weights /= weights.sum()
        exposures = memories["exposure"] / illumination.exposure
        mean = ((weights / exposures).astype(np.float32) @ memories["rings"]).reshape(RINGS, SPOKES)
        log_mean = np.log(mean + 1)
        log_light = self._smoothed(log_mean)
        for _ in range(CORRECTIONS):
            log_light += self._smoothed(np.clip(log_mean - log_light, -MAX_CORRECTION, MAX_CORRECTION))
        target = MID_GREY * (self._profile(mean).max() * (weights @ exposures) / MID_GREY) ** LEVEL_KEPT
        gain = np.minimum(target * np.exp(-log_light), MAX_GAIN).astype(np.float32)
        gain = cv2.merge([gain, *self._colour_gains(illumination, memories, weights, mean)])
        wrapped = np.hstack([gain, gain[:, :1]])
        return cv2.remap(wrapped, *self._picture_maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def _rings(self, thumbnail: Array) -> Array:
        return cv2.remap(thumbnail, *self._polar_maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def _colour_gains(self, own: Illumination, memories: Array, weights: Array, light: Array) -> Array:
        """From the tint that this frame gives each part of the picture, to the mean tint of the wall nearby."""
        if self._view.hand_held:  # daylight comes and goes, so only the frame itself can say how it is lit
            tints = np.array([cv2.blur(each, (1, DAYLIGHT_RINGS)) for each in own.tints])
            mean = memories["tints"].mean(axis=0).reshape(tints.shape)
        else:
            mean = (weights.astype(np.float32) @ memories["tints"]).reshape(own.tints.shape)
            tints = mean + (own.balance - weights @ memories["balance"])[:, None, None]
        bright = light**2 * self._inside
        target = (mean * bright).sum(axis=(1, 2), keepdims=True) / (bright.sum() + 1e-6)
        return np.asarray(np.exp(np.clip(target - self._smoothed(tints), -MAX_TINT, MAX_TINT)), np.float32)

    def _settings(self, rings: Array, tints: Array, lit_rad: float) -> tuple[float, Array]:
        """A change of exposure, lamp or white balance shows in every ring at once, and a change of rock in a few."""
        if (last := self._last) is None:
            return 1.0, np.zeros(2)
        lit = slice(RINGS // 4, max(RINGS // 2, round(lit_rad / self._ring_rad)))
        brighter = np.log((self._profile(rings) + 1) / (self._profile(last.rings) + 1))
        changes = np.sort(np.vstack([brighter, self._profile(tints - last.tints)])[:, lit])
        least, median, most = changes[:, np.arange(1, 4) * changes.shape[1] // 4].T
        shared = np.where(least * most > 0, median, 0)
        return last.exposure * math.exp(shared[0]), last.balance + shared[1:]

    def _lit_rad(self, rings: Array) -> float:
        profile = self._profile(rings)
        dim = np.flatnonzero(profile >= LIT_SHARE * profile.max())[-1] + 1
        if dim == RINGS:
            return self._view.widest_rad
        return float(max((dim - SOFT_EDGE_RINGS) * self._ring_rad, MIN_LIT_FIELD * self._view.full_circle_rad))

    def _smoothed(self, rings: Array) -> Array:
        return np.asarray((rings * self._inside) @ self._smoothing / self._coverage)

    def _profile(self, rings: Array) -> Array:
        return np.asarray((rings * self._inside).sum(axis=-1) / np.maximum(self._inside.sum(axis=1), 1))
