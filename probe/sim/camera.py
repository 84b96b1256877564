"""Lenses for the simulated camera."""

from typing import Literal

from probe.config.job import Intrinsics, Lens

WATER_MAGNIFICATION = 1.33  # behind a flat port
FOCAL_HEIGHTS = {"fisheye": 0.46, "pinhole": 0.42}
DISTORTION = {"fisheye": (-0.015, 0.002, 0.0, 0.0), "pinhole": (-0.04, 0.004, 0.0, 0.0, 0.0)}


def sim_lens(
    width: int = 568, height: int = 408, model: Literal["pinhole", "fisheye"] = "fisheye", water: bool = False
) -> Lens:
    """A wide lens, mounted a little off centre. With `water` it has a calibration under water too."""

    def intrinsics(magnification: float) -> Intrinsics:
        focal = round(FOCAL_HEIGHTS[model] * height * magnification, 3)
        cx, cy = round(0.495 * width, 3), round(0.503 * height, 3)
        return Intrinsics(model=model, fx=focal, fy=focal, cx=cx, cy=cy, distortion=DISTORTION[model])

    in_water = intrinsics(WATER_MAGNIFICATION) if water else None
    return Lens(**intrinsics(1).model_dump(), width=width, height=height, water=in_water)
