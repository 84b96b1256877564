"""A plane's orientation: from its sinusoid to the hole's frame, and between that and the world.

Angles round the wall run clockwise looking down the hole, from the high side. For a vertical hole, give the
bearing of the wall's 0° as the azimuth.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pipeline.geometry.bearings import wrap_bearing
from pipeline.geometry.path import hole_frame
from pipeline.records import Array

LEVEL_DEG = 1e-4  # a plane flatter than this has no dip direction
ANY_DIRECTION_SD_DEG = 360 / math.sqrt(12)


@dataclass(frozen=True)
class Orientation:
    """Dip and dip direction. The direction is NaN for a level plane, and where there is no north."""

    dip_deg: float
    direction_deg: float

    @classmethod
    def from_pole(cls, pole: Array) -> "Orientation":
        """From either normal of the plane, as (east, north, up)."""
        return cls(*map(float, _angles_deg(np.asarray(pole))))

    @property
    def pole(self) -> Array:
        """The upward unit normal, as (east, north, up)."""
        return poles(self.dip_deg, self.direction_deg)

    @property
    def strike_deg(self) -> float:
        """By the right-hand rule."""
        return (self.direction_deg - 90) % 360


def angle_between_deg(first: Orientation, second: Orientation) -> float:
    return math.degrees(math.acos(min(abs(float(first.pole @ second.pole)), 1.0)))


def apparent_dip_deg(amplitude_mm: float, diameter_mm: float) -> float:
    """The amplitude is half the sinusoid's height from crest to trough."""
    return math.degrees(math.atan2(2 * amplitude_mm, diameter_mm))


def sinusoid_amplitude_mm(apparent_dip_deg: float, diameter_mm: float) -> float:
    return diameter_mm / 2 * math.tan(math.radians(apparent_dip_deg))


def apparent_dip_sd_deg(amplitude_mm: ArrayLike, amplitude_sd_mm: ArrayLike, radius_mm: ArrayLike) -> Array:
    """Also the standard deviation of alpha."""
    return np.asarray(np.degrees(np.multiply(amplitude_sd_mm, radius_mm) / np.hypot(radius_mm, amplitude_mm) ** 2))


def to_apparent(true: Orientation, inclination_deg: float, azimuth_deg: float) -> Orientation:
    return Orientation.from_pole(_world_from_apparent(inclination_deg, azimuth_deg).T @ true.pole)


def true_angles_deg(
    apparent_dip_deg: ArrayLike, deepest_deg: ArrayLike, inclination_deg: ArrayLike, azimuth_deg: ArrayLike
) -> tuple[Array, Array]:
    """The true dips and dip directions of any number of planes."""
    dip_deg, direction_deg = _angles_deg(_true_poles(apparent_dip_deg, deepest_deg, inclination_deg))
    return dip_deg, wrap_bearing(direction_deg + np.asarray(azimuth_deg))


def true_sd_deg(
    apparent_dip_deg: ArrayLike,
    deepest_deg: ArrayLike,
    inclination_deg: ArrayLike,
    apparent_dip_sd_deg: ArrayLike,
    deepest_sd_deg: ArrayLike,
    inclination_sd_deg: float = 0.0,
    azimuth_sd_deg: float = 0.0,
) -> tuple[Array, Array]:
    """Standard deviations of the true dips and dip directions, from independent errors.

    `deepest_sd_deg` includes the error of the high side. That of a bearing belongs in `azimuth_sd_deg`.
    """
    dip, deepest, inclination = np.asarray(apparent_dip_deg), np.nan_to_num(deepest_deg), np.asarray(inclination_deg)
    pole = _true_poles(dip, deepest, inclination)
    moved_poles = [
        _true_poles(dip + np.asarray(apparent_dip_sd_deg), deepest, inclination),
        _true_poles(dip, deepest + np.asarray(deepest_sd_deg), inclination),
        _true_poles(dip, deepest, inclination + inclination_sd_deg),
    ]
    true_dip, direction = np.nan_to_num(_angles_deg(pole))
    dip_sd, sideways_sd = (
        np.degrees(np.linalg.norm(((np.array(moved_poles) - pole) * way).sum(axis=-1), axis=0))
        for way in (poles(true_dip + 90, direction), poles(90.0, direction + 90))  # down the dip, along the strike
    )
    direction_sd = sideways_sd / np.sin(np.radians(np.maximum(true_dip, LEVEL_DEG)))
    return dip_sd, np.minimum(np.hypot(direction_sd, azimuth_sd_deg), ANY_DIRECTION_SD_DEG)


def poles(dip_deg: ArrayLike, direction_deg: ArrayLike) -> Array:
    """Upward unit normals, as (east, north, up) along the last axis."""
    dip, direction = np.broadcast_arrays(np.radians(dip_deg), np.radians(direction_deg))
    direction = np.where(dip < math.radians(LEVEL_DEG), 0.0, direction)
    return np.stack([np.sin(dip) * np.sin(direction), np.sin(dip) * np.cos(direction), np.cos(dip)], axis=-1)


def poles_of(planes: Iterable[Orientation]) -> Array:
    """A row for each."""
    return poles(*np.reshape([(plane.dip_deg, plane.direction_deg) for plane in planes], (-1, 2)).T)


def _angles_deg(normals: Array) -> tuple[Array, Array]:
    east, north, up = np.moveaxis(normals * np.where(normals[..., 2:] >= 0, 1, -1), -1, 0)
    dip_deg = np.degrees(np.arctan2(np.hypot(east, north), up))
    return dip_deg, np.where(dip_deg < LEVEL_DEG, np.nan, wrap_bearing(np.degrees(np.arctan2(east, north))))


def _true_poles(apparent_dip_deg: ArrayLike, deepest_deg: ArrayLike, inclination_deg: ArrayLike) -> Array:
    """In a hole whose azimuth is north."""
    return np.asarray(
        (_world_from_apparent(inclination_deg, 0) @ poles(apparent_dip_deg, deepest_deg)[..., None])[..., 0]
    )


def _world_from_apparent(inclination_deg: ArrayLike, azimuth_deg: float) -> Array:
    """Apparent angles treat the hole's right as east, its high side as north and up the hole as up."""
    along, high_side, right = hole_frame(inclination_deg, azimuth_deg)
    return np.stack([right, high_side, -along], axis=-1)
