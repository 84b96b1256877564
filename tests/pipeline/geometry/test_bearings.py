import pytest

from pipeline.errors import UnusableInputError
from pipeline.geometry.bearings import Norths, grid_factors, wrap_bearing


def test_a_western_declination_is_subtracted():
    assert Norths(declination_deg=-8).convert(100, "magnetic", "true") == 92


def test_compass_to_grid_and_back_east_of_the_central_meridian():
    factors = grid_factors("EPSG:32632", 652049, 5207105)  # 47° N, 11° E
    norths = Norths(4, factors.convergence_deg)
    assert norths.convert(100, "magnetic") == pytest.approx(102.54, abs=0.005)
    assert norths.convert(102.54, "grid", "magnetic") == pytest.approx(100, abs=0.005)


def test_the_central_meridian_has_the_zones_scale_and_no_convergence():
    factors = grid_factors("EPSG:32632", 500000, 5200000)
    assert (factors.convergence_deg, factors.scale) == pytest.approx((0, 0.9996), abs=1e-7)


def test_a_bearing_is_never_360():
    assert [wrap_bearing(bearing) for bearing in (-1e-20, 360, -10, 440)] == [0, 0, 350, 80]


@pytest.mark.parametrize(
    ("crs", "east", "cause"),
    [
        ("EPSG:999999", 500000, "unknown"),
        ("EPSG:4326", 11, "not a map grid"),
        ("EPSG:2263", 1e6, "in metres"),
        ("EPSG:32632", 5200000, "swapped"),
        ("EPSG:32632", 1e12, "swapped"),
    ],
)
def test_a_crs_that_cannot_place_the_collar_is_refused(crs, east, cause):
    with pytest.raises(UnusableInputError, match=cause):
        grid_factors(crs, east, 500000)
