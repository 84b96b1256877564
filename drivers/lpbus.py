"""LPBUS, as the LPMS-ME1 speaks it (manual 1.12): bytes in, values out, and no port."""

import math
import struct
from enum import IntEnum
from typing import NamedTuple

START = b"\x3a"
END = b"\r\n"
HEADER = struct.Struct("<HHH")  # Sensor ID, command, payload length.
OVERHEAD_BYTES = len(START) + HEADER.size + 2 + len(END)
MAX_PAYLOAD_BYTES = 128
TICK_S = 0.0025
RATES_HZ = (5, 10, 25, 50, 100, 200, 400)
RATE_MASK = 0b111
INT16_BIT = 1 << 22
QUATERNION_NORM_TOLERANCE = 0.02


class Command(IntEnum):
    ACK = 0
    NACK = 1
    GET_CONFIG = 4  # "Save to flash" on later generations,
    GET_STATUS = 5  # and this is their factory reset: identify first.
    COMMAND_MODE = 6
    STREAM_MODE = 7
    SAMPLE = 9
    SET_FIELDS = 10
    SET_RATE = 11
    GET_SENSOR_ID = 21
    SET_GYRO_RANGE = 25
    GET_GYRO_RANGE = 26
    SET_FILTER_MODE = 41
    GET_FILTER_MODE = 42


class DataField(NamedTuple):
    bit: int
    length: int
    int16_divisor: int


# In the order sent, which is not bit order.
FIELDS = {
    "gyro_rad_s": DataField(1 << 12, 3, 1000),
    "gravity_g": DataField(1 << 11, 3, 1000),
    "magnetic_ut": DataField(1 << 10, 3, 100),
    "angular_velocity_rad_s": DataField(1 << 16, 3, 1000),
    "quaternion": DataField(1 << 18, 4, 10000),
    "euler_rad": DataField(1 << 17, 3, 10000),
    "linear_acceleration_g": DataField(1 << 21, 3, 1000),
    "temperature_c": DataField(1 << 13, 1, 100),
}
LAYOUT_MASK = INT16_BIT | sum(field.bit for field in FIELDS.values())


class Packet(NamedTuple):
    sensor_id: int
    command: int
    payload: bytes = b""

    def encode(self) -> bytes:
        body = HEADER.pack(self.sensor_id, self.command, len(self.payload)) + self.payload
        return START + body + _checksum(body) + END


class RawSample(NamedTuple):
    ticks: int
    values: dict[str, tuple[float, ...]]


class PacketParser:
    """Finds packets in a stream. Nothing is escaped, so any start byte may be a false one."""

    def __init__(self) -> None:
        self.pending = b""

    def feed(self, data: bytes) -> list[Packet]:
        buffer, packets, at = self.pending + data, [], 0
        while (at := buffer.find(START, at)) >= 0 and at + OVERHEAD_BYTES <= len(buffer):
            sensor_id, command, length = HEADER.unpack_from(buffer, at + 1)
            end = at + OVERHEAD_BYTES + length
            if length <= MAX_PAYLOAD_BYTES:
                if end > len(buffer):
                    break
                body, trailer = buffer[at + 1 : end - 4], buffer[end - 4 : end]
                if trailer == _checksum(body) + END:
                    packets.append(Packet(sensor_id, command, body[HEADER.size :]))
                    at = end
                    continue
            at += 1
        self.pending = buffer[at:] if at >= 0 else b""
        return packets


class Layout:
    """What a sample holds, from the configuration word. The packet itself does not say."""

    def __init__(self, word: int) -> None:
        self.word = word & LAYOUT_MASK
        self.fields = {name: field for name, field in FIELDS.items() if word & field.bit}
        count = sum(field.length for field in self.fields.values())
        self.packing = struct.Struct(f"<I{count}{'h' if word & INT16_BIT else 'f'}")

    def decode(self, payload: bytes) -> RawSample | None:
        """None unless it is sound. The checksum is a plain sum, which misses swapped bytes."""
        if len(payload) != self.packing.size:
            return None
        ticks, *numbers = self.packing.unpack(payload)
        if not all(map(math.isfinite, numbers)):
            return None
        values, first = {}, 0
        for name, field in self.fields.items():
            divisor = field.int16_divisor if self.word & INT16_BIT else 1
            values[name] = tuple(number / divisor for number in numbers[first : first + field.length])
            first += field.length
        if "quaternion" in values and abs(math.hypot(*values["quaternion"]) - 1) > QUATERNION_NORM_TOLERANCE:
            return None
        return RawSample(ticks, values)


def _checksum(body: bytes) -> bytes:
    return (sum(body) & 0xFFFF).to_bytes(2, "little")
