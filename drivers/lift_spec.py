"""A lift's constants, and the drive settings that follow from them."""

from dataclasses import dataclass

from drivers import nimotion_map as stm
from drivers.modbus import Link
from drivers.nimotion_map import Holding, InputFunction, Register

# The drive has no link timeout, so this is how far it may go once its controller is dead.
MAX_MOVE_MM = 50.0


@dataclass(frozen=True)
class LiftSpec:
    """Millimetres are of carriage or cable, from the lift's zero, positive down the hole."""

    link: Link
    mm_per_turn: float
    direction: int
    microsteps: int
    acceleration_mm_s2: float
    top_mm: float
    bottom_mm: float
    limits_in_steps: bool
    top_limit_input: str | None
    bottom_limit_input: str | None
    home_input: str | None
    stop_input: str | None
    inverted_inputs: tuple[str, ...]
    rest_current_code: int | None
    run_current_code: int | None
    holds_unpowered: bool

    @property
    def resolution_mm(self) -> float:
        return self.mm_per_turn / (stm.STEPS_PER_TURN * self.microsteps)

    def pulses(self, position_mm: float) -> int:
        return self.direction * round(position_mm / self.resolution_mm)

    def position_mm(self, pulses: int) -> float:
        return self.direction * pulses * self.resolution_mm

    def steps(self, rate_mm: float) -> int:
        """A speed or acceleration in whole full steps, at least one."""
        return max(1, round(rate_mm * stm.STEPS_PER_TURN / self.mm_per_turn))

    def braking_mm(self, speed_mm_s: float) -> float:
        return speed_mm_s**2 / (2 * self.acceleration_mm_s2)

    def drive_settings(self) -> dict[Register, int]:
        """In the order to write them: caps come before what they cap."""
        ramp = self.steps(self.acceleration_mm_s2)
        pulses_per_unit = self.microsteps if self.limits_in_steps else 1
        lowest, highest = sorted(round(self.pulses(mm) / pulses_per_unit) for mm in (self.top_mm, self.bottom_mm))
        settings = {
            Holding.MODE: stm.POSITION_MODE,
            Holding.MICROSTEP: self.microsteps.bit_length() - 1,
            Holding.POSITION_SOURCE: stm.FROM_ENCODER,
            Holding.ENCODER_UNIT: stm.IN_PULSES,
            Holding.NORMAL_STOP: stm.RAMPED,
            Holding.INPUTS_INVERTED: sum(1 << stm.INPUT_NAMES.index(name) for name in set(self.inverted_inputs)),
            Holding.INPUT_FUNCTIONS: self._input_functions(),
            Holding.LOWEST: lowest,
            Holding.HIGHEST: highest,
            Holding.ACCELERATION_CAP: ramp,
            Holding.DECELERATION_CAP: ramp,
            Holding.STOP_DECELERATION: ramp,
            Holding.ACCELERATION: ramp,
            Holding.DECELERATION: ramp,
            # What the drive does with a speed below its starting speed is not documented.
            Holding.START_SPEED: 1,
            Holding.REST_CURRENT: self.rest_current_code,
            Holding.RUN_CURRENT: self.run_current_code,
        }
        return {register: value for register, value in settings.items() if value is not None}

    def _input_functions(self) -> int:
        top, bottom = (InputFunction.NEGATIVE_LIMIT, InputFunction.POSITIVE_LIMIT)[:: self.direction]
        wired = (
            (self.top_limit_input, top),
            (self.bottom_limit_input, bottom),
            (self.home_input, InputFunction.HOME),
            (self.stop_input, InputFunction.RAMPED_STOP),
        )
        return sum(function << 4 * stm.INPUT_NAMES.index(name) for name, function in wired if name)
