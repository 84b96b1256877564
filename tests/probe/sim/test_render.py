import tracemalloc

import cv2
import numpy as np
import pytest

from probe.inputs.lens import lens_model
from probe.sim.camera import sim_lens
from probe.sim.hole import SimHole
from probe.sim.motion import STEADY, Wobble
from probe.sim.render import Renderer
from probe.sim.wall import true_wall


def detail(image):
    green = image[..., 1].astype(np.float32)
    return cv2.GaussianBlur(green, (0, 0), 1.5) - cv2.GaussianBlur(green, (0, 0), 6)


def opencv_pixels(lens, points):
    """OpenCV's own projection, so that an error shared with our lens model cannot hide."""
    project = cv2.fisheye.projectPoints if lens.model == "fisheye" else cv2.projectPoints
    still = np.zeros(3)
    pixels = project(points.reshape(1, -1, 3), still, still, lens.matrix, np.array(lens.distortion))[0]
    return pixels.reshape(*points.shape[:2], 2).astype(np.float32)


@pytest.mark.parametrize(
    ("diameter_mm", "model", "water_level_m"), [(46, "pinhole", None), (300, "fisheye", None), (76, "fisheye", 1.0)]
)
def test_a_frame_unwraps_onto_the_true_wall(diameter_mm, model, water_level_m):
    hole = SimHole(diameter_mm, pitch_mm=diameter_mm / 300, water_level_m=water_level_m)
    settings = sim_lens(model=model, water=True)
    position_mm, rotation = Wobble(1, heading_deg=170, offset_mm=diameter_mm / 8, tilt_deg=3).pose(120)
    frame = Renderer(hole, settings).frame(position_mm, rotation)

    grid, radius_mm = hole.grid, diameter_mm / 2
    first_row = round((120_000 + 1.3 * radius_mm) / grid.mm_per_px)
    true = true_wall(hole, first_row * grid.m_per_row, (first_row + 128) * grid.m_per_row)[0]
    rows, columns = np.mgrid[first_row : first_row + 128, : grid.width_px] + 0.5
    angles = np.radians(columns * grid.deg_per_column)
    points = np.stack([radius_mm * np.sin(angles), -radius_mm * np.cos(angles), rows * grid.mm_per_px], axis=-1)
    pixels = opencv_pixels(lens_model(settings, water_level_m is not None), (points - position_mm) @ rotation)
    unwrapped = cv2.remap(frame, pixels, None, cv2.INTER_LINEAR)

    seen, true = detail(unwrapped), detail(true)
    for left in range(0, grid.width_px - 128, 200):
        tiles = (image[:, left : left + 128] for image in (true, seen))
        likeness, shift = cv2.findTransformECC(*tiles, np.eye(2, 3, dtype=np.float32), cv2.MOTION_TRANSLATION)
        assert likeness > 0.5 and np.abs(shift[:, 2]).max() < 0.3


def test_the_light_falls_off_along_the_hole_and_favours_the_near_side():
    renderer = Renderer(SimHole(pitch_mm=0.5, blank_m=((-1, 1),)), sim_lens())
    row = renderer.frame(np.array([8.0, 0, 0]), np.eye(3))[205, :, 1].astype(float)
    assert row[276:286].mean() < 10 < row[320:330].mean() < row[430:440].mean()
    assert row[430:440].mean() > 1.2 * row[122:132].mean()


def test_memory_does_not_grow_with_the_hole():
    renderer = Renderer(SimHole(pitch_mm=0.8), sim_lens(160, 120))
    tracemalloc.start()
    held = []
    for travel_m in np.arange(0, 12, 0.4):
        renderer.frame(*STEADY.pose(travel_m))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] < 1.2 * held[8]
