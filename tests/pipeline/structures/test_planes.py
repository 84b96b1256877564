import math

import cv2
import numpy as np
import pytest

from pipeline.records import MIN_SCORE
from tests.pipeline.cracks.walls import BRIGHT, DrawnWall, error_deg


def planes_of(wall, first_row=0):
    return [plane for plane in wall.detector(first_row).pick().planes if plane.score >= MIN_SCORE]


@pytest.mark.parametrize(("dip_deg", "aperture_mm"), [(0, 1), (20, 0.5), (45, 4), (70, 1.5), (80, 1)])
def test_a_full_sinusoid(dip_deg, aperture_mm):
    middle_mm = 20 + 38 * math.tan(math.radians(dip_deg))
    wall = DrawnWall(2 * middle_mm)
    wall.plane(middle_mm, dip_deg, 130, aperture_mm, rough_mm=0.2)
    (plane,) = planes_of(wall)
    assert error_deg(plane, 76, dip_deg, 130) < 0.3
    assert plane.depth_m * 1000 == pytest.approx(middle_mm, abs=0.5)
    assert plane.aperture_mm == pytest.approx(aperture_mm, abs=0.15)
    assert plane.kind == "fracture"
    assert plane.coverage > 0.95


def test_a_partial_sinusoid_says_what_was_traced_and_is_less_certain():
    wall = DrawnWall(240)
    wall.plane(60, 40, 20, rough_mm=0.3)
    wall.plane(180, 40, 20, arc_deg=(290, 490), rough_mm=0.3)
    full, partial = planes_of(wall)
    assert error_deg(partial, 76, 40, 20) < 1.5
    assert partial.coverage == pytest.approx(200 / 360, abs=0.06)
    assert partial.traced_deg == [pytest.approx((290, 130), abs=15)]
    assert partial.amplitude_sd_mm > 1.5 * full.amplitude_sd_mm


@pytest.mark.parametrize("depth_mm", [8, 120, 232])
def test_a_dead_level_crack_is_no_stitching_seam_even_by_the_walls_end(depth_mm):
    wall = DrawnWall(240)
    wall.plane(depth_mm, 0, 0, aperture_mm=1.2)
    (plane,) = planes_of(wall)
    assert plane.depth_m * 1000 == pytest.approx(depth_mm, abs=0.3)
    assert error_deg(plane, 76, 0, 0) < 0.5


def test_crossing_sinusoids_dark_and_bright():
    truths = [(90, 50, 10), (100, 35, 200), (112, 20, 100)]
    wall = DrawnWall(200)
    for truth, shade in zip(truths, (40, BRIGHT, 40), strict=True):
        wall.plane(*truth, rough_mm=0.3, shade=shade)
    for plane, (_, dip_deg, deepest_deg) in zip(planes_of(wall), truths, strict=True):
        assert error_deg(plane, 76, dip_deg, deepest_deg) < 0.4
        assert plane.coverage > 0.8
    assert [plane.kind for plane in planes_of(wall)] == ["fracture", "vein", "fracture"]


def test_close_parallel_planes_stay_two():
    wall = DrawnWall(120)
    wall.plane(56, 30, 70)
    wall.plane(64, 30, 70)
    assert [plane.depth_m for plane in planes_of(wall)] == pytest.approx([0.056, 0.064], abs=3e-4)


def test_a_rough_trace_keeps_its_course_and_is_rougher_and_less_certain():
    wall = DrawnWall(240)
    wall.plane(60, 30, 20, rough_mm=0.05)
    wall.plane(180, 30, 20, rough_mm=1.2)
    smooth, rough = planes_of(wall)
    depths_m, angles_deg = np.array(rough.trace).T
    assert wall.crack[(depths_m / wall.grid.m_per_row).astype(int), (angles_deg / 360 * 1215).astype(int)].mean() > 230
    assert smooth.jrc < 3
    assert rough.jrc > 10
    assert rough.roughness_step_mm == 1
    assert rough.amplitude_sd_mm > 2 * smooth.amplitude_sd_mm


@pytest.mark.parametrize(
    ("mm_per_px", "blur_px", "shade"),
    [(0.7, 0.1, 40), (0.2, 5, 40), (0.2, 0.1, 95)],
    ids=["coarse", "blurred", "faint"],
)
def test_roughness_is_withheld_where_the_camera_cannot_resolve_it(mm_per_px, blur_px, shade):
    wall = DrawnWall(140, mm_per_px=mm_per_px)
    wall.plane(70, 30, 20, aperture_mm=2, rough_mm=1, shade=shade)
    wall.grey = cv2.GaussianBlur(wall.grey, (0, 0), blur_px)
    (plane,) = planes_of(wall)
    assert math.isnan(plane.z2)
    assert math.isnan(plane.jrc)


def test_a_tap_snaps_to_the_trace_under_it_and_to_nothing_on_bare_rock():
    wall = DrawnWall(300)
    wall.plane(90, 50, 10)
    wall.plane(100, 20, 200, shade=105)
    detector = wall.detector()
    assert error_deg(detector.snap(0.09 + 0.045 + 0.003, 12), 76, 50, 10) < 0.5
    assert error_deg(detector.snap(0.1 + 0.014 - 0.003, 200), 76, 20, 200) < 1
    assert detector.snap(0.25, 100) is None


def test_banded_rock_gives_a_dip_every_so_often():
    wall = DrawnWall(400)
    rows, columns = np.indices(wall.grey.shape) * 0.2
    level_mm = rows - 38 * math.tan(math.radians(25)) * np.cos(columns / columns.max() * math.tau - math.radians(70))
    beds = np.interp(level_mm, np.arange(-50, 450, 7), wall.random.normal(0, 16, 72))
    wall.grey = (wall.grey + beds).clip(0, 255).astype(np.uint8)
    planes = planes_of(wall)
    assert [plane.kind for plane in planes] == ["bedding"] * 3
    assert max(error_deg(plane, 76, 25, 70) for plane in planes) < 2


@pytest.mark.parametrize("first_row", [2030, 2230, -350, 3_000_000])
def test_a_plane_between_windows_is_found_once(first_row):
    wall = DrawnWall(140)
    wall.plane(70, 45, 300)
    (plane,) = planes_of(wall, first_row)
    assert plane.depth_m == pytest.approx(0.07 + first_row * wall.grid.m_per_row, abs=1e-4)


def test_a_stitching_step_and_a_drill_mark_are_no_planes():
    wall = DrawnWall(140)
    wall.grey[200:] -= 40
    wall.plane(40, 0, 0, shade=None)
    wall.line((20, 90), (130, 100))
    assert planes_of(wall) == []


@pytest.mark.parametrize("seed", range(3))
def test_wandering_cracks_do_not_line_up_into_planes(seed):
    wall = DrawnWall(300, seed=seed)
    for _ in range(10):
        start = wall.random.uniform((0, 0), (360, 300))
        wall.line(start, start + wall.random.uniform((-110, -70), (110, 70)), wander_mm=2)
    wall.plane(150, 35, 80, rough_mm=0.3)
    (plane,) = planes_of(wall)
    assert error_deg(plane, 76, 35, 80) < 0.5


def test_the_same_wall_gives_the_same_planes():
    wall = DrawnWall(140)
    wall.plane(70, 45, 300, rough_mm=1)
    assert len(planes_of(wall)) == 1
    assert repr(planes_of(wall)) == repr(planes_of(wall))


def test_the_edge_of_the_seen_wall_is_no_plane():
    wall = DrawnWall(100)
    wall.grey[:247], wall.seen[:247] = 40, False
    assert planes_of(wall) == []
