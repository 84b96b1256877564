"""A browser saves a file by following a link, which cannot carry a header. A ticket stands in for the secret."""

import secrets
import time
from collections.abc import Callable

LIFE_S = 60


class Tickets:
    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._issued: dict[str, tuple[str, float]] = {}

    def issue(self, path: str) -> str:
        """Good for reading `path`, and nothing else, for a minute."""
        now = self._now()
        self._issued = {ticket: terms for ticket, terms in self._issued.items() if terms[1] > now}
        ticket = secrets.token_urlsafe()
        self._issued[ticket] = (path, now + LIFE_S)
        return ticket

    def admits(self, ticket: str, path: str) -> bool:
        allowed, until = self._issued.get(ticket, (None, 0.0))
        return allowed == path and self._now() < until
