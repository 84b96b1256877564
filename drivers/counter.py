"""A measuring wheel on Modbus. It is only ever read: zero is kept in software."""

from contextlib import suppress
from dataclasses import dataclass

from drivers.errors import CounterJumpError, LinkError, RefusedError, WrongDeviceError
from drivers.modbus import READ_HOLDING, Buses, Link, from_words
from drivers.nimotion import Drive

# Timestamps are uncertain by part of an exchange, and a wheel can be knocked.
JUMP_ALLOWANCE_MM = 5.0
DRIVE_BAUD_CODES = range(1, 10)


@dataclass(frozen=True)
class CounterSpec:
    link: Link
    function: int
    register: int
    words: int
    signed: bool
    low_word_first: bool
    modulus: int | None
    mm_per_count: float
    direction: int
    max_speed_mm_s: float


@dataclass(frozen=True)
class CounterReading:
    time_s: float
    travel_mm: float  # Positive down the hole.
    count: int  # As the counter sent it.


class Counter:
    def __init__(self, buses: Buses, spec: CounterSpec) -> None:
        self.spec = spec
        self._station = buses.station(spec.link)
        self._last: tuple[float, int] | None = None
        self._counts_since_zero = 0
        self._travel_at_zero_mm = 0.0
        self._lost: str | None = None

    def connect(self) -> CounterReading:
        """Check that a counter answers. Travel starts from zero at the first connection."""
        try:
            _, count = self._read_count()
        except RefusedError as error:
            raise self._wrong_device("has no count in that register") from error
        if self._is_the_drive(count):
            raise self._wrong_device("is the lift's drive")
        return self.read()

    def zero(self, travel_mm: float = 0.0) -> CounterReading:
        """Call this place `travel_mm`."""
        return self._tie(*self._read_count(), travel_mm)

    def restore(self, count: int, travel_mm: float) -> CounterReading:
        """Carry on from another process's reading, if the counter has kept its count since."""
        time_s, now = self._read_count()
        return self._tie(time_s, now, travel_mm + self._travel_mm(self._shortest(now - count)))

    def read(self) -> CounterReading:
        time_s, count = self._read_count()
        if self._last is not None and self._lost is None:
            self._advance(time_s - self._last[0], self._shortest(count - self._last[1]))
        if self._lost is not None:
            raise CounterJumpError(f"{self._lost}, so depth is unknown. Check its power, then re-tie depth.")
        self._last = time_s, count
        return CounterReading(time_s, self._travel_at_zero_mm + self._travel_mm(self._counts_since_zero), count)

    def _tie(self, time_s: float, count: int, travel_mm: float) -> CounterReading:
        self._last = time_s, count
        self._counts_since_zero, self._travel_at_zero_mm, self._lost = 0, travel_mm, None
        return CounterReading(time_s, travel_mm, count)

    def _travel_mm(self, counts: int) -> float:
        return counts * self.spec.mm_per_count * self.spec.direction

    def _shortest(self, step: int) -> int:
        modulus = self.spec.modulus
        return (step + modulus // 2) % modulus - modulus // 2 if modulus else step

    def _advance(self, elapsed_s: float, step: int) -> None:
        spec = self.spec
        reach_mm = spec.max_speed_mm_s * elapsed_s + JUMP_ALLOWANCE_MM + spec.mm_per_count
        if spec.modulus and reach_mm >= spec.modulus / 2 * spec.mm_per_count:
            self._lost = f"The counter was not read for {elapsed_s:.0f} s and may have rolled over"
        elif abs(step) * spec.mm_per_count > reach_mm:
            self._lost = f"The counter jumped {abs(step) * spec.mm_per_count:.0f} mm in {elapsed_s:.2f} s"
        else:
            self._counts_since_zero += step

    def _read_count(self) -> tuple[float, int]:
        spec = self.spec
        time_s, words = self._station.read_timed(spec.function, spec.register, spec.words)
        count = from_words(words[::-1] if spec.low_word_first else words, spec.signed)
        if spec.modulus and abs(count) >= spec.modulus:
            raise WrongDeviceError(
                f"The counter reads {count}, beyond its modulus of {spec.modulus}. Set [counter] modulus to "
                "counts per turn times turns, and check the word order."
            )
        return time_s, count

    def _is_the_drive(self, count: int) -> bool:
        """Asked for a BRITER's count, a drive gives its address and baud code, and no error."""
        address, baud_code = divmod(count, 1 << 16)
        asks_for_those = (self.spec.function, self.spec.register) == (READ_HOLDING, 0)
        if asks_for_those and address == self.spec.link.address and baud_code in DRIVE_BAUD_CODES:
            with suppress(WrongDeviceError, LinkError):
                Drive(self._station).identify()
                return True
        return False

    def _wrong_device(self, finding: str) -> WrongDeviceError:
        link = self.spec.link
        return WrongDeviceError(
            f"The counter at address {link.address} on {link.line.port} {finding}. "
            "Check that the lift's and counter's ports are not swapped, and [counter] preset."
        )
