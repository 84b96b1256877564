"""Train the structure network on drawn walls, from ImageNet's ResNet-18."""

from itertools import islice

import numpy as np
from safetensors.numpy import load_file

from models.runner import MODELS
from probe.training.classifier.photographs import read_labelled, set_images
from probe.training.optimising import make_repeatable
from probe.training.quantise import export_int8
from probe.training.structures.network import (
    WEIGHTS_FILE,
    build_network,
    fit,
    load_weights,
    save_weights,
    start_from_imagenet,
)
from probe.training.structures.walls import batches, drawn_examples
from probe.training.textures import training_parser

BACKBONE_FILE = "resnet18.safetensors"  # the weights of timm/resnet18.a1_in1k
SEED = 0
STEPS = 11_000
PEAK_RATE = 0.004
FURTHER_RATE = 0.0006
QUANTISING_WALLS = 60


def main() -> None:
    parser = training_parser(__doc__, STEPS)
    parser.add_argument("--further", action="store_true", help="go on from the shipped weights, at a lower rate")
    args = parser.parse_args()
    make_repeatable(SEED)
    photographs = [read_labelled(image).grey for image in set_images(args.data / "cracks", "metu_clear")]
    examples = drawn_examples(np.random.default_rng(SEED), photographs)
    network = build_network(args.precision)
    if args.further:
        load_weights(network, MODELS / WEIGHTS_FILE)
    else:
        start_from_imagenet(network, load_file(args.data / BACKBONE_FILE))
    fit(network, batches(examples), args.steps, FURTHER_RATE if args.further else PEAK_RATE)
    save_weights(network, args.out / WEIGHTS_FILE)
    network = build_network()
    load_weights(network, args.out / WEIGHTS_FILE)
    pictures = [example.picture for example in islice(examples, QUANTISING_WALLS)]
    export_int8(network, pictures, args.out / "detector.tflite")


if __name__ == "__main__":
    main()
