import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.errors import UnusableInputError
from pipeline.geometry.path import HolePath, hole_frame


def test_minimum_curvature_matches_a_worked_example():
    path = HolePath([0, 30], [10, 14], [350, 10])
    assert path.position(30) == pytest.approx((0.178, 6.144, -29.351), abs=5e-4)


def test_an_azimuth_that_crosses_north_goes_the_short_way():
    path = HolePath([0, 30], [10, 10], [359, 1])
    assert path.position(30) == pytest.approx((0, 5.209, -29.544), abs=5e-4)
    azimuth = path.direction(15)[1]
    assert 0 <= azimuth < 360
    assert min(azimuth, 360 - azimuth) < 1e-9


def test_one_station_gives_the_collar_and_a_straight_hole():
    positions = HolePath([0], [30], [45]).position([0, 20])
    assert positions == pytest.approx(np.array([(0, 0, 0), (7.071, 7.071, -17.321)]), abs=5e-4)


def test_positions_between_stations_lie_on_the_arc():
    radius = 100
    path = HolePath([0, radius * np.pi / 2], [0, 90], [0, 90])
    angles = np.linspace(0, np.pi / 2, 7)
    expected = radius * np.column_stack([1 - np.cos(angles), 0 * angles, -np.sin(angles)])
    assert path.position(radius * angles) == pytest.approx(expected, abs=1e-9)


def test_the_hole_runs_straight_past_both_ends():
    path = HolePath([10, 20], [90, 90], [90, 180])
    assert path.position([-1, 10]) == pytest.approx(np.array([(-1, 0, 0), (10, 0, 0)]), abs=1e-9)
    assert path.position(25) - path.position(20) == pytest.approx((0, -5, 0), abs=1e-9)


def test_a_near_vertical_survey_is_tied_to_a_vertical_collar():
    assert HolePath([50], [2], [0]).direction([0, 25, 50])[0] == pytest.approx([0, 1, 2])


def test_a_plumb_hole_keeps_its_azimuth_as_the_high_side():
    tangent, high_side, right = HolePath.straight(0, 90).frame(12)
    assert np.array([tangent, high_side, right]) == pytest.approx(np.array([(0, 0, -1), (1, 0, 0), (0, -1, 0)]))


@given(st.floats(0, 180), st.floats(0, 360))
def test_the_frame_is_orthonormal_and_clockwise_looking_down_the_hole(inclination, azimuth):
    tangent, high_side, right = hole_frame(inclination, azimuth)
    assert np.cross(tangent, high_side) == pytest.approx(right, abs=1e-12)
    assert np.linalg.norm([tangent, high_side, right], axis=1) == pytest.approx(1)
    assert high_side[2] >= 0


@given(st.lists(st.tuples(st.floats(0, 85), st.floats(0, 360)), min_size=1, max_size=6), st.floats(-5, 70))
def test_position_advances_along_the_tangent(directions, depth):
    path = HolePath(10.0 * np.arange(len(directions)), *zip(*directions, strict=True))
    slope = (path.position(depth + 1e-4) - path.position(depth - 1e-4)) / 2e-4
    assert slope == pytest.approx(path.frame(depth).tangent, abs=1e-4)


@pytest.mark.parametrize(
    ("stations", "cause"),
    [
        (([], [], []), "needs stations"),
        (([0], [np.nan], [0]), "needs stations"),
        (([5, 5], [9, 9], [0, 0]), "must increase"),
        (([0, 5], [0, 180], [0, 0]), "turns back"),
    ],
)
def test_impossible_surveys_are_refused(stations, cause):
    with pytest.raises(UnusableInputError, match=cause):
        HolePath(*stations)
