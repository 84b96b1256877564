"""A run's deviation survey: see it, load it and remove it."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Response

from probe.config.job import Hole
from probe.errors import InputError
from probe.findings.findings import Findings
from probe.findings.sheet import Inclinations, SurveyConflictError, surveyed_path
from probe.inputs.stations import read_stations
from probe.store.capture import Capture
from probe.store.files import replacing
from probe.store.results import finished_results
from probe.store.run import Run
from probe.web.api.bodies import as_file, measured
from probe.web.context import NamedRun

router = APIRouter(prefix="/runs/{name}/survey")


@router.get("")
def survey_stations(run: NamedRun) -> Response:
    """Null if the run has none."""
    hole = run.job.hole
    return measured(read_stations(run.attachment(hole.survey), hole.id) if hole.survey else None)


@router.put("")
def upload_survey(
    table: Annotated[bytes, Body(media_type="text/csv")],
    run: NamedRun,
    kind: Literal["csv", "xlsx", "las"] = "csv",
    confirmed: bool = False,
) -> Hole:
    """It then gives the hole's path. One that names another hole, or that the IMU contradicts, must be `confirmed`."""
    name = f"survey.{kind}"
    with as_file(table, kind, "the survey") as trial:
        try:
            surveyed_path(_sheet_with(run, name, confirmed), trial, _measured_inclinations(run))
        except SurveyConflictError as error:
            raise InputError(f"{error.conflict} Load the right survey, or confirm this one.") from error
    with replacing(run.path / name) as survey:
        survey.write_bytes(table)
    return _save(run, name, confirmed)


@router.delete("")
def remove_survey(run: NamedRun) -> Hole:
    """The probe's own sensors then give the path again. The file stays in the run's folder."""
    return _save(run, None, False)


def _save(run: Run, survey: str | None, confirmed: bool) -> Hole:
    return run.amend_job(
        lambda job: job.model_copy(update={"hole": _sheet_with(Run(run.path, job), survey, confirmed)})
    ).hole


def _sheet_with(run: Run, survey: str | None, confirmed: bool) -> Hole:
    if not Capture(run).closed:
        raise InputError("Close the run first, then change its survey.")
    return run.job.hole.model_copy(update={"survey": survey, "survey_confirmed": confirmed})


def _measured_inclinations(run: Run) -> Inclinations | None:
    if not finished_results(run):
        return None
    unsurveyed = Run(run.path, run.job.model_copy(update={"hole": _sheet_with(run, None, False)}))
    return Findings(unsurveyed).georeference.measured_inclinations
