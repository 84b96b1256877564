"""Several runs as one site: its model, the links between its holes, and its collars."""

import threading
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any, Literal
from weakref import WeakValueDictionary

import numpy as np
from fastapi import APIRouter, Body, Depends, Query, Response

from pipeline.geology.orientation import poles
from pipeline.records import Array
from probe.config.job import Hole, Job
from probe.config.section import Section
from probe.errors import InputError
from probe.export.report.document import Figures
from probe.export.report.layout import PageLayout
from probe.export.report.svg import to_svg
from probe.export.solids import set_colour
from probe.findings.findings import Findings
from probe.site.collars import with_collars
from probe.site.decisions import LinkStatus, read_decisions
from probe.site.links import FractureLink, decide_link
from probe.site.site import Site, findings_of
from probe.store.run import Run
from probe.web import work
from probe.web.api.bodies import as_file, measured
from probe.web.api.downloads import ChosenFormats
from probe.web.api.geology import joint_set
from probe.web.context import ThisContext
from probe.web.progress import state_of
from probe.web.snapshots import edits_version, read_run, reviewed_findings, wall_version
from probe.web.tasks import Task

MAX_RUNS = 200
MAX_LINKS = 500  # in one reply
AXIS_POINTS = 40
router = APIRouter(prefix="/site")
_one_at_a_time = threading.Lock()  # so that requests made together share the work
# The last site keeps these alive while the next is made, so only holes that changed are read again.
_read: WeakValueDictionary[tuple[Path, str, str], Findings] = WeakValueDictionary()


def _chosen_runs(
    context: ThisContext, run: Annotated[list[str], Query(min_length=1, max_length=MAX_RUNS)]
) -> list[Run]:
    folders = context.library.folders()
    runs = [read_run(folders[name]) if name in folders else context.library.open(name) for name in dict.fromkeys(run)]
    if unfinished := [each.path.name for each in runs if state_of(each) != "finished"]:
        raise InputError(f"The run {unfinished[0]} is not finished. Close and process it, or leave it out.")
    return runs


ChosenRuns = Annotated[list[Run], Depends(_chosen_runs)]


def _chosen_site(runs: ChosenRuns) -> Site:
    versions = tuple((run.path, wall_version(run), edits_version(run)) for run in runs)
    with _one_at_a_time:
        return _site(versions, tuple(len(read_decisions(run)) for run in runs))


ChosenSite = Annotated[Site, Depends(_chosen_site)]


class LinkBody(Section):
    """Each end is a run's name and its fracture's depth."""

    first: tuple[str, float]
    second: tuple[str, float]
    status: LinkStatus


@router.get("")
def model(site: ChosenSite) -> Response:
    """Positions are metres east, north and up from the first placed collar."""
    origin_m = site.placed[0].georeference.collar if site.placed else np.zeros(3)
    sets = [joint_set(f"J{number}", number, joints) for number, joints in enumerate(site.sets, 1)]
    holes = [_hole(site, findings, origin_m) for findings in site.placed]
    return measured({"crs": site.crs, "north": site.north, "notes": site.notes, "sets": sets, "holes": holes})


@router.get("/drawings/{part}")
def drawings(part: Literal["plan", "sets"], site: ChosenSite) -> list[dict[str, str]]:
    """The site report's plan and sections, or its stereonet and rose, as SVG."""
    from probe.export.report.site import orientations
    from probe.export.report.site_views import SiteScene, plan_and_sections

    if part == "plan" and not site.placed:
        return []
    blocks = orientations(site) if part == "sets" else plan_and_sections(SiteScene(site), PageLayout())
    figures = [figure for block in blocks if isinstance(block, Figures) for figure in block.figures]
    return [{"title": figure.title, "svg": to_svg(figure)} for figure in figures]


@router.post("/export")
def export(body: ChosenFormats, runs: ChosenRuns, context: ThisContext) -> Task:
    paths = [run.path for run in runs]
    return context.tasks.submit(partial(work.export_site_files, paths, body.known_formats()))


@router.get("/links")
def links(site: ChosenSite, status: LinkStatus = "proposed") -> Response:
    """The likeliest of those with this status, and how many there are."""
    chosen = [link for link in site.links if link.status == status]
    return measured({"count": len(chosen), "links": [_link(link) for link in chosen[:MAX_LINKS]]})


@router.put("/links")
def decide(body: LinkBody, context: ThisContext) -> dict[str, str]:
    first, second = (reviewed_findings(context.library.open(name)) for name, _ in (body.first, body.second))
    decide_link(first, body.first[1], second, body.second[1], body.status)
    return {"status": body.status}


@router.put("/collars")
def load_collars(
    table: Annotated[bytes, Body(media_type="text/csv")], runs: ChosenRuns, kind: Literal["csv", "xlsx"] = "csv"
) -> dict[str, list[str]]:
    """Save each hole's collar in its job sheet. Nothing is saved unless the whole table is good."""
    with as_file(table, kind, "the table") as path:
        sheets, notes = with_collars([run.job.hole for run in runs], path)
    for run, hole in zip(runs, sheets, strict=True):
        if hole != run.job.hole:
            run.amend_job(partial(_with_collar, hole))
    return {"notes": [note.replace(str(path), "The table") for note in notes]}


def _with_collar(placed: Hole, job: Job) -> Job:
    hole = job.hole.model_copy(update={"collar": placed.collar, "crs": placed.crs})
    return job.model_copy(update={"hole": hole})


@lru_cache(1)
def _site(versions: tuple[tuple[Path, str, str], ...], _decisions: tuple[int, ...]) -> Site:
    holes = {version: _read.get(version) or findings_of(read_run(version[0])) for version in versions}
    _read.update(holes)
    return Site(list(holes.values()))


def _hole(site: Site, findings: Findings, origin_m: Array) -> dict[str, Any]:
    where, names = findings.georeference, site.set_names(findings)
    picks = [pick for pick in findings.breaks if np.isfinite(pick.dip_deg)] if findings in site.oriented else []
    depth_m, dip_deg, direction_deg = np.reshape(
        [(p.depth_m, p.dip_deg, p.dip_direction_deg) for p in picks], (-1, 3)
    ).T

    def placed(depths_m: Array) -> Array:
        return np.asarray((where.axis(depths_m) - origin_m) / where.map_per_ground).round(3)

    return {
        "id": findings.hole.id,
        "axis_m": placed(np.linspace(0, findings.final_depth_m, AXIS_POINTS)),
        "planes": {
            "id": [pick.id for pick in picks],
            "position_m": placed(depth_m),
            "pole": poles(dip_deg, np.nan_to_num(direction_deg)).round(3),
            "colour": [set_colour(names.get(pick.id)) for pick in picks],
        },
    }


def _link(link: FractureLink) -> dict[str, Any]:
    ends = [
        {"hole_id": end.hole_id}
        | {name: getattr(end.plane, name) for name in ("id", "depth_m", "dip_deg", "dip_direction_deg", "aperture_mm")}
        for end in (link.first, link.second)
    ]
    return {"ends": ends, "probability": link.probability, "distance_m": link.distance_m, "status": link.status}
