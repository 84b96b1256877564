"""Run an int8 TFLite model on one grey image of any size."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

MODELS = Path(__file__).parent


class Model:
    """Trained on pixel values of 0-1. Not thread-safe: give each thread its own."""

    def __init__(self, path: Path) -> None:
        self._interpreter = Interpreter(str(path), num_threads=1)
        self._input = self._interpreter.get_input_details()[0]
        self._shape: tuple[int, ...] = ()
        scale, zero = self._input["quantization"]
        self._quantised = np.clip(np.round(np.arange(256) / 255 / scale + zero), -128, 127).astype(np.int8)

    @classmethod
    def shipped(cls, name: str) -> "Model":
        return cls(MODELS / f"{name}.tflite")

    def __call__(self, grey: NDArray[np.uint8]) -> list[NDArray[Any]]:
        """The outputs as float32 (rows, columns, channels), largest first."""
        return [(values.astype(np.float32) - zero) * scale for values, scale, zero in self.quantised(grey)]

    def quantised(self, grey: NDArray[np.uint8]) -> list[tuple[NDArray[np.int8], float, int]]:
        """The outputs as (values, scale, zero point), largest first: for lookup tables on large images."""
        interpreter = self._interpreter
        if grey.shape != self._shape:
            interpreter.resize_tensor_input(self._input["index"], [1, *grey.shape, 1])
            interpreter.allocate_tensors()
            self._shape = grey.shape
        interpreter.set_tensor(self._input["index"], cv2.LUT(grey, self._quantised)[None, :, :, None])
        interpreter.invoke()
        outputs = [
            (interpreter.get_tensor(output["index"])[0], *output["quantization"])
            for output in interpreter.get_output_details()
        ]
        # The converter keeps neither the outputs' names nor their order.
        return sorted(outputs, key=lambda output: -output[0].size)
