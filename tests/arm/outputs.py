"""Run every shipped model on every picture in one .npz file, and save the int8 outputs in another."""

import importlib
import pkgutil
import platform
import sys

import numpy as np

from models.runner import MODELS, Model

NOT_ON_A_BOX = ("probe.training", "__main__")


def import_the_product():
    for package in map(importlib.import_module, ("drivers", "pipeline", "probe")):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not any(part in module.name for part in NOT_ON_A_BOX):
                importlib.import_module(module.name)


def outputs(pictures):
    found = {}
    for path in sorted(MODELS.glob("*.tflite")):
        model = Model(path)
        channels = model._input["shape"][-1]
        for name, picture in pictures.items():
            for index, output in enumerate(model.quantised(np.dstack([picture] * channels))):
                found[f"{path.stem} {name} {index}"] = output.codes.view(np.int8)
    return found


if __name__ == "__main__":
    import_the_product()
    np.savez(sys.argv[2], machine=platform.machine(), **outputs(np.load(sys.argv[1])))
