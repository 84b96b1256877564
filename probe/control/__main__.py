"""The controller as a long-lived process: it needs no run and no device to stay up."""

import argparse
import os
import sys
import time
from pathlib import Path

from drivers.clock import Clock
from probe.config.rig import load_config
from probe.control.station import Station
from probe.errors import InputError, ProbeError

POLL_S = 0.05


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m probe.control", description=__doc__)
    parser.add_argument("--config", type=Path, required=True, help="the rig's settings")
    parser.add_argument("--parent", type=int, metavar="PID", help="stop and end when this parent process does")
    args = parser.parse_args()
    try:
        name = "probe serve" if args.parent else parser.prog
        with Station(load_config(args.config), Clock()).running(name) as station:
            while not station.leaving:
                if station.controller.failure:
                    raise ProbeError(station.controller.failure)
                if args.parent and os.getppid() != args.parent:
                    station.leave("The field service ended unexpectedly. Check the rig, then reset.")
                time.sleep(POLL_S)
    except (ProbeError, OSError) as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return 0


sys.exit(main())
