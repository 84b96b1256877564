"""Write a simulated survey as files for `probe import`, with its truth, or straight into a run's capture."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tomlkit
from scipy.spatial.transform import Rotation

from pipeline.caliper.records import CALIPER_STEP_M, SECTION_ANGLES
from pipeline.records import Array
from probe.sim.hole import SimHole
from probe.sim.sensors import SimSurvey
from probe.sim.surface import radius_rows, surface_grid
from probe.sim.wall import true_wall
from probe.store.capture_writer import CaptureWriter
from probe.store.events import Event
from probe.store.run import Run

JPEG_QUALITY = 85
TRUTH_JPEG_QUALITY = 95
UNSCORED_START_RADII = 1.6  # the camera looks ahead, so it never sees the wall beside its shallowest place
SCORED_PAST_END_RADII = 0.5
MAX_TRUTH_ROWS = 65_000  # a JPEG's limit

# (folder, frames as (time_s, BGR), frame rate) -> the file written
VideoWriter = Callable[[Path, Iterable[tuple[float, Array]], float], Path]


def to_jpeg(frame: Array) -> bytes:
    return cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def write_capture(survey: SimSurvey, path: Path, events: Iterable[Event] = ()) -> Run:
    run = Run.create(path, survey.job)
    with CaptureWriter(run) as capture:
        for time_s, depth_m in survey.depths().tolist():
            capture.add_depth(time_s, depth_m)
        for time_s, *sample in survey.imu().tolist():
            capture.add_imu(time_s, sample[:3], sample[3:])
        for event in events:
            capture.add_event(event)
        for time_s, frame in survey.frames():
            capture.add_frame(time_s, to_jpeg(frame))
    return run


def write_mjpeg(folder: Path, frames: Iterable[tuple[float, Array]], rate_hz: float) -> Path:
    """AVI has a fixed rate, so a dropped frame repeats the one before, as a recorder would."""
    path, writer, written, previous = folder / "video.avi", cv2.VideoWriter(), 0, None
    for time_s, frame in frames:
        if previous is None:
            writer.open(str(path), cv2.CAP_OPENCV_MJPEG, cv2.VideoWriter.fourcc(*"MJPG"), rate_hz, frame.shape[1::-1])
            previous = frame
        number = round(time_s * rate_hz)
        for shown in [previous] * (number - written) + [frame]:
            writer.write(shown)
        written, previous = number + 1, frame
    writer.release()
    return path


def write_recording(
    survey: SimSurvey, folder: Path, write_video: VideoWriter = write_mjpeg, truth: bool = True
) -> Path:
    """A video, depth.csv, imu.csv, probe.toml and truth/. Returns the video's path."""
    folder.mkdir(parents=True, exist_ok=True)
    settings = survey.job.model_dump(mode="json", exclude_none=True, exclude_unset=True)
    (folder / "probe.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")
    _write_csv(folder / "depth.csv", "time_s,depth_m", survey.depths())
    _write_csv(folder / "imu.csv", "time_s,gx,gy,gz,ax,ay,az", survey.imu())
    if truth:
        write_truth(survey, folder / "truth")
    return write_video(folder, survey.frames(), survey.frame_rate_hz)


def write_truth(survey: SimSurvey, folder: Path) -> None:
    """The true wall, crack mask, fractures and poses. Of a very long hole, the wall's first part only."""
    folder.mkdir(parents=True, exist_ok=True)
    hole, depths_m = survey.hole, survey.script.turning_points_m
    radius_m, m_per_row = hole.radius_mm / 1000, hole.grid.m_per_row
    top_m = round(depths_m.min() / m_per_row) * m_per_row
    end_m = min(depths_m.max() + 2 * radius_m, top_m + MAX_TRUTH_ROWS * m_per_row)
    wall, mask = true_wall(hole, top_m, end_m)
    cv2.imwrite(str(folder / "wall.jpg"), wall, [cv2.IMWRITE_JPEG_QUALITY, TRUTH_JPEG_QUALITY])
    cv2.imwrite(str(folder / "mask.png"), mask)

    first_m, last_m = top_m + UNSCORED_START_RADII * radius_m, end_m - (2 - SCORED_PAST_END_RADII) * radius_m
    facts: dict[str, Any] = {
        "top_m": top_m,
        "mm_per_px": hole.mm_per_px,
        "diameter_mm": hole.diameter_mm,
        "reference": hole.reference,
        "scored_m": [round(first_m, 3), round(last_m, 3)],
        "planes": [asdict(plane) for plane in hole.planes if first_m <= plane.depth_m <= last_m],
    }
    if hole.pair:
        facts["hydraulic_fracture"] = asdict(hole.pair)
    if hole.relief:
        facts["relief"] = asdict(hole.relief)
        _write_radii(hole, top_m, end_m, folder / "radius.csv")
    (folder / "truth.json").write_text(json.dumps(facts, indent=1), encoding="utf-8")

    times_s = survey.frame_times_s
    position_mm, hole_from_camera = survey.frame_pose(times_s)
    quaternions = Rotation.from_matrix(hole_from_camera).as_quat(scalar_first=True)
    poses = np.column_stack([times_s, position_mm - [0, 0, top_m * 1000], quaternions])
    _write_csv(folder / "poses.csv", "time_s,x_mm,y_mm,z_mm,qw,qx,qy,qz", poses)


def _write_radii(hole: SimHole, top_m: float, bottom_m: float, path: Path) -> None:
    """The mean radius of each 10 mm by 5°."""
    grid, rows = surface_grid(hole), []
    for step in range(round(top_m / CALIPER_STEP_M), round(bottom_m / CALIPER_STEP_M)):
        first, end = (round((step + half) * CALIPER_STEP_M / grid.m_per_row) for half in (-0.5, 0.5))
        radii_mm = cv2.resize(radius_rows(hole, first, end - first), (SECTION_ANGLES, 1), interpolation=cv2.INTER_AREA)
        rows.append([step * CALIPER_STEP_M, *radii_mm[0]])
    angles_deg = (np.arange(SECTION_ANGLES) + 0.5) * 360 / SECTION_ANGLES
    _write_csv(path, ",".join(["depth_m", *map(str, angles_deg)]), np.array(rows))


def _write_csv(path: Path, header: str, rows: Array) -> None:
    np.savetxt(path, rows, "%.6f", ",", header=header, comments="")
