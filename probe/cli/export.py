import argparse
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

from probe.cli.batch import for_each_run, progress_bar
from probe.config.loading import read_toml, validate
from probe.config.report import Paper, ReportSettings, Units
from probe.config.state import located
from probe.errors import InputError
from probe.export.formats import FORMATS, Options, export, export_site
from probe.findings.summary import counted
from probe.store.results import Results
from probe.store.run import Run
from probe.store.stages import staleness

EVERY_FORMAT = "all"
NAMED_FILES = 4
REPORT_OPTIONS = ("units", "paper", "revision")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="run folders; several are worked at once")
    parser.add_argument(
        "--format",
        action="append",
        type=str.lower,
        choices=[*FORMATS, EVERY_FORMAT],
        required=True,
        help="may be repeated",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="each of several runs gets a folder of its name there"
    )
    parser.add_argument("--site", action="store_true", help="write the holes together, directly in DIR")
    parser.add_argument("--collars", type=Path, metavar="TABLE", help="with --site, take the collars from this table")
    parser.add_argument("--top", type=float, default=-math.inf, metavar="M", help="leave out what is shallower")
    parser.add_argument("--bottom", type=float, default=math.inf, metavar="M", help="leave out what is deeper")
    parser.add_argument("--all-patches", action="store_true", help="list the patches with no crack too")
    parser.add_argument("--full-size", action="store_true", help="wall images at the stored pitch, not the camera's")
    report = parser.add_argument_group("the report; these override the job sheet's [report]")
    report.add_argument("--config", type=Path, metavar="F", help="a settings file with a [report] table")
    report.add_argument("--units", type=str.lower, choices=get_args(Units))
    report.add_argument("--paper", type=str.capitalize, choices=get_args(Paper))
    report.add_argument("--revision", metavar="TEXT")
    report.add_argument("--scale", type=int, metavar="N", help="draw the log at 1:N")
    report.add_argument("--before", type=Path, metavar="RUN", help="add a fracturing test, against this earlier run")


def run(args: argparse.Namespace) -> int:
    formats = list(FORMATS) if EVERY_FORMAT in args.format else args.format
    options = Options(args.top, args.bottom, args.all_patches, args.scale, args.full_size, _report_overrides(args))
    if args.before and (args.site or len(args.runs) > 1 or "report" not in formats):
        raise InputError("--before adds a section to the report of one run. Give one run and --format report.")
    if args.site:
        return _export_site(args, formats, options)
    if args.collars:
        raise InputError("--collars is for a site. Add --site, or put the collar in the run's job sheet.")
    names = [path.resolve().name for path in args.runs]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"two of the runs are called {twice}, and would share a folder. Export them one at a time.")
    if args.before:
        from probe.compare.comparison import compare
        from probe.compare.fracturing import fracturing_test

        with progress_bar("Comparing") as progress:
            comparison = compare(Run.open(args.before), Run.open(args.runs[0]), progress=progress)
        options = replace(options, test=fracturing_test(comparison))
    work = partial(_export_folder, formats=formats, out=args.out, options=options, alone=len(args.runs) == 1)
    return for_each_run(work, args.runs)


def _report_overrides(args: argparse.Namespace) -> dict[str, str]:
    values: dict[str, str] = {}
    if args.config:
        table = read_toml(args.config).unwrap().get("report")
        if not isinstance(table, dict):
            raise InputError(f"{args.config} has no [report] table. Add one, or leave --config out.")
        values = validate(ReportSettings, table, f"{args.config} [report]").model_dump(exclude_unset=True)
        if values.get("logo"):
            values["logo"] = str(located(values["logo"], args.config))
    return values | {name: getattr(args, name) for name in REPORT_OPTIONS if getattr(args, name) is not None}


def _export_folder(path: Path, *, formats: Sequence[str], out: Path, options: Options, alone: bool) -> str:
    folder = out if alone else out / path.resolve().name
    opened = Run.open(path)
    with progress_bar("Exporting", shown=alone) as progress:
        written = export(opened, formats, folder, options, progress)
    return "\n".join([*_wrote(written, folder), *staleness(opened, Results.open(opened).notes)])


def _export_site(args: argparse.Namespace, formats: Sequence[str], options: Options) -> int:
    from probe.site.site import open_site

    site = open_site(args.runs, args.collars)
    with progress_bar("Exporting") as progress:
        written = export_site(site, formats, args.out, options, progress)
    stale = [f"{one.hole.id}: {text}" for one in site.holes for text in staleness(one.run, one.notes)]
    print("\n".join([*_wrote(written, args.out), *site.notes, *stale]))
    return 0


def _wrote(written: list[Path], folder: Path) -> list[str]:
    names = written if len(written) <= NAMED_FILES else [f"{counted(len(written), 'file')} to {folder}"]
    return [f"Wrote {name}" for name in names]
