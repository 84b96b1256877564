"""Time and memory of exporting a 100 m run at 0.1 mm/px: python -m tests.benchmarks.export"""

import tempfile
from pathlib import Path

from tests.benchmarks.measure import folder_mb, print_heading, print_row, probe_cost
from tests.long_run import long_run

LENGTH_M = 100
CASES = {
    "report and all tables": ("report", "csv", "las", "ags4", "wellcad", "leapfrog", "gpkg"),
    "`gltf`": ("gltf",),
    "`image`": ("image",),
}


def main():
    print_heading(f"`probe export`, {LENGTH_M} m", "CPU s", "wall s", "peak MB", "files, MB")
    with tempfile.TemporaryDirectory() as scratch:
        run = long_run(Path(scratch) / "run", LENGTH_M)
        for name, formats in CASES.items():
            with tempfile.TemporaryDirectory(dir=scratch) as out:
                cost = probe_cost("export", run.path, *(f"--format={each}" for each in formats), "--out", out)
                print_row(name, *cost.cells(), f"{folder_mb(Path(out)):.0f}")


if __name__ == "__main__":
    main()
