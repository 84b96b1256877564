"""Joint sets: planes grouped by orientation, weighted for how easily the hole meets them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.geology.orientation import Orientation, poles_of
from pipeline.records import Array

BLIND_ALPHA_DEG = 15.0  # planes closer than this to the hole's axis are rarely met
SET_RADIUS_DEG = 20.0
MIN_SET_SIZE = 3
MAX_SEEDS = 500  # keeps time and memory linear in the number of planes
SETTLING_ROUNDS = 10


@dataclass(frozen=True)
class JointSet:
    mean: Orientation
    members: list[int]  # positions in the list that was grouped
    weighted_count: float
    fisher_k: float  # infinite when all members are parallel


def terzaghi_weight(alpha_deg: float) -> float:
    """How many planes one stands for, since a hole misses those that run along it."""
    return 1 / math.sin(math.radians(max(alpha_deg, BLIND_ALPHA_DEG)))


def true_spacing_m(spacing_along_hole_m: float, alpha_deg: float) -> float:
    return spacing_along_hole_m * math.sin(math.radians(alpha_deg))


def mean_pole(poles: Array, weights: Array) -> Array:
    """The mean of axes, for which a pole and its opposite are the same."""
    _, axes = np.linalg.eigh((poles.T * weights) @ poles)
    return axes[:, -1]


def common_plane(poles: Array, weights: Array) -> Orientation | None:
    """The mean plane, unless the planes are too scattered for one to stand for them."""
    pole = mean_pole(poles, weights)
    gathered = len(poles) and np.abs(poles @ pole).mean() >= math.cos(math.radians(SET_RADIUS_DEG))
    return Orientation.from_pole(pole) if gathered else None


def fisher_k(poles: Array, mean: Array) -> float:
    """How tightly the poles gather round their mean."""
    resultant = float(np.linalg.norm(np.sign(poles @ mean) @ poles))
    scatter = len(poles) - resultant
    return (len(poles) - 1) / scatter if scatter > 1e-9 else math.inf


def find_sets(
    orientations: Sequence[Orientation],
    weights: Sequence[float] | None = None,
    radius_deg: float = SET_RADIUS_DEG,
    min_size: int = MIN_SET_SIZE,
) -> list[JointSet]:
    """Group planes into sets, the heaviest first. Strays and planes of unknown direction join none."""
    poles = poles_of(orientations)
    all_weights = np.ones(len(poles)) if weights is None else np.asarray(weights, float)
    free = np.flatnonzero(np.isfinite(poles).all(axis=1))
    sets = []
    while len(free) >= min_size:
        members = free[_densest_cone(poles[free], all_weights[free], radius_deg, min_size)]
        if len(members) < min_size:
            break
        mean = mean_pole(poles[members], all_weights[members])
        count = float(all_weights[members].sum())
        sets.append(JointSet(Orientation.from_pole(mean), members.tolist(), count, fisher_k(poles[members], mean)))
        free = np.setdiff1d(free, members)
    return sorted(sets, key=lambda joint_set: -joint_set.weighted_count)


def _densest_cone(poles: Array, weights: Array, radius_deg: float, min_size: int) -> Array:
    """Which poles lie in the heaviest cone, once it has been centred on their mean."""
    closeness = math.cos(math.radians(radius_deg))
    seeds = poles[:: math.ceil(len(poles) / MAX_SEEDS)]
    columns = np.ascontiguousarray(poles.T)
    cones = [np.abs(seed @ columns) >= closeness for seed in seeds]  # one at a time stays in the processor's cache
    inside: Array = max(cones, key=lambda cone: cone @ weights if np.count_nonzero(cone) >= min_size else 0)
    for _ in range(SETTLING_ROUNDS):
        centred = np.abs(poles @ mean_pole(poles[inside], weights[inside])) >= closeness
        if centred.sum() < min_size:
            break
        inside = centred
    return inside
