"""CPU time and memory of `probe detect` on simulated walls, start-up included, beside only decoding them.

python -m tests.benchmarks.detect
"""

import tempfile
import time
from pathlib import Path

import cv2

from probe.sim.hole import random_hole
from probe.sim.wall import true_wall
from tests.benchmarks.measure import best_of, print_heading, print_row, probe_cost

LENGTHS_M = (0.05, 1, 4)
REPEATS = 3


def decoding_s(path):
    start = time.process_time()
    cv2.imread(path)
    return time.process_time() - start


def main():
    cv2.setNumThreads(1)
    print_heading("megapixels", "decoding, CPU s", "`probe detect`, CPU s", "ratio", "peak MB")
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "wall.jpg")
        for length_m in LENGTHS_M:
            wall, mask = true_wall(random_hole(8100, 0, length_m), 0, length_m)
            cv2.imwrite(path, wall)
            decode_s = best_of(REPEATS, decoding_s, path)
            cpu_s, _, peak_mb = best_of(REPEATS, probe_cost, "detect", path, "--out", folder)
            print_row(
                round(mask.size / 1e6), f"{decode_s:.3f}", f"{cpu_s:.2f}", f"{cpu_s / decode_s:.1f}×", round(peak_mb)
            )


if __name__ == "__main__":
    main()
