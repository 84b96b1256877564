"""Tune the wall's crack classifier on rendered specimens and write specimen.tflite."""

from itertools import islice

import keras
import numpy as np

from models.runner import MODELS
from probe.training.classifier.batches import batches
from probe.training.classifier.fitting import fit
from probe.training.classifier.network import WEIGHTS_FILE, build_network, load_weights
from probe.training.classifier.photographs import load_photographs
from probe.training.optimising import make_repeatable
from probe.training.quantise import export_int8
from probe.training.specimen.mobilenet import build_mobilenet
from probe.training.specimen.scenes import specimen_crops
from probe.training.textures import training_parser

SEED = 0
STEPS = 8000
PEAK_RATE = 0.005
QUANTISING_CROPS = 200


def main() -> None:
    parser = training_parser(__doc__, STEPS)
    parser.add_argument("--mobilenet", action="store_true", help="train a MobileNet-style network instead")
    args = parser.parse_args()
    photographs = load_photographs(args.data / "cracks", second_hand=not args.no_second_hand)
    args.out.mkdir(parents=True, exist_ok=True)
    make_repeatable(SEED)
    rng = np.random.default_rng(SEED)
    build = build_mobilenet if args.mobilenet else build_network

    # Depthwise convolutions have no fast bfloat16 form on a CPU.
    keras.mixed_precision.set_global_policy("float32" if args.mobilenet else "mixed_bfloat16")
    trained = build()
    if not args.mobilenet:
        rebuilt = args.out / WEIGHTS_FILE
        load_weights(trained, rebuilt if rebuilt.exists() else MODELS / WEIGHTS_FILE)
    crops = specimen_crops(rng, photographs)
    fit(trained, batches(rng, crops), args.steps, PEAK_RATE)

    keras.mixed_precision.set_global_policy("float32")
    network = build()
    network.set_weights(trained.get_weights())
    export_int8(network, [crop.grey for crop in islice(crops, QUANTISING_CROPS)], args.out / "specimen.tflite")


if __name__ == "__main__":
    main()
