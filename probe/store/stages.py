"""The stages of processing, and a fingerprint of each one's inputs, by which stale results are found."""

from collections.abc import Mapping
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, get_args

from probe.store.capture import Capture
from probe.store.files import sha256
from probe.store.run import Run

Stage = Literal["wall", "patches", "picks"]
Fingerprints = dict[Stage, dict[str, Any]]

STAGES: tuple[Stage, ...] = get_args(Stage)
NOTE = "fingerprints"
METHOD = "the program's method"
# Raise a stage's number when its code gives different results from the same inputs.
METHODS: dict[Stage, int] = {"wall": 2, "patches": 2, "picks": 4}
SHIPPED_MODELS: dict[Stage, tuple[str, ...]] = {
    "wall": ("distortion", "upsampler-x2", "upsampler-x4", "upsampler-x8"),
    "patches": ("classifier",),
    "picks": ("detector",),
}
# [processing] settings that name a crew's own model, in place of the shipped one of that name.
OWN_MODELS = {"classifier", "detector"}
LEVEL_DEG = 90
MODEL_ID_DIGITS = 12  # of a SHA-256


def fingerprints(run: Run) -> Fingerprints:
    """Each stage's inputs, by the names that a user is told. A stage also depends on those before it."""
    job, hole = run.job, run.job.hole
    wall = {
        "the recording": Capture(run).counts()["frames"],
        "the diameter": hole.diameter_mm,
        "the water level": None if hole.water_level_m is None else hole.water_level_m - hole.datum_m,
        "whether the hole goes up": (hole.inclination_deg or 0) > LEVEL_DEG,  # which the IMU must agree with
        "a corrected zero": Capture(run).depth_shifts().of_rows(),
        "the water mark": [mark.depth_m for mark in Capture(run).events("water") if hole.water_level_m is None],
        "[camera]": job.camera.model_dump(mode="json", exclude_defaults=True),
        "[processing]": job.processing.model_dump(mode="json", exclude_defaults=True, exclude=OWN_MODELS),
    }
    settings: Fingerprints = {"wall": wall, "patches": {}, "picks": {}}
    return {
        stage: settings[stage]
        | {f"the {name} model": _model_id(run, name) for name in SHIPPED_MODELS[stage]}
        | {METHOD: METHODS[stage]}
        for stage in STAGES
    }


def model_ids(run: Run, stage: Stage) -> dict[str, str]:
    return {name: _model_id(run, name) for name in SHIPPED_MODELS[stage]}


def changed_inputs(run: Run, notes: Mapping[str, Any]) -> dict[Stage, list[str]]:
    """The stale stages of the results that have these notes, in order, each with the inputs that changed."""
    then = notes.get(NOTE, {})
    changes = {
        stage: [name for name, value in now.items() if then.get(stage, {}).get(name, value) != value]
        for stage, now in fingerprints(run).items()
    }
    return {stage: names for stage, names in changes.items() if names}


def staleness(run: Run, notes: Mapping[str, Any]) -> list[str]:
    """A warning, if the results that have these notes are out of date."""
    names = dict.fromkeys(name for names in changed_inputs(run, notes).values() for name in names)
    if not names:
        return []
    return [f"The results are out of date: {' and '.join(names)} changed after they were made. Run `probe process`."]


def _model_id(run: Run, name: str) -> str:
    own = getattr(run.job.processing, name) if name in OWN_MODELS else None
    path = run.path / Path(own).name if own else Path(str(files("models")), f"{name}.tflite")
    return _digest(path, path.stat().st_mtime_ns) if path.is_file() else "missing"


@lru_cache(maxsize=64)
def _digest(path: Path, _modified_ns: int) -> str:
    return sha256(path)[:MODEL_ID_DIGITS]
