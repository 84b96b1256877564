"""How a simulated probe sits in its hole, and what its IMU feels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipeline.records import Array
from probe.sim.hole import SimHole

GRAVITY_M_S2 = 9.81
WAVES = 3
# For offset x and y, slip, tilt x and y, and twist.
SHORTEST_WAVE_MM = np.array([180, 180, 35, 200, 200, 220])
WAVELENGTH_RATIOS = np.array([1.0, 1.9, 3.7])
WAVE_SHARES = np.array([0.2, 0.35, 0.45])
DIFFERENCE_STEP_S = 1e-3


@dataclass(frozen=True)
class Wobble:
    """The pose as a smooth function of the counter's travel. Amplitudes are upper bounds."""

    seed: int = 0
    heading_deg: float = 0  # about which the picture's top twists
    offset_mm: float = 5
    tilt_deg: float = 1
    twist_deg: float = 20
    slip_mm: float = 0.5  # stick and slip, which the counter does not see
    roll_deg_per_m: float = 0
    fixed_offset_mm: float = 0  # toward the low side, or south
    spin_deg_s: float = 0  # a hanging probe turns even at rest

    def pose(self, travel_m: float | Array, time_s: float | Array = 0) -> tuple[Array, Array]:
        """The lens's position in the hole frame, (..., 3) in mm, and hole_from_camera, (..., 3, 3)."""
        travel_mm = np.asarray(travel_m, float) * 1000
        wavenumbers, phases = self._waves
        waves = np.sin(travel_mm[..., None, None] * wavenumbers + phases) @ WAVE_SHARES
        x, y, slip, tilt_x, tilt_y, twist = np.moveaxis(waves, -1, 0)

        offset_mm, tilt = self.offset_mm / np.sqrt(2), np.radians(self.tilt_deg) / np.sqrt(2)
        position_mm = [x * offset_mm, y * offset_mm + self.fixed_offset_mm, travel_mm + slip * self.slip_mm]
        steady_deg = self.heading_deg + self.roll_deg_per_m * travel_mm / 1000 + self.spin_deg_s * time_s
        roll = np.radians(steady_deg + twist * self.twist_deg)
        return np.stack(position_mm, axis=-1), turn(0, tilt_x * tilt) @ turn(1, tilt_y * tilt) @ turn(2, roll)

    def top_deg(self, travel_m: float) -> float:
        """The angle of the picture's top, clockwise from the hole's reference."""
        x, y, _ = -self.pose(travel_m)[1][:, 1]
        return float(np.degrees(np.arctan2(x, -y)) % 360)

    @cached_property
    def _waves(self) -> tuple[Array, Array]:
        rng = np.random.default_rng([self.seed, 5])
        shape = (len(SHORTEST_WAVE_MM), WAVES)
        wavelengths_mm = np.outer(SHORTEST_WAVE_MM, WAVELENGTH_RATIOS) * rng.uniform(1, 1.4, shape)
        return 2 * np.pi / wavelengths_mm, rng.uniform(0, 2 * np.pi, shape)


STEADY = Wobble(offset_mm=0, tilt_deg=0, twist_deg=0, slip_mm=0)


def turn(axis: int, angle: float | Array) -> Array:
    """Right-handed rotations about x, y or z, shaped (..., 3, 3)."""
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.zeros((*np.shape(angle), 3, 3))
    matrix[..., axis, axis] = 1
    matrix[..., first, first] = matrix[..., second, second] = np.cos(angle)
    matrix[..., second, first] = np.sin(angle)
    matrix[..., first, second] = -np.sin(angle)
    return matrix


@dataclass(frozen=True)
class ImuErrors:
    """Standard deviations for each axis; noise is for one sample."""

    gyro_bias_deg_s: float = 0.3
    gyro_noise_deg_s: float = 0.1
    accel_bias_m_s2: float = 0.01
    accel_noise_m_s2: float = 0.03
    late_bias_deg_s: float = 0  # about z and only in motion, so that no rest can teach it


class SimImu:
    """An IMU at the lens, with the camera's axes."""

    def __init__(self, hole: SimHole, wobble: Wobble, seed: int = 0, errors: ImuErrors | None = None) -> None:
        self._hole, self._wobble, self._errors = hole, wobble, errors or ImuErrors()
        self._rng = np.random.default_rng([seed, 6])
        self.gyro_bias = self._rng.normal(0, np.radians(self._errors.gyro_bias_deg_s), 3)
        self.accel_bias = self._rng.normal(0, self._errors.accel_bias_m_s2, 3)

    def read(
        self,
        travel_m: float | Array,
        speed_m_s: float | Array,
        accel_m_s2: float | Array = 0,
        time_s: float | Array = 0,
    ) -> tuple[Array, Array]:
        """Rates in rad/s and specific force in m/s², each (..., 3)."""
        step = DIFFERENCE_STEP_S
        travels = [travel_m + speed_m_s * dt + accel_m_s2 * dt**2 / 2 for dt in (-step, 0, step)]
        poses = [self._wobble.pose(at, time_s + dt) for at, dt in zip(travels, (-step, 0, step), strict=True)]
        before, now, after = (self._hole.world_from_hole(at) @ pose[1] for at, pose in zip(travels, poses, strict=True))
        skew = np.swapaxes(now, -1, -2) @ (after - before) / (2 * step)
        gyro = skew[..., [2, 0, 1], [1, 2, 0]] + self.gyro_bias
        gyro[..., 2] += np.radians(self._errors.late_bias_deg_s) * (np.asarray(speed_m_s) != 0)

        in_hole_m_s2 = (poses[0][0] - 2 * poses[1][0] + poses[2][0]) / step**2 / 1000
        accel = np.einsum("...ij,...i->...j", poses[1][1], in_hole_m_s2) + GRAVITY_M_S2 * now[..., 2, :]
        return (
            gyro + self._rng.normal(0, np.radians(self._errors.gyro_noise_deg_s), gyro.shape),
            accel + self.accel_bias + self._rng.normal(0, self._errors.accel_noise_m_s2, accel.shape),
        )
