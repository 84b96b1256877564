"""The time that stamps every sample."""

import threading
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Clock:
    """Monotonic seconds. A `rate` above 1 runs a simulation faster; processes with the same rate agree."""

    rate: float = 1.0

    def now(self) -> float:
        return time.monotonic() * self.rate

    def real(self, seconds: float) -> float:
        """The real seconds that pass in `seconds` of this clock."""
        return max(seconds, 0.0) / self.rate

    def sleep(self, seconds: float) -> None:
        time.sleep(self.real(seconds))

    def wait(self, event: threading.Event, seconds: float) -> bool:
        return event.wait(self.real(seconds))
