import pytest

from probe.config.job import Hole, Job
from probe.errors import InputError
from probe.store.capture import Capture
from probe.store.capture_writer import CaptureWriter
from probe.store.check import check
from probe.store.entries import list_entries, mend
from probe.store.events import Event
from probe.store.run import Run

EVENTS = [
    Event(0, "zero", 0),
    Event(0.5, "bearing", 0, {"bearing_deg": 142.7}),
    Event(2, "water", 0.1, {"text": "first"}),
    Event(3, "water", 0.2, {"text": "second"}),
    Event(4.5, "zero", 0, {"was_m": 0.35}),  # by mistake, down the hole
    Event(5, "rod", 0.1, {"length_m": 15}),
    Event(5.5, "zero", 0.1, {"was_m": 0.1, "kept": True}),
    Event(7, "return", -0.35, {"error_m": -0.35}),
    Event(7.001, "bearing", -0.35, {"bearing_deg": 42.7}),
]
DEPTHS_M = [0, 0.1, 0.2, 0.35, 0.1, 0.1, -0.35]


@pytest.fixture
def run(tmp_path):
    run = Run.create(tmp_path / "run", Job(hole=Hole(diameter_mm=76, mark_to_lens_m=1)))
    with CaptureWriter(run) as writer:
        for event in EVENTS:
            writer.add_event(event)
        for time_s, depth_m in enumerate(DEPTHS_M, 1):
            writer.add_depth(time_s, depth_m)
    return run


def entry(run, kind, place=0):
    return [entry for entry in list_entries(run) if entry.kind == kind][place]


def test_every_entry_is_listed_and_a_closing_check_is_one(run):
    kinds = ["zero", "bearing", "water", "water", "zero", "rod", "zero", "closing"]
    assert [entry.kind for entry in list_entries(run)] == kinds
    assert entry(run, "closing").values == {"error_m": -0.35, "bearing_deg": 42.7, "applied": False}


def test_corrections_apply_on_reading_and_leave_the_capture_whole(run):
    mend(run, entry(run, "bearing").id, {"bearing_deg": 42.7})
    mend(run, entry(run, "rod").id, {"length_m": 1.5})
    mend(run, entry(run, "closing").id, {"bearing_deg": 43})
    assert [event.data["bearing_deg"] for event in Capture(run).events("bearing")] == [42.7, 43]
    rod = entry(run, "rod")
    assert (rod.values, rod.recorded, rod.mended) == ({"length_m": 1.5}, {"length_m": 15}, True)
    mend(run, entry(run, "closing").id, {"withdrawn": True})
    assert [event.kind for event in Capture(run).events("bearing", "return")] == ["bearing"]
    assert check(run).problems == [] and Capture(run).recorded_events() == EVENTS


def test_a_second_water_mark_moves_the_first_until_it_is_withdrawn(run):
    assert [(mark.depth_m, mark.data["text"]) for mark in Capture(run).events("water")] == [(0.2, "second")]
    assert entry(run, "water").replaced
    mend(run, entry(run, "water", 1).id, {"withdrawn": True})
    mend(run, entry(run, "water").id, {"depth_m": 1.15})
    (mark,) = Capture(run).events("water")
    assert mark.depth_m == pytest.approx(0.15) and mark.data["text"] == "first"


@pytest.mark.parametrize("changes", [{"withdrawn": True}, {"depth_m": 1.35}])
def test_a_zero_down_the_hole_is_undone_for_all_that_rests_on_it(run, changes):
    mend(run, entry(run, "zero", 1).id, changes)
    assert Capture(run).depths()[:, 1] == pytest.approx([0, 0.1, 0.2, 0.35, 0.45, 0.45, 0])
    assert (entry(run, "rod").depth_m, entry(run, "closing").values["error_m"]) == pytest.approx((1.45, 0))


def test_correcting_the_first_zero_moves_the_datum_and_not_the_wall(run):
    mend(run, entry(run, "zero", 1).id, {"withdrawn": True})
    before = Capture(run).depths()[:, 1]
    mend(run, entry(run, "zero").id, {"depth_m": 1.02})
    assert Capture(run).depths()[:, 1] == pytest.approx(before)
    assert Capture(run).events("datum")[0].data["shift_m"] == pytest.approx(0.02)
    assert entry(run, "water", 1).depth_m == pytest.approx(1.22)


@pytest.mark.parametrize(
    ("kind", "changes", "cause"),
    [
        ("bearing", {"bearing_deg": 427}, "0 to 360"),
        ("bearing", {"bearing_deg": None}, "withdraw it"),
        ("bearing", {"depth_m": 1}, "only: bearing_deg"),
        ("rod", {"length_m": 1500}, "metres"),
        ("water", {"depth_m": float("nan")}, "depth"),
        ("zero", {"withdrawn": True}, "Correct its depth"),
    ],
)
def test_a_wrong_correction_is_refused_and_changes_nothing(run, kind, changes, cause):
    before = list_entries(run)
    with pytest.raises(InputError, match=cause):
        mend(run, entry(run, kind).id, changes)
    assert list_entries(run) == before
