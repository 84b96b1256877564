"""Faults that other programs' exports have had."""

import math
import re
from dataclasses import replace

import numpy as np
import pyogrio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from pipeline.records import AxialPair
from probe.export.formats import FORMATS
from probe.findings.findings import Findings
from probe.findings.review.changes import DrawnPlane
from probe.store.events import Event
from tests import exported as read
from tests.drawn_run import crack, descent, drawn_run, plane
from tests.exported import exported, numbers, rows
from tests.reviewing import add_plane, review_pick

TABLES = [name for name in FORMATS if name not in ("report", "image")]
XYZ = ("east_m", "north_m", "elevation_m")


def test_east_and_north_are_not_swapped(tmp_path):
    track = descent(99.7, 100, inclination_deg=30, high_side_deg=0)
    sheet = {"inclination_deg": 30, "azimuth_deg": 90, "crs": "EPSG:32632", "collar": (500_000, 5_200_000, 100)}
    out = exported(drawn_run(tmp_path / "run", 99.7, 100, track=track, **sheet))
    toe, log = approx([500_000 + 50 * 0.9996, 5_200_000, 13.40], abs=0.005), read.las(out)
    assert numbers(rows(out / "path.csv")[-1], *XYZ) == toe
    assert [log[name][-1] for name in ("EAST", "NORTH", "ELEV")] == toe
    assert numbers(read.ags(out)["LOCA"][0], "LOCA_ETRV", "LOCA_NTRV", "LOCA_LTRV") == toe
    assert read.layer(out, "trace")[0]["shape"][-1] == toe
    assert read.model(out)[1]("axis")[-1] == approx([500_050, 5_200_000, 13.40], abs=0.005)  # in ground metres
    assert "500049.98 5200000.00 13.40" in read.pdf_text(out)
    [collar] = rows(out / "leapfrog" / "collar.csv")
    assert numbers(collar, "x", "y", "z", "max_depth") == [500_000, 5_200_000, 100, 100]
    assert numbers(rows(out / "leapfrog" / "survey.csv")[-1], "depth", "azimuth", "dip") == [100, 90, -60]


def test_coordinates_keep_their_centimetres(tmp_path):
    """A level hole due north, so that a row of patches is 0.02 m north of the one before."""
    sheet = {"inclination_deg": 90, "azimuth_deg": 0, "crs": "EPSG:32632", "collar": (500_000, 6_543_210.11, 0)}
    picks = [plane(0.01, 0), plane(0.03, 0)]
    track = descent(0, 0.1, inclination_deg=90, high_side_deg=0)
    out = exported(drawn_run(tmp_path / "run", 0, 0.1, picks=picks, track=track, mm_per_px=20 / 64, **sheet), *TABLES)
    northings = [
        [float(row["north_m"]) for row in rows(out / "patches.csv")],
        [float(row["north_m"]) for row in rows(out / "planes.csv")],
        [feature["shape"][1] for feature in read.layer(out, "patches")],
        read.model(out)[1]("patches")[:, 1],
    ]
    for found in northings:
        assert np.unique(np.round(found, 3)).tolist() == [6_543_210.12, 6_543_210.14]
    assert read.las(out)["NORTH"].tolist() == [6_543_210.11, 6_543_210.21]
    assert read.ags(out)["LOCA"][0]["LOCA_NATN"] == "6543210.11"
    assert float(rows(out / "leapfrog" / "collar.csv")[0]["y"]) == 6_543_210.11


def test_las_header_agrees_with_its_data(tmp_path):
    legs = [(1240, 1245), (1245, 1245), (1245, 1244.7), (1244.7, 1249.94), (1250.46, 1258.2)]
    track, start_s = [], 0
    for leg in legs:
        track += [replace(point, time_s=point.time_s + start_s) for point in descent(*leg)]
        start_s = track[-1].time_s + 30
    run = drawn_run(tmp_path / "run", 1240, 1258.2, track=track, unseen=[(1249.95, 1250.45)], mm_per_px=1.5625)
    log = read.las(exported(run, "las"))
    assert log["DEPT"] == approx(1240 + 0.1 * np.arange(183))
    assert [log.well[name].value for name in ("STRT", "STOP", "STEP", "NULL")] == [1240, 1258.2, 0.1, -999.25]
    gap = (log["DEPT"] > 1249.99) & (log["DEPT"] < 1250.41)
    assert np.isnan(log.data[gap, 1:]).all()
    assert log["SPEED"][~gap] == approx(3)
    assert np.isfinite(log["TVD"][~gap]).all()


def test_text_does_not_shift_las_curves(tmp_path):
    events = [Event(1, "note", 0.5, {"text": "muddy water\n~A\n1 2"})]
    run = drawn_run(tmp_path / "run", events=events, unseen=[(0.45, 0.65)], id="BH 1.A: north")
    out = exported(run, "las")
    log, data = read.las(out), (out / "log.las").read_text("ascii").split("\n~A")[1]
    assert np.loadtxt(data.splitlines()[1:]).shape == (11, len(log.curves))
    assert log.well["WELL"].value == "BH 1.A: north"
    assert "muddy water" in log.other
    assert [log[name][5] for name in ("SEEN", "TILT")] == [0, 0]
    assert np.isnan(log["RQD"][5])


def test_no_character_spoils_an_ags_file(tmp_path):
    events = [Event(time_s, "note", 12.25, {"text": 'a","b'}) for time_s in (1, 2)]
    sheet = {"id": "Скв-1", "project": 'say "no",', "client": "Süd\r\nGmbH", "operator": " "}
    run = drawn_run(tmp_path / "run", 12.2, 12.4, picks=[plane(12.301), plane(12.304)], events=events, **sheet)
    findings = Findings(run)
    review_pick(findings, findings.planes[0].review.key, kind="vein", note='α 50° – 3" "open" joint')
    out = exported(run, "ags4")
    first, second = read.ags(out)["DISC"]
    assert not read.ags_errors(out)
    assert first["DISC_REM"].endswith('a 50deg - 3" "open" joint')
    assert (first["LOCA_ID"], first["DISC_TYPE"], second["DISC_NUMB"]) == ("Skv-1", "Vein", "2")


@pytest.fixture(scope="module")
def short_run(tmp_path_factory):
    return drawn_run(tmp_path_factory.mktemp("short") / "run", 0, 0.2)


@settings(max_examples=10)
@given(st.text(min_size=1, max_size=30))
def test_any_name_leaves_the_las_file_whole(short_run, name):
    hole = short_run.job.hole.model_copy(update=dict.fromkeys(("id", "client", "height_datum"), name))
    short_run.job = short_run.job.model_copy(update={"hole": hole})
    log = read.las(exported(short_run, "las"))
    assert log["DEPT"].tolist() == [0, 0.1, 0.2]
    assert log.params["BS"].value == 96


@pytest.mark.parametrize("inclination_deg", [0, 40])
def test_an_unoriented_run_gives_no_direction(tmp_path, inclination_deg):
    picks = [plane(0.1), crack(0.2, 0.25, 10), AxialPair(0.2, 0.3, 65, 1, 1.5)]
    run = drawn_run(tmp_path / "run", 0, 0.3, picks=picks, heading_deg=None, inclination_deg=inclination_deg)
    out = exported(run)
    [found] = rows(out / "planes.csv")
    assert [found[name] for name in ("dip_direction_deg", "apparent_direction_deg", "beta_deg")] == ["", "", ""]
    assert (found["north_type"], found["wall_reference"], found["crs"]) == ("none", "unoriented", "local")
    assert found["dip_deg"] == ("" if inclination_deg else "39.81")
    assert {row["azimuth_deg"] for row in rows(out / "path.csv")} == {""}
    assert {row["east_m"] for row in rows(out / "patches.csv")} == {"" if inclination_deg else "0.0000"}
    assert rows(out / "axial-pairs.csv")[0]["strike_deg"] == ""
    assert not rows(out / "stress.csv") and not rows(out / "leapfrog" / "dips.csv")
    assert np.isnan([read.las(out)[name] for name in ("AZIM", "SDIR")]).all()
    assert read.ags(out)["DISC"][0]["DISC_DIR"] == read.ags(out)["HORN"][0]["HORN_ORNT"] == ""
    assert all(rows(path)[1]["Azimuth"] == "" for path in (out / "wellcad").glob("[as]*.csv"))
    assert math.isnan(read.layer(out, "structures")[0]["dip_direction_deg"])
    assert pyogrio.read_info(out / "hole.gpkg", layer="collar")["crs"] is None
    assert "plane-1" not in read.model(out)[0].geometry
    assert "no stereonet" in read.pdf_text(out)
    assert "grid north" not in read.pdf_text(out)


def test_a_width_under_two_camera_pixels_is_only_a_limit(tmp_path):
    picks = [plane(0.1, aperture_mm=0.6), plane(0.2, aperture_mm=1.0), crack(0.2, 0.25, 10)]
    out = exported(drawn_run(tmp_path / "run", 0, 0.3, picks=picks), "csv", "ags4", "wellcad", "report")
    assert [row["aperture_flag"] for row in rows(out / "planes.csv")] == ["< 1.0 mm", ""]
    assert rows(out / "cracks.csv")[0]["width_flag"] == "< 1.0 mm"
    assert [row["DISC_APT"] for row in read.ags(out)["DISC"]] == ["<1.0", "1.0"]
    assert "< 1.0 mm" in read.wellcad(out, "true")[0]["NOTES"]
    assert "< 1.0" in read.pdf_text(out)


def test_a_direction_just_short_of_north_is_written_as_zero(tmp_path):
    out = exported(drawn_run(tmp_path / "run", 0, 0.2, picks=[plane(0.1, deepest_deg=359.999)]), "csv", "ags4")
    assert rows(out / "planes.csv")[0]["dip_direction_deg"] == "0.00"
    assert read.ags(out)["DISC"][0]["DISC_DIR"] == "0"


def test_a_partial_trace_has_its_range_in_wellcad(tmp_path):
    partial = replace(plane(0.1), coverage=0.4, traced_deg=[(250.0, 395.0)])
    [found] = read.wellcad(exported(drawn_run(tmp_path / "run", 0, 0.2, picks=[partial]), "wellcad"), "apparent")
    assert (found["AZI_START"], found["AZI_END"]) == (250, 35)


def test_reviews_reach_every_export(tmp_path):
    run = drawn_run(tmp_path / "run", 0, 0.4, picks=[plane(0.1)])
    findings = Findings(run)
    review_pick(findings, findings.planes[0].review.key, "rejected")
    add_plane(findings, DrawnPlane(0.3, 0, 0), "bedding", "=HYPERLINK(1)", "AB")
    out = exported(run)
    [found] = rows(out / "planes.csv")
    assert [found[name] for name in ("depth_m", "type", "reviewer")] == ["0.3000", "bedding", "AB"]
    assert (found["note"], found["aperture_mm"]) == ("'=HYPERLINK(1)", "")
    assert [row["DISC_TYPE"] for row in read.ags(out)["DISC"]] == ["Bedding"]
    assert [row["CATEGORY"] for row in read.wellcad(out, "true")] == [5]
    assert read.model(out)[1]("plane-1")[:, 2] == approx(-0.3)
    assert "1 accepted, 1 rejected" in read.pdf_text(out)


def test_sets_and_stress(tmp_path):
    picks = [plane(0.1 * number, deepest_deg=58 + number) for number in (1, 2, 3)]
    run = drawn_run(tmp_path / "run", 0, 0.5, picks=[*picks, AxialPair(0.35, 0.5, 65, 1, 1.5)], heading_deg=10)
    out = exported(run, "csv", "report")
    [joints] = rows(out / "sets.csv")
    assert numbers(joints, "dip_deg", "dip_direction_deg", "count") == approx([39.8, 70, 3], abs=0.05)
    assert {row["set"] for row in rows(out / "planes.csv")} == {joints["set"]} == {"J1"}
    assert numbers(rows(out / "stress.csv")[0], "shmax_deg", "shmin_deg") == [75, 165]
    assert "SHmax, trends 075°" in read.pdf_text(out)
    assert "J1 40 070 3 3.9" in read.pdf_text(out)


@pytest.mark.parametrize(
    "sheet",
    [
        {"casing_m": 5},
        {"stick_up_m": 1},
        {"unseen": [(0, 1)]},
        {"inclination_deg": 180, "diameter_mm": 20},
        {"inclination_deg": 90, "diameter_mm": 1000, "mm_per_px": 2, "track": [], "notes": {"raw_angle": "image"}},
    ],
    ids=["all casing", "above the ground", "nothing seen", "straight up", "level, of unknown azimuth"],
)
def test_odd_holes_export_whole(tmp_path, sheet):
    out = exported(drawn_run(tmp_path / "run", 0, 0.3, picks=[plane(0.15, 10)], **sheet))
    assert not read.ags_errors(out)
    assert not re.search(r"\b(nan|inf)\b", read.pdf_text(out) + (out / "hole.ags").read_text("ascii"), re.IGNORECASE)
    assert len(read.las(out)["DEPT"]) > 1
    assert len(read.layer(out, "structures")) == len(rows(out / "planes.csv"))
    assert "wall-1" in read.model(out)[0].geometry
