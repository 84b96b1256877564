"""Wall points seen in two frames, and how far apart the two frames' poses put them."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.geometry.cylinder import Pose, meet_wall
from pipeline.geometry.pose_state import DEPTH, ROLL, SCALE, TILT, TILT_X, TILT_Y, X, Y
from pipeline.records import Array

MEASURED = SCALE + 1  # the leading part of the state, on which a match depends


@dataclass(frozen=True)
class Matches:
    back: int  # how many keyframes before the newest the earlier frame is
    rays: Array  # (earlier and newest, points, 3), in each camera's frame
    whitening: Array  # (points, 2, 2): from a miss in radii, around and along the hole, to standard deviations


def misses(matches: Matches, pair: Array, radius_mm: float) -> tuple[Array, Array]:
    """Whitened misses, (points, 2), and their Jacobian, (2 × points, 2 × MEASURED), for a pair of states."""
    tilts = np.array([Pose(0, 0, 0, *state[TILT]).hole_from_camera.T for state in pair])
    directions = matches.rays @ tilts
    angle_rad, ahead_mm, range_mm = meet_wall(pair[:, None, :3] * (1, 1, 0), directions, radius_mm)
    scale = pair[:, SCALE, None]
    angles_rad, depths_mm = angle_rad + pair[:, ROLL, None], ahead_mm * scale + pair[:, DEPTH, None]
    # Misses are in radii: in millimetres, shrinking the hole would shrink them all.
    true_radius_mm = radius_mm * pair[1, SCALE]
    around = (angles_rad[1] - angles_rad[0] + math.pi) % math.tau - math.pi
    along = (depths_mm[1] - depths_mm[0]) / true_radius_mm

    # A ray that is moved slides along itself until it meets the wall again. So each measured direction counts
    # only for its part across the ray. Arrays from here are (frames, points, around and along).
    dx, dy, dz = (directions[..., axis, None] for axis in range(3))
    outward_x, outward_y = np.sin(angle_rad)[..., None], -np.cos(angle_rad)[..., None]
    by_angle, by_depth = matches.whitening[..., 0] / radius_mm, matches.whitening[..., 1] / true_radius_mm
    mx, my, mz = -outward_y * by_angle, outward_x * by_angle, by_depth * scale[..., None]
    slide = (mx * dx + my * dy + mz * dz) / np.maximum(outward_x * dx + outward_y * dy, 1e-3)
    gx, gy = mx - outward_x * slide, my - outward_y * slide

    jacobian = np.empty((2, MEASURED, *by_angle.shape))
    jacobian[:, X], jacobian[:, Y], jacobian[:, DEPTH], jacobian[:, ROLL] = gx, gy, by_depth, by_angle * radius_mm
    jacobian[:, TILT_X] = range_mm[..., None] * (dy * mz - dz * gy)
    jacobian[:, TILT_Y] = range_mm[..., None] * (dz * gx - dx * mz)
    jacobian[:, SCALE] = ahead_mm[..., None] * by_depth
    jacobian[1, SCALE] -= (along * radius_mm)[:, None] * by_depth
    jacobian[0] *= -1
    residuals = matches.whitening[..., 0] * around[:, None] + matches.whitening[..., 1] * along[:, None]
    return residuals, jacobian.reshape(2 * MEASURED, -1).T
