"""Which fractures in two holes may be one plane, and how likely that is.

Each pair's evidence is how well the two picks fit one plane, within their deviations, against how often an unrelated
fracture would fit as well. A fracture has at most one partner in the other hole, so rival pairs share the probability.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from pipeline.records import Array

WAVINESS_RAD = np.radians([1.0, 2.0, 4.0])  # how far a fracture may bend between holes; the best fit is chosen
MAX_TURN_RAD = math.radians(20)  # between the picks of one plane; the width of a joint set
MAX_MISFIT_SDS = 4.0
MAX_DISTANCE_M = 50.0  # few joints persist so far
NEIGHBOURING_HOLES = 6
SET_SPREAD_RAD = math.radians(8)  # smooths the density of orientations; about a joint set's own scatter
NEARBY_PICKS = 20  # on each side along the hole, from which that density is taken
MIN_SPAN_M = 0.5
MIN_CROSSING = 0.25  # the cosine between hole and pole, below which planes are in the hole's blind zone
PERSISTENCES_M = np.geomspace(1, 100, 41)  # the distances, tried, over which the chance of reaching falls by e
MAX_REACH = 0.9  # even close by, a fracture can be missed
ROUNDS = 30
ROWS_AT_ONCE = 100  # of one hole, against only those of the other that are in reach


@dataclass(frozen=True)
class HolePlanes:
    """One hole's fractures, from the top down, in ground metres east, north and up."""

    depth_m: Array
    position_m: Array
    axis: Array  # unit vectors along the hole
    pole: Array  # unit vectors
    pole_covariance: Array  # 3×3 each, in rad²
    offset_sd_m: Array  # of each plane's place along its pole

    @cached_property
    def density(self) -> Array:
        """At each pick, the fractures that lie like it, per steradian and per metre along its pole."""
        count = len(self.depth_m)
        nearby = np.arange(count)[:, None] + np.arange(-NEARBY_PICKS, NEARBY_PICKS + 1)
        exists, nearby = (nearby >= 0) & (nearby < count), np.clip(nearby, 0, count - 1)
        turn_squared = 1 - np.einsum("ik,ijk->ij", self.pole, self.pole[nearby]) ** 2
        alike = exists * np.exp(-turn_squared / (2 * SET_SPREAD_RAD**2))
        span_m = np.maximum(np.ptp(self.depth_m[nearby], axis=1), MIN_SPAN_M)
        crossing = np.maximum(np.abs(np.sum(self.pole * self.axis, axis=1)), MIN_CROSSING)
        return np.asarray(alike.sum(axis=1) / (math.tau * SET_SPREAD_RAD**2 * span_m * crossing))


def neighbouring_holes(holes: list[HolePlanes]) -> list[tuple[int, int]]:
    """Each hole with its nearest few, by their closest approach."""
    samples = [hole.position_m[:: math.ceil(len(hole.position_m) / NEARBY_PICKS) or 1] for hole in holes]
    apart_m = np.full((len(holes), len(holes)), np.inf)
    for one, other in combinations(range(len(holes)), 2):
        distances_m = np.linalg.norm(samples[one][:, None] - samples[other], axis=2)
        apart_m[one, other] = apart_m[other, one] = distances_m.min(initial=np.inf)
    nearest = np.argsort(apart_m, axis=1)[:, :NEIGHBOURING_HOLES].tolist()
    pairs = {(min(one, other), max(one, other)) for one, others in enumerate(nearest) for other in others}
    return sorted(pair for pair in pairs if apart_m[pair] <= MAX_DISTANCE_M)


def link_probabilities(first: HolePlanes, second: HolePlanes) -> tuple[Array, Array, Array]:
    """Positions in each hole's list, and the probability that the two are one plane. Other pairs have none."""
    parts = [_fits(first, second, start) for start in range(0, len(first.depth_m), ROWS_AT_ONCE)]
    one, other, fits = (np.concatenate(column, axis=-1) for column in zip(*parts, strict=True))
    by_waviness = fits / np.sqrt(first.density[one] * second.density[other])
    evidence = max(by_waviness, key=lambda odds: float(np.log1p(np.bincount(one, odds)).sum()))
    # The chance that a fracture reaches the other hole falls with distance. How fast is learned with the links.
    distance_m = np.linalg.norm(second.position_m[other] - first.position_m[one], axis=1)
    needed_m = np.r_[_distances_to_cut_m(first, second), _distances_to_cut_m(second, first)]
    expected_links = _reach(needed_m, PERSISTENCES_M[:, None]).sum(axis=1) / 2
    persistence_m, unclaimed, probability = float(np.median(PERSISTENCES_M)), np.ones(len(one)), np.zeros(len(one))
    for _ in range(ROUNDS):  # belief propagation between the two holes' picks
        reach = _reach(distance_m, persistence_m)
        odds = evidence * reach / (1 - reach) ** 2
        claim = odds * unclaimed
        total = 1 + np.bincount(one, claim)[one]
        probability, offer = claim / total, odds / np.maximum(total - claim, 1)
        unclaimed = 1 / np.maximum(1 + np.bincount(other, offer)[other] - offer, 1)
        persistence_m = float(np.interp(probability.sum(), expected_links, PERSISTENCES_M))
    return one, other, probability


def _reach(distance_m: Array, persistence_m: float | Array) -> Array:
    return np.asarray(MAX_REACH * np.exp(-distance_m / persistence_m))


def _dot(left: Array, right: Array) -> Array:
    """Row by row."""
    return np.asarray(np.einsum("ij,ij->i", left, right))


def _fits(first: HolePlanes, second: HolePlanes, start: int) -> tuple[Array, Array, Array]:
    """The pairs that could be one plane, and the likelihood of their differences if they are, for each waviness."""
    places_m = first.position_m[start : start + ROWS_AT_ONCE]
    middle_m = places_m.mean(axis=0)
    reach_m = MAX_DISTANCE_M + np.linalg.norm(places_m - middle_m, axis=1).max()
    in_reach = np.flatnonzero(np.linalg.norm(second.position_m - middle_m, axis=1) <= reach_m)
    cosines = first.pole[start : start + ROWS_AT_ONCE] @ second.pole[in_reach].T
    alike = np.flatnonzero(np.abs(cosines) > math.cos(MAX_TURN_RAD))
    one, other = start + alike // len(in_reach), in_reach[alike % len(in_reach)]
    poles = first.pole.take(one, axis=0), second.pole.take(other, axis=0) * np.sign(cosines.take(alike))[:, None]
    apart_m, mean = second.position_m.take(other, axis=0) - first.position_m.take(one, axis=0), poles[0] + poles[1]
    mean /= np.sqrt(_dot(mean, mean))[:, None]
    offset_m, distance_m = _dot(mean, apart_m), np.sqrt(_dot(apart_m, apart_m))
    placing_m2 = first.offset_sd_m[one] ** 2 + second.offset_sd_m[other] ** 2
    spreads = [np.einsum("ijj->i", hole.pole_covariance) for hole in (first, second)]
    widest_m2 = placing_m2 + distance_m**2 * (spreads[0][one] + spreads[1][other] + 2 * WAVINESS_RAD[-1] ** 2) / 4
    near = np.flatnonzero((offset_m**2 < MAX_MISFIT_SDS**2 * widest_m2) & (distance_m < MAX_DISTANCE_M))
    one, other, apart_m, mean, turn, offset_m = (
        part.take(near, axis=0) for part in (one, other, apart_m, mean, poles[1] - poles[0], offset_m)
    )

    covariance, bending = first.pole_covariance[one] + second.pole_covariance[other], 2 * WAVINESS_RAD[:, None] ** 2

    def product(left: Array, right: Array) -> Array:
        return _dot(np.einsum("ijk,ik->ij", covariance, left), right)

    offset_m2 = placing_m2[near] + (product(apart_m, apart_m) + bending * distance_m[near] ** 2) / 4
    # The turn from one pole to the other, on two axes in the plane.
    u = np.cross(mean, np.eye(3)[np.abs(mean).argmin(axis=1)])
    u = u / np.linalg.norm(u, axis=1, keepdims=True)
    v = np.cross(mean, u)
    turn_u, turn_v = _dot(turn, u), _dot(turn, v)
    uu, vv, uv = product(u, u) + bending, product(v, v) + bending, product(u, v)
    determinant = uu * vv - uv**2
    misfit = (vv * turn_u**2 - 2 * uv * turn_u * turn_v + uu * turn_v**2) / determinant + offset_m**2 / offset_m2
    return one, other, np.exp(-misfit / 2) / np.sqrt(math.tau**3 * determinant * offset_m2)


def _distances_to_cut_m(hole: HolePlanes, other: HolePlanes) -> Array:
    """How far each of the hole's planes must go to cut the other, of those that would between its end picks."""
    first, last = other.position_m[[0, -1]] + np.array([[-MIN_SPAN_M], [MIN_SPAN_M]]) * other.axis[[0, -1]]
    above, below = (np.sum(hole.pole * (end - hole.position_m), axis=1) for end in (first, last))
    cuts = above * below < 0
    places_m = first + (last - first) * (above[cuts] / (above - below)[cuts])[:, None]
    return np.asarray(np.linalg.norm(places_m - hole.position_m[cuts], axis=1))
