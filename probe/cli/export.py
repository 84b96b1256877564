import argparse
import math
from pathlib import Path

from probe.export.formats import FORMATS, Options, export
from probe.store.run import Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_argument("--format", action="append", choices=FORMATS, required=True, help="may be repeated")
    parser.add_argument("--all-patches", action="store_true", help="list the patches with no crack too")
    parser.add_argument("--top", type=float, default=-math.inf, metavar="M")
    parser.add_argument("--bottom", type=float, default=math.inf, metavar="M")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")


def run(args: argparse.Namespace) -> int:
    written = export(Run.open(args.run), args.format, args.out, Options(args.top, args.bottom, args.all_patches))
    print(f"Wrote {len(written)} files to {args.out}")
    return 0
