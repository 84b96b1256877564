import argparse
import sys
from functools import partial
from pathlib import Path

from probe.cli.batch import for_each_run, progress_bar
from probe.findings.summary import summary
from probe.processing.processor import process
from probe.store.capture import Capture
from probe.store.locks import LOCK_FILE, is_locked
from probe.store.results import Results
from probe.store.run import Run
from probe.store.stages import STAGES, Stage, staleness


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="run folders; several are worked at once")
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--from",
        dest="first",
        choices=STAGES,
        help="the first stage to rebuild; by default the first that is out of date, or all if none is",
    )
    start.add_argument("--follow", action="store_true", help="keep up with a run that is still being recorded")


def _process_folder(path: Path, *, follow: bool, first: Stage | None, shown: bool) -> str:
    opened = Run.open(path)
    if is_locked(opened.results_dir / LOCK_FILE) and not Capture(opened).growing:
        print(f"Waiting for the processor that is already at work on {path}.", file=sys.stderr)
    with progress_bar("Processing", shown=shown and not follow) as progress:
        process(opened, follow=follow, first=first, progress=progress)
    return "\n".join([summary(opened), *staleness(opened, Results.open(opened).notes)])


def run(args: argparse.Namespace) -> int:
    return for_each_run(
        partial(_process_folder, follow=args.follow, first=args.first, shown=len(args.runs) == 1), args.runs
    )
