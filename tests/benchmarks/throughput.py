"""Importing and live logging beside the cost of decoding: python -m tests.benchmarks.throughput [import] [live]"""

import sys
import tempfile
import time
from pathlib import Path

import cv2

from probe.sim.rig.options import RigOptions
from probe.sim.rig.rig import SimRig
from probe.store.capture import Capture
from probe.store.run import Run
from tests.benchmarks.measure import folder_mb, print_heading, print_row, probe_cost
from tests.benchmarks.recordings import HD, REST_S, SD, SEED, SPEED_M_MIN, import_arguments, recording

IMPORTS = ((HD, 0.3), (HD, 2), (HD, 4), (SD, 2), (SD, 20))
LIVE_M, LIVE_FPS = 2, 30


def decode_cpu_s(video):
    """OpenCV's cheapest way to every BGR frame: one thread, and no start-up counted."""
    cv2.setNumThreads(1)
    source = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    start_s = time.process_time()
    while source.read()[0]:
        pass
    return time.process_time() - start_s


def imports(scratch):
    print_heading(
        "`probe import`",
        "decoding, CPU s",
        "import, CPU s",
        "ratio",
        "CPU s/m",
        "× real time",
        "peak MB",
        "results MB/m",
    )
    for size, length_m in IMPORTS:
        folder = recording(size, length_m)
        out = scratch / folder.name
        decode_s, cost = decode_cpu_s(folder / "video.mp4"), probe_cost(*import_arguments(folder, out))
        filmed_s = REST_S + length_m / SPEED_M_MIN * 60
        print_row(
            f"{size[0]}×{size[1]}, {length_m:g} m",
            f"{decode_s:.1f}",
            f"{cost.cpu_s:.1f}",
            f"{cost.cpu_s / decode_s:.2f}",
            f"{cost.cpu_s / length_m:.1f}",
            f"{filmed_s / cost.wall_s:.1f}",
            f"{cost.peak_mb:.0f}",
            f"{folder_mb(out / 'results') / length_m:.1f}",
        )


def live(scratch):
    """The simulator renders in this process, so its cost is not counted."""
    cv2.setNumThreads(1)
    out = scratch / "live"
    with SimRig(scratch / "rig", RigOptions(seed=SEED, camera_size=HD, fps=LIVE_FPS)) as rig:
        cost = probe_cost("log", "--config", rig.config_path, "--to", LIVE_M, "--speed", SPEED_M_MIN, "--out", out)
    capture = Capture(Run.open(out))
    print_heading("`probe log`", "cores, with the processor", "frames lost", "capture MB/m", "peak MB")
    print_row(
        f"1920×1080 at {LIVE_FPS} frames/s, {LIVE_M} m",
        f"{cost.cpu_s / cost.wall_s:.2f}",
        capture.events("closed")[-1].data["dropped_frames"],
        f"{folder_mb(out / 'capture') / LIVE_M:.0f}",
        f"{cost.peak_mb:.0f}",
    )


def main(names=()):
    with tempfile.TemporaryDirectory() as scratch:
        for name, benchmark in {"import": imports, "live": live}.items():
            if not names or name in names:
                benchmark(Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:])
