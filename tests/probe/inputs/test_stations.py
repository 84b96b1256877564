import pytest

from probe.errors import InputError
from probe.inputs.stations import read_stations

TWO_HOLES = "Hole ID,Depth,Azimuth,Dip\nA,0,5,-80\nB,0,350,-60\nB,30,10,-50\nA,30,5,-80\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "stations.csv").write_text(text)
        return read_stations(tmp_path / "stations.csv", **options)

    return read


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("MD,Inc,Azi\n0,30,350\n30,40,10\n", {}),
        ("MD,Inc,Azi\n30,40,370\n0,30,-10\n", {}),
        ("MD,Inc,Azi\n0,30,350\n0,30,350\n30,40,10\n", {}),
        ("DEPTH;AZIMUTH;DIP\n0;350;-60\n30;10;-50\n", {}),
        ("DEPTH;AZIMUTH;DIP\n0;350;60\n30;10;50\n", {"dip_down": "positive"}),
        ("MD,Inc,Dip,Dip direction,Azi\n0,30,-60,0,350\n30,40,-50,0,10\n", {}),
        (TWO_HOLES, {"hole": "b"}),
    ],
)
def test_the_usual_layouts_give_the_same_stations(read, text, options):
    stations = read(text, **options)
    assert stations.depth_m.tolist() == [0, 30]
    assert stations.inclination_deg.tolist() == [30, 40]
    assert stations.azimuth_deg.tolist() == [350, 10]


@pytest.mark.parametrize(
    ("heading", "north"), [("Azi", None), ("Azimuth Grid ( deg )", "grid"), ("Mag. bearing", "magnetic")]
)
def test_the_heading_may_name_its_north(read, heading, north):
    assert read(f"MD,Inc,{heading}\n0,30,350\n").north == north


def test_a_plumb_station_needs_no_azimuth(read):
    assert read("MD,Inc,Azi\n0,0,\n30,2,40\n").azimuth_deg.tolist() == [0, 40]


def test_the_survey_of_another_hole_is_pointed_out(read):
    assert "not of 'B'" in read("Hole,MD,Inc,Azi\nA,0,0,0\n", hole="B").notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("MD,Dip,Azi\n0,60,0\n", "line 2: .*upward to some programs"),
        ("MD,Dip,Azi\n0,-120,0\n", "line 2: .*within 90"),
        ("MD,Inc,Azi\n0,-60,0\n", "line 2: .*head the column Dip"),
        ("MD,Inc,Dip,Azi\n0,60,-60,0\n", "line 2: .*against the inclination"),
        ("MD,Inc,Azi\n0,5,\n", "line 2: .*no azimuth"),
        ("MD,Inc,Azi\n0,5,-999.25\n", "line 2: .*not a bearing"),
        ("MD,Inc,Azi\n0,5,0\n30,5,0\n6,5,0\n", "line 4: .*no deeper"),
        ("MD,Inc,Azi\n0,5,0\n-30,5,0\n", "line 3: .*above the collar"),
        ("MD,Azi\n0,5\n", "inclination_deg or Dip"),
        (TWO_HOLES, "2 holes"),
    ],
)
def test_doubtful_stations_are_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
