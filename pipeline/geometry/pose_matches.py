"""Wall points seen in two frames, and how far apart the two frames' poses put them."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.geometry.cylinder import meet_wall, rotations
from pipeline.geometry.pose_state import DEPTH, ROLL, SCALE
from pipeline.records import Array

MEASURED = SCALE + 1  # the leading part of the state, on which a match depends


@dataclass(frozen=True)
class Matches:
    back: int  # how many keyframes before the newest the earlier frame is
    rays: Array  # (earlier and newest, points, 3), in each camera's frame
    whitening: Array  # (points, 2, 2): from a miss in radii, around and along the hole, to standard deviations


def misses(matches: Matches, pair: Array, radius_mm: float) -> tuple[Array, Array]:
    """Whitened misses, (points, 2), and their Jacobian, (points, 2, 2 × MEASURED), for a pair of states."""
    unrolled = pair[:, :6].copy()
    unrolled[:, [DEPTH, ROLL]] = 0
    directions = matches.rays @ rotations(unrolled).transpose(0, 2, 1)
    angle_rad, ahead_mm, range_mm = meet_wall(unrolled[:, None, :3], directions, radius_mm)
    scale = pair[:, SCALE, None]
    turn_rad = np.diff(angle_rad + pair[:, ROLL, None], axis=0)[0]
    # Misses are in radii: in millimetres, shrinking the hole would shrink them all.
    mm_per_radius = radius_mm * np.array([1, pair[1, SCALE]])
    along = np.diff(ahead_mm * scale + pair[:, DEPTH, None], axis=0)[0] / mm_per_radius[1]
    residuals = matches.whitening @ np.stack([(turn_rad + math.pi) % math.tau - math.pi, along], axis=-1)[..., None]

    # A ray that is moved slides along itself until it meets the wall again, which projects each measured
    # direction onto the plane across the ray. Arrays are (frames, points, around and along).
    dx, dy, dz = np.moveaxis(directions, -1, 0)[..., None]
    sine, cosine, zero = np.sin(angle_rad), np.cos(angle_rad), np.zeros_like(angle_rad)
    mx, my, mz = (np.stack(parts, axis=-1) for parts in ((cosine, zero), (sine, zero), (zero, zero + scale)))
    outward_x, outward_y = sine[..., None], -cosine[..., None]
    slide = (mx * dx + my * dy + mz * dz) / np.maximum(outward_x * dx + outward_y * dy, 1e-3)
    gx, gy = mx - outward_x * slide, my - outward_y * slide

    jacobian = np.zeros((*gx.shape, MEASURED))
    jacobian[..., 0], jacobian[..., 1] = gx, gy
    jacobian[..., 3] = range_mm[..., None] * (dy * mz - dz * gy)
    jacobian[..., 4] = range_mm[..., None] * (dz * gx - dx * mz)
    jacobian[..., 0, ROLL], jacobian[..., 1, DEPTH], jacobian[..., 1, SCALE] = radius_mm, 1, ahead_mm
    jacobian[1, :, 1, SCALE] -= along * radius_mm
    return residuals[..., 0], matches.whitening / mm_per_radius @ np.concatenate([-jacobian[0], jacobian[1]], axis=-1)
