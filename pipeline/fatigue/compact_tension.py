"""The stress intensity of a compact tension specimen, C(T), and the limits that ASTM E647 sets on it."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.records import Array

SHAPE_POLYNOMIAL = (0.886, 4.64, -13.32, 14.72, -5.6)
LEAST_LENGTH_SHARE = 0.2  # of the width
MOST_FACE_DIFFERENCE = 0.25  # of the thickness
MOST_DEVIATION_DEG = 20
LEAST_STEP_MM = 0.25
LEAST_STEP_PRECISIONS = 10
RESOLUTION_MM, RESOLUTION_SHARE = 0.1, 0.002  # whichever is larger; the second is of the width


@dataclass(frozen=True)
class CompactTension:
    """The width and every crack length run from the load line. Stress intensities are in MPa√m."""

    width_mm: float
    thickness_mm: float
    max_load_kn: float
    min_load_kn: float
    yield_mpa: float | None = None

    @property
    def resolution_mm(self) -> float:
        return max(RESOLUTION_MM, RESOLUTION_SHARE * self.width_mm)

    def delta_k(self, length_mm: Array) -> Array:
        """A closed crack carries compression, so only the tensile part of the cycle counts."""
        return self._intensity(self.max_load_kn - max(self.min_load_kn, 0), length_mm)

    def max_k(self, length_mm: Array) -> Array:
        return self._intensity(self.max_load_kn, length_mm)

    def least_ligament_mm(self, length_mm: Array) -> Array:
        """The uncracked width that keeps the specimen mostly elastic; NaN without a yield strength."""
        return np.asarray(1000 * 4 / math.pi * (self.max_k(length_mm) / (self.yield_mpa or math.nan)) ** 2)

    def _intensity(self, load_kn: float, length_mm: Array) -> Array:
        share = np.where(length_mm < self.width_mm, length_mm / self.width_mm, np.nan)
        shape = (2 + share) / (1 - share) ** 1.5 * np.polynomial.polynomial.polyval(share, SHAPE_POLYNOMIAL)
        return np.asarray(load_kn / (self.thickness_mm * math.sqrt(self.width_mm / 1000)) * shape)
