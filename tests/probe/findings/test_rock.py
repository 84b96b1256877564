"""What counts toward RQD and stress, and what does not."""

import math
from dataclasses import replace

import pytest

from pipeline.errors import UnusableInputError
from pipeline.records import AxialPair, UnjudgedWall, Zone
from probe.config.classes import StructureClass
from probe.errors import InputError
from probe.findings.editing import apply
from probe.findings.findings import Findings
from probe.findings.review import changes
from probe.findings.review.changes import DrawnPlane
from probe.findings.review.shapes import Span
from probe.store.results import Results
from probe.store.results_writer import writing_results
from tests.drawn_run import crack, drawn_run, plane
from tests.reviewing import add_plane, review_pick


def hole(tmp_path, *picks, bottom_m=1.0, **options):
    return drawn_run(tmp_path, 0, bottom_m, picks=picks, mm_per_px=2, **options)


def test_doubtful_picks_wait_outside_the_counts_likeliest_first(tmp_path):
    run = hole(tmp_path, plane(0.2), replace(plane(0.25), score=0.2), replace(plane(0.6), score=0.4))
    findings = Findings(run)
    assert ([pick.depth_m for pick in findings.queue], findings.quality().count) == ([0.6, 0.25], 1)
    review_pick(findings, findings.queue[1].review.key)
    assert [(pick.id, pick.depth_m) for pick in Findings(run).planes] == [(1, 0.2), (2, 0.25)]


def test_wall_that_cannot_be_judged_gives_no_rqd(tmp_path):
    findings = Findings(hole(tmp_path, UnjudgedWall(0.9, 2.1, "obscured"), bottom_m=2))
    assert [row.rqd_percent for row in findings.quality_log()][:2] == pytest.approx([100, math.nan], nan_ok=True)
    assert "not-judged" in [doubt.code for doubt in findings.doubts_on("rqd", 1, 2)]
    assert "not-judged" not in [doubt.code for doubt in findings.doubts_on("rqd", 0, 0.5)]


def test_wall_that_was_not_seen_casts_doubt_on_the_rqd_round_it(tmp_path):
    findings = Findings(hole(tmp_path, bottom_m=2, unseen=[(1.2, 1.5)]))
    assert "not-seen" in [doubt.code for doubt in findings.doubts_on("rqd", 1, 2)]
    assert "not-seen" not in [doubt.code for doubt in findings.doubts_on("rqd", 0, 1)]


def test_zones_and_wide_fractures_hold_no_sound_core(tmp_path):
    run = hole(tmp_path, Zone(0.2, 0.4, "broken"), plane(0.6, 0, aperture_mm=50), Zone(0.575, 0.625, "wide-fracture"))
    apply(Findings(run), lambda now: changes.add_interval(now, Span(0.75, 0.85), {"kind": "cavity"}))
    assert Findings(run).quality(0, 1).rqd_percent == pytest.approx(65)
    review_pick(Findings(run), Findings(run).planes[0].review.key, "rejected")
    assert [zone.kind for zone in Findings(run).zones] == ["broken", "cavity"]


def test_a_plane_called_a_broken_zone_is_an_interval_and_joins_no_set(tmp_path):
    run = hole(tmp_path, plane(0.2), plane(0.4))
    add_plane(Findings(run), DrawnPlane(0.7, 40, 60, aperture_mm=76.8), "broken-zone")
    findings = Findings(run)
    [zone] = findings.zones
    assert (zone.top_m, zone.bottom_m, zone.kind, findings.sets) == (
        pytest.approx(0.65, abs=1e-4),
        pytest.approx(0.75, abs=1e-4),
        "broken",
        [],
    )


def test_a_plane_that_cuts_the_axis_just_past_the_wall_is_counted(tmp_path):
    run = hole(tmp_path)
    add_plane(Findings(run), DrawnPlane(Findings(run).bottom_m + 0.01, 40, 60))
    assert Findings(run).quality().count == 1


def test_checking_accepts_what_counts_and_new_picks_undo_it(tmp_path):
    run = hole(tmp_path, plane(0.3), replace(plane(0.6), score=0.3), plane(1.5), bottom_m=2)
    assert Findings(run).draft
    apply(Findings(run), lambda now: changes.check(now, 0, 1))
    findings = Findings(run)
    assert [pick.review.status for pick in findings.planes] == ["accepted", "unreviewed"]
    assert ([row.checked for row in findings.quality_log()][:2], findings.queue) == ([True, False], [])
    apply(findings, lambda now: changes.check(now, 1, 9))
    assert not Findings(run).draft
    with writing_results(run, Results.open(run).grid, live=False, kept=("wall", "patches")) as writer:
        writer.add_picks([plane(0.3), plane(0.8), plane(1.5)])
    assert [row.checked for row in Findings(run).quality_log()][:2] == [False, True]


def test_a_pair_in_shattered_rock_gives_no_stress_until_it_is_accepted(tmp_path):
    run = hole(tmp_path, Zone(0.2, 0.8, "broken"), AxialPair(0.3, 0.5, 40, 0.0, 0.5))
    with pytest.raises(UnusableInputError, match="no pair"):
        Findings(run).stress()
    review_pick(Findings(run), Findings(run).queue[0].review.key)
    stress = Findings(run).stress()
    assert (stress.shmax_deg, stress.sd_deg >= 2, stress.quality) == (pytest.approx(40), True, "D")


def test_a_rejected_pair_gives_no_stress(tmp_path):
    run = hole(tmp_path, AxialPair(0.3, 0.5, 40, 1.0, 0.5))
    review_pick(Findings(run), Findings(run).pairs[0].review.key, "rejected")
    assert (Findings(run).pairs, Findings(run).stresses) == ([], [])


def test_a_class_says_whether_its_planes_are_breaks(tmp_path):
    run = hole(tmp_path, replace(plane(0.3), kind="bedding"), plane(0.6))
    run.save_job(
        run.job.model_copy(update={"classes": (StructureClass(name="healed", label="Healed", is_break=False),)})
    )
    review_pick(Findings(run), Findings(run).planes[1].review.key, kind="healed")
    assert not Findings(run).breaks
    apply(Findings(run), lambda now: changes.change_class(now, "bedding", {"is_break": True}))
    assert [pick.structure_class.symbol for pick in Findings(run).breaks] == ["triangle"]


def test_cracks_in_casing_are_kept_apart_and_no_plane_is_added_there(tmp_path):
    run = hole(tmp_path, crack(0.1, 0.2, 10), crack(0.6, 0.7, 10), casing_m=0.4)
    findings = Findings(run)
    assert ([pick.top_m for pick in findings.casing_cracks], [pick.top_m for pick in findings.cracks]) == ([0.1], [0.6])
    with pytest.raises(InputError, match="inside the casing"):
        add_plane(findings, DrawnPlane(0.2, 10, 0))
    assert not Findings(run).edits


def test_the_limits_of_a_depth_range_cut_no_piece(tmp_path):
    run = drawn_run(tmp_path, 0, 1.5, picks=[plane(depth_m) for depth_m in (0.42, 0.59, 0.91, 1.08)])
    ranged = Findings(run, 0.5, 1.0)
    assert ranged.judged == [(0.5, 1.0)]
    assert (ranged.quality().rqd_percent, ranged.quality().count) == pytest.approx((100, 2))
