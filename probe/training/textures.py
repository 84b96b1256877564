"""Where training finds the public photographs, and those photographs as unlabelled wall textures."""

import argparse
from pathlib import Path

from models.runner import MODELS
from pipeline.records import Array
from probe.training.classifier.photographs import load_photographs


def training_parser(description: str | None, steps: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds cracks/")
    parser.add_argument("--out", type=Path, default=MODELS, help="the folder for the model")
    parser.add_argument("--steps", type=int, default=steps, help="fewer make a quick, poorer model")
    parser.add_argument(
        "--no-second-hand", action="store_true", help="leave out the sets whose licence is known only at second hand"
    )
    parser.add_argument(
        "--float32",
        dest="precision",
        action="store_const",
        const="float32",
        default="mixed_bfloat16",
        help="much faster on a processor without bfloat16",
    )
    return parser


def load_textures(data: Path, second_hand: bool) -> list[Array]:
    """The grey photographs that shipped weights may learn from, less the development split."""
    photographs = load_photographs(data / "cracks", second_hand)
    return [photograph.grey for photograph in (*photographs.hairlines, *photographs.wide, *photographs.clear)]
