"""Runs whose results are drawn directly, for testing what reads them without any image work."""

import math

import cv2
import numpy as np

from pipeline.records import PATCH_PX, STRIP_ROWS, Crack, Plane, TrackPoint, WallGrid, WallStrip
from probe.config.job import Hole, Job
from probe.store.capture_writer import CaptureWriter
from probe.store.results_writer import writing_results
from probe.store.run import Run

SPEED_M_S = 0.05
HOLE = {"id": "BH-01", "diameter_mm": 96, "heading_deg": 0}


def plane(depth_m, amplitude_mm=40.0, deepest_deg=60.0, aperture_mm=2.0):
    return Plane(depth_m, amplitude_mm, deepest_deg, aperture_mm, 1.0, [(0.0, 360.0)], 0.1, 0.1, 0.2, 0.05)


def crack(top_m, bottom_m, angle_deg):
    branch = np.column_stack([np.linspace(top_m, bottom_m, 20), np.full(20, float(angle_deg))])
    return Crack([branch], (bottom_m - top_m) * 1000, 0.5, 0.7, 0.0, 2, 0)


def descent(top_m, bottom_m, **values):
    depths = np.linspace(top_m, bottom_m, max(2, round(abs(bottom_m - top_m) / 0.02)))
    still = {"roll_deg": 0.0, "roll_sd_deg": 0.0}
    return [TrackPoint(abs(depth - top_m) / SPEED_M_S, depth, **still | values) for depth in depths]


def drawn_run(
    path, top_m=0.0, bottom_m=1.0, *, picks=(), track=None, events=(), notes=None, unseen=(), mm_per_px=0.5, **hole
):
    """A finished run, with its planes drawn on the wall. `hole` overrides the job sheet; depths are raw."""
    run = Run.create(path, Job(hole=Hole(**HOLE | hole)))
    with CaptureWriter(run) as capture:
        for event in events:
            capture.add_event(event)
    grid = WallGrid.for_hole(run.job.hole.diameter_mm, mm_per_px, mm_per_px)
    strip_m = STRIP_ROWS * grid.m_per_row
    noise = np.random.default_rng(0).normal(0, 25, (STRIP_ROWS, grid.width_px)).astype(np.float32)
    rock = (cv2.GaussianBlur(noise, (0, 0), 1.5)[..., None] + (125, 140, 150)).astype(np.uint8)
    planes = [pick for pick in picks if isinstance(pick, Plane)]
    with writing_results(run, grid, live=False) as writer:
        for index in range(math.floor(top_m / strip_m), math.ceil(bottom_m / strip_m)):
            depth_m = (index * STRIP_ROWS + 0.5 + np.arange(STRIP_ROWS)) * grid.m_per_row
            seen = (depth_m >= top_m) & (depth_m <= bottom_m)
            for first_m, last_m in unseen:
                seen &= (depth_m < first_m) | (depth_m > last_m)
            mask = _traces(planes, depth_m, grid) & seen[:, None]
            image = rock * seen[:, None, None]
            image[mask] = 35
            writer.add_strip(WallStrip(index, image, np.repeat(seen[:, None], grid.width_px, axis=1)))
            cracked = mask.reshape(-1, PATCH_PX, grid.width_px // PATCH_PX, PATCH_PX).any(axis=(1, 3))
            writer.add_mask(index, mask * np.uint8(255), np.where(cracked, 0.95, 0.02))
            first = index * len(cracked)
            writer.add_patches((first + row, col, 0.95, "middle") for row, col in np.argwhere(cracked).tolist())
        writer.add_track(descent(top_m, bottom_m) if track is None else track)
        writer.add_picks(picks)
        writer.add_notes({"software": "0.0", "models": {"classifier": "0" * 12}, "depth": "measured"} | (notes or {}))
    return run


def _traces(planes, depth_m, grid):
    angle_deg = (0.5 + np.arange(grid.width_px)) * grid.deg_per_column
    mask = np.zeros((len(depth_m), grid.width_px), bool)
    for one in planes:
        reach_m = (one.amplitude_mm + one.aperture_mm) / 1000
        if depth_m[0] - reach_m < one.depth_m < depth_m[-1] + reach_m:
            trace_m = one.depth_m + one.amplitude_mm / 1000 * np.cos(np.radians(angle_deg - one.deepest_deg))
            half_m = one.aperture_mm / 2000 * math.hypot(1, 2 * one.amplitude_mm / grid.diameter_mm)
            mask |= np.abs(depth_m[:, None] - trace_m) < half_m
    return mask
