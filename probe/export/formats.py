"""Write a run's files. Each format is a module with `write(order)`, imported only when it is asked for."""

import importlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from probe.errors import InputError
from probe.export.delivery import delivering
from probe.findings.findings import Findings
from probe.store.run import Run

Item = TypeVar("Item")
Progress = Callable[[float], None]

FORMATS = {
    "report": "report.writing",
    "csv": "tables",
    "image": "images",
    "las": "las",
    "ags4": "ags",
    "wellcad": "wellcad",
    "leapfrog": "leapfrog",
    "gpkg": "geopackage",
    "gltf": "gltf",
}


@dataclass(frozen=True)
class Options:
    top_m: float = -math.inf
    bottom_m: float = math.inf
    all_patches: bool = False
    scale: int | None = None  # of the report's log: 10 is 1:10


@dataclass(frozen=True)
class Order:
    """What one format is to write, and where."""

    findings: Findings
    folder: Path
    options: Options
    progress: Progress

    def paced(self, items: Sequence[Item]) -> Iterator[Item]:
        """Go through the bulk of the work, reporting progress."""
        for done, item in enumerate(items):
            self.progress(done / len(items))
            yield item


def export(
    run: Run, formats: Sequence[str], out: Path, options: Options = Options(), progress: Progress = lambda _: None
) -> list[Path]:
    """Files reach `out` only when every format has been written. Returns them. Progress runs from 0 to 1."""
    if not options.top_m < options.bottom_m:
        raise InputError("the top of the depth range must be less than its bottom. Check both.")
    findings = Findings(run, options.top_m, options.bottom_m)
    if not findings.results.finished:
        raise InputError(f"{run.path} is not fully processed. Wait for the processor, or run `probe process`.")
    if not findings.wall.rows(findings.top_m, findings.bottom_m):
        whole = Findings(run)
        raise InputError(
            f"{run.path} has no wall in that depth range. It runs from {whole.top_m:.2f} to {whole.bottom_m:.2f} m."
        )
    names = list(dict.fromkeys(formats))
    with delivering(findings, names, out) as delivery:
        for done, name in enumerate(names):
            order = Order(findings, delivery.staging(name), options, _part(progress, done, len(names)))
            importlib.import_module(f"probe.export.{FORMATS[name]}").write(order)
            order.progress(1.0)
        return delivery.hand_over()


def _part(progress: Progress, done: int, parts: int) -> Progress:
    return lambda share: progress((done + share) / parts)
