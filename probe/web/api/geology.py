"""Structure classes, interval logs, observations, tables that are loaded, and statistics."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Body, Query, Response
from pydantic import Field

from pipeline.geology.orientation import poles
from pipeline.geology.sets import JointSet, common_plane
from probe.config.classes import ClassName
from probe.errors import InputError
from probe.export.solids import set_colour
from probe.findings.doubts import EVERYTHING, Doubt
from probe.findings.findings import joint_sets
from probe.findings.logs import ObservationKind, Pattern
from probe.findings.picks import PlanePick
from probe.findings.review import changes
from probe.findings.review.loading import Angles, load_intervals, load_picks
from probe.findings.review.shapes import Span
from probe.inputs.geology import read_intervals, read_picks
from probe.web.api.bodies import Note, as_file, measured
from probe.web.api.editing import Angle, Depth, Partial, ThisEditor, Words
from probe.web.context import NamedRun
from probe.web.snapshots import reviewed_findings

MAX_TABLE_BYTES = 8 * 2**20
EntryLog = Literal["lithology", "remark", "observation"]
OWN_FIELDS = {
    "lithology": {"name", "description", "code", "pattern"},
    "remark": {"name", "description"},
    "observation": {"kind", "note", "angle_deg"},
}
router = APIRouter()


class LogEntry(Partial):
    top_m: Depth = math.nan
    bottom_m: Depth = math.nan
    name: Words = ""
    description: Note = ""
    code: Annotated[str, Field(max_length=40)] = ""
    pattern: Pattern | Literal[""] = ""
    kind: ObservationKind = "other"
    angle_deg: Angle | None = None
    note: Note = ""

    def given(self, log: EntryLog, *left_out: str) -> dict[str, Any]:
        if foreign := set(self.named("top_m", "bottom_m")) - OWN_FIELDS[log]:
            raise InputError(f"{log} has no {min(foreign)}. Leave it out.")
        return self.named(*left_out)


@router.get("/runs/{name}/classes")
def classes(run: NamedRun) -> Response:
    return measured(list(reviewed_findings(run).classes.values()))


@router.patch("/runs/{name}/classes/{kind}")
def change_class(kind: ClassName, fields: dict[str, Any], editor: ThisEditor) -> dict[str, Any]:
    """A new name makes a new class, which needs `label` and `is_break`."""
    named = {name: value for name, value in fields.items() if name != "name"}
    return editor.save(lambda now: changes.change_class(now, kind, named))


@router.post("/runs/{name}/logs/{log}")
def add_entry(log: EntryLog, body: LogEntry, editor: ThisEditor) -> dict[str, Any]:
    if math.isnan(body.top_m):
        raise InputError("top_m: give the depth.")
    bottom_m = body.top_m if math.isnan(body.bottom_m) else body.bottom_m
    span = Span(body.top_m, bottom_m, math.nan if body.angle_deg is None else body.angle_deg)
    fields = ({"kind": body.kind} if log == "observation" else {}) | body.given(log, *changes.SPAN_FIELDS)
    return editor.save(lambda now: changes.add_entry(now, log, span, fields))


@router.patch("/runs/{name}/logs/{log}/{key}")
def change_entry(log: EntryLog, key: str, body: LogEntry, editor: ThisEditor) -> dict[str, Any]:
    return editor.save(lambda now: changes.change_entry(now, log, key, body.given(log)))


@router.delete("/runs/{name}/logs/{log}/{key}")
def delete_entry(log: EntryLog, key: str, editor: ThisEditor) -> dict[str, Any]:
    return editor.save(lambda now: changes.change_entry(now, log, key, {"status": "rejected"}))


@router.put("/tables/{name}/{holds}")
def load_table(
    holds: Literal["picks", "lithology", "remark"],
    content: Annotated[bytes, Body(media_type="text/csv")],
    run: NamedRun,
    editor: ThisEditor,
    kind: Literal["csv", "xlsx"] = "csv",
    angles: Angles | None = None,
) -> dict[str, Any]:
    """`angles` says what the Azimuth and Dip of a WellCAD table are."""
    with as_file(content, kind, "the table") as path:
        table = (read_picks if holds == "picks" else read_intervals)(path, run.job.hole.id)
        notes = list(table.notes)
        saved = editor.save(
            lambda now: load_picks(now, table, angles, notes) if holds == "picks" else load_intervals(now, holds, table)
        )
    return saved | {"notes": [note.replace(str(path), "The table") for note in notes]}


@router.get("/runs/{name}/statistics")
def statistics(
    run: NamedRun,
    kind: Annotated[list[str] | None, Query()] = None,
    top_m: Depth | None = None,
    bottom_m: Depth | None = None,
) -> Response:
    """Of the classes named by `kind`, or of all, in a depth range. Sets are found among those planes."""
    findings = reviewed_findings(run)
    limits_m = -math.inf if top_m is None else top_m, math.inf if bottom_m is None else bottom_m
    if limits_m[1] <= limits_m[0]:
        raise InputError(changes.UPSIDE_DOWN)
    planes, quality = findings.selection(kind, *limits_m), findings.quality(*limits_m)
    by_class: dict[str, list[PlanePick]] = {}
    for pick in findings.selection(None, *limits_m):
        by_class.setdefault(pick.review.kind, []).append(pick)
    breaks = [pick for pick in planes if pick.natural_break]
    whole = len(breaks) == len(findings.breaks)  # only then do the sets have the report's names
    sets = enumerate(findings.sets if whole else joint_sets(breaks), 1)
    return measured(
        {
            "oriented": bool(findings.georeference.oriented),
            "north": findings.georeference.north,
            "planes": [_pole(pick) for pick in planes],
            "classes": [_class_row(own, quality.judged_m) for own in by_class.values()],
            "sets": [joint_set(f"{'J' if whole else 'S'}{number}", number, joints) for number, joints in sets],
            "quality": quality,
            "stresses": findings.stresses,
            "doubts": [doubt.text for doubt in findings.doubts if _bears_on_statistics(doubt, *limits_m)],
        }
    )


def joint_set(name: str, number: int, joints: JointSet) -> dict[str, Any]:
    return {
        "name": name,
        "colour": set_colour(f"J{number}"),
        "dip_deg": joints.mean.dip_deg,
        "dip_direction_deg": joints.mean.direction_deg,
        "planes": len(joints.members),
        "fisher_k": joints.fisher_k,
    }


def _bears_on_statistics(doubt: Doubt, top_m: float, bottom_m: float) -> bool:
    return any(doubt.bears_on(quantity, top_m, bottom_m) for quantity in EVERYTHING)


def _pole(pick: PlanePick) -> dict[str, Any]:
    numbers = {name: round(getattr(pick, name), 3) for name in ("depth_m", "dip_deg", "dip_direction_deg", "weight")}
    return {"key": pick.review.key, "kind": pick.review.kind, **numbers}


def _class_row(planes: list[PlanePick], judged_m: float) -> dict[str, Any]:
    dip_deg, direction_deg, weight, aperture_mm = np.array(
        [(pick.dip_deg, pick.dip_direction_deg, pick.weight, pick.aperture_mm) for pick in planes]
    ).T
    normals = poles(dip_deg, direction_deg)
    known = np.isfinite(normals).all(axis=1)
    mean, measured_mm = common_plane(normals[known], weight[known]), aperture_mm[np.isfinite(aperture_mm)]
    return {
        **planes[0].structure_class.model_dump(),
        "planes": len(planes),
        "per_m": len(planes) / judged_m if judged_m else None,
        "dip_deg": mean and mean.dip_deg,
        "dip_direction_deg": mean and mean.direction_deg,
        "median_aperture_mm": float(np.median(measured_mm)) if len(measured_mm) else None,
    }
