"""`probe sim`: the simulated rig on ptys, until stopped."""

import argparse
import signal
import threading
from functools import partial
from pathlib import Path

import cv2

from probe.config.job import MAX_HOLE_M
from probe.errors import InputError
from probe.sim.rig.bench import CREW_ACTIONS, parse_fault, run_bench
from probe.sim.rig.faults import FAULTS
from probe.sim.rig.options import TINY_CAMERA, DriveOptions, RigOptions

CAMERAS = {"tiny": TINY_CAMERA, "sd": RigOptions.camera_size, "1080p": (1920, 1080)}
RANGES = {"hole_m": (5, MAX_HOLE_M), "stroke_mm": (100, 20_000), "wheel_error": (-0.5, 0.5), "seed": (0, 2**32)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    faults = "\n".join(f"  {name:18} {meaning}" for name, meaning in FAULTS.items())
    parser.epilog = f"Act as the crew with `echo ACTION > DIR/crew`:\n  {CREW_ACTIONS}\n\nFaults:\n{faults}"
    parser.add_argument("--dir", type=Path, required=True, help="folder for the ports, probe.toml and state.json")
    parser.add_argument(
        "--fault", action="append", default=[], metavar="NAME@DEPTH", help="a fault, and its depth in metres"
    )
    parser.add_argument("--hole-m", type=float, default=RigOptions.hole_m, help="depth of the hole (%(default)g)")
    parser.add_argument("--seed", type=int, default=0, help="chooses the rock and its cracks")
    parser.add_argument("--camera", choices=CAMERAS, default="sd", help="picture size (%(default)s)")
    lift = parser.add_mutually_exclusive_group()
    lift.add_argument("--stroke-mm", type=float, help="a rod lift with this stroke, rather than a winch")
    lift.add_argument("--hand-lowered", action="store_true", help="no lift")
    parser.add_argument("--shared-port", action="store_true", help="lift and counter on one RS-485 line")
    parser.add_argument("--wheel-error", type=float, default=0, help="share that the counter reads too much")
    parser.add_argument(
        "--mid-move",
        choices=("replace", "queue", "ignore", "refuse"),
        default=DriveOptions.mid_move,
        help="what the drive does with a target sent during a move (%(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    for name, (lowest, highest) in RANGES.items():
        if (value := getattr(args, name)) is not None and not lowest <= value <= highest:
            raise InputError(f"--{name.replace('_', '-')} is {value:g}. Give {lowest:g} to {highest:g}.")
    faults = [parse_fault(text, args.hole_m) for text in args.fault]
    options = RigOptions(
        camera_size=CAMERAS[args.camera],
        drive=DriveOptions(mid_move=args.mid_move),
        **{name: getattr(args, name) for name in (*RANGES, "hand_lowered", "shared_port")},
    )
    cv2.setNumThreads(1)
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    run_bench(args.dir, options, faults, stopping, partial(print, flush=True))
    return 0
