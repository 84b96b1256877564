"""The hole's path by minimum curvature: a circular arc from each survey station to the next.

Vectors are east, north, up, in float64. Inclination is from straight down, azimuth clockwise from north.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pipeline.errors import UnusableInputError
from pipeline.geometry.bearings import wrap_bearing
from pipeline.records import Array

VERTICAL_WITHIN_DEG = 5.0
MAX_DOGLEG_DEG = 179.0  # between opposite directions, no one arc is the shortest
PLUMB_WITHIN_RAD = 1e-9


class HoleFrame(NamedTuple):
    """Unit vectors. `right` is a quarter turn clockwise from `high_side`, looking down the hole."""

    tangent: Array
    high_side: Array
    right: Array


def hole_frame(inclination_deg: ArrayLike, azimuth_deg: ArrayLike) -> HoleFrame:
    """In a hole that goes straight down, the high side is the bearing `azimuth_deg`."""
    tilt, bearing = np.broadcast_arrays(np.radians(inclination_deg), np.radians(azimuth_deg))
    east, north = np.sin(bearing), np.cos(bearing)
    across, down = np.sin(tilt), np.cos(tilt)
    return HoleFrame(
        tangent=np.stack([across * east, across * north, -down], axis=-1),
        high_side=np.stack([down * east, down * north, across], axis=-1),
        right=np.stack([north, -east, np.zeros_like(east)], axis=-1),
    )


def _arc_step(start: Array, end: Array, length_m: Array) -> Array:
    """The chord of an arc of the given length between two tangents."""
    middle = start + end
    chord_m = length_m * np.sinc(_dogleg_rad(start, end) / (2 * np.pi))
    return np.asarray(middle * (chord_m / np.linalg.norm(middle, axis=-1))[..., None])


def _dogleg_rad(start: Array, end: Array) -> Array:
    # Unlike the arccosine of a dot product, this keeps its precision for small angles.
    apart, together = np.linalg.norm(end - start, axis=-1), np.linalg.norm(end + start, axis=-1)
    return np.asarray(2 * np.arctan2(apart, together))


class HolePath:
    """Position and direction at any depth. Past the end stations the hole runs straight.

    A survey that starts below the collar is tied to it: a hole that is near vertical at its first station
    starts vertical, and any other starts in that station's direction.
    """

    def __init__(self, depth_m: ArrayLike, inclination_deg: ArrayLike, azimuth_deg: ArrayLike) -> None:
        stations = np.column_stack([depth_m, inclination_deg, azimuth_deg]).astype(float)
        if not len(stations) or not np.isfinite(stations).all():
            raise UnusableInputError("A survey needs stations that each have a depth and a direction.")
        if (np.diff(stations[:, 0]) <= 0).any():
            raise UnusableInputError("Survey depths must increase. Sort the stations and remove repeats.")
        first_m, first_inclination_deg, first_azimuth_deg = stations[0]
        if first_m > 0 and first_inclination_deg < VERTICAL_WITHIN_DEG:
            stations = np.vstack([(0, 0, first_azimuth_deg), stations])

        self._depth_m, inclinations, self._azimuth_deg = stations.T
        self._tangents = hole_frame(inclinations, self._azimuth_deg).tangent
        starts, ends = self._tangents[:-1], self._tangents[1:]
        self._doglegs_rad = np.append(_dogleg_rad(starts, ends), 0.0)
        if self._doglegs_rad.max() > np.radians(MAX_DOGLEG_DEG):
            raise UnusableInputError(
                f"The survey turns back on itself after {self._depth_m[self._doglegs_rad.argmax()]:g} m. "
                "Check the directions there."
            )
        steps = _arc_step(starts, ends, np.diff(self._depth_m))
        self._positions = np.vstack([np.zeros(3), np.cumsum(steps, axis=0)])
        self._positions -= self.position(0.0)

    @classmethod
    def straight(cls, inclination_deg: float, azimuth_deg: float) -> "HolePath":
        return cls([0.0], [inclination_deg], [azimuth_deg])

    def position(self, depth_m: ArrayLike) -> Array:
        """Metres east, north and up from the collar."""
        station, along_m, tangent = self._locate(depth_m)
        return np.asarray(self._positions[station] + _arc_step(self._tangents[station], tangent, along_m))

    def direction(self, depth_m: ArrayLike) -> tuple[Array, Array]:
        """Inclination and azimuth in degrees. Where the hole is plumb, the azimuth is the last station's."""
        station, _, tangent = self._locate(depth_m)
        east, north, up = np.moveaxis(tangent, -1, 0)
        across = np.hypot(east, north)
        azimuth = np.degrees(np.arctan2(east, north))
        azimuth = np.where(across > PLUMB_WITHIN_RAD, azimuth, self._azimuth_deg[station])
        return np.degrees(np.arctan2(across, -up)), wrap_bearing(azimuth)

    def frame(self, depth_m: ArrayLike) -> HoleFrame:
        return hole_frame(*self.direction(depth_m))

    def _locate(self, depth_m: ArrayLike) -> tuple[Array, Array, Array]:
        """The station above each depth, the distance from it and the tangent."""
        depth = np.asarray(depth_m, dtype=float)
        last = len(self._depth_m) - 1
        station = np.clip(np.searchsorted(self._depth_m, depth, side="right") - 1, 0, last)
        along_m = depth - self._depth_m[station]
        share = np.clip(along_m / np.diff(self._depth_m, append=np.inf)[station], 0, 1)[..., None]
        half_turns = self._doglegs_rad[station][..., None] / np.pi
        # Spherical interpolation, written with sinc so that a straight length needs no special case.
        behind = (1 - share) * np.sinc((1 - share) * half_turns) * self._tangents[station]
        ahead = share * np.sinc(share * half_turns) * self._tangents[np.minimum(station + 1, last)]
        return station, along_m, (behind + ahead) / np.sinc(half_turns)
