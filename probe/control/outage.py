"""While the counter is silent the motor stands in for it, and then has to bear out the count that comes back."""

from drivers.lift import MAX_MOVE_MM
from probe.config.devices import MM_S_PER_M_MIN
from probe.config.rig import Config
from probe.control.gauge import UNWATCHED_MM
from probe.control.history import History, Sample


class CounterOutage:
    """From the counter's `last` reading. One that lost power may come back with any count, plausible or not."""

    def __init__(self, last: Sample, motor: History, config: Config) -> None:
        self._last, self._motor, self._config = last, motor, config
        self._offset_mm = last.value - motor.at(last.time_s)

    def by_motor(self) -> list[tuple[float, float, float]]:
        """The time, the counter's travel as the motor has it, and the motor's own."""
        return [(time_s, mm + self._offset_mm, mm) for time_s, mm, _ in self._motor.since(self._last.time_s)]

    def bears_out(self, back: Sample) -> bool:
        lift, settings, motor = self._config.lift, self._config.control, self._motor.latest
        if lift is None or motor is None:
            return abs(back.value - self._last.value) <= UNWATCHED_MM
        expected_mm = motor.value + self._offset_mm
        doubtful_s = abs(back.time_s - motor.time_s) + back.spread_s + motor.spread_s + self._last.spread_s
        unread_mm = min(doubtful_s * lift.max_speed_m_min * MM_S_PER_M_MIN, MAX_MOVE_MM)
        forgiven_mm = abs(expected_mm - self._last.value) * settings.mismatch_percent / 100
        return abs(back.value - expected_mm) <= settings.mismatch_mm + forgiven_mm + unread_mm
