"""The cost of a whole command, start-up and child processes included."""

import subprocess
import sys
from typing import NamedTuple

# A child's peak memory starts from its parent's, so commands are launched from a bare interpreter.
LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=2).pid, 0)
print(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float

    def cells(self):
        return f"{self.cpu_s:.2f}", f"{self.wall_s:.2f}", f"{self.peak_mb:.0f}"


def python_cost(*arguments):
    command = [sys.executable, "-S", "-c", LAUNCHER, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{arguments} failed: {done.stderr}"
    return Cost(*map(float, done.stdout.split()))


def probe_cost(*arguments):
    return python_cost("-m", "probe", *arguments)


def best_of(repeats, measure, *arguments):
    return min(measure(*arguments) for _ in range(repeats))


def folder_mb(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
