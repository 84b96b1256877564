"""Lock out an address that keeps guessing, but not the clients that had already signed in from it."""

import time
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import Any

MAX_GUESSES = 10
WINDOW_S = 60
REMEMBERED = 4096


class GuessLimit:
    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._guesses: OrderedDict[str, deque[float]] = OrderedDict()
        self._signed_in: OrderedDict[tuple[str, str], None] = OrderedDict()

    def locked_out(self, address: str) -> bool:
        times = self._guesses.get(address, deque())
        return len(times) == MAX_GUESSES and self._now() - times[0] < WINDOW_S

    def has_signed_in(self, address: str, client: str) -> bool:
        return (address, client) in self._signed_in

    def note_guess(self, address: str) -> None:
        _remember(self._guesses, address, deque(maxlen=MAX_GUESSES))
        self._guesses[address].append(self._now())

    def note_sign_in(self, address: str, client: str) -> None:
        _remember(self._signed_in, (address, client), None)


def _remember(recent: OrderedDict[Any, Any], key: object, default: object) -> None:
    recent.setdefault(key, default)
    recent.move_to_end(key)
    if len(recent) > REMEMBERED:
        recent.popitem(last=False)
