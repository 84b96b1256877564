"""Attitude from a gyro and an accelerometer alone, live or smoothed, streaming in bounded memory.

The world is east, north, up, but gravity never gives north: the heading's zero is arbitrary.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from pipeline.errors import UnusableInputError
from pipeline.geometry.attitude.model import GYRO_BIAS, HEADING, ROLL, TILT, Kalman, Transition, Tuning
from pipeline.geometry.attitude.steps import STEP_S, ImuStep, ProbeMotion, Samples, step_starts, sum_steps
from pipeline.geometry.bearings import wrap_bearing
from pipeline.records import Array

__all__ = ["SMOOTHING_LAG_S", "Attitude", "AttitudeFilter", "ProbeMotion", "Tuning", "estimate_attitude"]

SMOOTHING_LAG_S = 120.0
SAMPLES_AT_ONCE = 8192


@dataclass(frozen=True)
class Attitude:
    """One row for each IMU sample."""

    time_s: Array
    quaternion: Array  # w, x, y, z; world from sensor
    tilt_sd_deg: Array  # about each level axis
    heading_sd_deg: Array  # of the turn about the vertical since the first sample
    roll_deg: Array  # turned about the sensor's z since the first sample; clockwise looking along z
    roll_sd_deg: Array
    gyro_bias: Array  # rad/s

    @classmethod
    def join(cls, parts: Sequence["Attitude"]) -> "Attitude":
        if not parts:
            none = np.empty(0)
            return cls(none, np.empty((0, 4)), none, none, none, none, np.empty((0, 3)))
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @cached_property
    def world_from_sensor(self) -> Array:
        return np.asarray(Rotation.from_quat(self.quaternion, scalar_first=True).as_matrix())

    @property
    def up(self) -> Array:
        """In the sensor's frame."""
        return self.world_from_sensor[:, 2]

    @property
    def inclination_deg(self) -> Array:
        """Of the sensor's z, from straight down."""
        x, y, z = self.up.T
        return np.asarray(np.degrees(np.arctan2(np.hypot(x, y), -z)))

    @property
    def high_side_deg(self) -> Array:
        """Clockwise from the top of the picture. Its error is the tilt's over the sine of the inclination."""
        x, y, _ = self.up.T
        return wrap_bearing(np.asarray(np.degrees(np.arctan2(x, -y))))

    @property
    def azimuth_deg(self) -> Array:
        """Of the sensor's z, clockwise from the arbitrary zero of heading."""
        east, north, _ = self.world_from_sensor[:, :, 2].T
        return wrap_bearing(np.asarray(np.degrees(np.arctan2(east, north))))


class AttitudeFilter:
    """Takes samples in blocks of any size, and gives each one's attitude once, in order.

    With no lag, an attitude comes out when its step ends and is not corrected by later gravity readings. With
    a lag, it comes out once it has been smoothed with at least that much of what follows.
    """

    def __init__(self, lag_s: float = 0.0, tuning: Tuning | None = None) -> None:
        self._tuning = tuning or Tuning()
        self._lag_steps = math.ceil(lag_s / STEP_S)
        self._kalman: Kalman | None = None
        self._waiting = Samples(np.empty(0), np.empty((0, 3)), np.empty((0, 3)), np.empty(0, int))
        self._last: Samples | None = None
        self._links: list[Transition] = []
        self._last_quaternion = np.ones(4)

    def add(self, time_s: Array, gyro: Array, accel: Array, picture: Array | None = None) -> Attitude:
        """Rates in rad/s, specific force in m/s², and optionally a `ProbeMotion` for each sample."""
        if picture is None:
            picture = np.full(len(time_s), ProbeMotion.UNKNOWN)
        given = Samples(time_s, gyro, accel, picture)
        parts: list[Attitude] = []
        for start in range(0, len(time_s), SAMPLES_AT_ONCE):
            block = given.rows(slice(start, start + SAMPLES_AT_ONCE))
            samples = Samples(*map(np.concatenate, zip(self._waiting, block, strict=True)))
            if not all(np.isfinite(values).all() for values in samples) or (np.diff(samples.time_s) < 0).any():
                raise UnusableInputError("IMU samples must be finite and in order of time. Check the log.")
            whole = step_starts(samples.time_s)[-1]
            self._waiting = samples.rows(slice(whole, None))
            parts += self._run(samples.rows(slice(whole)))
        return Attitude.join(parts)

    def finish(self) -> Attitude:
        """Everything still held back."""
        waiting, self._waiting = self._waiting, self._waiting.rows(slice(0))
        return Attitude.join([*self._run(waiting), *self._release(len(self._links))])

    def _run(self, samples: Samples) -> Iterator[Attitude]:
        if not len(samples.time_s):
            return
        steps = sum_steps(samples, self._last or samples.rows(slice(1)), self._tuning.latency_s)
        self._last = samples.rows(slice(-1, None))
        self._kalman = self._kalman or Kalman(self._tuning, steps[0])
        for step in steps:
            self._links += self._kalman.advance(step)
            if self._lag_steps and len(self._links) >= 2 * self._lag_steps:
                yield from self._release(self._lag_steps)
        if not self._lag_steps:
            yield from self._release(len(self._links))

    def _release(self, count: int) -> Iterator[Attitude]:
        if not count or not self._kalman:
            return
        links = self._kalman.smooth(self._links, count) if self._lag_steps else self._links[:count]
        self._links = self._links[count:]
        if stepped := [(link.step, link) for link in links if link.step]:
            attitude = _at_samples(*zip(*stepped, strict=True))
            self._keep_sign(attitude.quaternion)
            yield attitude

    def _keep_sign(self, quaternions: Array) -> None:
        """q and -q are one rotation. Take the one nearer the last, so that the series can be interpolated."""
        before = np.vstack([self._last_quaternion, quaternions[:-1]])
        quaternions *= np.cumprod(np.copysign(1, (quaternions * before).sum(axis=1)))[:, None]
        self._last_quaternion = quaternions[-1].copy()


def estimate_attitude(
    time_s: Array,
    gyro: Array,
    accel: Array,
    picture: Array | None = None,
    lag_s: float = SMOOTHING_LAG_S,
    tuning: Tuning | None = None,
) -> Attitude:
    """The attitude through a whole log: smoothed, or with `lag_s=0` as it would have been live."""
    attitude_filter = AttitudeFilter(lag_s, tuning)
    return Attitude.join([attitude_filter.add(time_s, gyro, accel, picture), attitude_filter.finish()])


def _at_samples(steps: Sequence[ImuStep], links: Sequence[Transition]) -> Attitude:
    """Follow the raw gyro through each step, spreading evenly whatever it takes to arrive at the step's end."""
    counts = [len(step.time_s) for step in steps]
    share = np.concatenate([step.share for step in steps])

    def each(values: Array | Sequence[Array]) -> Array:
        return np.repeat(values, counts, axis=0)

    starts = np.array([link.start.rotation for link in links])
    raw_ends = starts @ np.array([step.turn for step in steps])
    ends = np.array([link.predicted.rotation for link in links])
    bends = Rotation.from_matrix(ends @ raw_ends.transpose(0, 2, 1)).as_rotvec()
    raw = each(starts) @ np.concatenate([step.turns for step in steps])
    rotations = Rotation.from_rotvec(each(bends) * share[:, None]).as_matrix() @ raw

    states = np.array([link.start.state for link in links])
    roll_bends = np.array([link.predicted.state[ROLL] for link in links]) - states[:, ROLL]
    roll_bends -= [step.swept[2] for step in steps]
    roll = each(states[:, ROLL]) + np.concatenate([step.rolls for step in steps]) + each(roll_bends) * share

    variances = np.array([link.predicted.covariance.diagonal() for link in links]).clip(0)
    return Attitude(
        time_s=np.concatenate([step.time_s for step in steps]),
        quaternion=Rotation.from_matrix(rotations).as_quat(scalar_first=True),
        tilt_sd_deg=each(np.degrees(np.sqrt(variances[:, TILT].mean(axis=1)))),
        heading_sd_deg=each(np.degrees(np.sqrt(variances[:, HEADING]))),
        roll_deg=np.degrees(roll),
        roll_sd_deg=each(np.degrees(np.sqrt(variances[:, ROLL]))),
        gyro_bias=each(states[:, GYRO_BIAS]),
    )
