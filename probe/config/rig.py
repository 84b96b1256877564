"""`probe.toml`: a job, and the rig that logs it."""

from pathlib import Path

from pydantic import model_validator

from probe.config.classes import StructureClass
from probe.config.control import ControlSettings
from probe.config.devices import (
    CameraSettings,
    CounterSettings,
    ImuSettings,
    LiftSettings,
    check_counting_speed,
    check_ports,
)
from probe.config.job import ATTACHMENTS, Hole, Job, Lens, Processing
from probe.config.loading import read_toml, validate
from probe.config.report import ReportSettings
from probe.config.section import Section
from probe.config.service import ServiceSettings
from probe.config.state import located

FILE_SETTINGS = (*ATTACHMENTS, ("control", "state_dir"), ("control", "runs_dir"))


class Config(Section):
    camera: CameraSettings = CameraSettings()
    hole: Hole
    processing: Processing = Processing()
    report: ReportSettings = ReportSettings()
    classes: tuple[StructureClass, ...] = ()
    lift: LiftSettings | None = None
    counter: CounterSettings | None = None
    imu: ImuSettings | None = None
    control: ControlSettings = ControlSettings()
    service: ServiceSettings = ServiceSettings()

    @model_validator(mode="after")
    def _ports_fit(self) -> "Config":
        check_ports(self.lift, self.counter, self.imu)
        check_counting_speed(self.lift, self.counter)
        return self

    @property
    def job(self) -> Job:
        """The part that travels with a run. A camera's address can hold a password, so it stays behind."""
        lens = Lens(**self.camera.model_dump(include=set(Lens.model_fields)))
        return Job(camera=lens, hole=self.hole, processing=self.processing, report=self.report, classes=self.classes)


def load_config(path: Path) -> Config:
    """Files and folders that the settings name are taken relative to `path`."""
    values = read_toml(path).unwrap()
    if isinstance(control := values.get("control", {}), dict):  # the default folders start with ~ too
        values["control"] = ControlSettings().model_dump(mode="json", include={"state_dir", "runs_dir"}) | control
    for table, key in FILE_SETTINGS:
        section = values.get(table)
        if isinstance(section, dict) and isinstance(section.get(key), str) and section[key]:
            section[key] = str(located(section[key], path))
    return validate(Config, values, path)
