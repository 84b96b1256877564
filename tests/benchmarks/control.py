"""The controller on the simulated rig: python -m tests.benchmarks.control [stop|run_on|feed]...

Stops are timed with a busy loop on every core. The rig runs in this process and the controller in its own.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np

from probe.sim.rig.options import TINY_CAMERA, DriveOptions, RigOptions
from probe.sim.rig.rig import SimRig
from tests.benchmarks.measure import print_heading, print_row
from tests.hil.bench import PILOT, Bench

STOPS, KILLS = 40, 5
RNG = np.random.default_rng(0)


@contextmanager
def benched(**options):
    with (
        tempfile.TemporaryDirectory() as folder,
        SimRig(Path(folder), RigOptions(**{"camera_size": TINY_CAMERA} | options)) as rig,
        Bench(rig, Path(folder)) as bench,
    ):
        yield bench


@contextmanager
def busy_cores():
    with ExitStack() as stack:
        for _ in range(os.cpu_count()):
            # In the controller's own session, where the scheduler gives it no share apart from them.
            loop = subprocess.Popen([sys.executable, "-c", "while True: pass"])
            stack.callback(stack.enter_context(loop).kill)
        yield


def stop():
    print_heading("stop request, every core busy", "trials", "median ms to the wire", "worst ms", "worst run-on, mm")
    for shared_port in (False, True):
        with benched(shared_port=shared_port) as bench:
            bench.spawn_controller().open_run()
            latencies_ms, run_on_mm = [], []
            with busy_cores():
                for _ in range(STOPS):
                    bench.client.start(PILOT, 9)
                    time.sleep(RNG.uniform(0.4, 0.9))
                    asked = bench.rig.state()
                    bench.client.stop("Timing.")
                    bench.settle()
                    latencies_ms.append(1000 * min(t - asked.time_s for t in bench.rig.stops() if t > asked.time_s))
                    run_on_mm.append(bench.rig.state().carriage_mm - asked.carriage_mm)
                    bench.client.reset()
        figures = (f"{each:.0f}" for each in (np.median(latencies_ms), max(latencies_ms), max(run_on_mm)))
        print_row("lift and counter on one port" if shared_port else "on two ports", STOPS, *figures)


def run_on():
    print_heading("at 3 m/min", "trials", "worst run-on, mm")
    for fate in ("SIGKILL", "SIGSTOP", "lift-unplugged"):
        print_row(fate, KILLS, f"{max(run_on_after(fate) for _ in range(KILLS)):.1f}")


def run_on_after(fate):
    with benched() as bench:
        bench.spawn_controller().descend()
        time.sleep(RNG.uniform(0, 0.5))
        before_mm = bench.rig.state().carriage_mm
        if fate.startswith("SIG"):
            bench.process.send_signal(signal.Signals[fate])
        else:
            bench.rig.inject(fate)
        return bench.true_rest().carriage_mm - before_mm


def feed():
    print_heading("a target sent mid-move", "mean mm/s, of 50", "least", "most outstanding, mm", "off the target, mm")
    for mid_move in ("replace", "queue", "ignore", "refuse"):
        with benched(drive=DriveOptions(mid_move=mid_move)) as bench:
            bench.spawn_controller().descend(0.45, past_m=0.03)
            states = [bench.rig.state()]
            while states[-1].depth_m < 0.4:
                bench.client.heartbeat(PILOT)
                time.sleep(0.02)
                states.append(bench.rig.state())
            bench.settle()
            mean_mm_s = 1000 * (states[-1].depth_m - states[0].depth_m) / (states[-1].time_s - states[0].time_s)
            least_mm_s, off_mm = min(state.speed_mm_s for state in states), 1000 * (bench.rig.state().depth_m - 0.45)
            figures = (f"{each:.1f}" for each in (mean_mm_s, least_mm_s, bench.rig.max_outstanding_mm, off_mm))
            print_row(f"`{mid_move}`", *figures)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    parts = {part.__name__: part for part in (stop, run_on, feed)}
    for name in sys.argv[1:] or parts:
        parts[name]()
