import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.geology.intervals import length_m, merged, without
from pipeline.geology.quality import RockMass

BREAKS_M = [10.25, 10.31, 10.72, 10.80, 11.20]


def test_frequency_and_rqd():
    rated = RockMass(BREAKS_M, [(10, 11.5)], weights=[2] * 5).rate(10, 11.5)
    assert rated.frequency_per_m == pytest.approx(5 / 1.5)
    assert rated.weighted_frequency_per_m == pytest.approx(10 / 1.5)
    assert rated.rqd_percent == pytest.approx(100 * 1.36 / 1.5)


def test_only_the_length_seen_counts():
    rated = RockMass(BREAKS_M, [(10, 10.5), (11, 11.5)]).rate(10, 11.5)
    assert (rated.seen_m, rated.count, rated.rqd_percent) == pytest.approx((1, 3, 94))


@pytest.mark.parametrize("rock", [RockMass([], [(0, 5)]), RockMass([], [(10, 11)], unjudged=[(9, 12)])])
def test_wall_that_is_unseen_or_cannot_be_judged_is_not_unbroken(rock):
    rated = rock.rate(10, 11)
    assert math.isnan(rated.rqd_percent)
    assert math.isnan(rated.frequency_per_m)


def test_a_small_part_does_not_speak_for_a_whole_metre():
    rows = RockMass([], [(0.8, 3.04)], unjudged=[(1.2, 2.3)]).log(0, 3.04, rock_top_m=0.8)
    assert [row.rqd_percent for row in rows] == pytest.approx([100, math.nan, 100, math.nan], nan_ok=True)


def test_broken_rock_is_not_sound_and_has_a_frequency_even_where_it_is_dark():
    rated = RockMass([0.4], [(0, 0.3), (0.6, 1)], broken=[(0.3, 0.6)]).rate(0, 1)
    assert (rated.rqd_percent, rated.broken_m, rated.count, rated.frequency_per_m) == pytest.approx((70, 0.3, 1, 6))


def test_a_glimpse_between_spoilt_lengths_is_judged_only_if_it_shows_a_break():
    rock = RockMass([0.43], [(0, 1)], unjudged=[(0, 0.2), (0.26, 0.4), (0.46, 0.7)])
    assert rock.judged == [(0.4, 0.46), (0.7, 1)]


def test_a_piece_of_exactly_100_mm_is_sound():
    assert RockMass([10.3, 10.4], [(10, 11)]).rate(10, 11).rqd_percent == pytest.approx(100)


def test_interval_limits_break_no_pieces():
    log = RockMass([0.94, 1.06, 2.0], [(0.5, 2.2)]).log(0.5, 2.2)
    assert [(rated.top_m, rated.bottom_m, rated.count) for rated in log] == [(0.5, 1, 1), (1, 2, 1), (2, 2.2, 1)]
    assert [rated.rqd_percent for rated in log] == pytest.approx([100] * 3)


def test_a_row_is_checked_only_when_all_of_its_rock_is():
    log = RockMass([], [(0.4, 3)], checked=[(0.4, 1.7)]).log(0, 3)
    assert [row.checked for row in log] == [True, False, False]


INTERVALS = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)).map(sorted).map(tuple), max_size=6)


@given(INTERVALS, INTERVALS)
def test_intervals_subtract_as_sets_do(some, taken):
    def cells(intervals):
        return {cell for top, bottom in intervals for cell in range(top, bottom)}

    assert cells(without(some, taken)) == cells(some) - cells(taken)
    assert length_m(merged(some)) == len(cells(some))
