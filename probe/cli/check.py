import argparse
from pathlib import Path

from probe.store.check import check
from probe.store.run import Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="the run's folder")


def run(args: argparse.Namespace) -> int:
    verdict = check(Run.open(args.run))
    for problem in verdict.problems:
        print(f"Damaged: {problem}.")
    if verdict.counts:
        print("Holds {frames} frames, {depths} depths, {imu} IMU samples and {events} events.".format(**verdict.counts))
    if verdict.problems:
        print("Restore the run from a copy." + (" `probe process` uses what is left." if verdict.counts else ""))
    elif verdict.closed:
        print("The run is whole.")
    else:
        print("The run was not closed. All that it recorded is readable: process it, or resume it.")
    return 1 if verdict.problems else 0
