"""What the image stages hand to each other and to the store, all at raw depth and raw angle.

Raw depth is the capture's own, before the datum. Raw angle runs clockwise looking down the hole, from the top
of the picture at the first frame.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Role = Literal["", "suppressed", "end", "middle", "intersection"]

PATCH_PX = 64
STRIP_ROWS = 512
MIN_SCORE = 0.5  # a pick that scores this or more counts; one that scores less waits for a person


@dataclass(frozen=True)
class WallGrid:
    """The wall's pixels. Row 0's top edge is at raw depth 0, so rows can be negative; columns wrap."""

    diameter_mm: float
    mm_per_px: float  # along the hole
    width_px: int
    camera_mm_per_px: float  # what the camera really resolves, which limits stated widths

    @classmethod
    def for_hole(cls, diameter_mm: float, mm_per_px: float, camera_mm_per_px: float) -> "WallGrid":
        patches = max(1, round(math.pi * diameter_mm / mm_per_px / PATCH_PX))
        return cls(diameter_mm, mm_per_px, patches * PATCH_PX, camera_mm_per_px)

    @property
    def around_mm_per_px(self) -> float:
        return math.pi * self.diameter_mm / self.width_px

    @property
    def m_per_row(self) -> float:
        return self.mm_per_px / 1000

    @property
    def deg_per_column(self) -> float:
        return 360 / self.width_px


@dataclass(frozen=True)
class WallStrip:
    """STRIP_ROWS rows of wall, starting at row `index * STRIP_ROWS`."""

    index: int
    image: Array  # BGR, uint8
    seen: Array  # bool for each pixel; False where dark, glaring, muddy or missed


@dataclass(frozen=True)
class TrackPoint:
    """Where the camera was. Values that no sensor gives are NaN."""

    time_s: float
    depth_m: float  # of the lens
    roll_deg: float  # raw angle of the picture's top, unwrapped
    roll_sd_deg: float  # of the raw angle here, against the first frame's
    offset_mm: float = math.nan  # from the hole's axis
    inclination_deg: float = math.nan  # of the hole, not of the probe in it
    high_side_deg: float = math.nan  # raw angle of the hole's high side
    high_side_sd_deg: float = math.nan
    azimuth_change_deg: float = math.nan  # of the hole, since the first frame, by the gyro


@dataclass(frozen=True)
class Crack:
    """One connected trace network."""

    branches: list[Array]  # polylines of (depth_m, angle_deg); angles are continuous across the seam
    length_mm: float
    width_mm: float
    max_width_mm: float
    direction_deg: float  # on the wall: 0 along the hole, 90 around it, up to 180
    ends: int
    junctions: int


@dataclass(frozen=True)
class Plane:
    """A sinusoid, depth_m + amplitude cos(angle - deepest_deg), with standard deviations."""

    depth_m: float
    amplitude_mm: float
    deepest_deg: float
    aperture_mm: float  # across the plane
    coverage: float  # share of the circumference traced
    traced_deg: list[tuple[float, float]]  # clockwise arcs
    depth_sd_mm: float = math.nan
    amplitude_sd_mm: float = math.nan
    deepest_sd_deg: float = math.nan
    aperture_sd_mm: float = math.nan
    score: float = 1.0  # 0-1
    kind: str = "fracture"  # or vein, bedding, foliation
    # The real trace, as (depth_m, angle_deg) clockwise from 0°. It runs through gaps, which `traced_deg` leaves out.
    trace: Sequence[tuple[float, float]] = field(default_factory=list)
    z2: float = math.nan  # the trace's RMS slope against its plane; NaN where the camera cannot resolve it
    jrc: float = math.nan
    roughness_step_mm: float = math.nan  # the sampling step of `z2`
    diameter_mm: float = math.nan  # of the hole where the plane cuts it; NaN means the grid's
    opening: str = ""  # open or sealed, where the wall's relief tells

    def traced_at(self, angles_deg: Array) -> Array:
        """Whether the trace was seen at each angle."""
        arcs = [(angles_deg - start) % 360 <= ((end - start) % 360 or 360) for start, end in self.traced_deg]
        return np.asarray(np.any([np.zeros(len(angles_deg), bool), *arcs], axis=0))


@dataclass(frozen=True)
class Zone:
    """A length of hole that holds no sound core."""

    top_m: float
    bottom_m: float
    kind: str  # broken, cavity or wide-fracture
    score: float = 1.0


@dataclass(frozen=True)
class UnjudgedWall:
    """A length of wall that was seen, but on which a fracture could be missed."""

    top_m: float
    bottom_m: float
    cause: str  # smeared, or obscured: muddy, blurred or too plain


@dataclass(frozen=True)
class AxialPair:
    """Two cracks along the hole on opposite sides: an induced or hydraulic fracture."""

    top_m: float
    bottom_m: float
    angle_deg: float  # of one wing, 0-180
    angle_sd_deg: float
    width_mm: float


Structure = Crack | Plane | AxialPair | Zone | UnjudgedWall
