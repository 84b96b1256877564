"""The controller on the simulated rig: python -m tests.benchmarks.control [stop|run_on|start|feed|cost]...

Stops are timed with a busy loop on every core. The rig runs in this process and the controller in its own.
"""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np

from drivers.jpeg import with_capture_time
from probe.sim.rig.camera import SimCamera
from probe.sim.rig.options import TINY_CAMERA, DriveOptions, RigOptions
from probe.sim.rig.rig import SimRig
from tests.hil.bench import PILOT, Bench

STOPS, STARTS = 40, 15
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
        print(
            f"stop request to stop frame, {'one port' if shared_port else 'two ports'}: median "
            f"{np.median(latencies_ms):.1f} ms, worst {max(latencies_ms):.1f} ms of {STOPS}; "
            f"ran on {max(run_on_mm):.1f} mm"
        )


def run_on():
    for fate in ("SIGKILL", "SIGSTOP", "lift-unplugged"):
        print(f"run-on after {fate}: worst {max(run_on_after(fate) for _ in range(5)):.1f} mm of 5")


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


def command_ms(*command):
    """Least wall time and median CPU time."""
    times = []
    for _ in range(STARTS):
        began_s, used_s = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, check=True, capture_output=True)
        times.append((time.perf_counter() - began_s, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used_s))
    wall_s, cpu_s = np.transpose(times)
    return 1000 * wall_s.min(), 1000 * np.median(cpu_s)


def start():
    bare_wall_ms, bare_cpu_ms = command_ms(sys.executable, "-c", "pass")
    print(f"bare Python: {bare_wall_ms:.0f} ms wall, {bare_cpu_ms:.0f} ms CPU")
    with benched() as bench:
        for controller in ("dead", "alive"):
            if controller == "alive":
                bench.spawn_controller()
            wall_ms, cpu_ms = command_ms(Path(sys.executable).with_name("probe"), "stop", "--config", bench.config_path)
            print(
                f"probe stop, controller {controller}: {wall_ms:.0f} ms wall ({wall_ms / bare_wall_ms:.1f}×), "
                f"{cpu_ms:.0f} ms CPU ({cpu_ms / bare_cpu_ms:.1f}×)"
            )


def feed():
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
            print(
                f"{mid_move}: mean {mean_mm_s:.1f} mm/s of 50, least {min(s.speed_mm_s for s in states):.1f}; "
                f"outstanding at most {bench.rig.max_outstanding_mm:.1f} mm; "
                f"ended {1000 * (bench.rig.state().depth_m - 0.45):+.2f} mm from the target"
            )


def replay_frames():
    """Rendering 1080p is slower than real time, so render a few frames and send those round."""
    render, frames = SimCamera._expose, []

    def expose(camera):
        while len(frames) < 11:
            picture = camera._renderer.frame(*camera._options.wobble.pose(0.2 + len(frames) / 100, 0))
            frames.append(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes())
        state = camera._mechanics.state()
        camera._frame = with_capture_time(frames[int(state.depth_m * 600) % len(frames)], state.time_s)

    SimCamera._expose = expose
    return render


def cost():
    render = replay_frames()
    with benched(camera_size=(1920, 1080), fps=30) as bench:

        def used_s():
            fields = Path(f"/proc/{bench.process.pid}/stat").read_text().split()
            return np.array([(int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK"), time.monotonic()])

        dropped = bench.spawn_controller().descend(1.0)["dropped_frames"]
        before = used_s()
        while (status := bench.client.heartbeat(PILOT))["activity"] == "feeding":
            time.sleep(0.5)
        cpu_s, wall_s = used_s() - before
        frame_kb = len(bench.client.frame()) / 1000
        bench.client.close_run()
        size_mb = sum(path.stat().st_size for path in bench.capture().folder.iterdir()) / 1e6
        print(
            f"1080p at 30 frames/s, {frame_kb:.0f} kB each, to {status['depth_m']['value']:.2f} m at 3 m/min: "
            f"{cpu_s / wall_s:.0%} of a core, {size_mb:.1f} MB, {status['dropped_frames'] - dropped} frames dropped"
        )
    SimCamera._expose = render


if __name__ == "__main__":
    cv2.setNumThreads(1)
    parts = {part.__name__: part for part in (stop, run_on, start, feed, cost)}
    for name in sys.argv[1:] or parts:
        parts[name]()
