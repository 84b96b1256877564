"""Train the two specimen networks: specimen.tflite, which finds cracks, and specimen-tip.tflite, which ends them."""

from itertools import islice
from pathlib import Path

import keras
import numpy as np

from probe.training.classifier.batches import batches, mixed_crops
from probe.training.classifier.fitting import fit
from probe.training.classifier.network import build_network
from probe.training.classifier.photographs import Photographs, load_photographs
from probe.training.optimising import make_repeatable
from probe.training.quantise import export_int8
from probe.training.specimen.scenes import specimen_crops
from probe.training.specimen.tip_network import train_tip_network
from probe.training.textures import training_parser

SEED = 0
STEPS = 7000
PEAK_RATE = 0.005
WIDTHS = (32, 48, 64, 64)  # wider than the wall's classifier, since a thinner finder loses cracks in real steel
GROUNDING = 8  # steps on the wall's mixture, for each on specimens
GROUNDING_RATE = 0.007
QUANTISING_CROPS = 200


def train_finder(photographs: Photographs, steps: int, out: Path) -> None:
    """Trained first as the wall's crack classifier is, and then on specimens."""
    rng = np.random.default_rng(SEED)
    trained = build_network(WIDTHS)
    fit(trained, batches(rng, mixed_crops(rng, photographs)), GROUNDING * steps, GROUNDING_RATE)
    crops = specimen_crops(rng, photographs)
    fit(trained, batches(rng, crops), steps, PEAK_RATE)

    keras.mixed_precision.set_global_policy("float32")
    network = build_network(WIDTHS)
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
