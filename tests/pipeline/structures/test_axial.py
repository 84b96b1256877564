import numpy as np
import pytest

from pipeline.cracks.tracing import as_cracks, find_traces
from pipeline.structures.axial import find_pairs
from tests.pipeline.cracks.walls import DrawnWall


def pairs_of(wall, track=None):
    surface, picks = wall.surface(), wall.detector().pick()
    return find_pairs(surface, as_cracks(find_traces(surface), surface), picks.planes, picks.zones, track)


@pytest.mark.parametrize("angle_deg", [0.5, 65])
def test_a_pair_crossed_by_a_plane_is_one_fracture(angle_deg):
    wall = DrawnWall(300)
    for side_deg in (angle_deg, angle_deg + 180):
        wall.line((side_deg, 50), (side_deg, 250), wander_mm=0.5)
    wall.plane(150, 30, 10, aperture_mm=3)
    (pair,) = pairs_of(wall)
    assert (pair.top_m, pair.bottom_m) == pytest.approx((0.05, 0.25), abs=0.003)
    assert (pair.angle_deg - angle_deg + 90) % 180 == pytest.approx(90, abs=1)
    assert pair.width_mm == pytest.approx(0.8, abs=0.15)


def test_gaps_and_tips_that_the_mask_misses_are_followed_on_the_image():
    wall = DrawnWall(400)
    for side_deg in (100, 280):
        wall.line((side_deg, 50), (side_deg, 350), wander_mm=0.5)
    wall.crack[:450] = wall.crack[800:1150] = wall.crack[1550:] = 0
    (pair,) = pairs_of(wall)
    assert (pair.top_m, pair.bottom_m) == pytest.approx((0.05, 0.35), abs=0.005)


def test_cracks_that_do_not_face_each_other_are_no_pair():
    wall = DrawnWall(400)
    wall.line((20, 20), (20, 180))
    wall.line((140, 20), (140, 180))
    wall.line((200, 220), (200, 380))
    assert pairs_of(wall) == []


def test_shattered_rock_gives_no_pair():
    wall = DrawnWall(300)
    wall.shatter(20, 280)
    for side_deg in (100, 280):
        wall.line((side_deg, 100), (side_deg, 200), wander_mm=0.5)
    assert pairs_of(wall) == []


def test_struts_that_turn_with_the_camera_are_no_pair():
    wall = DrawnWall(300)
    for side_deg in (100, 280):
        wall.line((side_deg, 50), (side_deg + 20, 250))
    track = np.array([(0.0, 0.0), (0.2, 20.0)], [("depth_m", float), ("roll_deg", float)])
    assert len(pairs_of(wall)) == 1
    assert pairs_of(wall, track) == []


def test_lines_ruled_down_the_whole_picture_are_no_pair():
    wall = DrawnWall(300)
    for side_deg in (90, 270):
        wall.line((side_deg, 0), (side_deg, 300))
    assert pairs_of(wall) == []
