"""The lift in millimetres: short absolute moves, a stop, and a reference that a drive reset erases."""

import math
from contextlib import suppress
from dataclasses import dataclass

from drivers import nimotion_map as stm
from drivers.errors import DeviceError, ModbusExceptionError, MoveRefusedError
from drivers.lift_spec import MAX_MOVE_MM, LiftSpec
from drivers.modbus import ALARM_PRESENT, Buses
from drivers.nimotion import REST_TOLERANCE_COUNTS, Drive, DriveStatus
from drivers.nimotion_map import Control, DriveState, Holding, Input, Register

# Kept in the velocity-mode speed, which we never use, the drive never saves, and power-up sets to 500.
REFERENCED_MARK = 17
UNREFERENCED_MARK = 16
# How soon the drive admits to running is not documented.
RUNNING_BIT_GRACE_S = 0.1


@dataclass(frozen=True)
class LiftStatus:
    time_s: float
    state: DriveState
    moving: bool
    alarm: bool
    position_mm: float
    referenced: bool
    configured: bool  # it has our settings, and has not been reset since
    travel_mm: float  # since the first reading, whatever became of the zero

    @property
    def faulted(self) -> bool:
        return self.state is DriveState.FAULT

    @property
    def energised(self) -> bool:
        return self.state.energised


@dataclass(frozen=True)
class Switches:
    top: bool
    bottom: bool
    home: bool


class Lift:
    """One thread uses a lift, but any thread may call `stop`."""

    def __init__(self, buses: Buses, spec: LiftSpec) -> None:
        self.spec = spec
        self.drive = Drive(buses.station(spec.link))
        self._clock = self.drive.station.clock
        self._last: LiftStatus | None = None
        self._configured = False
        self._cruise_steps: int | None = None
        self._target = 0
        self._started_s = -math.inf
        self._mark: int | None = None
        self._counted_mm: float | None = None
        self._travel_mm = 0.0
        self._supply_v = spec.supply_v

    def connect(self) -> LiftStatus:
        """Identify and configure the drive, ending any move that a dead controller left it."""
        self._last, self._configured = None, False
        self.drive.identify()
        status = self.status()
        if status.moving:
            status = self.stop()
        if status.alarm and not status.faulted:
            status = self._clear_supply_alarm()
        if not (status.alarm or status.faulted):  # Then it may refuse writes; `enable` comes back to this.
            self._configure()
        return self.status()

    def enable(self) -> None:
        """Switch the coils on and allow moves."""
        status = self.status()
        if status.faulted or status.alarm:
            raise MoveRefusedError(self.alarm())
        self.drive.halted.clear()
        if not (status.energised and self._configured):
            self._configure()
        if self.status().state is DriveState.NO_FAULT:
            self.drive.write(Holding.CONTROL, Control.START)
        self.drive.write(Holding.CONTROL, Control.HOLD)
        if not self.status().energised:
            raise MoveRefusedError("The lift's drive did not switch on. Check its supply and stop input.")

    def status(self) -> LiftStatus:
        return self._describe(self.drive.status())

    def move_to(self, target_mm: float, speed_mm_s: float) -> bool:
        """Start a move. False if the drive said that it takes no new target until this move is over."""
        last = self._last or self.status()
        if not last.referenced:
            raise MoveRefusedError("The lift lost its position when its drive was reset. Reference it again.")
        if not self.spec.top_mm <= target_mm <= self.spec.bottom_mm:
            raise MoveRefusedError(
                f"{target_mm:.0f} mm is outside the lift's travel, {self.spec.top_mm:.0f} to "
                f"{self.spec.bottom_mm:.0f} mm. Check [lift] top_mm and bottom_mm."
            )
        return self._start(last, target_mm, speed_mm_s)

    def move_by(self, distance_mm: float, speed_mm_s: float) -> None:
        """Move from rest with no reference, as homing must. Zeroing first keeps clear of the travel limits."""
        self.drive.check_not_halted()
        self._zero_here(UNREFERENCED_MARK)
        self._start(self.status(), distance_mm, speed_mm_s)

    def reference(self) -> None:
        """Make this position zero."""
        self._zero_here(REFERENCED_MARK)
        self.status()

    def forget_reference(self) -> None:
        self._zero_here(UNREFERENCED_MARK)

    def stop(self) -> LiftStatus:
        """Stop, hold and confirm rest. Moves are refused until `enable`."""
        status = self.drive.stop()
        self._started_s = -math.inf
        return self._describe(status)

    def switches(self) -> Switches:
        bits = self.drive.read_input(Input.SWITCHES)
        top, bottom = (stm.NEGATIVE_LIMIT_BIT, stm.POSITIVE_LIMIT_BIT)[:: self.spec.direction]
        return Switches(bool(bits & top), bool(bits & bottom), bool(bits & stm.HOME_BIT))

    def alarm(self) -> str:
        """The latest alarm in plain words."""
        code = self.drive.alarm_code()
        if not code:
            return "The lift's drive raised an alarm and gave no code. Check its supply and load, then reset."
        words = stm.ALARMS.get(code, "see the drive's manual.")
        if code in (stm.NEGATIVE_LIMIT_ALARM, stm.POSITIVE_LIMIT_ALARM):
            at_top = (code == stm.NEGATIVE_LIMIT_ALARM) == (self.spec.direction > 0)
            words = words.replace("a limit", "the top limit" if at_top else "the bottom limit")
        return f"Drive alarm {code:04X}: {words}"

    def reset_fault(self) -> None:
        """Clear alarms and faults. A drive that is holding keeps holding."""
        status = self.status()
        if status.alarm or status.faulted:
            self.drive.clear_alarms()
            status = self.status()
        if status.faulted or status.alarm:
            # Reset acts on a rising edge, and the drive ignores everything until the bit falls again.
            resting = Control.HOLD if status.energised else Control.START
            if self.drive.read_setting(Holding.CONTROL) & Control.RESET_FAULT:
                self.drive.write(Holding.CONTROL, resting)
            self.drive.write(Holding.CONTROL, Control.RESET_FAULT | (resting if status.energised else 0))
            self.drive.write(Holding.CONTROL, resting)
            status = self.status()
        if status.faulted or status.alarm:
            raise DeviceError(f"The alarm does not clear. {self.alarm()}")

    def _describe(self, drive: DriveStatus) -> LiftStatus:
        last = self._last
        if not (last and last.energised and drive.state.energised):  # Only a reset takes the mark, and the coils too.
            self._mark = self.drive.read_setting(Holding.VELOCITY_MODE_SPEED)
        position_mm = self.spec.position_mm(drive.position)
        if self._mark not in (REFERENCED_MARK, UNREFERENCED_MARK):  # It counts from a new zero, in other units.
            self._configured, self._counted_mm = False, None
        else:
            self._travel_mm += 0.0 if self._counted_mm is None else position_mm - self._counted_mm
            self._counted_mm = position_mm
        starting = (
            drive.state is DriveState.MOVE
            and drive.time_s < self._started_s + RUNNING_BIT_GRACE_S
            and drive.position != self._target
        )
        self._last = status = LiftStatus(
            drive.time_s,
            drive.state,
            moving=drive.running or starting,
            alarm=drive.alarm,
            position_mm=position_mm,
            referenced=self._mark == REFERENCED_MARK,
            configured=self._configured,
            travel_mm=self._travel_mm,
        )
        return status

    def _start(self, last: LiftStatus, target_mm: float, speed_mm_s: float) -> bool:
        self.drive.check_not_halted()
        if not last.energised:
            raise MoveRefusedError("The lift's drive is not switched on. Check its supply, then reset.")
        if not abs(target_mm - last.position_mm) <= MAX_MOVE_MM:
            raise MoveRefusedError(f"A lift move may be {MAX_MOVE_MM:.0f} mm at most.")
        if not (speed_mm_s > 0 and self.spec.braking_mm(speed_mm_s) <= MAX_MOVE_MM):
            raise MoveRefusedError(
                f"The lift cannot brake from {speed_mm_s:g} mm/s within {MAX_MOVE_MM:.0f} mm. Go slower."
            )
        cruise_steps = self.spec.steps(speed_mm_s)
        try:
            if cruise_steps != self._cruise_steps:
                self._cruise_steps = None  # Unknown, should the write fail.
                self.drive.write(Holding.CRUISE_SPEED, cruise_steps)
                self._cruise_steps = cruise_steps
            self.drive.start_move(self.spec.pulses(target_mm))
        except ModbusExceptionError as error:
            if error.code == ALARM_PRESENT:
                raise MoveRefusedError(self.alarm()) from error
            if last.moving:
                return False
            raise
        self._target, self._started_s = self.spec.pulses(target_mm), self._clock.now()
        return True

    def _zero_here(self, mark: int) -> None:
        if self.status().moving:
            raise MoveRefusedError("The lift is still moving. Wait until it rests.")
        if not self._configured:
            self._configure()
        self._unreference()
        self.drive.write(Holding.SET_ZERO, stm.ZERO_HERE)
        if abs(self.drive.status().position) > REST_TOLERANCE_COUNTS:
            raise DeviceError("The lift's drive did not take its new zero. Switch it off and on.")
        if mark != UNREFERENCED_MARK:
            self.drive.write(Holding.VELOCITY_MODE_SPEED, mark)

    def _configure(self) -> None:
        """Write what differs, and read it back. Nothing is saved: the drive's EEPROM endurance is unknown."""
        self._configured, self._cruise_steps = False, None
        if self.drive.read_setting(Holding.VELOCITY_MODE_SPEED) not in (REFERENCED_MARK, UNREFERENCED_MARK):
            self._unreference()  # First, so that a reset in the middle of this shows.
        self._change_settings(self._alarm_levels() | self.spec.drive_settings())
        self._configured = True

    def _alarm_levels(self) -> dict[Register, int]:
        """A supply that the settings do not give is taken as it was first read."""
        supply_v = self._supply_v or self.drive.read_input(Input.SUPPLY_VOLTS)
        levels = self.spec.alarm_levels(supply_v)
        self._supply_v = supply_v
        return levels

    def _clear_supply_alarm(self) -> LiftStatus:
        """On any supply but 24 V, a drive may wake in alarm against its factory levels."""
        if self.drive.alarm_code() in (stm.OVER_VOLTAGE_ALARM, stm.UNDER_VOLTAGE_ALARM):
            with suppress(ModbusExceptionError):
                if self._change_settings(self._alarm_levels()):
                    self.reset_fault()
        return self.status()

    def _unreference(self) -> None:
        self._last = self._counted_mm = None
        self.drive.write(Holding.VELOCITY_MODE_SPEED, UNREFERENCED_MARK)

    def _change_settings(self, settings: dict[Register, int]) -> bool:
        changes = {
            register: value for register, value in settings.items() if self.drive.read_setting(register) != value
        }
        for register, value in changes.items():
            self._change_setting(register, value)
        return bool(changes)

    def _change_setting(self, register: Register, value: int) -> None:
        if register.idle_only and self.drive.status().state.energised:
            if not self.spec.holds_unpowered:
                raise DeviceError(
                    "The lift's settings have changed, and its drive takes them only with the coils off. "
                    "Secure the probe, then switch the drive off and on."
                )
            self.drive.write(Holding.CONTROL, Control.START)
        if register == Holding.MICROSTEP:  # Positions change their meaning.
            self._unreference()
        self._counted_mm = None
        self.drive.write(register, value)
        if self.drive.read_setting(register) != value:
            raise DeviceError(
                f"The lift's drive did not keep {value} in register {register.address:#04x}. "
                "Check the drive's model and the [lift] settings."
            )
