"""The parts of a job sheet that need more than the sheet itself: its north, its CRS and its survey."""

from pathlib import Path

from pipeline.geometry.bearings import Norths, grid_factors
from pipeline.geometry.path import HolePath
from probe.config.job import Hole, Job
from probe.errors import InputError
from probe.inputs.stations import read_stations


def check_job(job: Job, folder: Path = Path()) -> None:
    """Refuse a bad CRS or survey now, not when the run is exported. `folder` is where the survey lies."""
    if job.hole.crs and job.hole.collar:
        grid_factors(job.hole.crs, *job.hole.collar[:2])
    if job.hole.survey:
        surveyed_path(job.hole, folder / job.hole.survey)


def reported_north(hole: Hole) -> str:
    """With no CRS there is no grid to turn true bearings to."""
    return "grid" if hole.crs or hole.north == "grid" else "true"


def norths(hole: Hole) -> Norths:
    convergence_deg = grid_factors(hole.crs, *hole.collar[:2]).convergence_deg if hole.crs and hole.collar else 0.0
    return Norths(hole.declination_deg or 0.0, convergence_deg)


def reported_bearing(hole: Hole, bearing_deg: float) -> float:
    """A bearing as the crew gave it, turned to the north that results use."""
    return bearing_deg if hole.north == "grid" else norths(hole).convert(bearing_deg, hole.north)


def surveyed_path(hole: Hole, survey: Path) -> tuple[HolePath, list[str]]:
    """The path, and what the reader has to say of the table."""
    stations = read_stations(survey, hole.id)
    north = stations.north or hole.north
    if north == "magnetic" and hole.declination_deg is None:
        raise InputError(f"{survey} has magnetic azimuths. Set [hole] declination_deg (east positive).")
    azimuth_deg = stations.azimuth_deg if north == "grid" else norths(hole).convert(stations.azimuth_deg, north)
    return HolePath(stations.depth_m, stations.inclination_deg, azimuth_deg), stations.notes
