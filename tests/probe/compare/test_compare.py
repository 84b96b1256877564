import copy
import json
import math

import cv2
import numpy as np
import pytest

from pipeline.cracks.tracing import as_cracks, find_traces
from pipeline.records import PATCH_PX, STRIP_ROWS, WallStrip
from pipeline.structures.overview import StructureNetwork
from probe.cli.main import main
from probe.compare.comparison import compare
from probe.config.job import Hole, Job
from probe.errors import InputError
from probe.findings.findings import Findings
from probe.processing.picks import pick_wall, structures_of, wall_surface
from probe.store.capture_writer import CaptureWriter
from probe.store.results_writer import writing_results
from probe.store.run import Run
from tests.drawn_run import descent
from tests.pipeline.cracks.walls import DrawnWall
from tests.reviewing import review_pick

PITCH_MM = 0.25


def logged(path, wall, deeper_mm=0.0, turned_deg=0.0, drift=(0.0, 0.0), **hole):
    """The wall as a run would store it. `drift` is the further error of depth and angle by the bottom."""
    grid, (height, width) = wall.grid, wall.grey.shape
    first = math.floor(deeper_mm / PITCH_MM / STRIP_ROWS)
    strips = range(first, math.ceil((height + (deeper_mm + drift[0]) / PITCH_MM) / STRIP_ROWS))
    rows = np.arange(strips.start * STRIP_ROWS, strips.stop * STRIP_ROWS) - deeper_mm / PITCH_MM
    rows /= 1 + drift[0] / PITCH_MM / height
    columns = np.arange(width) - (turned_deg + drift[1] * rows[:, None] / height) / 360 * width
    maps = [np.float32(values) for values in np.broadcast_arrays(columns % width, rows[:, None])]
    grey, crack, seen = (
        cv2.remap(layer, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP) * ((rows >= 0) & (rows < height))[:, None]
        for layer in (cv2.GaussianBlur(wall.grey, (0, 0), 0.5), wall.crack, wall.seen.astype(np.uint8))
    )
    run = Run.create(path, Job(hole=Hole(**{"id": "BH-01", "diameter_mm": grid.diameter_mm, "heading_deg": 0} | hole)))
    CaptureWriter(run).close()
    with writing_results(run, grid, live=False) as writer:
        for index in strips:
            part = np.s_[(index - first) * STRIP_ROWS : (index - first + 1) * STRIP_ROWS]
            writer.add_strip(WallStrip(index, cv2.cvtColor(grey[part], cv2.COLOR_GRAY2BGR), seen[part] > 0))
            writer.add_mask(index, crack[part] * seen[part], np.zeros((STRIP_ROWS // PATCH_PX, width // PATCH_PX)))
        passed_rows = np.flatnonzero(wall.seen.any(axis=1))[[0, -1]]
        writer.add_track(descent(*(deeper_mm + passed_rows * PITCH_MM) / 1000))
        cracks = as_cracks(find_traces(surface := wall_surface(writer.results)), surface)
        picks = pick_wall(writer.results, StructureNetwork())
        writer.add_picks([*cracks, *structures_of(writer.results, picks, cracks)])
    return run


@pytest.fixture(scope="module")
def first_wall():
    wall = DrawnWall(600, mm_per_px=PITCH_MM)
    wall.plane(100, 30, 50, aperture_mm=0.8)
    wall.plane(300, 45, 200, rough_mm=0.3)
    wall.line((100, 470), (130, 520))
    wall.line((250, 470), (310, 560), masked=False)
    return wall


@pytest.fixture(scope="module")
def before(first_wall, tmp_path_factory):
    return logged(tmp_path_factory.mktemp("runs") / "before", first_wall)


@pytest.fixture
def wall(first_wall):
    return copy.deepcopy(first_wall)


def fracture(wall, top_mm=200, bottom_mm=420):
    for angle_deg in (70, 250):
        wall.line((angle_deg, top_mm), (angle_deg, bottom_mm), wander_mm=0.4)


def test_an_unchanged_hole_agrees_though_the_mask_flickers(before, wall, tmp_path):
    wall.line((250, 470), (310, 560), shade=None)
    wall.crack[1850:2100, 240:380] = 0
    wall.line((20, 150), (60, 220), shade=None)
    after = logged(tmp_path / "after", wall, deeper_mm=8, turned_deg=140, drift=(4, 3), heading_deg=220)
    comparison = compare(before, after)
    assert (comparison.verdict, comparison.changes, comparison.agreement.warnings) == ("They agree.", [], [])


def test_a_hydraulic_fracture_is_found_despite_wrong_depth_and_heading(before, wall, tmp_path, capsys):
    fracture(wall)
    after = logged(tmp_path / "after", wall, deeper_mm=730, turned_deg=-33, drift=(-3, 2))
    assert main(["compare", str(before.path), str(after.path), "--out", str(tmp_path / "out")]) == 0
    changes = json.loads((tmp_path / "out/changes.json").read_text(encoding="utf-8"))
    (found,) = changes["new_fractures"]
    assert (found["top_m"], found["bottom_m"]) == pytest.approx((0.2, 0.42), abs=0.004)
    assert (found["shape"], found["strike_deg"], found["dip_deg"]) == ("axial-pair", pytest.approx(70, abs=0.7), None)
    assert (changes["longer"], changes["wider"], changes["log_again"]) == ([], [], [])
    assert changes["depth_offset_m"] == pytest.approx(0.7285, abs=0.001)
    assert changes["heading_offset_deg"] == pytest.approx(-32, abs=0.5)
    assert cv2.imread(str(tmp_path / "out" / found["picture"])).shape[0] > 500
    printed = capsys.readouterr().out
    assert "New axial fracture" in printed
    assert "mm deeper" in printed
    assert main(["compare", str(before.path), str(before.path), "--out", str(tmp_path / "out")]) == 0
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["changes.json"]


def test_new_longer_and_wider_are_told_apart(before, wall, tmp_path):
    wall.plane(100, 30, 50, aperture_mm=1.8)
    wall.plane(400, 25, 300)
    wall.line((130, 520), (154, 560))
    wall.line((10, 170), (50, 200))
    wider, crack, plane, longer = compare(before, logged(tmp_path / "after", wall, turned_deg=9)).changes
    assert (wider.kind, wider.shape) == ("wider", "plane")
    assert wider.width_mm - wider.earlier_width_mm == pytest.approx(1, abs=0.15)
    assert (crack.kind, crack.shape, math.isnan(crack.strike_deg)) == ("new", "crack", True)
    assert (plane.kind, plane.dip_deg, plane.strike_deg) == ("new", pytest.approx(25, abs=1), pytest.approx(30, abs=1))
    assert (longer.kind, longer.length_mm) == ("longer", pytest.approx(43, abs=4))


def test_a_pair_that_has_grown_is_longer_not_new(wall, tmp_path):
    fracture(wall, 150, 280)
    earlier = logged(tmp_path / "before", wall)
    fracture(wall, 280, 400)
    (change,) = compare(earlier, logged(tmp_path / "after", wall)).changes
    assert (change.kind, change.top_m, change.bottom_m) == (
        "longer",
        pytest.approx(0.28, abs=0.01),
        pytest.approx(0.4, abs=0.01),
    )


def test_a_rejected_crack_is_not_new(before, wall, tmp_path):
    wall.line((10, 170), (50, 200))
    after = logged(tmp_path / "after", wall)
    streak = next(pick for pick in Findings(after).cracks if 0.16 < pick.top_m < 0.18)
    review_pick(Findings(after), streak.review.key, "rejected")
    assert compare(before, after).changes == []


def mud(wall):
    wall.seen[1700:1950] = False


def smear(wall):
    wall.grey[1500:1900] = np.roll(wall.grey[600:1000], 300, axis=1)[::-1]


def missed_crack(wall):
    wall.grey[1850:2100, 240:380] = wall.grey[600:850, 240:380]
    wall.crack[1850:2100, 240:380] = 0


@pytest.mark.parametrize(
    ("fault", "reason"), [(mud, "not seen in the later"), (smear, "do not match"), (missed_crack, "is missing")]
)
def test_the_crew_is_told_what_to_log_again(before, wall, tmp_path, fault, reason):
    fault(wall)
    comparison = compare(before, logged(tmp_path / "after", wall))
    (doubt,) = comparison.agreement.log_again
    assert 0.3 <= doubt.top_m < 0.48 < doubt.bottom_m <= 0.6
    assert any(reason in given for given in doubt.reasons)
    assert comparison.verdict == f"Log {doubt.top_m:g}–{doubt.bottom_m:g} m again."


def test_a_crack_behind_mud_in_the_earlier_run_is_not_new(before, wall, tmp_path):
    wall.seen[1800:2150] = False
    assert compare(logged(tmp_path / "muddy", wall), before).changes == []


def test_a_drifting_heading_is_not_passed(before, wall, tmp_path):
    comparison = compare(before, logged(tmp_path / "after", wall, drift=(0, 20)))
    assert comparison.changes == []
    assert comparison.agreement.log_again[0].reasons == ["the headings drift apart"]


@pytest.mark.parametrize(("before_heading", "strike_deg"), [(None, None), (20, 90)])
def test_a_strike_needs_north_from_one_run(wall, tmp_path, before_heading, strike_deg):
    earlier = logged(tmp_path / "before", wall, heading_deg=before_heading)
    fracture(wall)
    (change,) = compare(earlier, logged(tmp_path / "after", wall, turned_deg=50, heading_deg=None)).changes
    assert change.strike_deg == pytest.approx(strike_deg or math.nan, abs=1, nan_ok=True)


@pytest.mark.parametrize(("other", "message"), [({"seed": 1}, "match nowhere"), ({"diameter_mm": 60}, "diameter")])
def test_another_hole_is_refused_and_nothing_is_written(before, tmp_path, capsys, other, message):
    after = logged(tmp_path / "after", DrawnWall(300, mm_per_px=PITCH_MM, **other))
    assert main(["compare", str(before.path), str(after.path), "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_runs_of_different_depths_are_refused(before, wall, tmp_path):
    with pytest.raises(InputError, match="depths overlap"):
        compare(before, logged(tmp_path / "after", wall, deeper_mm=9000))


def test_a_short_repeat_section_is_judged_on_what_it_covers(before, wall, tmp_path):
    wall.seen[:900] = wall.seen[1900:] = False
    repeat = logged(tmp_path / "after", wall)
    for comparison in (compare(before, repeat), compare(repeat, before)):
        assert comparison.verdict == "They agree."
        assert (comparison.agreement.top_m, comparison.agreement.bottom_m) == pytest.approx((0.225, 0.475), abs=0.02)


def test_a_new_plane_is_found_by_its_own_trace_where_no_crack_was_marked(before, wall, tmp_path):
    marked = wall.crack.copy()
    wall.plane(400, 25, 300, aperture_mm=1.5)
    wall.crack = marked
    (change,) = compare(before, logged(tmp_path / "after", wall)).changes
    assert (change.kind, change.shape, change.dip_deg) == ("new", "plane", pytest.approx(25, abs=2))
