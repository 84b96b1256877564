"""The public photographs as unlabelled wall textures."""

import argparse
from pathlib import Path

from models.runner import MODELS
from pipeline.records import Array
from probe.training.classifier.photographs import load_photographs


def training_arguments(description: str | None, steps: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds cracks/")
    parser.add_argument("--out", type=Path, default=MODELS, help="the folder for the model")
    parser.add_argument("--steps", type=int, default=steps, help="fewer make a quick, poorer model")
    return parser.parse_args()


def load_textures(data: Path) -> list[Array]:
    """The grey photographs that shipped weights may learn from, less the development split."""
    photographs = load_photographs(data / "cracks")
    return [photograph.grey for photograph in (*photographs.hairlines, *photographs.wide, *photographs.clear)]
