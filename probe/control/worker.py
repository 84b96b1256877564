"""Background threads that repeat one step."""

import logging
import threading
from collections.abc import Callable

from drivers.errors import DeviceError

RETRY_S = 0.1
JOIN_S = 2.0


class Worker:
    """Retries after a device's or the disk's error, which it shows in `error`. Anything else is a bug: `crashed`."""

    def __init__(self, name: str, step: Callable[[], None], crashed: Callable[[str], None], pause_s: float = 0) -> None:
        self.error: DeviceError | OSError | None = None
        self._step = step
        self._pause_s = pause_s
        self._crashed = crashed
        self._ending = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def end(self) -> None:
        self._ending.set()

    def join(self) -> None:
        self._thread.join(JOIN_S)

    def _run(self) -> None:
        while not self._ending.is_set():
            try:
                self._step()
                self.error = None
                self._ending.wait(self._pause_s)
            except (DeviceError, OSError) as error:
                self.error = error
                self._ending.wait(RETRY_S)
            except Exception as error:
                self._crashed(f"The controller's {self._thread.name} failed ({error!r}). Restart it.")
                logging.exception("%s failed", self._thread.name)
                return
