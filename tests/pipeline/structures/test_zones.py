import cv2
import pytest

from pipeline.geology.intervals import length_m, without
from pipeline.records import MIN_SCORE
from tests.pipeline.cracks.walls import DARK, DrawnWall


def spans_mm(intervals):
    return [pytest.approx((each.top_m * 1000, each.bottom_m * 1000), abs=15) for each in intervals]


def test_sound_rock_has_no_zone_and_can_be_judged():
    picks = DrawnWall(300).detector().pick()
    assert (picks.planes, picks.zones, picks.unjudged) == ([], [], [])


def test_shattered_rock_is_one_broken_zone_across_windows():
    wall = DrawnWall(700)
    wall.shatter(350, 600)
    zones = wall.detector().pick().zones
    assert [zone.kind for zone in zones] == ["broken"]
    assert spans_mm(zones) == [(350, 600)]


@pytest.mark.parametrize("shade", [DARK, 100, 215], ids=["open", "clay", "pale gouge"])
def test_a_wide_fracture_is_one_plane_and_no_cavity(shade):
    wall = DrawnWall(300)
    wall.plane(150, 30, 200, aperture_mm=25, rough_mm=0.5, shade=shade)
    picks = wall.detector().pick()
    (plane,) = (plane for plane in picks.planes if plane.score >= MIN_SCORE)
    assert plane.aperture_mm == pytest.approx(25, abs=2)
    assert picks.zones == []


def test_fractures_ten_millimetres_apart_are_all_picked():
    wall = DrawnWall(300)
    for depth_mm in range(80, 220, 10):
        wall.plane(depth_mm, 30, 200, rough_mm=0.2)
    depths_mm = [plane.depth_m * 1000 for plane in wall.detector().pick().planes if plane.kind == "fracture"]
    assert depths_mm == pytest.approx(list(range(80, 220, 10)), abs=1)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda part: part[:1], "smeared"),
        (lambda part: cv2.GaussianBlur(part, (0, 0), 20), "obscured"),
        (lambda part: 175 + part // 16, "obscured"),
        (lambda part: 255, "obscured"),
        (lambda part: cv2.GaussianBlur(part, (0, 0), 0.1, sigmaY=25), "obscured"),
    ],
    ids=["smear", "blur", "pale mud", "glare", "coarse rows"],
)
def test_spoilt_wall_cannot_be_judged(spoil, cause):
    wall = DrawnWall(400)
    wall.grey[wall.rows(120, 280)] = spoil(wall.grey[wall.rows(120, 280)])
    unjudged = wall.detector().pick().unjudged
    assert [each.cause for each in unjudged] == [cause]
    assert spans_mm(unjudged) == [(120, 280)]


def test_unlit_wall_is_never_sound():
    wall = DrawnWall(900)
    wall.grey[wall.rows(150, 750)] //= 6
    picks = wall.detector().pick()
    assert length_m(without([(0.2, 0.7)], [(one.top_m, one.bottom_m) for one in picks.unjudged + picks.zones])) < 0.02
