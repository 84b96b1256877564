"""The whole simulated rig, and the handles that a test or a bench has on it."""

import asyncio
import threading
from collections.abc import Coroutine
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from drivers.clock import Clock
from drivers.imu import Vector
from drivers.modbus import WRITE_ONE
from drivers.nimotion_map import Control, Holding
from probe.sim.camera import sim_lens
from probe.sim.hole import random_hole
from probe.sim.rig.camera import SimCamera
from probe.sim.rig.imu import SimLpms
from probe.sim.rig.mechanics import Mechanics, TrueState
from probe.sim.rig.modbus_line import Cut, Drop, ModbusLine, WireFrame, WireLog
from probe.sim.rig.options import RigOptions
from probe.sim.rig.settings import COUNTER_BAUD, LIFT_BAUD, counter_address, settings_text
from probe.store.files import write_text

STOP_FRAME = bytes((WRITE_ONE, 0, Holding.CONTROL.address, 0, Control.HOLD))
LATE_TIMEOUTS = 1.25
PLUG_CHECK_S = 0.05
WALL_PITCH_MM_AT_ONE_PX = 80  # Over the picture's height: a little finer than the camera can see.


class SimRig:
    """Runs on threads of this process between `__enter__` and `__exit__`. Any thread may use it."""

    def __init__(self, folder: Path, options: RigOptions | None = None, clock: Clock | None = None) -> None:
        self.folder = folder.absolute()
        self.config_path = self.folder / "probe.toml"
        self.options = options = options or RigOptions()
        self.clock = clock or Clock()
        self.lens = sim_lens(*options.camera_size)
        pitch_mm = round(WALL_PITCH_MM_AT_ONE_PX / options.camera_size[1], 1)
        self.hole = options.hole or random_hole(options.seed, 0.1, options.hole_m, pitch_mm=pitch_mm)
        self.mechanics = Mechanics(options, self.clock)
        self._log = WireLog()
        self._ports: list[ModbusLine | SimLpms] = []

    def __enter__(self) -> "SimRig":
        self.folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            self._loop = asyncio.new_event_loop()
            thread = threading.Thread(target=self._loop.run_forever, name="sim-ports", daemon=True)
            thread.start()
            stack.callback(self._loop.close)
            stack.callback(thread.join)
            stack.callback(self._loop.call_soon_threadsafe, self._loop.stop)
            stack.callback(lambda: self._on_loop(self._close_ports()))
            self._on_loop(self._open_ports())
            camera = SimCamera(self.folder / "camera", self.options, self.hole, self.lens, self.mechanics, self.clock)
            stack.callback(camera.close)
            write_text(self.config_path, settings_text(self.folder, self.options, self.hole, self.lens))
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def state(self) -> TrueState:
        return self.mechanics.state()

    @property
    def max_outstanding_mm(self) -> float:
        """The furthest that the lift would ever have gone, had its controller died."""
        return self.mechanics.max_outstanding_mm

    @property
    def coil_drops(self) -> int:
        """How often a command freed the shaft."""
        return self.mechanics.drive.coil_drops

    @property
    def wire(self) -> list[WireFrame]:
        """The latest Modbus requests, stamped as they left the host."""
        return list(self._log.frames.copy())

    def stops(self) -> list[float]:
        """The times of the stop frames among them. Switching the coils on uses the same frame."""
        return [frame.time_s for frame in self.wire if frame.device == "lift" and frame.request[1:6] == STOP_FRAME]

    def exchanges(self, device: str) -> int:
        return self._log.exchanges[device]

    def inject(self, fault: str) -> None:
        with self.mechanics.now():
            self.mechanics.inject(fault)
        self._on_loop(self._set_plugs())

    def clear(self, fault: str) -> None:
        with self.mechanics.now():
            self.mechanics.faults.discard(fault)
        self._on_loop(self._set_plugs())

    def arm(self, fault: str, depth_m: float) -> None:
        """Inject the fault when the probe first is this deep."""
        with self.mechanics.now():
            self.mechanics.armed.append((fault, depth_m))

    def cut_link(self, device: str, at_exchange: int, reply_only: bool = False) -> None:
        """Silence the lift or counter from an exchange on; 0 is the next one."""
        self._log.cuts[device] = Cut(self.exchanges(device) + at_exchange, reply_only)

    def clamp(self) -> None:
        """Hold the rods, and free the carriage from them."""
        with self.mechanics.now():
            self.mechanics.clamped = True

    def unclamp(self) -> None:
        with self.mechanics.now():
            self.mechanics.clamped = False

    def lower_by_hand(self, speed_mm_s: float) -> None:
        with self.mechanics.now():
            self.mechanics.hand_mm_s = speed_mm_s

    def hold_probe(self, up: Vector | None) -> None:
        """Hold the probe with this direction of the camera's frame upward; None puts it back in the hole."""
        self.imu.held_up = up

    def _on_loop(self, work: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _open_ports(self) -> None:
        options, mechanics = self.options, self.mechanics
        lift = {} if options.hand_lowered else {1: Drop("lift", mechanics.drive, options.reply_delay_s)}
        counter_delay_s = options.reply_delay_s + mechanics.counter.model.reply_delay_s
        counter = {counter_address(options): Drop("counter", mechanics.counter, counter_delay_s)}
        lines = [("lift", lift, LIFT_BAUD), ("counter", counter, COUNTER_BAUD)]
        if options.shared_port:
            lines = [("lift", lift | counter, LIFT_BAUD)]
        late_s = LATE_TIMEOUTS * options.timeout_s
        self.imu = SimLpms(self.folder / "imu", options, self.hole, mechanics, self.clock)
        ports: list[ModbusLine | SimLpms] = [self.imu]
        for name, drops, baud in lines:
            if drops:
                wire_baud = baud if options.wire_time else None
                ports.append(ModbusLine(self.folder / name, drops, wire_baud, late_s, mechanics, self._log, self.clock))
        for port in ports:
            await port.start()
            self._ports.append(port)
        self._plug_watcher = asyncio.create_task(self._watch_plugs())

    async def _watch_plugs(self) -> None:
        """An armed fault can pull a plug at any moment."""
        while True:
            await asyncio.sleep(PLUG_CHECK_S)
            await self._set_plugs()

    async def _set_plugs(self) -> None:
        for port in self._ports:
            port.cable.set_plugged(not any(f"{name}-unplugged" in self.mechanics.faults for name in port.names))

    async def _close_ports(self) -> None:
        ports, self._ports = self._ports, []
        for port in ports:
            await port.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        while others := {task for task in others if task.cancel()}:  # A cancel can be lost in `wait_for`.
            await asyncio.wait(others, timeout=PLUG_CHECK_S)
