"""Put a sensor's own clock on the host's."""

from collections import deque

WINDOW_S = 1.0
WINDOWS = 120
MIN_SPAN_S = 2.0
MAX_DRIFT = 0.03


class ClockFit:
    """Fits a line under the arrival times: a sample can come late, but never early."""

    def __init__(self) -> None:
        self.drift = 0.0  # Host seconds per sensor second, less one.
        self._promptest: deque[tuple[float, float]] = deque(maxlen=WINDOWS)  # Sensor time and lag.
        self._lag_at_zero_s = float("inf")

    def observe(self, sensor_s: float, arrival_s: float) -> None:
        point = (sensor_s, arrival_s - sensor_s)
        if not self._promptest or sensor_s // WINDOW_S != self._promptest[-1][0] // WINDOW_S:
            self._refit()
            self._promptest.append(point)
        else:
            self._promptest[-1] = min(self._promptest[-1], point, key=self._intercept)
        self._lag_at_zero_s = min(self._lag_at_zero_s, self._intercept(point))

    def host_s(self, sensor_s: float) -> float:
        return sensor_s * (1 + self.drift) + self._lag_at_zero_s

    def _intercept(self, point: tuple[float, float]) -> float:
        return point[1] - self.drift * point[0]

    def _refit(self) -> None:
        points = list(self._promptest)
        if third := len(points) // 3:
            early, late = min(points[:third], key=self._intercept), min(points[-third:], key=self._intercept)
            if late[0] - early[0] >= MIN_SPAN_S:
                self.drift = min(max((late[1] - early[1]) / (late[0] - early[0]), -MAX_DRIFT), MAX_DRIFT)
                self._lag_at_zero_s = min(map(self._intercept, points))
