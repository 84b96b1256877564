import numpy as np
import pytest

from probe.cli.main import main

STRAIGHT = "depth_m,inclination_deg,azimuth_deg\n0,30,100\n100,30,100\n"


@pytest.fixture
def stations(tmp_path):
    (tmp_path / "stations.csv").write_text(STRAIGHT)
    return tmp_path / "stations.csv"


@pytest.fixture
def survey(tmp_path):
    def survey(path, options=""):
        assert main(["survey", str(path), "--out", str(tmp_path / "out.csv"), *options.split()]) == 0
        return np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True)

    return survey


def test_a_compass_survey_is_corrected_once_and_says_which_north(survey, stations, capsys):
    assert survey(stations, "--north magnetic --declination -8")["azimuth_deg"].tolist() == [92, 92]
    assert "true north" in capsys.readouterr().out


def test_map_coordinates_use_the_grids_convergence_and_scale(survey, stations):
    toe = survey(stations, "--north magnetic --declination 4 --crs EPSG:32632 --collar 652049 5207105.12 100")[-1]
    assert toe["azimuth_deg"] == pytest.approx(102.54, abs=0.005)
    assert (toe["east_m"], toe["north_m"], toe["tvd_m"]) == pytest.approx((48.808, -10.853, 86.603), abs=1e-3)
    on_map = toe["easting_m"], toe["northing_m"], toe["elevation_m"]
    assert on_map == pytest.approx((652097.802, 5207094.268, 13.397), abs=1e-3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--north magnetic", "need --declination"),
        ("--declination 3", "only for magnetic"),
        ("--crs EPSG:32632", "needs --collar"),
        ("--crs EPSG:4326 --collar 11 47 0", "not a map grid"),
    ],
)
def test_incomplete_options_write_nothing(stations, options, cause, capsys):
    out = stations.with_name("out.csv")
    assert main(["survey", str(stations), "--out", str(out), *options.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not out.exists()


def test_the_input_is_never_overwritten(stations):
    assert main(["survey", str(stations), "--out", str(stations)]) == 2
    assert stations.read_text() == STRAIGHT


@pytest.mark.parametrize(("name", "first_row"), [("deviation_2267m", 0), ("deviation_2267m_report", 1)])
def test_a_published_well_in_metres(shared, survey, name, first_row):
    folder = shared / "data/reference/surveys"
    published = np.loadtxt(folder / "deviation_2267m.csv", delimiter=",", skiprows=1, usecols=(3, 4, 5))
    ours = survey(folder / f"{name}.csv")[first_row:]
    assert np.column_stack([ours["tvd_m"], ours["north_m"], ours["east_m"]]) == pytest.approx(published, abs=0.06)


def test_a_published_horizontal_well_in_feet(shared, survey):
    path = shared / "data/reference/surveys/horizontal_well_feet.csv"
    tvd_ft, northing, easting = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(3, 5, 6), unpack=True)
    ours, grid_scale = survey(path), 0.99975273
    assert ours["tvd_m"] == pytest.approx(tvd_ft * 0.3048, abs=0.002)
    assert ours["north_m"] * grid_scale == pytest.approx(northing - northing[0], abs=0.002)
    assert ours["east_m"] * grid_scale == pytest.approx(easting - easting[0], abs=0.002)


def test_published_surveys_with_mining_dips_and_azimuths_past_360(shared, survey):
    folder = shared / "data/reference/structures"
    core = survey(folder / "core_survey.csv")
    assert (len(core), core["inclination_deg"][0], core["depth_m"][-1]) == (42, 29.8, 205)
    tvd_m = np.loadtxt(folder / "image_log_survey.csv", delimiter=",", skiprows=1, usecols=3)
    assert survey(folder / "image_log_survey.csv")["tvd_m"] == pytest.approx(tvd_m, abs=0.01)
