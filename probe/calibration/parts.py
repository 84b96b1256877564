"""Calibrate one part of the rig and save the result. The terminal and the page both come here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from drivers.clock import Clock
from probe.calibration.counter_scale import calibrate_by_hand, calibrate_with_lift
from probe.calibration.crew import Crew
from probe.calibration.imu_mounting import calibrate_imu
from probe.calibration.saving import save_changes
from probe.config.rig import Config, load_config
from probe.control.safety.holder import hold_rig
from probe.errors import InputError

MIN_TRAVEL_M = 0.1  # a tape read to 0.5 mm then gives the scale to 0.5%
Part = Literal["counter", "imu", "lens"]


@dataclass(frozen=True)
class CalibrationChoices:
    travel_m: float = 1.0
    by_hand: bool = False
    water: bool = False
    lens_model: Literal["pinhole", "fisheye"] | None = None  # by default, whichever fits better
    pictures: Sequence[Path] = ()  # of the lens's target; with none, the rig's camera is used


def calibrate(config_path: Path, part: Part, choices: CalibrationChoices, crew: Crew) -> None:
    config = load_config(config_path)
    if part == "lens":
        _calibrate_lens(config_path, config, choices, crew)
        return
    if getattr(config, part) is None:
        raise InputError(f"{config_path} has no [{part}]. Add it, with its port.")
    with hold_rig(config.control.state_dir, "probe calibrate"):
        found = (
            calibrate_imu(config.imu, crew, Clock())
            if part == "imu" and config.imu
            else _counter(config, choices, crew)
        )
        for name, value in found.items():
            crew.tell(f"[{part}] {name} = {value}")
        save_changes(config_path, {part: found})
    crew.tell(f"Saved in {config_path}.")


def _counter(config: Config, choices: CalibrationChoices, crew: Crew) -> dict[str, Any]:
    assert config.counter is not None
    if choices.by_hand or config.lift is None:
        return calibrate_by_hand(config.counter, crew, Clock())
    return calibrate_with_lift(config, choices.travel_m, crew, Clock())


def _calibrate_lens(config_path: Path, config: Config, choices: CalibrationChoices, crew: Crew) -> None:
    from pipeline.geometry.lens.calibration import MODELS, calibrate_lens  # slow to import
    from probe.calibration.lens_views import views_from_camera, views_from_pictures

    if choices.water and not config.camera.calibrated:
        raise InputError(f"{config_path} has no calibration in air yet. Make that one before the one in water.")
    if choices.pictures:
        views = views_from_pictures(choices.pictures, config.camera)
    elif config.camera.source is None:
        raise InputError(f"{config_path} has no [camera] source. Add it, or name pictures of the target.")
    else:
        with hold_rig(config.control.state_dir, "probe calibrate lens"):
            views = views_from_camera(config.camera, crew, Clock())
    crew.show("Fitting the lens to the views.")
    found = calibrate_lens(
        views.sightings, views.width, views.height, [choices.lens_model] if choices.lens_model else MODELS
    )

    lens, table = found.lens, "camera.water" if choices.water else "camera"
    values = {
        "model": lens.model,
        **({} if choices.water else {"width": lens.width, "height": lens.height}),
        **{name: round(getattr(lens, name), 3) for name in ("fx", "fy", "cx", "cy")},
        "distortion": [round(coefficient, 8) for coefficient in lens.distortion],
    }
    save_changes(config_path, {table: values})
    crew.tell(
        f"A {lens.model} lens that sees {2 * math.degrees(lens.full_circle_rad):.0f}° all the way round, with a focal "
        f"length of {lens.fx:.1f} ± {lens.fx * found.focal_sd:.2f} px."
    )
    crew.tell(f"It fits {found.corners} corners in {found.views} views to {found.error_px:.2f} px.")
    crew.tell(f"Saved as [{table}] in {config_path}.")
