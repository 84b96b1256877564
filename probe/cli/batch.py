"""Progress bars, and one piece of work done on several runs at once."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

from tqdm import tqdm

from probe.cli.main import USER_ERRORS, exit_status

BAR_STEPS = 1000


@contextmanager
def progress_bar(label: str, *, shown: bool = True) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. Nothing is drawn unless the output is a terminal."""
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=BAR_STEPS, desc=label, bar_format=layout, leave=False, disable=None if shown else True) as bar:

        def update(share: float) -> None:
            bar.update(max(0, round(share * BAR_STEPS) - bar.n))

        yield update


def for_each_run(work: Callable[[Path], str], runs: Sequence[Path]) -> int:
    """Print what `work` says of each run, and return the exit status. One bad run does not stop the rest."""
    if len(runs) == 1:
        print(work(runs[0]))
        return 0
    status = 0
    with ProcessPoolExecutor(min(len(runs), os.cpu_count() or 1), get_context("spawn")) as pool:
        futures = [pool.submit(work, run) for run in runs]
        for run, future in zip(runs, tqdm(futures, unit="run", leave=False, disable=None), strict=False):
            try:
                tqdm.write(future.result() + "\n")
            except USER_ERRORS as error:
                tqdm.write(f"probe: {run}: {error}", file=sys.stderr)
                status = max(status, exit_status(error))
    return status
