"""Write a run's files. Each format is a module with `write(findings, folder, options)`, imported when asked for."""

import importlib
import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from probe.errors import InputError
from probe.findings.findings import Findings
from probe.store.run import Run

FORMATS = {"csv": "tables", "image": "images"}


@dataclass(frozen=True)
class Options:
    top_m: float = -math.inf
    bottom_m: float = math.inf
    all_patches: bool = False


def export(run: Run, formats: Sequence[str], out: Path, options: Options = Options()) -> list[Path]:
    """Files reach `out` only when every format has been written. Returns them."""
    findings = Findings(run, options.top_m, options.bottom_m)
    if not findings.results.finished:
        raise InputError(f"{run.path} is not fully processed. Wait for the processor, or run `probe process`.")
    if findings.bottom_m <= findings.top_m:
        raise InputError(f"{run.path} has no wall in that depth range. Choose another range.")
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".export-") as staging:
        folder = Path(staging)
        for name in dict.fromkeys(formats):
            importlib.import_module(f"probe.export.{FORMATS[name]}").write(findings, folder, options)
        written = []
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            target = out / path.relative_to(folder)
            target.parent.mkdir(exist_ok=True)
            written.append(path.replace(target))
    return written
