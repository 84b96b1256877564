"""What results are made from, so that a later change to any of it can be pointed out."""

from collections.abc import Mapping
from typing import Any

from probe.store.capture import Capture
from probe.store.run import Run

NOTE = "made_from"


def sources_note(run: Run) -> dict[str, Any]:
    """All that takes image work to change."""
    job, hole = run.job, run.job.hole
    water_m = hole.water_level_m if job.camera.water else None  # it only chooses the lens
    sources = {
        "the recording": Capture(run).counts()["frames"],
        "the diameter": hole.diameter_mm,
        "the water level": None if water_m is None else water_m - hole.datum_m,
        "[camera]": job.camera.model_dump(mode="json", exclude_defaults=True),
        "[processing]": job.processing.model_dump(mode="json", exclude_defaults=True),
    }
    return {NOTE: sources}


def staleness(run: Run, notes: Mapping[str, Any]) -> list[str]:
    """A warning, if the results that have these notes are out of date."""
    then, now = notes.get(NOTE, {}), sources_note(run)[NOTE]
    changed = " and ".join(name for name, value in now.items() if then.get(name, value) != value)
    if not changed:
        return []
    return [f"The results are out of date: {changed} changed after they were made. Run `probe process`."]
