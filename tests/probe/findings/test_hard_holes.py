"""Holes that bend, and runs that were broken off."""

import math
from dataclasses import replace

import numpy as np
import pytest

from probe.export.conventions import wall_edges
from probe.findings.findings import Findings
from probe.store.events import Event
from tests.drawn_run import descent, drawn_run, plane

GAP_S = 60
FELT = {"high_side_sd_deg": 0.3, "azimuth_change_deg": 0.0}


def findings_of(path, track, **options):
    """Only the track and the picks matter, so little wall is drawn."""
    return Findings(drawn_run(path, 0, 0.1, track=track, mm_per_px=2, **{"heading_deg": None} | options))


def resumed(first, second):
    """The track, and when its second part starts."""
    start_s = first[-1].time_s + GAP_S
    return first + [replace(point, time_s=point.time_s + start_s) for point in second], start_s


def kicked_off(raw_high_side_deg):
    """Vertical to 5 m, where the high side is noise, and then building 2° a metre."""
    rng = np.random.default_rng(0)
    return [
        replace(point, inclination_deg=0.2, high_side_deg=rng.uniform(0, 360), azimuth_change_deg=rng.uniform(0, 360))
        if point.depth_m < 5
        else replace(point, inclination_deg=2 * (point.depth_m - 5), high_side_deg=raw_high_side_deg)
        for point in descent(0, 20, **FELT)
    ]


@pytest.mark.parametrize("broken_off_m", [0.5, 0.05])
def test_the_bearing_given_on_resuming_ties_the_frames_after_it(tmp_path, broken_off_m):
    track, start_s = resumed(descent(0, broken_off_m), descent(broken_off_m, 1, roll_deg=10))
    events = [Event(-0.1, "bearing", 0, {"bearing_deg": 0}), Event(start_s - 0.1, "bearing", 0.5, {"bearing_deg": 110})]
    picks, notes = [plane(0.0), plane(0.8)], {"roll_breaks_s": [start_s]}
    findings = findings_of(tmp_path, track, picks=picks, events=events, notes=notes)
    assert [pick.dip_direction_deg for pick in findings.planes] == pytest.approx([60, 160])
    assert findings.georeference.heading_misclosure_deg is None


@pytest.mark.parametrize("inclination_deg", [25, 80])
def test_resuming_does_not_bend_an_inclined_hole(tmp_path, inclination_deg):
    before = descent(0, 2, inclination_deg=inclination_deg, high_side_deg=0, azimuth_change_deg=0)
    after = descent(2, 4, inclination_deg=inclination_deg, high_side_deg=75, azimuth_change_deg=-110)
    track, start_s = resumed(before, after)
    where = findings_of(tmp_path, track, azimuth_deg=70, notes={"roll_breaks_s": [start_s]}).georeference
    assert where.direction([1, 3.5])[1] == pytest.approx(70)


def test_the_gyros_drift_does_not_bend_a_steep_hole(tmp_path):
    track = descent(0, 10, inclination_deg=20, high_side_deg=0)
    track = [replace(point, azimuth_change_deg=point.depth_m) for point in track]
    assert findings_of(tmp_path, track, azimuth_deg=70).georeference.direction(10) == pytest.approx((20, 70))


@pytest.mark.parametrize("inclination_deg", [30, 80, 150])
@pytest.mark.parametrize("ends", [(0, 20), (20, 0)], ids=["down", "up"])
def test_a_turning_hole_has_the_sheets_azimuth_at_its_collar(tmp_path, ends, inclination_deg):
    share = math.cos(math.radians(inclination_deg))
    track = [
        replace(point, azimuth_change_deg=point.depth_m - ends[0], high_side_deg=share * (point.depth_m - ends[0]))
        for point in descent(*ends, inclination_deg=inclination_deg)
    ]
    where = findings_of(tmp_path, track, azimuth_deg=70).georeference
    assert where.direction([1, 15])[1] == pytest.approx([71, 85], abs=0.5)


@pytest.mark.parametrize("tie", ["bearing", "survey", "both"])
def test_a_hole_that_starts_vertical_keeps_north_in_its_vertical_part(tmp_path, tie):
    (tmp_path / "stations.csv").write_text("MD,Inc,Azi\n0,0,0\n5,0,0\n20,30,230\n")
    survey = None if tie == "bearing" else str(tmp_path / "stations.csv")
    sheet = {"inclination_deg": 0, "azimuth_deg": 0, "survey": survey, "heading_deg": None if tie == "survey" else 40}
    findings = findings_of(tmp_path / "run", kicked_off(190), picks=[plane(2.0)], **sheet)
    assert findings.georeference.reference == "high-side"
    assert findings.planes[0].dip_direction_deg == pytest.approx(100, abs=1)
    assert findings.georeference.direction(15) == pytest.approx((20, 230), abs=1)


def test_the_azimuth_of_a_plumb_collar_orients_nothing(tmp_path):
    findings = findings_of(tmp_path, kicked_off(190), picks=[plane(15.0)], inclination_deg=0, azimuth_deg=0)
    assert math.isnan(findings.planes[0].dip_direction_deg)


def test_an_unoriented_hole_that_leans_has_its_tilt_and_true_dips(tmp_path):
    track = descent(0, 1, inclination_deg=3, high_side_deg=60)
    findings = findings_of(tmp_path, track, picks=[plane(0.5, deepest_deg=60)])
    assert findings.georeference.direction(0.5) == pytest.approx((3, math.nan), nan_ok=True)
    assert findings.georeference.axis(1.0) == pytest.approx([0, 0, -1])
    assert findings.planes[0].dip_deg == pytest.approx(36.8, abs=0.05)


def test_a_lean_that_nothing_measured_widens_an_unoriented_dip(tmp_path):
    [pick] = findings_of(tmp_path, descent(0, 1), picks=[plane(0.5)], inclination_deg=3).planes
    assert (pick.dip_deg, pick.dip_sd_deg) == pytest.approx((39.8, 3), abs=0.1)


def test_a_return_error_does_not_reach_back_past_a_new_zero(tmp_path):
    onward, _ = resumed(descent(2, 4), descent(4, 0))
    track, start_s = resumed(descent(0, 2), onward)
    events = [Event(start_s - 5, "zero", 2), Event(track[-1].time_s, "return", 0.06, {"error_m": 0.06})]
    where = findings_of(tmp_path, track, events=events).georeference
    assert where.depth_m([1, 2, 3]) == pytest.approx([1, 2, 2.99], abs=0.001)


def test_an_up_holes_misclosure_and_labels_go_by_the_compass(tmp_path):
    events = [Event(20, "bearing", 1, {"bearing_deg": 86})]
    findings = findings_of(tmp_path, descent(0, 1), events=events, inclination_deg=180, heading_deg=90)
    assert findings.georeference.heading_misclosure_deg == pytest.approx(4)
    assert findings.georeference.position(0.5, 90)[0] < 0
    assert wall_edges(findings)[1] == "W"


def test_a_hang_up_and_a_silent_counter_are_warned_of_by_depth(tmp_path):
    events = [Event(1, "slack", 0.3), Event(2, "slack", 0.6), Event(3, "counter-silent", None), Event(4, "paused", 1)]
    hung_up, silent = findings_of(tmp_path, descent(0, 1), events=events, stick_up_m=0.1).warnings
    assert "at 0.20, 0.50 m: the probe hung up" in hung_up
    assert "fell silent, so" in silent
