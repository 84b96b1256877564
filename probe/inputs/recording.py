"""Check a hole's video and its logs against each other, and keep them as a run's capture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from pipeline.geometry.travel import PictureTravel, picture_scale
from probe.config.job import MAX_HOLE_M, Job, Lens
from probe.errors import InputError
from probe.inputs.lens import ANALOGUE_SHAPE, fitted_lens, lens_model
from probe.inputs.logs import DepthLog, ImuLog, has_times_of_day, read_depth_log, read_imu_log
from probe.inputs.video.calibration import SelfCalibration, fov_across_deg
from probe.inputs.video.depths import Unit, require_agreement, screen_leap, screen_log, with_picture
from probe.inputs.video.file import Video
from probe.inputs.video.footage import Footage
from probe.inputs.video.samples import VideoSamples, paused
from probe.inputs.video.scan import Odometer, scan
from probe.inputs.video.screen import ScreenCounter, ScreenReader, clock_at_start_s
from probe.store.capture_writer import CaptureWriter
from probe.store.events import Event
from probe.store.run import Run

ROWS_AT_ONCE = 50_000
MIN_OVERLAP_S = 0.5
MAX_OVERRUN_S = 2.0  # of a log past the end of files that were recorded with pauses
ANALOGUE_SIZES = {(width, height) for width in (704, 720) for height in (480, 486, 576)}
FIRST_LOOK_DIAMETERS = (0.25, 0.5, 0.75)  # of travel: where a known lens and a fine log are first compared
MAX_SKIPPED_DIAMETERS = 0.05  # of travel between two frames of that look
AGREES_WITHIN = 1.5
SCREEN = "the depth on the screen"
Log = TypeVar("Log", DepthLog, ImuLog)


class VideoOptions(NamedTuple):
    depth_csv: Path | None = None  # a log, or a few tie points
    imu_csv: Path | None = None
    start_m: float | None = None  # the depth at the first frame, in place of any other depth
    unit: Unit | None = None  # of the depth on the screen
    rate_hz: float | None = None  # of a bare stream


class Depths(NamedTuple):
    log: DepthLog | None
    source: str = "picture"  # or start, ties, screen or log
    unfollowed: float = 0.0  # the share of the time in which the picture's travel was not seen


@dataclass(frozen=True)
class Recording:
    job: Job  # with what the video showed of the camera
    footage: Footage
    depths: Depths
    imu: ImuLog | None

    @classmethod
    def read(
        cls, job: Job, paths: Sequence[Path], options: VideoOptions, progress: Callable[[float], None] = lambda _: None
    ) -> "Recording":
        if sum(given is not None for given in (options.depth_csv, options.start_m, options.unit)) > 1:
            raise InputError("give only one of --depth, --start and --unit: each says where the depth comes from.")
        joined = Footage.of(paths, options.rate_hz)
        job = job.model_copy(update={"camera": _for_file(job.camera, paths[0])})
        log, imu = _given_depths(options, joined), None
        if options.imu_csv:
            imu = _overlapping(read_imu_log(options.imu_csv), options.imu_csv, joined)
        footage = paused(joined)
        log, imu = log and _with_pauses(log, joined, footage), imu and _with_pauses(imu, joined, footage)

        samples = _first_look(job, footage, log) or VideoSamples.of(footage)
        calibration = SelfCalibration(job, samples)
        if log and options.depth_csv and (compared := calibration.travel_ratio(log)):
            require_agreement(compared.ratio, options.depth_csv, job.hole.diameter_mm)
        if log and not log.coarse:
            depths = Depths(log, "log")
        else:
            odometer = Odometer(calibration.first_lens, job.hole.diameter_mm / 2000, samples.fixed)
            depths = _scanned(job, footage, samples, odometer, log, options, progress)
        lens = calibration.settings(None if depths.source == "start" else depths.log)
        if lens.interlaced is None and samples.interlaced:
            lens = lens.model_copy(update={"interlaced": True})
        if lens.delay_s is None and not imu and depths.source in ("start", "ties", "screen"):
            lens = lens.model_copy(update={"delay_s": 0.0})  # these depths are timed by the video itself
        return cls(job.model_copy(update={"camera": lens}), footage, depths, imu)

    @property
    def notes(self) -> list[str]:
        notes = [note for log in (self.depths.log, self.imu) if log for note in log.notes]
        if found := self.job.camera.from_video:
            fov_deg = fov_across_deg(lens_model(self.job.camera))
            notes.append(f"The lens was found from the video: {fov_deg:.0f}° across, to {found.focal_sd:.0%}.")
        return notes

    def keep(self, run: Run) -> None:
        depth, imu = self.depths.log, self.imu
        with CaptureWriter(run) as capture:
            self.footage.keep(capture)
            unfollowed = round(self.depths.unfollowed, 3)
            capture.add_event(Event(0.0, "depths", data={"source": self.depths.source, "unfollowed": unfollowed}))
            for rows in _blocks(depth):
                assert depth
                raw_m = depth.depth_m[rows] - run.job.hole.datum_m
                for time_s, depth_m in zip(depth.time_s[rows].tolist(), raw_m.tolist(), strict=True):
                    capture.add_depth(time_s, depth_m)
                capture.flush()
            for rows in _blocks(imu):
                assert imu
                columns = (values[rows].tolist() for values in (imu.time_s, imu.gyro, imu.accel))
                for sample in zip(*columns, strict=True):
                    capture.add_imu(*sample)
                capture.flush()


def _for_file(lens: Lens, path: Path) -> Lens:
    video = Video(path)
    lens = fitted_lens(lens, video.width, video.height, str(path))
    analogue = ANALOGUE_SHAPE * video.height / video.width if (video.width, video.height) in ANALOGUE_SIZES else None
    aspect = video.pixel_aspect or analogue
    if lens.calibrated or lens.pixel_aspect or lens.standard or aspect in (None, 1):
        return lens
    return lens.model_copy(update={"pixel_aspect": aspect})


def _given_depths(options: VideoOptions, joined: Footage) -> DepthLog | None:
    if options.depth_csv:
        joints_s = [file.start_s for file in joined.files[1:]]
        log = read_depth_log(options.depth_csv, joints_s)
        if log.time_s[0] > joined.end_s and has_times_of_day(options.depth_csv):
            log = _from_time_of_day(log, options.depth_csv, joined)
        return _overlapping(log, options.depth_csv, joined)
    if options.start_m is None:
        return None
    if not abs(options.start_m) <= MAX_HOLE_M:
        raise InputError(f"--start is a depth in metres, up to {MAX_HOLE_M:g}.")
    return DepthLog(np.zeros(1), np.array([options.start_m]))


def _overlapping(log: Log, source: Path, joined: Footage) -> Log:
    (first_s, last_s), video_s = log.time_s[[0, -1]], joined.end_s
    needed_s = 0 if isinstance(log, DepthLog) and log.sparse else min(MIN_OVERLAP_S, video_s / 2)
    if min(last_s, video_s) - max(first_s, 0) < needed_s:
        raise InputError(
            f"{source} runs from {first_s:.1f} to {last_s:.1f} s, which does not overlap {joined.files[0].path} "
            f"(0 to {video_s:.1f} s). Count time_s in seconds from the video's first frame."
        )
    return log


def _from_time_of_day(log: DepthLog, source: Path, joined: Footage) -> DepthLog:
    samples = VideoSamples.of(Footage(joined.files[:1]))
    start_s = clock_at_start_s(samples.stills_s, samples.stills)
    if start_s is None:
        start_s, note = log.time_s[0], "no clock was read on the screen, so its first row is taken as the first frame."
    else:  # the screen's clock may be of 12 hours and the table's of 24
        start_s += round((log.time_s[0] - start_s) / 43_200) * 43_200
        note = "its times were matched to the clock on the screen."
    return replace(log, time_s=log.time_s - start_s, notes=[*log.notes, f"{source}: {note}"])


def _with_pauses(log: Log, joined: Footage, footage: Footage) -> Log:
    if not footage.pauses_s:
        return log
    if log.time_s[-1] > joined.end_s + MAX_OVERRUN_S:
        raise InputError(
            f"a log runs to {log.time_s[-1]:.1f} s, but the files hold {joined.end_s:.1f} s, and the recording stopped "
            "between them. Count its times through the files end to end, leaving out the stops."
        )
    return replace(log, time_s=joined.on_clock_of(footage, log.time_s))


def _first_look(job: Job, footage: Footage, log: DepthLog | None) -> VideoSamples | None:
    """A known lens and a fine log need only a glance at the first travel, if the two agree there."""
    if not (job.camera.calibrated and log and not log.coarse):
        return None
    rows = (log.time_s >= 0) & (log.time_s < footage.end_s)
    travel = np.maximum.accumulate(np.abs(log.depth_m[rows] - log.depth_m[rows][0])) * 1000 / job.hole.diameter_mm
    if travel[-1] <= FIRST_LOOK_DIAMETERS[-1]:
        return None
    logged_s = log.time_s[rows]
    samples = VideoSamples.of(
        footage,
        logged_s[np.searchsorted(travel, FIRST_LOOK_DIAMETERS)].tolist(),
        lambda *gap_s: bool(np.ptp(np.interp(gap_s, logged_s, travel)) < MAX_SKIPPED_DIAMETERS),
    )
    compared = SelfCalibration(job, samples).travel_ratio(log)
    return samples if compared and 1 / AGREES_WITHIN < compared.ratio < AGREES_WITHIN else None


def _scanned(
    job: Job,
    footage: Footage,
    samples: VideoSamples,
    odometer: Odometer,
    log: DepthLog | None,
    options: VideoOptions,
    progress: Callable[[float], None],
) -> Depths:
    """Depths that are coarse, on the screen or missing, with the picture's travel between them."""
    named: Path | str
    if log:
        scan(footage, odometer, None, progress)
        source = "start" if len(log.time_s) == 1 else "ties" if log.sparse else "log"
        named = options.depth_csv or "--start"
    elif counter := _read_screen(footage, samples, odometer, options.unit, progress):
        log, source, named = screen_log(counter, options.unit, odometer.travel(), footage.pauses_s), "screen", SCREEN
        if leap := screen_leap(log, footage):
            raise InputError(f"{leap} Write it out with `probe depths`, correct the table, and give it as --depth.")
    elif options.unit or footage.pauses_s:
        why = "--unit is given" if options.unit else "the files do not carry on from one another"
        raise InputError(f"{why}, but no depth was found on the screen. Give tie points with --depth.")
    else:
        return Depths(None)
    picture = odometer.travel()
    ratio = picture_scale(log.time_s, log.depth_m, log.step_m, picture, footage.pauses_s)
    unfollowed = _unfollowed(picture)
    if unfollowed < 1 / 2:
        require_agreement(ratio, named, job.hole.diameter_mm)
    return Depths(with_picture(log, picture, footage, named), source, unfollowed)


def _read_screen(
    footage: Footage, samples: VideoSamples, odometer: Odometer, unit: Unit | None, progress: Callable[[float], None]
) -> ScreenCounter | None:
    screen = ScreenReader(footage, samples)
    if not screen.fields:
        return None
    scan(footage, odometer, screen, progress)
    return screen.depth(odometer.travel(), expected=unit is not None)


def _unfollowed(picture: PictureTravel) -> float:
    elapsed_s = picture.end_s - picture.start_s
    return float(elapsed_s[np.isnan(picture.travel_m)].sum() / elapsed_s.sum()) if len(elapsed_s) else 1.0


def _blocks(log: DepthLog | ImuLog | None) -> list[slice]:
    return [slice(start, start + ROWS_AT_ONCE) for start in range(0, len(log.time_s) if log else 0, ROWS_AT_ONCE)]
