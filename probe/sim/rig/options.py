"""What kind of rig to simulate."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from drivers.imu import Vector
from probe.sim.hazards import CameraHazards
from probe.sim.hole import SimHole
from probe.sim.motion import ImuErrors, Wobble

TINY_CAMERA = (128, 96)


@dataclass(frozen=True)
class DriveOptions:
    """The motor and its supply, and one option for each thing that the drive's manual leaves open."""

    frame: Literal["small", "STM57H", "STM86"] = "small"
    supply_v: int = 24
    sag_v: int = 2  # Of the supply, while the motor turns.
    lag_steps: float = 1.0  # Of a loaded motor behind its target.
    noise_ms: int = 1  # Pulses that the turning motor puts on the switches' wires.
    unlisted_reads: int = 2  # Of a status word that the manual does not give, on starting up or entering a fault.
    family: Literal["stm", "cia402"] = "stm"
    direction: int = 1  # The sign of the count going down.
    mid_move: Literal["replace", "queue", "ignore", "refuse"] = "replace"  # What becomes of a new target.
    link_timeout_s: float | None = None
    settings_in_enable: bool = False
    position_as_angle: bool = True  # Until register 0x3F says otherwise.
    limits_in_steps: bool = False
    speed_in_steps: bool = False  # Rather than rpm.
    obeys_slow_speeds: bool = False  # Those below the starting speed.
    running_bit_delay_s: float = 0.0
    alarm_cleared_by: Literal["diagnostics", "reset", "either"] = "either"
    alarm_refuses: Literal["nothing", "moves", "writes"] = "nothing"
    limits_act_on_level: bool = False  # So an input already active trips, but only when moving toward it.
    block_reads: bool = True
    old_firmware: bool = False  # Alarms are in an input register, not behind function 08.


@dataclass(frozen=True)
class RigOptions:
    hole_m: float = 10.0
    hole: SimHole | None = None  # By default a random one, from the seed.
    seed: int = 0
    wobble: Wobble = field(default_factory=lambda: Wobble(heading_deg=40))

    camera_size: tuple[int, int] = (568, 408)
    hazards: CameraHazards = field(default_factory=CameraHazards)
    fps: float = 25.0

    drive: DriveOptions = field(default_factory=DriveOptions)
    mm_per_turn: float = 20.0
    stroke_mm: float | None = None  # With a stroke it is a rod lift, otherwise a winch.
    start_mm: float = 0.0  # Of the carriage, below the home switch.
    referenced: bool = True
    hand_lowered: bool = False

    counter_preset: Literal["briter", "autonics-ct"] = "briter"
    counter_direction: int = 1
    wheel_error: float = 0.0  # The counter reads this share too much.

    imu_hz: int = 100
    imu_errors: ImuErrors = field(default_factory=ImuErrors)
    imu_generation: Literal[1, 3] = 1
    imu_clock_error: float = 0.001
    imu_nacks_while_streaming: bool = False
    camera_from_sensor: tuple[Vector, Vector, Vector] = ((0, 1, 0), (1, 0, 0), (0, 0, -1))

    shared_port: bool = False
    wire_time: bool = True
    reply_delay_s: float = 0.002
    timeout_s: float = 0.2  # For the drivers; generous, since the devices share the host's cores.

    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # Merged into probe.toml.
