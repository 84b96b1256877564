"""What can be told to `measure` and `growth`. Each field is also an option of the command."""

from typing import Literal

from pydantic import Field, PositiveInt, model_validator

from probe.config.section import Section


class MeasureOptions(Section):
    mm_per_px: float | None = Field(default=None, gt=0, description="the scale, in place of a ruler's")
    division_mm: float = Field(default=1, gt=0, description="the ruler's finest division")
    notch: tuple[float, float] | None = Field(default=None, description="the notch's tip in the first image, in pixels")
    axis_deg: float | None = Field(default=None, description="the notch's axis, clockwise from pointing right")


class WatchOptions(Section):
    alert_mm: float | None = Field(default=None, gt=0, description="ring and say so when the crack is this long")
    every_s: float = Field(default=10, gt=0, description="seconds between a camera's pictures")
    hz: float | None = Field(default=None, gt=0, description="the test's frequency, to count a camera's cycles by")
    first_cycles: float = Field(default=0, ge=0, description="the count at the camera's first picture")
    exposure_ms: float = Field(default=10, gt=0, description="of a V4L2 camera")
    camera_size: tuple[PositiveInt, PositiveInt] | None = Field(default=None, description="of a V4L2 camera")


class GrowthOptions(Section):
    width_mm: float | None = Field(default=None, gt=0, description="W of a C(T) specimen, from the load line")
    thickness_mm: float | None = Field(default=None, gt=0, description="B")
    max_load_kn: float | None = Field(default=None, gt=0, description="the highest load of a cycle")
    min_load_kn: float | None = Field(default=None, description="the lowest; or give the ratio")
    ratio: float | None = Field(default=None, lt=1, description="R, the lowest load over the highest")
    yield_mpa: float | None = Field(default=None, gt=0, description="yield strength, for the ligament check")
    offset_mm: float | None = Field(default=None, description="from the load line to where the lengths start")
    fit_range: tuple[float, float] | None = Field(default=None, description="the ΔK range of the Paris fit, in MPa√m")
    cycles_column: str | None = Field(default=None, description="the heading of the cycles, if it is unusual")
    length_column: str | None = Field(default=None, description="the heading of the lengths")
    specimen_column: str | None = Field(default=None, description="the heading of the specimens' names")
    cycles_unit: float = Field(default=1, gt=0, description="1000 if the table counts in thousands of cycles")
    length_unit: Literal["mm", "in", "m"] | None = Field(default=None, description="if the heading names none")

    @model_validator(mode="after")
    def _check_specimen(self) -> "GrowthOptions":
        if self.min_load_kn is not None and self.ratio is not None:
            raise ValueError("give the lowest load or the ratio, not both")
        lowest = self.ratio if self.min_load_kn is None else self.min_load_kn
        needed = (self.width_mm, self.thickness_mm, self.max_load_kn, lowest)
        if None in needed and any(value is not None for value in (*needed, self.yield_mpa, self.fit_range)):
            raise ValueError("ΔK needs the width, the thickness, the highest load, and the lowest load or the ratio")
        if self.max_load_kn and self.min_load_kn and self.min_load_kn >= self.max_load_kn:
            raise ValueError("the lowest load must be below the highest")
        if self.fit_range and self.fit_range[0] >= self.fit_range[1]:
            raise ValueError("give the lower end of the fit range first")
        return self
