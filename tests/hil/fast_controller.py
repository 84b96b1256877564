"""A controller on a fast clock, in a process of its own: python -m tests.hil.fast_controller CONFIG RATE"""

import sys
import time
from pathlib import Path

from drivers.clock import Clock
from probe.config.rig import load_config
from probe.control.station import Station

if __name__ == "__main__":
    with Station(load_config(Path(sys.argv[1])), Clock(float(sys.argv[2]))).running("a test") as station:
        while not station.leaving:
            time.sleep(0.1)
