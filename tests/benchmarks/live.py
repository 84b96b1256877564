"""What logging 1080p costs, with and without the processor: python -m tests.benchmarks.live

The simulator renders 1080p more slowly than a camera films, so its frames are rendered once, into
build/bench/. It runs in this process, and its cost is not counted.
"""

import tempfile
from pathlib import Path
from unittest.mock import patch

import cv2

from drivers.jpeg import with_capture_time
from probe.sim.rig.camera import JPEG_QUALITY, SimCamera
from probe.sim.rig.options import RigOptions
from probe.sim.rig.rig import SimRig
from probe.store.capture import Capture
from probe.store.run import Run
from tests.benchmarks.measure import folder_mb, print_heading, print_row, probe_cost
from tests.benchmarks.recordings import CACHE, HD, SEED, SPEED_M_MIN

LENGTH_M, FPS = 2, 30
SPEED_M_S = SPEED_M_MIN / 60
SPACING_M = SPEED_M_S / FPS


class FilmedCamera(SimCamera):
    def __init__(self, *arguments):
        self.times_s = []
        super().__init__(*arguments)
        for number in range(round(LENGTH_M / SPACING_M) + 2):
            self._filmed(number)
        FilmedCamera.last = self

    def _filmed(self, number):
        path = CACHE / "film" / f"{number}.jpg"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            picture = self._renderer.frame(*self._options.wobble.pose(number * SPACING_M, 0))
            cv2.imwrite(str(path), picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
        return path.read_bytes()

    def _expose(self):
        state = self._mechanics.state()
        number, since_m = divmod(max(state.depth_m, 0), SPACING_M)
        self._frame = with_capture_time(self._filmed(int(number)), state.time_s - since_m / SPEED_M_S)
        self.times_s.append(state.time_s)


def log(name, scratch, live_processing):
    control = {"live_processing": live_processing, "rest_s": 2, "approach_m": 0}
    options, out = RigOptions(seed=SEED, camera_size=HD, fps=FPS, settings={"control": control}), scratch / "run"
    with patch("probe.sim.rig.rig.SimCamera", FilmedCamera), SimRig(scratch / "rig", options) as rig:
        cost = probe_cost("log", "--config", rig.config_path, "--to", LENGTH_M, "--speed", SPEED_M_MIN, "--out", out)
    times_s = FilmedCamera.last.times_s[1:]  # the first was taken before anyone was reading
    print_row(
        name,
        f"{(len(times_s) - 1) / (times_s[-1] - times_s[0]):.1f}",
        f"{cost.cpu_s / cost.wall_s:.2f}",
        Capture(Run.open(out)).events("closed")[-1].data["dropped_frames"],
        f"{folder_mb(out / 'capture') / LENGTH_M:.0f}",
        f"{cost.peak_mb:.0f}",
    )


def main():
    cv2.setNumThreads(1)
    print_heading(f"`probe log`, {LENGTH_M} m of 1080p", "frames/s", "cores", "frames lost", "capture MB/m", "peak MB")
    for name, live_processing in {"controller and processor": True, "controller alone": False}.items():
        with tempfile.TemporaryDirectory() as scratch:
            log(name, Path(scratch), live_processing)


if __name__ == "__main__":
    main()
