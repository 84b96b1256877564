"""Importing beside the cost of decoding: python -m tests.benchmarks.throughput"""

import tempfile
import time
from pathlib import Path

import cv2

from tests.benchmarks.measure import folder_mb, print_heading, print_row, probe_cost
from tests.benchmarks.recordings import HD, REST_S, SD, SPEED_M_MIN, import_arguments, recording

IMPORTS = ((HD, 0.3), (HD, 2), (HD, 4), (SD, 2), (SD, 20))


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


def main():
    with tempfile.TemporaryDirectory() as scratch:
        imports(Path(scratch))


if __name__ == "__main__":
    main()
