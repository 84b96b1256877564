import math

import numpy as np
import pytest

from pipeline.records import AxialPair, TrackPoint
from probe.errors import InputError
from probe.findings.findings import Findings
from probe.findings.patches import patch_blocks
from probe.store.events import Event
from tests.drawn_run import descent, drawn_run, plane


def only_plane(run):
    [pick] = Findings(run).planes
    return pick


def test_a_bearing_turns_raw_angles_to_north(tmp_path):
    pick = only_plane(drawn_run(tmp_path, picks=[plane(0.5, deepest_deg=60)], heading_deg=320))
    assert (pick.dip_deg, pick.dip_direction_deg) == pytest.approx((39.8, 20), abs=0.05)


@pytest.mark.parametrize("ends", [(0, 1), (1, 0)], ids=["down", "up"])
def test_an_inclined_hole_is_not_mirrored(tmp_path, ends):
    track = descent(*ends, inclination_deg=30, high_side_deg=100, high_side_sd_deg=0.3)
    run = drawn_run(tmp_path, picks=[plane(0.5, deepest_deg=160)], track=track, azimuth_deg=120, heading_deg=None)
    pick = only_plane(run)
    assert Findings(run).georeference.reference == "high-side"
    assert (pick.dip_deg, pick.dip_direction_deg) == pytest.approx((34.4, 220.9), abs=0.05)
    assert (pick.alpha_deg, pick.beta_deg) == pytest.approx((50.2, 240), abs=0.05)


def test_the_bearing_of_the_picture_gives_an_inclined_holes_azimuth(tmp_path):
    track = descent(0, 1, inclination_deg=30, high_side_deg=270)  # the picture's top points right
    where = Findings(drawn_run(tmp_path, track=track, heading_deg=210)).georeference
    assert where.direction(0.5) == pytest.approx((30, 120))


def test_an_inclined_hole_of_unknown_azimuth_has_dip_and_level_but_no_direction(tmp_path):
    track = descent(0, 1, inclination_deg=30, high_side_deg=0)
    pick = only_plane(drawn_run(tmp_path, picks=[plane(0.5)], track=track, heading_deg=None))
    assert (pick.dip_deg, pick.elevation_m) == pytest.approx((34.4, -0.433), abs=0.05)
    assert np.isnan([pick.dip_direction_deg, pick.east_m, pick.north_m]).all()


def test_looking_up_a_hole_clockwise_runs_against_the_compass(tmp_path):
    where = Findings(drawn_run(tmp_path, inclination_deg=180, heading_deg=90)).georeference
    top, quarter_turn = (where.position(0.5, where.angle_deg(0.5, raw_deg)) for raw_deg in (0, 90))
    assert top == pytest.approx([0.048, 0, 0.5])
    assert quarter_turn == pytest.approx([0, 0.048, 0.5])


@pytest.mark.parametrize(
    "case", [{"heading_deg": None}, {"notes": {"roll_breaks_s": [10.0]}}, {"notes": {"raw_angle": "unknown"}}]
)
def test_north_is_never_invented(tmp_path, case):
    run = drawn_run(tmp_path, picks=[plane(0.5), AxialPair(0.1, 0.3, 20, 1, 1)], **case)
    findings = Findings(run)
    assert findings.georeference.reference == "unoriented"
    assert findings.planes[0].dip_deg == pytest.approx(39.8, abs=0.05)
    assert math.isnan(findings.planes[0].dip_direction_deg)
    assert math.isnan(findings.pairs[0].strike_deg)


def test_a_second_bearing_ties_north_again_after_a_gap(tmp_path):
    events = [Event(11.0, "bearing", 0.55, {"bearing_deg": 100})]
    picks = [plane(0.2), plane(0.8)]
    findings = Findings(drawn_run(tmp_path, picks=picks, events=events, notes={"roll_breaks_s": [10.0]}))
    assert [pick.dip_direction_deg for pick in findings.planes] == pytest.approx([60, 160])


def test_declination_is_applied_once(tmp_path):
    run = drawn_run(tmp_path, picks=[plane(0.5, deepest_deg=0)], heading_deg=100, north="magnetic", declination_deg=-8)
    assert only_plane(run).dip_direction_deg == only_plane(run).dip_direction_deg == pytest.approx(92)
    assert Findings(run).georeference.north == "true"


def test_misclosures_are_spread_over_the_run(tmp_path):
    times = np.linspace(0, 3600, 721)
    track = [TrackPoint(time_s, 3 - abs(time_s - 1800) / 600, time_s / 600, 0.0) for time_s in times]
    events = [Event(3600, "bearing", 0, {"bearing_deg": 0}), Event(3600, "return", 0.06, {"error_m": 0.06})]
    run = drawn_run(tmp_path, 0, 3, picks=[plane(2.0)], track=track, events=events, mm_per_px=2)
    where = Findings(run).georeference
    assert (where.heading_misclosure_deg, where.depth_misclosure_m) == pytest.approx((6, 0.06))
    assert (only_plane(run).depth_m, only_plane(run).dip_direction_deg) == pytest.approx((1.98, 58))
    assert where.raw_depth_m(1.98) == pytest.approx(2.0)


def test_the_imu_bends_the_path_only_when_it_disagrees_with_the_job_sheet(tmp_path):
    def toe(name, inclination_deg):
        track = descent(0, 1, inclination_deg=inclination_deg, high_side_deg=90)
        return Findings(drawn_run(tmp_path / name, track=track, inclination_deg=0)).georeference.axis(1.0)

    assert toe("plumb", 0.4) == pytest.approx([0, 0, -1])
    assert toe("leaning", 3)[:2] == pytest.approx([math.sin(math.radians(3)), 0], abs=1e-6)


def test_a_survey_travels_with_the_run_and_places_the_toe(tmp_path):
    survey = tmp_path / "stations.csv"
    survey.write_text("MD,Inc,Azi\n0,30,90\n100,30,90\n")
    run = drawn_run(tmp_path / "run", survey=str(survey), crs="EPSG:32632", collar=(500000, 5200000, 100))
    survey.unlink()
    assert Findings(run).georeference.axis(100.0) == pytest.approx([500_000 + 50 * 0.9996, 5200000, 13.40], abs=0.005)


def test_a_survey_outside_the_run_is_refused(tmp_path):
    run = drawn_run(tmp_path / "run")
    (tmp_path / "other.csv").write_text("MD,Inc,Azi\n0,30,90\n")
    run.save_job(run.job.model_copy(update={"hole": run.job.hole.model_copy(update={"survey": "../other.csv"})}))
    with pytest.raises(InputError, match="not in"):
        Findings(run)


def test_wall_patches_and_picks_agree_after_datum_and_bearing(tmp_path):
    sheet = {"heading_deg": 200, "stick_up_m": 0.45, "mark_to_lens_m": 0.8, "collar": (10, 20, 30)}
    findings = Findings(drawn_run(tmp_path, 12, 12.5, picks=[plane(12.2)], **sheet))
    [pick] = findings.planes
    assert pick.depth_m == pytest.approx(12.55)
    for level in (0, 1, 3):
        wall = findings.wall
        rows = wall.rows(12.4, 12.8, level)
        darkest = wall.image(rows.start, len(rows), level)[..., 1].argmin(axis=0)
        angle_deg = (0.5 + np.arange(len(darkest))) * 360 / len(darkest)
        error_m = (rows.start + darkest + 0.5) * wall.m_per_row(level) - pick.trace_m(angle_deg)
        assert np.median(np.abs(error_m)) < max(0.002, wall.m_per_row(level))

    [patches] = patch_blocks(findings)
    assert np.abs(patches["depth_m"] - pick.trace_m(patches["angle_deg"])).max() < 0.035
    bearing_deg = np.degrees(np.arctan2(patches["east_m"] - 10, patches["north_m"] - 20)) % 360
    assert bearing_deg == pytest.approx(patches["angle_deg"])
    assert patches["elevation_m"] == pytest.approx(30 - patches["depth_m"])


def test_casing_and_unseen_wall_are_not_rock(tmp_path):
    events = [Event(1, "casing", 0.32)]
    picks = [plane(0.2), plane(0.45), plane(0.9)]
    findings = Findings(drawn_run(tmp_path, 0, 1.024, picks=picks, events=events, unseen=[(0.576, 0.768)]))
    assert [pick.depth_m for pick in findings.planes] == [0.45, 0.9]
    assert np.array(findings.unseen) == pytest.approx(np.array([(0.576, 0.768)]))
    assert findings.quality().frequency_per_m == pytest.approx(2 / 0.512)
    depths = np.concatenate([block["depth_m"] for block in patch_blocks(findings, everything=True)])
    assert depths.min() > 0.32
    assert not ((depths > 0.576) & (depths < 0.768)).any()


def test_mud_at_the_bottom_is_reported_as_not_seen(tmp_path):
    findings = Findings(drawn_run(tmp_path, 0, 0.512, track=descent(0, 1)))
    [(top_m, bottom_m)] = findings.unseen
    assert (top_m, bottom_m) == pytest.approx((0.512, 1), abs=0.08)
