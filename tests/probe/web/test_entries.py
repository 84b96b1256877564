"""A finished run's entries, corrected at the desk."""

import pytest

from probe.store.events import Event
from probe.web.snapshots import reviewed_findings
from tests.drawn_run import drawn_run, plane


@pytest.fixture
def run(tmp_path):
    events = [Event(0, "bearing", 0, {"bearing_deg": 142.7}), Event(1, "water", 0.4, {"text": "cloudy"})]
    return drawn_run(tmp_path / "runs" / "BH-01", picks=[plane(0.3)], events=events, heading_deg=None)


def test_a_correction_shows_at_once_and_a_wrong_one_changes_nothing(api, run):
    def direction_deg():
        return reviewed_findings(run).planes[0].dip_direction_deg

    bearing, water = api.get("/runs/BH-01/entries").json()
    before_deg = direction_deg()
    refusal = api.patch(f"/runs/BH-01/entries/{bearing['id']}", json={"bearing_deg": 427})
    assert (refusal.status_code, "from 0 to 360" in refusal.text, direction_deg()) == (400, True, before_deg)
    api.patch(f"/runs/BH-01/entries/{bearing['id']}", json={"bearing_deg": 42.7})
    assert direction_deg() == pytest.approx((before_deg - 100) % 360, abs=0.1)
    listed = api.patch(f"/runs/BH-01/entries/{water['id']}", json={"withdrawn": True}).json()
    assert [(entry["mended"], entry["withdrawn"]) for entry in listed] == [(True, False), (False, True)]
