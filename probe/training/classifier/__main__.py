"""Train the crack classifier and write classifier.tflite, with its float weights beside it."""

from itertools import islice

import keras
import numpy as np

from probe.training.classifier.batches import batches, mixed_crops
from probe.training.classifier.calibration import calibrate
from probe.training.classifier.fitting import fit
from probe.training.classifier.network import PATCH_LOGITS, WEIGHTS_FILE, build_network, load_weights, save_weights
from probe.training.classifier.photographs import load_photographs
from probe.training.classifier.scenes import synthetic_scene
from probe.training.optimising import make_repeatable
from probe.training.quantise import export_int8
from probe.training.textures import training_parser

SEED = 0
STEPS = 34_000
PEAK_RATE = 0.007
QUANTISING_CROPS = 200
CALIBRATION_SCENES = 100


def main() -> None:
    args = training_parser(__doc__, STEPS).parse_args()
    photographs = load_photographs(args.data / "cracks", second_hand=not args.no_second_hand)
    args.out.mkdir(parents=True, exist_ok=True)
    make_repeatable(SEED)
    rng = np.random.default_rng(SEED)

    keras.mixed_precision.set_global_policy(args.precision)
    trained = build_network()
    crops = mixed_crops(rng, photographs)
    fit(trained, batches(rng, crops), args.steps, PEAK_RATE)
    save_weights(trained, args.out / WEIGHTS_FILE)

    keras.mixed_precision.set_global_policy("float32")
    network = build_network()
    load_weights(network, args.out / WEIGHTS_FILE)
    unseen = photographs.development or [synthetic_scene(rng, photographs) for _ in range(CALIBRATION_SCENES)]
    calibrate(network.get_layer(PATCH_LOGITS), network, unseen)
    save_weights(network, args.out / WEIGHTS_FILE)
    export_int8(network, [crop.grey for crop in islice(crops, QUANTISING_CROPS)], args.out / "classifier.tflite")


if __name__ == "__main__":
    main()
