"""Time and memory of exporting a 100 m run at 0.1 mm/px: `python -m tests.benchmarks.export`."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TABLES = ("csv", "las", "ags4", "wellcad", "leapfrog", "gpkg")
CASES = {
    "report and all tables": ("report", *TABLES),
    "report": ("report",),
    "csv": ("csv",),
    "gltf": ("gltf",),
    "image": ("image",),
}
TARGET_S, TARGET_MB = 60, 1000
BUILD = "import pathlib, sys, tests.long_run as it; it.long_run(pathlib.Path(sys.argv[1]), float(sys.argv[2]))"


def measure(run, formats, out):
    """Seconds by the clock and of CPU, peak memory and megabytes written."""
    command = [sys.executable, "-m", "probe", "export", run, *(f"--format={name}" for name in formats), "--out", out]
    started = time.monotonic()
    status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)[1:]
    if status:
        sys.exit("the export failed")
    written_mb = sum(path.stat().st_size for path in Path(out).rglob("*")) / 1e6
    return time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, written_mb


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=float, default=100, metavar="M")
    parser.add_argument("--case", action="append", choices=CASES)
    args = parser.parse_args()
    met = True
    with tempfile.TemporaryDirectory() as scratch:
        run = f"{scratch}/run"
        # Built in another process, since a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, "-c", BUILD, run, str(args.length)], check=True)
        print("| formats | clock, s | CPU, s | peak, MB | files, MB |\n| --- | --- | --- | --- | --- |")
        for name in args.case or CASES:
            with tempfile.TemporaryDirectory(dir=scratch) as out:
                clock_s, cpu_s, peak_mb, written_mb = measure(run, CASES[name], out)
            print(f"| {name} | {clock_s:.1f} | {cpu_s:.1f} | {peak_mb:.0f} | {written_mb:.0f} |", flush=True)
            met &= name == "image" or (cpu_s < TARGET_S and peak_mb < TARGET_MB)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
