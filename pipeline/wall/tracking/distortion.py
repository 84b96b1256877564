"""The distortion network: from one frame to the error of its plain unwrap, and so to the camera's pose.

The plain unwrap takes the camera as centred and straight. Its rows are at fixed angles from the lens's axis, so
the network sees every lens and diameter alike, and works in hole radii.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from models.runner import Model
from pipeline.geometry.cylinder import Pose, rays_to_wall
from pipeline.geometry.lens.model import LensModel
from pipeline.records import Array

UNWRAP_SHAPE = (64, 192)
UNWRAP_FIELD_DEG = (2.0, 66.0)
CELL_SHAPE = (8, 16)
FIELD_SHAPE = (7, 16)  # the row of cells nearest the axis looks too far to have a place on the wall
MIN_SHARE_SEEN = 0.5  # of a row, for it to be used
WORKING_FOCAL_PX = 80  # larger pictures are shrunk to this, so that the unwrap does not alias

LOG_BRIGHTNESS = np.log(np.arange(256) + 2).astype(np.float32)
MIDDLE_LEVEL = 144
LEVELS_PER_LOG = 110
FALLOFF_KEPT = 0.2
DETAIL_SD_PX = 2.0
DETAIL_WINDOW_PX = (25, 9)
DETAIL_FLOOR = 0.008
DETAIL_CONTRAST = 0.1
SEAM_PX = 24

MIN_FALLOFF = 0.2  # in log brightness; a frame with less shows mud or darkness, not a lit hole
UNINFORMED_ERROR = 0.15
FIT_ROUNDS = 4
# The pose's standard deviations for each unit of the error that the network expects; see its card.
OFFSET_SD_PER_ERROR = 2.6
TILT_SD_PER_ERROR = 0.4


def _rays(shape: tuple[int, int]) -> Array:
    """Through the centres of the unwrap's pixels or cells."""
    rows, columns = ((np.arange(side) + 0.5) / side for side in shape)
    field, angle = np.meshgrid(np.radians(np.interp(rows, (0, 1), UNWRAP_FIELD_DEG)), columns * math.tau, indexing="ij")
    return np.stack([np.sin(field) * np.sin(angle), -np.sin(field) * np.cos(angle), np.cos(field)], axis=-1)


FIELD_RAYS = _rays(CELL_SHAPE)[-FIELD_SHAPE[0] :]
PLAIN_ANGLE_RAD, PLAIN_AHEAD, PLAIN_RANGE = rays_to_wall(Pose(), 1, FIELD_RAYS)


def displacement_field(pose: Pose, radius_mm: float) -> Array:
    """How far each cell truly lies from its plain place, (rows, columns, around and along), over its range."""
    angle_rad, ahead_mm, _ = rays_to_wall(pose._replace(z_mm=0), radius_mm, FIELD_RAYS)
    around = (angle_rad - PLAIN_ANGLE_RAD + math.pi) % math.tau - math.pi
    return np.stack([around, ahead_mm / radius_mm - PLAIN_AHEAD], axis=-1) / PLAIN_RANGE[..., None]


def _pose(values: Array, radius_mm: float = 1) -> Pose:
    x, y, tilt_x, tilt_y = map(float, values)
    return Pose(x * radius_mm, y * radius_mm, 0, tilt_x, tilt_y)


_FIELD_PER_POSE = np.array([displacement_field(_pose(step), 1).ravel() * 1e4 for step in np.eye(4) / 1e4])
_POSE_PER_FIELD = np.linalg.pinv(_FIELD_PER_POSE)


def fit_pose(field: Array, radius_mm: float) -> Pose:
    """The offset and tilt whose displacement field is nearest to this one."""
    values = field.ravel() @ _POSE_PER_FIELD
    for _ in range(FIT_ROUNDS - 1):
        values += (field - displacement_field(_pose(values), 1)).ravel() @ _POSE_PER_FIELD
    return _pose(values, radius_mm)


class PlainUnwrap:
    """Makes the network's input from frames of one lens."""

    def __init__(self, lens: LensModel) -> None:
        # Whole factors take OpenCV's fast path.
        self._shrink = max(1, round(lens.fx / WORKING_FOCAL_PX))
        u, v = lens.project(*np.moveaxis(_rays(UNWRAP_SHAPE).astype(np.float32), -1, 0))
        self._seen = lens.contains(u, v, self._shrink)
        self._seen[self._seen.mean(1) < MIN_SHARE_SEEN] = False
        self._maps = [(pixels + 0.5) / self._shrink - 0.5 for pixels in (u, v)]

    def _log_brightness(self, grey: Array) -> Array:
        step = self._shrink
        rows, columns = (side // step for side in grey.shape)
        small = cv2.resize(grey[: rows * step, : columns * step], (columns, rows), interpolation=cv2.INTER_AREA)
        u, v = self._maps
        return cv2.remap(cv2.LUT(small, LOG_BRIGHTNESS), u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def __call__(self, grey: Array) -> Array:
        """Fit both clues into a byte: shading round the hole, and the shear of the texture. Unseen rows are 0.

        Most of the fall-off along the hole is taken out, and fine detail is brought to one contrast.
        """
        log_brightness, seen = self._log_brightness(grey), self._seen
        falloff = (log_brightness * seen).sum(1, keepdims=True) / np.maximum(seen.sum(1, keepdims=True), 1)
        flat: Array = np.where(seen, log_brightness - falloff, 0).astype(np.float32)
        flat = cv2.copyMakeBorder(flat, 0, 0, SEAM_PX, SEAM_PX, cv2.BORDER_WRAP)
        shading = cv2.GaussianBlur(flat, (0, 0), DETAIL_SD_PX)
        detail = flat - shading
        contrast = cv2.blur(np.abs(detail), DETAIL_WINDOW_PX) + DETAIL_FLOOR
        both = (shading + detail * DETAIL_CONTRAST / contrast)[:, SEAM_PX:-SEAM_PX]
        levels = MIDDLE_LEVEL + LEVELS_PER_LOG * (both + FALLOFF_KEPT * (falloff - falloff.max()))
        return np.asarray(np.clip(levels, 1, 255) * seen.any(1, keepdims=True), np.uint8)


class PosePrior(NamedTuple):
    """Offset and tilt in the camera's own frame, so with no roll or depth. Deviations are for each axis."""

    pose: Pose
    offset_sd_mm: float
    tilt_sd_rad: float


class DistortionNet:
    def __init__(self, lens: LensModel, radius_mm: float) -> None:
        self._unwrap, self._radius_mm = PlainUnwrap(lens), radius_mm
        self._model = Model.shipped("distortion")

    def field(self, grey: Array) -> tuple[Array, float]:
        """The frame's `displacement_field`, and the error that the network expects in it."""
        unwrap = self._unwrap(grey)
        rows = unwrap.mean(axis=1)[unwrap[:, 0] > 0]
        if not rows.size or np.ptp(rows) < MIN_FALLOFF * FALLOFF_KEPT * LEVELS_PER_LOG:
            return np.zeros((*FIELD_SHAPE, 2), np.float32), UNINFORMED_ERROR
        field, log_error = self._model(unwrap)
        return field, math.exp(log_error.mean())

    def estimate(self, grey: Array) -> PosePrior:
        field, error = self.field(grey)
        radius_mm = self._radius_mm
        return PosePrior(fit_pose(field, radius_mm), OFFSET_SD_PER_ERROR * error * radius_mm, TILT_SD_PER_ERROR * error)
