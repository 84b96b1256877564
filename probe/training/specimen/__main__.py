"""Train the two specimen networks: specimen.tflite, which finds cracks, and specimen-tip.tflite, which ends them."""

from itertools import islice
from pathlib import Path

import keras
import numpy as np

from models.runner import MODELS
from probe.training.classifier.batches import batches
from probe.training.classifier.fitting import fit
from probe.training.classifier.network import WEIGHTS_FILE, build_network, load_weights
from probe.training.classifier.photographs import Photographs, load_photographs
from probe.training.optimising import make_repeatable
from probe.training.quantise import export_int8
from probe.training.specimen.scenes import specimen_crops
from probe.training.specimen.tip_network import train_tip_network
from probe.training.textures import training_parser

SEED = 0
STEPS = 7000
PEAK_RATE = 0.005
QUANTISING_CROPS = 200


def train_finder(photographs: Photographs, steps: int, out: Path) -> None:
    """The wall's crack classifier, trained further."""
    rng = np.random.default_rng(SEED)
    trained = build_network()
    rebuilt = out / WEIGHTS_FILE
    load_weights(trained, rebuilt if rebuilt.exists() else MODELS / WEIGHTS_FILE)
    crops = specimen_crops(rng, photographs)
    fit(trained, batches(rng, crops), steps, PEAK_RATE)

    keras.mixed_precision.set_global_policy("float32")
    network = build_network()
    network.set_weights(trained.get_weights())
    export_int8(network, [crop.grey for crop in islice(crops, QUANTISING_CROPS)], out / "specimen.tflite")


def main() -> None:
    parser = training_parser(__doc__, STEPS)
    parser.add_argument("--only", choices=("finder", "tip"), help="train just this network")
    args = parser.parse_args()
    photographs = load_photographs(args.data / "cracks", second_hand=not args.no_second_hand)
    args.out.mkdir(parents=True, exist_ok=True)
    make_repeatable(SEED)
    if args.only != "tip":
        keras.mixed_precision.set_global_policy(args.precision)
        train_finder(photographs, args.steps, args.out)
    if args.only != "finder":
        keras.mixed_precision.set_global_policy(args.precision)
        textures = [photograph.grey for photograph in photographs.clear]
        train_tip_network(np.random.default_rng(SEED), textures, args.steps * 3 // 2, args.out / "specimen-tip.tflite")


if __name__ == "__main__":
    main()
