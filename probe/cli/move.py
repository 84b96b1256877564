import argparse
from pathlib import Path

from probe.cli.log import metres
from probe.config.rig import load_config
from probe.control.console import Keyboard
from probe.control.moving import move_by, move_to
from probe.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, required=True, metavar="F", help="the rig's settings")
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--to", type=metres, metavar="M", help="lens depth to go to; needs the lift and counter")
    where.add_argument("--by", type=metres, metavar="M", help="distance to jog, negative for up; needs only the lift")
    parser.add_argument(
        "--speed", type=float, metavar="M_PER_MIN", help="by default [control] speed_m_min, or slow_m_min with --by"
    )
    parser.add_argument("--clamped", action="store_true", help="with --by: the rods are clamped, and the carriage free")


def run(args: argparse.Namespace) -> int:
    config = load_config(args.config)
    if args.by is not None:
        print(move_by(config, args.by, args.speed, args.clamped))
    elif args.clamped:
        raise InputError("clamped rods go to no depth. Move the carriage `--by` a distance.")
    else:
        print(move_to(config, args.to, args.speed, Keyboard()))
    return 0
