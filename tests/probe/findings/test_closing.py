"""What a closing check may and may not do to a run."""

import math

import numpy as np
import pytest

from pipeline.records import TrackPoint
from probe.findings.findings import Findings
from probe.findings.rods import rod_log
from probe.store.entries import list_entries, mend
from probe.store.events import Event
from tests.drawn_run import drawn_run, plane

THERE_AND_BACK = [TrackPoint(time_s, 1 - abs(time_s - 20) / 20, 0.0, 0.0) for time_s in np.arange(41.0)]


def closing(time_s, bearing_deg, error_m=0.0):
    return [
        Event(time_s, "return", error_m, {"error_m": error_m, "limit_m": 0.005}),
        Event(time_s, "bearing", error_m, {"bearing_deg": bearing_deg, "limit_deg": 5}),
    ]


def logged(path, *events, track=THERE_AND_BACK, opening_deg=0):
    events = [Event(0, "bearing", 0, {"bearing_deg": opening_deg}), *events]
    return drawn_run(path, 0, 0.1, picks=[plane(0.9)], track=track, events=events, mm_per_px=2, heading_deg=None)


def result(run):
    (pick,) = Findings(run).planes
    return pick.depth_m, pick.dip_direction_deg


def test_a_misclosure_past_its_limit_is_applied_only_when_asked(tmp_path):
    run = logged(tmp_path, *closing(40, 100, error_m=0.029))
    findings = Findings(run)
    assert result(run) == pytest.approx((0.9, 60)) and findings.georeference.angle_sd_deg(0.9) >= 100
    assert "+29 mm" in findings.warnings[0] and "100°" in findings.warnings[1]
    mend(run, list_entries(run)[-1].id, {"applied": True})
    assert result(run) == pytest.approx((0.9 - 0.029 * 0.45, 60 + 100 * 0.45), abs=0.001)


def test_sighting_again_replaces_a_mistyped_bearing(tmp_path):
    run = logged(tmp_path, *closing(40, 100), *closing(42, 2))
    assert result(run)[1] == pytest.approx(61, abs=0.2) and not Findings(run).warnings


def test_north_is_withheld_while_a_repeated_sighting_contradicts_the_first(tmp_path):
    run = logged(tmp_path, *closing(40, 0), *closing(42, 1), opening_deg=100)
    assert math.isnan(result(run)[1])
    mend(run, list_entries(run)[0].id, {"bearing_deg": 1})
    assert result(run)[1] == pytest.approx(61)


def test_a_bearing_taken_with_the_camera_dead_turns_nothing(tmp_path):
    run = logged(tmp_path, *closing(40, 4), track=THERE_AND_BACK[:21])
    findings = Findings(run)
    assert result(run)[1] == pytest.approx(60) and findings.georeference.heading_misclosure_deg is None
    assert "could not be used" in findings.warnings[0]


def test_the_rod_tally_is_held_against_the_counter(tmp_path):
    rods = [
        Event(time_s, "rod", depth_m, {"length_m": length_m})
        for time_s, depth_m, length_m in [(4, 0.2, 0.3), (10, 0.5, 0.4), (16, 0.8, 0.3), (24, 0.8, -0.3)]
    ]
    run = logged(tmp_path, *rods)
    findings = Findings(run)
    log = rod_log(findings.events, findings.georeference)
    assert [change.difference_m for change in log.changes] == pytest.approx([None, 0, -0.1, None])
    assert log.tally_m == pytest.approx(0.7) and "At 0.80 m" in findings.warnings[0]
    mend(run, list_entries(run)[2].id, {"length_m": 0.3})
    assert not Findings(run).warnings
