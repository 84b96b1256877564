"""Wall points followed from one keyframe through the next few, and what they say of those keyframes' poses.

Each point's range is unknown and is solved out, so the points tie one step of travel to the next whatever the hole's
shape. They are also drawn toward an oval bore, as hard as they are seen to keep to one. That finds the hole's axis,
and keeps the picture's scale from drifting.
"""

from typing import NamedTuple

import cv2
import numpy as np

from pipeline.geometry.pose.state import BORE, ODOMETER, ROLL, STATE_SIZE, TILT, TILT_X, TILT_Y, X, Y
from pipeline.geometry.pose.window import Normal
from pipeline.geometry.sinusoid import MAD_TO_SD
from pipeline.records import Array

MEASURED = np.array([X, Y, ODOMETER, TILT_X, TILT_Y, ROLL])  # the parts of a state on which a match depends
OUTLIER_SD = 3.0
# Shares of the radius.
FIRST_ROUGHNESS = 0.01  # of single points, until it has been measured
ROUGH_LENS_ROUGHNESS = 0.02
MIN_ROUGHNESS = 0.002
# of one ring of points in a pipe, and in a drilled hole that is in gauge
MIN_RING_SD = 0.0005
MAX_RING_SD = 0.007
MIN_OVAL_POINTS = 12
MIN_OVAL = 0.005  # less is the noise of tracking
RING_SD_PER_OVAL = 2.0  # a bore that is not round is not straight-sided either
OVAL_SD = 0.02
FREE_RING_SD = 0.15
MAX_OFF_BORE = 0.6  # anything further from the bore is dirt on the window or a speck in the water


class _Misses(NamedTuple):
    residuals: Array  # (views, points, 2)
    by_nearness: Array
    by_state: Array  # (views, points, 2, MEASURED of the first keyframe and then of the later one)


def _tilted(state: Array) -> Array:
    return np.asarray(cv2.Rodrigues(np.array([*state[TILT], 0]))[0])


def _unturned(first: Array, later: Array) -> Array:
    """From the frame that rolls with the first keyframe to those of the later ones, for row vectors."""
    turns = np.zeros((len(later), 3, 3))
    turns[:, 0, 0] = turns[:, 1, 1] = np.cos(later[:, ROLL] - first[ROLL])
    turns[:, 1, 0] = np.sin(later[:, ROLL] - first[ROLL])
    turns[:, 0, 1], turns[:, 2, 2] = -turns[:, 1, 0], 1
    return turns


class Matches:
    """Lengths are the picture's own millimetres: see `state.py`."""

    def __init__(self, rays: Array, rings: Array, first: Array, radius_mm: float, rough_lens: bool = False) -> None:
        """`rings` numbers the points that lie at about one depth, and `first` is their keyframe's state. A rough
        lens would be taken for a change of bore, so with one the hole is held to be a cylinder."""
        self.rays, self._radius_mm, self._rough_lens = rays, radius_mm, rough_lens
        # For each later keyframe, (points, 2, 3): from a unit ray in its camera's frame to the miss, in standard
        # deviations. So it is at right angles to the ray on which the point was found, and 0 if it was not.
        self.observations: list[Array] = []
        x, y, _ = (rays @ _tilted(first).T).T
        across, outward = np.maximum(x * x + y * y, 1e-9), first[X] * x + first[Y] * y
        clearance = max((first[BORE] * radius_mm) ** 2 - first[X] ** 2 - first[Y] ** 2, 1.0)
        self.nearness = across / (np.sqrt(outward**2 + across * clearance) - outward)  # 1 over the range
        self.range_sd = np.full(len(rays), np.inf)  # as a share of it, by parallax alone
        self.ring_sd = MIN_RING_SD
        self.doubt = 0.0  # how far the counter says that the bore may have changed, as a share
        self.off_bore = 0.0  # how far most of the wall is sure to lie from the bore, as a share of the radius

        doubled_rad = 2 * np.arctan2(first[Y] + y / self.nearness, first[X] + x / self.nearness)
        members = rings[:, None] == np.unique(rings)
        self._shapes = np.column_stack([np.cos(doubled_rad), np.sin(doubled_rad), members])
        self._shape_variance = np.array([OVAL_SD, OVAL_SD, *[MAX_RING_SD] * members.shape[1]]) ** 2
        self._shape = np.zeros(self._shapes.shape[1])
        self._variance = np.full(len(rays), (ROUGH_LENS_ROUGHNESS if rough_lens else FIRST_ROUGHNESS) ** 2)

    def predict(self, first: Array, later: Array, further: float = 1.0) -> Array:
        """The points' rays in a later camera's frame, not of unit length, were they so many times further off."""
        seen, moved, _ = self._seen_from(first, later[None])
        return np.asarray((seen[0] + (1 / further - 1) * self.nearness[:, None] * moved) @ _tilted(later))

    def add_to(self, normal: Normal, states: Array, tracked: bool, settled: bool) -> None:
        """The last states are the observations'. Until `settled`, the newest is only a guess."""
        views = len(self.observations)
        first, size = states[-views - 1], len(MEASURED)
        residuals, by_nearness, by_state = self.misses(first, states[-views:])
        off_bore, bore_by_nearness, bore_by_state = self._off_bore(first)
        weights = self._weights(residuals, by_nearness, off_bore, bore_by_nearness, tracked, settled)[..., None]

        jacobian = np.zeros((*residuals.shape, size * (views + 1) + 1))
        jacobian[..., :size] = by_state[..., :size]
        for view in range(views):
            jacobian[view, ..., size * (view + 1) : size * (view + 2)] = by_state[view, ..., size:]
        weighted = weights * by_nearness
        firmness = (weighted * by_nearness).sum(axis=(0, 2)) + bore_by_nearness**2
        step = -(weighted * residuals).sum(axis=(0, 2)) / firmness
        coupling = np.einsum("vpm,vpmc->pc", weighted, jacobian)
        flat = jacobian.reshape(-1, jacobian.shape[-1])
        flat_weighted = flat.T * weights.repeat(2, axis=-1).ravel()
        information = flat_weighted @ flat - (coupling.T / firmness) @ coupling
        gradient = flat_weighted @ residuals.ravel() + step @ coupling

        # Each point's radius by parallax alone is then one measurement of the bore.
        free, noise = off_bore + bore_by_nearness * step, bore_by_nearness**2 / firmness
        free_by_state = coupling * (-bore_by_nearness / firmness)[:, None]
        free_by_state[:, [*range(size), -1]] += bore_by_state
        if settled and not self._rough_lens:
            self._learn_shape(free, noise)
        trust = 1 / (noise + self._variance)
        covariance = self._fit_shape(free, trust)
        shared = (free_by_state.T * trust) @ self._shapes
        information += (free_by_state.T * trust) @ free_by_state - shared @ covariance @ shared.T
        left = free - self._shapes @ self._shape
        gradient += (trust * left) @ free_by_state

        best = np.clip(free - left * noise * trust, -MAX_OFF_BORE, MAX_OFF_BORE)
        self.nearness = self.nearness * np.clip(1 + (best - off_bore) / bore_by_nearness / self.nearness, 0.5, 2)
        self.range_sd = np.where(np.abs(best) < MAX_OFF_BORE, np.sqrt(noise), np.inf)
        starts = np.arange(len(states) - views - 1, len(states)) * STATE_SIZE
        columns = np.append(starts[:, None] + MEASURED, starts[0] + BORE)
        normal.information[columns[:, None], columns] += information
        normal.gradient[columns] += gradient

    def misses(self, first: Array, later: Array) -> _Misses:
        """In standard deviations, with their derivatives."""
        seen, moved, turns = self._seen_from(first, later)
        whitening = np.array(
            [each.reshape(-1, 3) @ _tilted(state).T for each, state in zip(self.observations, later, strict=True)]
        ).reshape(len(later), -1, 2, 3)
        whitening /= np.sqrt(np.einsum("vpi,vpi->vp", seen, seen))[..., None, None]
        a, b, c = np.moveaxis(whitening, -1, 0)
        x, y, z = np.moveaxis(seen, -1, 0)[..., None]
        cosine, sine, nearness = turns[:, :1, :1], turns[:, 1:2, :1], self.nearness[:, None]
        first_a, first_b = a * cosine - b * sine, a * sine + b * cosine
        ray_x, ray_y, ray_z = (self.rays @ _tilted(first).T).T[..., None]
        by_roll = (x + nearness * later[:, None, X : X + 1]) * b - (y + nearness * later[:, None, Y : Y + 1]) * a
        by_first = [first_a * nearness, first_b * nearness, c * nearness]
        by_first += [ray_y * c - ray_z * first_b, ray_z * first_a - ray_x * c, by_roll]
        by_later = [-a * nearness, -b * nearness, -by_first[2], z * b - y * c, x * c - z * a, -by_roll]
        by_nearness = (whitening.reshape(len(later), -1, 3) @ moved[..., None]).reshape(a.shape)
        return _Misses(a * x + b * y + c * z, by_nearness, np.stack(by_first + by_later, axis=-1))

    def _seen_from(self, first: Array, later: Array) -> tuple[Array, Array, Array]:
        turns, place = _unturned(first, later), MEASURED[:3]
        moved = first[place] @ turns - later[:, place]
        return self.rays @ (_tilted(first).T @ turns) + self.nearness[:, None] * moved[:, None], moved, turns

    def _off_bore(self, first: Array) -> tuple[Array, Array, Array]:
        """The logarithm of each point's radius over the bore's, which favours no scale; and its derivatives."""
        x, y, z = (self.rays @ _tilted(first).T).T / self.nearness
        out_x, out_y = x + first[X], y + first[Y]
        square = out_x**2 + out_y**2
        by_x, by_y, none = out_x / square, out_y / square, np.zeros_like(x)
        by_state = np.column_stack([by_x, by_y, none, -z * by_y, z * by_x, none, none - 1 / first[BORE]])
        off_bore = np.log(square / (first[BORE] * self._radius_mm) ** 2) / 2
        return off_bore, -np.maximum(by_x * x + by_y * y, 0.05) / self.nearness, by_state

    def _weights(
        self, residuals: Array, by_nearness: Array, off_bore: Array, slope: Array, tracked: bool, settled: bool
    ) -> Array:
        """By what is left of each miss once the point has taken the range that suits it best."""
        firmness = (by_nearness**2).sum(axis=(0, 2)) + (slope / (0.1 if tracked else FIRST_ROUGHNESS)) ** 2
        step = -(by_nearness * residuals).sum(axis=(0, 2)) / firmness
        miss = np.sqrt(((residuals + by_nearness * step[:, None]) ** 2).sum(axis=-1))
        found = np.sort(miss[miss > 0])
        # Many matches that agree may lie far from the guess. A few that do are dirt on the window, or chance.
        width = max(OUTLIER_SD, 2 * found[len(found) // 2]) if tracked and len(found) else OUTLIER_SD
        weights = (1 + (miss / width) ** 2) ** -2
        if not settled:
            weights[-1] = np.maximum(weights[-1], tracked * 0.1)
            return np.asarray(weights)
        # Misses that are still wide after the first round are noise.
        return np.asarray(weights * (np.abs(off_bore + slope * step) < MAX_OFF_BORE) * (OUTLIER_SD / width) ** 2)

    def _fit_shape(self, free: Array, trust: Array) -> Array:
        weighted = self._shapes.T * trust
        covariance = np.linalg.inv(weighted @ self._shapes + np.diag(1 / self._shape_variance))
        self._shape = covariance @ (weighted @ free)
        return covariance

    def _learn_shape(self, free: Array, noise: Array) -> None:
        """Let go of the rings, and of the single points, that do not keep to the bore."""
        self._shape_variance[2:] = FREE_RING_SD**2
        noises = self._fit_shape(free, 1 / (noise + self._variance)).diagonal()
        beyond = np.maximum(self._shape[2:] ** 2 - 4 * noises[2:], 0)
        oval = np.sqrt(max(self._shape[:2] @ self._shape[:2] - 4 * noises[:2].sum(), 0))
        useful = noise < OVAL_SD**2
        oval *= useful.sum() >= MIN_OVAL_POINTS  # a probe that has hardly moved shows no shape
        self.ring_sd = float(np.clip(RING_SD_PER_OVAL * (oval - MIN_OVAL), MIN_RING_SD, MAX_RING_SD))
        self._shape_variance[2:] = self.ring_sd**2 + 4 * (beyond + self.doubt**2)
        left = free - self._shapes @ self._shape
        if useful.any():
            middle = int(useful.sum()) // 2
            spread, usual = MAD_TO_SD * np.sort(np.abs(left[useful]))[middle], np.sort(noise[useful])[middle]
            roughness = max(spread**2 - usual, MIN_ROUGHNESS**2)
            self._variance = roughness + left**4 / (OUTLIER_SD**2 * (roughness + noise) + left**2)
            self.off_bore = float(np.sqrt(np.sort(self._shapes[useful, 2:] @ beyond)[middle]))
