"""Progress bars, and one piece of work done on several runs at once."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

from tqdm import tqdm

from probe.cli.main import USER_ERRORS, exit_status, in_words
from probe.errors import ProbeError

BAR_STEPS = 1000


@contextmanager
def progress_bar(label: str, *, shown: bool = True) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. Nothing is drawn unless the output is a terminal."""
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=BAR_STEPS, desc=label, bar_format=layout, leave=False, disable=None if shown else True) as bar:

        def update(share: float) -> None:
            bar.update(max(0, round(share * BAR_STEPS) - bar.n))

        yield update


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # one that caught Ctrl-C would go on to the next run
    tqdm.set_lock(threading.RLock())  # and tqdm's own lock would then be reported as leaked


def for_each_run(work: Callable[[Path], str], runs: Sequence[Path]) -> int:
    """Print what `work` says of each run, and return the exit status. One bad run does not stop the rest."""
    if len(runs) == 1:
        print(work(runs[0]))
        return 0
    status = 0
    workers = min(len(runs), os.cpu_count() or 1)
    with ProcessPoolExecutor(workers, get_context("spawn"), _prepare_worker) as pool:
        futures = [pool.submit(work, run) for run in runs]
        for run, future in zip(runs, tqdm(futures, unit="run", leave=False, disable=None), strict=False):
            try:
                tqdm.write(future.result() + "\n")
            except USER_ERRORS as error:
                cause = in_words(error)
                tqdm.write(f"probe: {cause}" if cause.startswith(str(run)) else f"probe: {run}: {cause}", sys.stderr)
                status = max(status, exit_status(error))
            except BrokenProcessPool as error:
                raise ProbeError(
                    f"a worker was killed, perhaps for lack of memory. Give the runs from {run} on, one at a time."
                ) from error
    return status
