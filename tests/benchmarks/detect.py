"""CPU time and memory of `probe detect` on simulated walls, beside only decoding them.

python -m tests.benchmarks.detect
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2

from probe.sim.hole import random_hole
from probe.sim.wall import true_wall

LENGTHS_M = (0.05, 1, 4)
REPEATS = 3


def write_wall(path, length_m):
    cv2.imwrite(path, true_wall(random_hole(8100, 0, float(length_m)), 0, float(length_m))[0])


def decode(path):
    cv2.setNumThreads(1)
    start = time.process_time()
    rows, columns, _ = cv2.imread(path).shape
    print(time.process_time() - start, rows * columns / 1e6)


def in_child(function, *arguments):
    """A child's peak memory counts its parent's, so this process must never hold an image."""
    code = f"from tests.benchmarks.detect import *; {function.__name__}(*{arguments!r})"
    return [float(word) for word in subprocess.check_output([sys.executable, "-c", code]).split()]


def detect(path, out):
    """CPU seconds with start-up, and peak megabytes."""
    command = [sys.executable, "-m", "probe", "detect", path, "--out", out]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    print("| megapixels | decoding, s | `probe detect`, s | ratio | peak MB |")
    print("| --- " * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "wall.jpg")
        for length_m in LENGTHS_M:
            in_child(write_wall, path, length_m)
            decode_s, megapixels = min(in_child(decode, path) for _ in range(REPEATS))
            detect_s, peak_mb = min(detect(path, folder) for _ in range(REPEATS))
            print(
                f"| {megapixels:.0f} | {decode_s:.3f} | {detect_s:.2f} | {detect_s / decode_s:.1f}× | {peak_mb:.0f} |"
            )


if __name__ == "__main__":
    main()
