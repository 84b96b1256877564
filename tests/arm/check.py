"""`make check-arm`: the product imports on aarch64, and every model gives the same int8 outputs there as here."""

import shutil
import sys

import cv2
import numpy as np

from pipeline.wall.tracking.distortion import UNWRAP_SHAPE
from tests.arm import emulator
from tests.arm.outputs import outputs

ROWS, COLUMNS = 256, 384


def pictures():
    random = np.random.default_rng(0)
    noise = random.integers(0, 256, (ROWS, COLUMNS), np.uint8)
    rock = cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 2), None, 90, 200, cv2.NORM_MINMAX)
    x = np.arange(COLUMNS)
    crack = np.column_stack([x, ROWS / 2 + ROWS / 4 * np.sin(x / COLUMNS * 2 * np.pi) + random.normal(0, 1, COLUMNS)])
    cv2.polylines(rock, [crack.astype(np.int32)], False, 30, 3, cv2.LINE_AA)
    rows, columns = UNWRAP_SHAPE  # the one size that every model takes
    tiles = rock.reshape(-1, rows, COLUMNS // columns, columns).swapaxes(1, 2).reshape(-1, rows, columns)
    return {f"picture{index}": tile for index, tile in enumerate([*tiles, noise[:rows, :columns].copy()])}


def compare(here, there):
    """For each model: how many values it gave, how many differ, and the largest difference in int8 steps."""
    steps = {}
    for name, values in here.items():
        steps.setdefault(name.split()[0], []).append(np.abs(values.astype(int) - there[name]).ravel())
    joined = {model: np.concatenate(parts) for model, parts in steps.items()}
    return {model: (each.size, np.count_nonzero(each), each.max()) for model, each in joined.items()}


def main():
    if not shutil.which(emulator.QEMU):
        return "This needs Debian or Ubuntu, and `sudo apt install qemu-user-static`."
    version = emulator.prepare()
    given, got = emulator.FOLDER / "pictures.npz", emulator.FOLDER / "outputs.npz"
    np.savez(given, **pictures())
    here, same = outputs(pictures()), True
    for core in emulator.CORES:
        emulator.python(core, "-m", "tests.arm.outputs", given, got)
        with np.load(got) as there:
            print(f"{there['machine']}, {core}, Python {version}")
            for model, (count, differing, largest) in compare(here, there).items():
                print(f"  {model:14}{differing:8} of {count:8} values differ, by {largest} at most", flush=True)
                same &= not differing
    return 0 if same else "The models give other results on Arm."


if __name__ == "__main__":
    sys.exit(main())
