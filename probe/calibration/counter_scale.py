"""Find the counter's millimetres per count and its direction, over a taped length."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from drivers.clock import Clock
from drivers.counter import Counter
from drivers.errors import DeviceError
from drivers.lift import Lift
from drivers.modbus import Buses
from probe.calibration.crew import Crew
from probe.config.devices import CounterSettings, LiftSettings
from probe.config.rig import Config
from probe.control.motion.motions import Shift
from probe.control.motion.mover import LEAD_MM, Mover
from probe.control.motion.plan import mm_s
from probe.control.safety.gate import Gate
from probe.control.safety.latch import Latch
from probe.control.sensors.gauge import DepthGauge
from probe.control.sensors.history import History
from probe.control.state import RODS_FREE, StateKeeper
from probe.errors import InputError, ProbeError

POLL_S = 0.04
MIN_COUNTS = 100
STILL_COUNTER_MM = 20.0
MAX_RETURN_ERROR = 0.005
LIFT_TOLERANCE = 0.01  # of the travel: the lift's own scale is reported if it is further from the tape
MISTYPED_TAPE = 0.5  # of the motor's travel: a length further from it is asked about


class Tally:
    """Raw counts since the start, whatever the settings say of scale and direction."""

    def __init__(self, settings: CounterSettings, buses: Buses, clock: Clock) -> None:
        self._counter = Counter(buses, replace(settings.spec, mm_per_count=1, direction=1))
        self._clock = clock
        self._last, self._total = self._counter.connect().count, 0.0

    def read(self) -> float:
        _, count = self._counter.read_count()
        self._total += self._counter.spec.travel_mm(self._last, count)
        self._last = count
        return self._total

    @contextmanager
    def following(self) -> Iterator[None]:
        """Keep reading while the crew works, so that no roll-over is missed."""
        done = threading.Event()

        def follow() -> None:
            while not self._clock.wait(done, POLL_S):
                self.read()

        with ThreadPoolExecutor(1) as pool:
            follower = pool.submit(follow)
            try:
                yield
            finally:
                done.set()
            follower.result()


class MotorSensing:
    """For the gate. The counter's scale is not known yet, so depth goes by the motor from the saved zero."""

    def __init__(self, mover: Mover, start_m: float | None) -> None:
        self._mover, self._start_m = mover, start_m

    def reckoned_m(self) -> float | None:
        return None if self._start_m is None else max(self._start_m, 0.0) + self._mover.carriage_travel_mm / 1000

    def agreed_room_mm(self, direction: int, watched: Sequence[str]) -> float:
        return LEAD_MM  # the counter is read, and must have moved, before each move


def calibrate_by_hand(settings: CounterSettings, crew: Crew, clock: Clock) -> dict[str, Any]:
    """The new [counter] settings."""
    with closing(Buses(clock)) as buses:
        tally = Tally(settings, buses, clock)
        with tally.following():
            crew.wait("Mark the cable at the casing top.")
        start = tally.read()
        with tally.following():
            taped_mm = _ask_length(crew, "Lower the probe some metres. How far did it go, by the tape?", None)
        return _settings(taped_mm, tally.read() - start)


def calibrate_with_lift(config: Config, travel_m: float, crew: Crew, clock: Clock) -> dict[str, Any]:
    """The new [counter] settings. The lift goes down and comes back, which shows whether the wheel slips."""
    settings, lift, control = config.counter, config.lift, config.control
    assert settings is not None and lift is not None
    latch, keeper = Latch(control.state_dir), StateKeeper(control.state_dir, config.hole)
    keeper.require(RODS_FREE)
    if latch.reason:
        raise ProbeError(f"The lift is stopped: {latch.reason} Run `probe reset` first.")
    speed_mm_s = mm_s(control.slow_m_min, config)
    with closing(Buses(clock)) as buses:
        tally = Tally(settings, buses, clock)
        mover = Mover(Lift(buses, lift.spec), clock, lambda: True, control.silence_s)
        saved = DepthGauge(Counter(buses, settings.spec), History(), control.state_dir, clock)
        gate = Gate(mover, latch, keeper, MotorSensing(mover, saved.reckoned_m()))
        status = mover.poll()
        room_mm = (lift.stroke_mm or lift.spec.bottom_mm) - status.position_mm * status.referenced
        if travel_m * 1000 > room_mm:
            raise InputError(f"The lift has only {room_mm / 1000:.2f} m of travel left. Give a shorter distance.")
        gate.check_distance(travel_m * 1000)

        def move(distance_mm: float) -> tuple[float, float]:
            before = tally.read()
            with _stopping(mover, latch):
                moved_mm = _feed(gate, distance_mm, speed_mm_s, tally.read, latch, crew, clock)
            return moved_mm, tally.read() - before

        with tally.following():
            crew.wait(f"The lift will lower the probe {travel_m:g} m. Mark the cable and stand clear.")
        down_mm, down_counts = move(travel_m * 1000)
        with tally.following():
            question = "How far did the probe go, by the tape? Give a minus sign if it rose."
            taped_mm = _ask_length(crew, question, down_mm)
            _compare_with_lift(taped_mm, down_mm, lift, crew)
            crew.wait("The lift will bring the probe back. Stand clear.")
        up_mm, up_counts = move(-down_mm)

    found = _settings(taped_mm, down_counts)
    return_error = abs(up_counts / up_mm / (down_counts / down_mm) - 1)
    if return_error > MAX_RETURN_ERROR + 2 / abs(down_counts):
        raise ProbeError(
            f"The counter read {return_error:.1%} differently coming back, so nothing was saved. "
            "Clean the wheel and press it harder on the cable."
        )
    return found


@contextmanager
def _stopping(mover: Mover, latch: Latch) -> Iterator[None]:
    """Whatever happens the lift stops, and anything but arriving latches the stop."""
    try:
        yield
        mover.halt()
    except BaseException as error:
        latch.set(str(error) or "A calibration was interrupted. Check the rig, then reset.")
        try:
            mover.halt()
        finally:
            latch.save()
        raise


def _feed(
    gate: Gate,
    distance_mm: float,
    speed_mm_s: float,
    read_counts: Callable[[], float],
    latch: Latch,
    crew: Crew,
    clock: Clock,
) -> float:
    """Returns the motor's travel."""
    mover = gate.mover
    mover.poll()
    shift, origin_mm = Shift(gate, distance_mm, speed_mm_s), mover.carriage_travel_mm
    counts, counted_at_mm = read_counts(), 0.0
    while True:
        status = mover.poll()
        moved_mm = mover.carriage_travel_mm - origin_mm
        if not crew.show(f"The lift has moved {abs(moved_mm):.0f} of {abs(distance_mm):.0f} mm."):
            raise ProbeError("The page went quiet during a calibration. Check the rig, then reset.")
        if reason := latch.check():
            raise ProbeError(f"The lift is stopped: {reason}")
        if status.alarm or status.faulted:
            raise DeviceError(mover.lift.alarm())
        if counts != (counts := read_counts()):
            counted_at_mm = moved_mm
        elif abs(moved_mm - counted_at_mm) > STILL_COUNTER_MM:
            raise ProbeError("The motor turns but the counter does not. Check for a jam, and the wheel's grip.")
        if shift.advance(clock.now()):
            return moved_mm
        clock.sleep(POLL_S)


def _ask_length(crew: Crew, question: str, motor_mm: float | None) -> float:
    """Asks again after a slip of the finger, since the probe has already made its trip."""
    while True:
        length_mm = crew.ask_length_m(question, motor_mm and motor_mm / 1000) * 1000
        if not (math.isfinite(length_mm) and (length_mm > 0 or (length_mm < 0 and motor_mm))):
            crew.tell("Give a length in metres, such as 1.005.")
        elif (
            not motor_mm
            or abs(abs(length_mm) / motor_mm - 1) <= MISTYPED_TAPE
            or crew.confirm(f"That is far from the motor's figure. Is {length_mm / 1000:g} m right?")
        ):
            return length_mm


def _compare_with_lift(taped_mm: float, motor_mm: float, lift: LiftSettings, crew: Crew) -> None:
    if taped_mm < 0:
        crew.tell(f"The lift runs backwards. Set [lift] direction = {-lift.direction}.")
    if abs(abs(taped_mm) / motor_mm - 1) > LIFT_TOLERANCE:
        mm_per_turn = lift.mm_per_turn * abs(taped_mm) / motor_mm
        crew.tell(f"The lift's own scale is off. Set [lift] mm_per_turn = {mm_per_turn:.5g}.")


def _settings(down_mm: float, counts: float) -> dict[str, Any]:
    if abs(counts) < MIN_COUNTS:
        raise ProbeError(
            f"The counter moved only {abs(counts):.0f} counts, so nothing was saved. Check the wheel, or go further."
        )
    return {"mm_per_count": float(f"{abs(down_mm / counts):.7g}"), "direction": 1 if down_mm / counts > 0 else -1}
