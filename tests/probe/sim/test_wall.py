from dataclasses import replace

import numpy as np
import pytest

from probe.sim.hole import FreeCrack, InducedPair, SimHole, TruePlane, random_hole
from probe.sim.wall import paint_rows, true_wall


def test_any_rows_match_the_same_rows_of_a_larger_piece():
    hole = random_hole(3, -0.05, 0.05, 20, 40, diameter_mm=46, pitch_mm=0.2, muddy_m=((0.01, 0.02),))
    whole, part = paint_rows(hole, -200, 400), paint_rows(hole, -77, 190)
    assert whole[1].any()
    for large, small in zip(whole, part, strict=True):
        assert np.mean(large[123:313] != small) < 0.002  # a crack's edge can round the other way


def test_the_rock_has_no_seam_and_differs_with_seed_and_depth():
    hole = SimHole(pitch_mm=0.2)
    wall = true_wall(hole, 300, 300.05)[0].astype(float)
    assert np.abs(wall[:, 0] - wall[:, -1]).mean() < 1.3 * np.abs(np.diff(wall, axis=1)).mean()
    for other in (true_wall(hole, 0, 0.05), true_wall(replace(hole, seed=1), 300, 300.05)):
        assert abs(np.corrcoef(wall[..., 1].ravel(), other[0][..., 1].ravel())[0, 1]) < 0.3


@pytest.mark.parametrize(
    ("hole", "plane", "deepest_deg", "crest_to_trough_mm"),
    [
        (SimHole(76), TruePlane(0.1, 45, 70, 2), 70, 76),
        (SimHole(96, inclination_deg=30, azimuth_deg=120), TruePlane(0.1, 34.4, 220.9, 2), 60, 80),
    ],
)
def test_a_plane_traces_the_sinusoid_worked_by_hand(hole, plane, deepest_deg, crest_to_trough_mm):
    mask = true_wall(replace(hole, planes=(plane,), pitch_mm=0.2), 0, 0.2)[1] > 0
    down_mm = (np.arange(len(mask)) + 0.5) @ mask / mask.sum(0) * 0.2
    wave = 2 * np.mean(down_mm * np.exp(2j * np.pi * (np.arange(mask.shape[1]) + 0.5) / mask.shape[1]))
    assert down_mm.mean() == pytest.approx(100, abs=0.05)
    assert np.degrees(np.angle(wave)) == pytest.approx(deepest_deg, abs=0.2)
    assert 2 * abs(wave) == pytest.approx(crest_to_trough_mm, abs=0.3)
    across_mm = mask.sum(0).mean() * 0.2 * np.cos(np.arctan(crest_to_trough_mm / hole.diameter_mm))
    assert across_mm == pytest.approx(2, abs=0.08)


def test_an_induced_pair_changes_nothing_but_its_own_two_wings():
    before = random_hole(1, 0, 0.1, 10, 10, pitch_mm=0.2)
    after = replace(before, pair=InducedPair(0.02, 0.08, 30))
    rows, columns = np.nonzero((true_wall(before, 0, 0.1)[0] != true_wall(after, 0, 0.1)[0]).any(-1))
    assert (rows.min(), rows.max()) == pytest.approx((100, 400), abs=2)
    assert set(np.round(columns * before.grid.deg_per_column / 30) * 30) == {30, 210}


def test_a_crack_wraps_round_the_seam_and_mud_and_casing_hide_it():
    hole = SimHole(pitch_mm=0.2, cracks=(FreeCrack(0.02, 0, 40, 1, 90),))
    mask = true_wall(hole, 0, 0.04)[1]
    assert mask[:, :5].any() and mask[:, -5:].any()
    for hidden in (replace(hole, muddy_m=((0, 1),)), replace(hole, cased_to_m=1)):
        assert not true_wall(hidden, 0, 0.04)[1].any()
