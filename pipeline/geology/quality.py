"""Fracture frequency and image RQD, over the length of wall that can be judged."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import itemgetter

import numpy as np

from pipeline.geology.intervals import ROUNDING_M, Interval, length_m, merged, within, without
from pipeline.records import Array

SOUND_PIECE_M = 0.1  # Deere's definition
BROKEN_PIECE_M = 0.05  # broken rock is counted as pieces of this length, half the shortest sound one
MIN_JUDGED_SHARE = 0.5  # of a row of the log; a smaller part does not speak for the rest
MAX_UNCHECKED_M = 0.01  # depths are typed to the centimetre


@dataclass(frozen=True)
class RockQuality:
    """Frequency and RQD are NaN where the wall cannot be judged. Until it is `checked`, RQD is an upper bound."""

    top_m: float
    bottom_m: float
    seen_m: float
    count: int
    frequency_per_m: float
    weighted_frequency_per_m: float
    rqd_percent: float
    judged_m: float
    broken_m: float
    checked: bool


class RockMass:
    """What a hole shows of its rock, ready to be rated over any interval.

    `breaks_m` are the depths at which natural fractures cut the axis, and `weights` their Terzaghi weights.
    `seen` is the open rock that was imaged, and `unjudged` the part of it that is too poor to pick.
    `broken` rock is judged whether or not it was seen, since a cavity is dark.
    """

    def __init__(
        self,
        breaks_m: Sequence[float],
        seen: Sequence[Interval],
        weights: Sequence[float] | None = None,
        broken: Sequence[Interval] = (),
        unjudged: Sequence[Interval] = (),
        checked: Sequence[Interval] = (),
    ) -> None:
        self._breaks_m = np.asarray(breaks_m, float)
        self._weights = np.ones(len(breaks_m)) if weights is None else np.asarray(weights, float)
        self._seen, self._broken = merged(seen), merged(broken)
        cuts = np.sort(self._breaks_m)
        # A glimpse too short to hold a sound piece says nothing, unless it shows a break.
        self.judged = [
            (top, bottom)
            for top, bottom in merged([*without(seen, unjudged), *broken])
            if _sound_pieces([top, bottom])
            or np.ptp(np.searchsorted(cuts, [top, bottom]))
            or within(self._broken, top, bottom)
        ]
        self._unchecked = without(self.judged, checked)
        self._checked = merged(checked)
        self._sound = [
            piece
            for top, bottom in without(self.judged, broken)
            for piece in _sound_pieces([top, *cuts[slice(*np.searchsorted(cuts, [top, bottom]))].tolist(), bottom])
        ]

    def rate(self, top_m: float, bottom_m: float) -> RockQuality:
        """A piece that crosses a limit is judged by its whole length, so the limits make no false breaks."""
        judged, broken = within(self.judged, top_m, bottom_m), within(self._broken, top_m, bottom_m)
        counted = self._inside(judged)
        count, weighted = int(counted.sum()), float(self._weights[counted].sum())
        unpicked = max(0.0, length_m(broken) / BROKEN_PIECE_M - float(self._inside(broken).sum()))
        judged_m = length_m(judged)
        per_m = 1 / judged_m if judged_m else math.nan
        first = bisect_right(self._sound, top_m, key=itemgetter(1))
        sound = within(self._sound[first : bisect_left(self._sound, bottom_m, key=itemgetter(0))], top_m, bottom_m)
        unchecked_m = length_m(within(self._unchecked, top_m, bottom_m))
        return RockQuality(
            top_m=top_m,
            bottom_m=bottom_m,
            seen_m=length_m(within(self._seen, top_m, bottom_m)),
            count=count,
            frequency_per_m=(count + unpicked) * per_m,
            weighted_frequency_per_m=(weighted + unpicked) * per_m,
            rqd_percent=100 * length_m(sound) * per_m,
            judged_m=judged_m,
            broken_m=length_m(broken),
            checked=unchecked_m <= MAX_UNCHECKED_M and bool(within(self._checked, top_m, bottom_m)),
        )

    def log(
        self, top_m: float, bottom_m: float, step_m: float = 1.0, rock_top_m: float = -math.inf
    ) -> list[RockQuality]:
        """Rate the hole in rows that end at whole multiples of `step_m`. Above `rock_top_m` is casing."""
        rows = []
        for step in range(math.floor(top_m / step_m + ROUNDING_M), math.ceil(bottom_m / step_m - ROUNDING_M)):
            row = self.rate(max(top_m, step * step_m), min(bottom_m, (step + 1) * step_m))
            least_m = MIN_JUDGED_SHARE * (row.bottom_m - max(row.top_m, rock_top_m))
            # A sliver at the wall's end is too short to show a sound piece, unless it is seen to be broken.
            if row.judged_m < max(least_m, 0 if row.broken_m else SOUND_PIECE_M) - ROUNDING_M:
                row = replace(row, frequency_per_m=math.nan, weighted_frequency_per_m=math.nan, rqd_percent=math.nan)
            rows.append(row)
        return rows

    def _inside(self, intervals: Sequence[Interval]) -> Array:
        return np.asarray(np.searchsorted(np.ravel(intervals), self._breaks_m, side="right") % 2 == 1)


def _sound_pieces(cuts_m: list[float]) -> list[Interval]:
    pieces = pairwise(cuts_m)
    return [(top, bottom) for top, bottom in pieces if bottom - top >= SOUND_PIECE_M - ROUNDING_M]
