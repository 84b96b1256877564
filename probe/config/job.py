"""What a run needs in order to be processed: the lens, the job sheet and the processing settings."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field, model_validator

from probe.config.classes import StructureClass
from probe.config.report import ReportSettings
from probe.config.section import Section

# Files that a job names are copied into the run, so that the folder opens on any machine.
ATTACHMENTS = (("hole", "survey"), ("processing", "classifier"), ("processing", "detector"), ("report", "logo"))
MAX_HOLE_M = 5000.0
CALIBRATED_FOCAL_SD = 0.005  # the most that `probe calibrate lens` accepts
ROUGH_FOCAL_SD = 0.25  # makers quote the diagonal's angle or the width's, in air or in water
North = Literal["grid", "true", "magnetic"]
Text = Annotated[str, Field(max_length=200)]
COEFFICIENT_COUNTS = {"pinhole": (0, 4, 5, 8), "fisheye": (0, 4)}


class Intrinsics(Section):
    model: Literal["pinhole", "fisheye"] = Field(default="pinhole", description="OpenCV lens model.")
    fx: float | None = Field(default=None, gt=0, description="Focal length across, in pixels.")
    fy: float | None = Field(default=None, gt=0, description="Focal length down, in pixels.")
    cx: float | None = Field(default=None, description="Optical centre across, in pixels.")
    cy: float | None = Field(default=None, description="Optical centre down, in pixels.")
    distortion: tuple[float, ...] = Field(default=(), description="OpenCV's coefficients for the model.")

    @property
    def calibrated(self) -> bool:
        return self.fx is not None

    @model_validator(mode="after")
    def _whole(self) -> "Intrinsics":
        missing = [name for name in ("fx", "fy", "cx", "cy") if getattr(self, name) is None]
        if 0 < len(missing) < 4:
            raise ValueError(f"needs {', '.join(missing)} too; `probe calibrate lens` finds them")
        counts = COEFFICIENT_COUNTS[self.model]
        if len(self.distortion) not in counts:
            allowed = " or ".join(map(str, counts[1:]))
            raise ValueError(f"distortion has {len(self.distortion)} numbers; a {self.model} lens takes {allowed}")
        if len(self.distortion) in COEFFICIENT_COUNTS["fisheye"][1:] and "model" not in self.model_fields_set:
            raise ValueError('needs model = "pinhole" or "fisheye", since either has 4 distortion numbers')
        return self


class FoundLens(Section):
    diameter_mm: float = Field(gt=0, description="The hole's diameter that the lens was found with.")
    focal_sd: float = Field(ge=0, description="Deviation of the focal length, as a share of it.")
    centre_sd_deg: float = Field(ge=0, description="Deviation of the optical centre.")


class Lens(Intrinsics):
    width: int | None = Field(default=None, ge=32, le=8192, description="Picture width, in pixels.")
    height: int | None = Field(default=None, ge=32, le=8192, description="Picture height, in pixels.")
    fov_deg: float | None = Field(
        default=None, ge=20, le=220, description="Rough field of view across the picture, if not calibrated."
    )
    pixel_aspect: float | None = Field(
        default=None, ge=0.4, le=2.5, description="A pixel's width over its height. Else the file's or the standard's."
    )
    standard: Literal["pal", "ntsc"] | None = Field(default=None, description="Of an analogue camera.")
    interlaced: bool | None = Field(
        default=None, description="Use one field of each frame. Found in a video file, and true with `standard`."
    )
    mirrored: bool = Field(default=False, description="The camera's picture is a mirror image.")
    delay_s: float | None = Field(
        default=None,
        ge=-1,
        le=1,
        description="From exposure to a frame's time stamp. Estimated if not given.",
    )
    water: Intrinsics | None = Field(default=None, description="The calibration under water.")
    from_video: FoundLens | None = Field(default=None, description="Written by `probe import` if it found the lens.")

    @property
    def focal_sd(self) -> float:
        """As a share of the focal length. Lengths along the hole, against its radius, are as uncertain."""
        if self.from_video:
            return self.from_video.focal_sd
        return CALIBRATED_FOCAL_SD if self.calibrated else ROUGH_FOCAL_SD


class Hole(Section):
    id: Text = Field(default="BH", min_length=1, description="The hole's name, in every export.")
    client: Text = Field(default="", description="For the report's header.")
    project: Text = Field(default="", description="For the report's header.")
    operator: Text = Field(default="", description="Who logged the hole.")
    logged_on: date | None = Field(
        default=None, description="An imported log's date, as `2026-05-04`. A rig keeps its own."
    )
    diameter_mm: float = Field(ge=20, le=1000, description="Of the hole, not the core.")
    depth_m: float | None = Field(default=None, gt=0, le=MAX_HOLE_M, description="Open depth, as taped.")
    casing_m: float | None = Field(
        default=None, ge=0, le=MAX_HOLE_M, description="Depth of the casing shoe. Overrides the crew's mark."
    )
    water_level_m: float | None = Field(
        default=None, ge=0, le=MAX_HOLE_M, description="Depth to water. Overrides the crew's mark."
    )
    stick_up_m: float = Field(default=0, ge=-20, le=20, description="Casing top above the ground.")
    mark_to_lens_m: float = Field(default=0, ge=-20, le=20, description="From the probe's zero mark to its lens.")
    inclination_deg: float | None = Field(
        default=None,
        ge=0,
        le=180,
        description="At the collar: 0 down, 90 level, 180 up. The IMU's is preferred.",
    )
    azimuth_deg: float | None = Field(default=None, ge=0, le=360, description="Of the hole, at the collar.")
    heading_deg: float | None = Field(
        default=None,
        ge=0,
        le=360,
        description="Bearing of the picture's top at the first frame. Overrides the crew's opening bearing.",
    )
    bearing_sd_deg: float = Field(default=1, ge=0, le=45, description="How well a bearing can be sighted.")
    north: North = Field(default="grid", description="Which north the given bearings and azimuths use.")
    declination_deg: float | None = Field(
        default=None, ge=-180, le=180, description="East positive. Needed with magnetic north."
    )
    crs: Text | None = Field(default=None, description="Projected system of the collar, such as `EPSG:32632`.")
    collar: tuple[float, float, float] | None = Field(default=None, description="East, north and level.")
    height_datum: Text = Field(default="", description="What the collar's level is measured from.")
    survey: str | None = Field(default=None, description="A table of deviation stations, relative to this file.")
    survey_confirmed: bool = Field(
        default=False, description="Use the survey even though it names another hole or the IMU disagrees with it."
    )
    correct_misclosures: bool = Field(
        default=True, description="Spread the depth and heading return errors over the run."
    )

    @property
    def datum_m(self) -> float:
        """Add this to a raw depth for the depth below the collar."""
        return self.mark_to_lens_m - self.stick_up_m

    @model_validator(mode="after")
    def _consistent(self) -> "Hole":
        if self.north == "magnetic" and self.declination_deg is None:
            raise ValueError('north = "magnetic" needs declination_deg (east positive)')
        if self.declination_deg and "north" not in self.model_fields_set:
            raise ValueError(
                'declination_deg needs north = "magnetic", or "grid" or "true" if bearings are not by compass'
            )
        if self.crs and self.collar is None:
            raise ValueError("crs needs collar = [east, north, level]; leave both out for local coordinates")
        return self


class Processing(Section):
    mm_per_px: float | None = Field(
        default=None, ge=0.02, le=2, description="The wall's pitch: 0.1, or coarser in holes over 100 mm."
    )
    distortion_net: bool = Field(default=True, description="Use the distortion network's pose estimates.")
    upsampler: bool = Field(default=True, description="Use the upsampling network, rather than bicubic.")
    classifier: str | None = Field(default=None, description="A model from `probe train`, relative to this file.")
    detector: str | None = Field(default=None, description="A detector from `probe train`, relative to this file.")


class Job(Section):
    camera: Lens = Lens()
    hole: Hole
    processing: Processing = Processing()
    report: ReportSettings = ReportSettings()
    classes: tuple[StructureClass, ...] = ()

    @property
    def mm_per_px(self) -> float:
        return self.processing.mm_per_px or max(0.1, round(self.hole.diameter_mm / 1000, 2))
