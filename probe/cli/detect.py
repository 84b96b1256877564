"""`probe detect`: cracks in flat images, at their own scale."""

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from pipeline.cracks.classifier import THRESHOLD, Classifier
from pipeline.cracks.neighbours import confirmed, roles
from probe.cli.argument_types import out_folder
from probe.errors import InputError
from probe.export.detection import write_detection, write_overlay
from probe.inputs.image import read_image


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("images", nargs="+", type=Path, metavar="IMAGE")
    parser.add_argument(
        "--out", type=out_folder, required=True, metavar="DIR", help="folder for NAME.mask.png and NAME.patches.csv"
    )
    parser.add_argument("--overlay", action="store_true", help="also write NAME.overlay.jpg, with the cracks marked")
    parser.add_argument("--model", type=Path, help="a model from `probe train`, in place of the shipped one")


def run(args: argparse.Namespace) -> int:
    classifier = Classifier(args.model)
    images = list(dict.fromkeys(args.images))
    done: dict[str, Path] = {}
    cracked = 0
    for image in tqdm(images, unit="image", disable=None):
        name = image.stem.casefold()  # as a USB stick's file system compares names
        try:
            if name in done:
                raise InputError(
                    f"{image} was skipped: its results would replace those of {done[name]}. "
                    "Rename it, or give it another --out."
                )
            cracked += _detect(classifier, image, args.out, args.overlay)
            done[name] = image
        except InputError as error:
            tqdm.write(f"probe: {error}", file=sys.stderr)
    if done:
        print(f"Cracks in {cracked} of {len(done)} images. Results are in {args.out}")
    return 0 if len(done) == len(images) else 2


def _detect(classifier: Classifier, image: Path, out: Path, overlay: bool) -> bool:
    """Write one image's files, and say whether it holds a crack."""
    grey = read_image(image, grey=True)
    found = classifier.classify(grey)
    patch_roles = roles(found.patches >= THRESHOLD)
    write_detection(out, image.stem, found, patch_roles)
    if overlay:
        write_overlay(out, image.stem, grey, found, patch_roles)
    return bool(confirmed(patch_roles).any())
