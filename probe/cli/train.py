"""`probe train`: fine-tune the classifier on reviewed runs."""

import argparse
import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from pipeline.cracks.classifier import Classifier
from probe.errors import InputError, ProbeError
from probe.store.run import Run
from probe.training.classifier.reviewed import reviewed_scenes
from probe.training.classifier.scoring import Judged, judge

SEED = 0
STEPS = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="runs whose picks have been reviewed")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="the new .tflite file")
    parser.add_argument("--steps", type=int, default=STEPS, help="batches to train on (default: %(default)s)")


def run(args: argparse.Namespace) -> int:
    if args.steps < 1:
        raise InputError(f"--steps is {args.steps}. Give 1 or more.")
    if args.out.exists():
        raise InputError(f"{args.out} exists, and a run may depend on it. Give a new file name for --out.")
    rng = np.random.default_rng(SEED)
    scenes = reviewed_scenes(rng, [Run.open(path) for path in args.runs])
    if find_spec("tensorflow") is None:
        raise ProbeError("training needs TensorFlow. Install this package's `train` extra, as docs/models.md shows.")
    args.out.parent.mkdir(parents=True, exist_ok=True)

    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    from probe.training.classifier.tuning import fine_tune
    from probe.training.optimising import make_repeatable

    make_repeatable(SEED)
    fine_tune(rng, scenes, args.steps, args.out)
    print("On the reviewed wall, which it was trained on:")
    print(f"  before: {_summary(judge(Classifier(), scenes))}")
    print(f"  after:  {_summary(judge(Classifier(args.out), scenes))}")
    print(f"Wrote {args.out}. Name it as `classifier` under [processing], and try it on another hole.")
    return 0


def _summary(judged: Judged) -> str:
    cracked, sound = judged.called[judged.cracked], judged.called[~judged.cracked]
    return f"{cracked.sum()} of {len(cracked)} cracked patches found, {sound.sum()} of {len(sound)} sound ones flagged"
