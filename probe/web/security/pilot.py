"""One client is in control at a time."""

import time
from collections.abc import Callable
from typing import Literal

from probe.errors import ProbeError


class NotInControlError(ProbeError):
    """Another client is in control."""


class PilotSeat:
    """The seat falls free when its holder has been silent for `hold_s`."""

    def __init__(self, hold_s: float, now: Callable[[], float] = time.monotonic) -> None:
        self._hold_s = hold_s
        self._now = now
        self._holder: str | None = None
        self._heard_s = 0.0

    def holder(self, client: str) -> Literal["you", "other", "nobody"]:
        """Who is in control, as `client` sees it."""
        if self._holder is None or self._now() - self._heard_s > self._hold_s:
            return "nobody"
        return "you" if client == self._holder else "other"

    def take(self, client: str) -> None:
        self._holder, self._heard_s = client, self._now()

    def claim(self, client: str) -> None:
        if self.holder(client) == "other":
            raise NotInControlError("Another screen is in control. Take control first; STOP works from any screen.")
        self.take(client)

    def keep(self, client: str) -> bool:
        """Note a heartbeat, and say whether it was the holder's."""
        if client == self._holder:
            self.take(client)
        return client == self._holder
