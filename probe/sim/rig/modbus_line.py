"""An RS-485 line between the host and a Modbus server: wire time, a log, and all that goes wrong on it."""

import asyncio
from collections import Counter, deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from drivers.clock import Clock
from drivers.imu import BITS_PER_BYTE
from probe.sim.rig.cable import Cable
from probe.sim.rig.mechanics import Mechanics
from probe.sim.rig.server import Device, Server, with_crc

WRITE_MANY = 0x10
SHORTEST_REQUEST_BYTES = 8
LATE_EVERY = 7
LOGGED_FRAMES = 20_000


class WireFrame(NamedTuple):
    time_s: float
    device: str
    request: bytes


class Cut(NamedTuple):
    exchange: int
    reply_only: bool  # The device still acts on that request.


@dataclass
class WireLog:
    frames: deque[WireFrame] = field(default_factory=lambda: deque(maxlen=LOGGED_FRAMES))
    exchanges: Counter[str] = field(default_factory=Counter)
    cuts: dict[str, Cut] = field(default_factory=dict)


class Drop(NamedTuple):
    """A device on the line."""

    name: str
    device: Device
    reply_delay_s: float


class ModbusLine:
    """A `baud` of None takes no wire time. `late_s` is how late a late reply is, in real seconds."""

    def __init__(
        self,
        path: Path,
        drops: dict[int, Drop],
        baud: int | None,
        late_s: float,
        mechanics: Mechanics,
        log: WireLog,
        clock: Clock,
    ) -> None:
        self.names = [drop.name for drop in drops.values()]
        self.cable = Cable(path, self._receive)
        self._drops, self._late_s, self._log, self._clock = drops, late_s, log, clock
        self._byte_s = BITS_PER_BYTE / baud if baud else 0.0
        self._mechanics = mechanics
        self._server = Server({address: drop.device for address, drop in drops.items()}, mechanics.now)
        self._received = b""
        self._requests: asyncio.Queue[bytes] = asyncio.Queue()

    async def start(self) -> None:
        await self._server.start()
        self._worker = asyncio.create_task(self._serve())

    async def close(self) -> None:
        self._worker.cancel()
        self.cable.set_plugged(False)
        await self._server.close()

    def _receive(self, data: bytes) -> None:
        if any(f"{name}-echo" in self._mechanics.faults for name in self.names):
            self.cable.send(data)
        self._received += data
        while len(self._received) >= SHORTEST_REQUEST_BYTES:
            length = self._received[6] + 9 if self._received[1] == WRITE_MANY else SHORTEST_REQUEST_BYTES
            request = self._received[:length]
            if with_crc(request[:-2]) != request:  # Hosts write whole frames, so this is noise.
                self._received = self._received[1:]
                continue
            self._received = self._received[length:]
            if drop := self._drops.get(request[0]):
                self._log.frames.append(WireFrame(self._clock.now(), drop.name, request))
                self._requests.put_nowait(request)

    async def _serve(self) -> None:
        while True:
            request = await self._requests.get()
            drop = self._drops[request[0]]
            exchange = self._log.exchanges[drop.name]
            self._log.exchanges[drop.name] += 1
            cut = self._log.cuts.get(drop.name)
            if cut and exchange >= cut.exchange:
                del self._log.cuts[drop.name]
                if cut.reply_only:
                    await self._server.answer(request)
                self._mechanics.faults.add(f"{drop.name}-silent")
            if not self._has(drop, "silent"):
                await self._exchange(drop, request, late=self._has(drop, "late") and exchange % LATE_EVERY == 0)

    async def _exchange(self, drop: Drop, request: bytes, late: bool) -> None:
        if self._byte_s:
            await asyncio.sleep(self._clock.real(len(request) * self._byte_s + drop.reply_delay_s / 2))
        if reply := await self._server.answer(request):
            delay_s = len(reply) * self._byte_s + drop.reply_delay_s / (2 if self._byte_s else 1)
            real_delay_s = self._clock.real(delay_s) + self._late_s * late
            self.cable.send(reply, real_delay_s, self._has(drop, "split"), self._has(drop, "corrupt"))

    def _has(self, drop: Drop, fault: str) -> bool:
        return f"{drop.name}-{fault}" in self._mechanics.faults
