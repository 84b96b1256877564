"""A measuring wheel with a BRITER encoder or an Autonics panel counter."""

from dataclasses import dataclass

from drivers.modbus import READ_HOLDING, READ_INPUT, to_words
from probe.sim.rig.options import RigOptions
from probe.sim.rig.server import BAD_ADDRESS, BAD_FUNCTION, ModbusRefusalError

WHEEL_MM = 200.0
COUNTS_PER_TURN = 4096
FORGOTTEN_TURNS = 37


@dataclass(frozen=True)
class CounterModel:
    function: int
    register: int
    mm_per_count: float
    modulus: int | None
    first_count: int
    reply_delay_s: float


MODELS = {
    # It starts just short of rolling over, so that every descent crosses the seam.
    "briter": CounterModel(READ_HOLDING, 0, WHEEL_MM / COUNTS_PER_TURN, COUNTS_PER_TURN * 1800, -1000, 0.0),
    "autonics-ct": CounterModel(READ_INPUT, 0x03EB, 0.2, None, -100, 0.02),
}


class SimCounter:
    def __init__(self, options: RigOptions) -> None:
        self.model = MODELS[options.counter_preset]
        self.wheel_mm = 0.0
        self.writes = 0
        self._counts_per_mm = options.counter_direction * (1 + options.wheel_error) / self.model.mm_per_count

    def forget_turns(self) -> None:
        self.wheel_mm -= FORGOTTEN_TURNS * WHEEL_MM

    def read(self, function: int, address: int, count: int) -> list[int]:
        model = self.model
        if function != model.function:
            raise ModbusRefusalError(BAD_FUNCTION)
        if not model.register <= address <= model.register + 2 - count:
            raise ModbusRefusalError(BAD_ADDRESS)
        value = model.first_count + round(self.wheel_mm * self._counts_per_mm)
        words = to_words(value % model.modulus, 2) if model.modulus else to_words(value, 2)[::-1]
        return words[address - model.register :][:count]

    def write(self, address: int, words: list[int]) -> None:
        self.writes += 1
        raise ModbusRefusalError(BAD_ADDRESS)

    def diagnostic(self, sub_function: int) -> int:
        raise ModbusRefusalError(BAD_FUNCTION)
