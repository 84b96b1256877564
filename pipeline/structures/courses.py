"""Find the courses that traces take round the hole, on the network's map of lines. Lengths are overview pixels.

A real trace strays far from its plane, and a path with no plane to hold it joins unrelated marks. So each
course starts from a sinusoid, follows the map within a corridor round it, and is scored by what it finds there.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.geometry.sinusoid import slope_terms, terms
from pipeline.records import Array
from pipeline.structures.overview import RADIUS_PX, WIDTH_PX
from pipeline.structures.scoring import TraceEvidence
from pipeline.structures.stacking import ROW_STEP, blurred, sample, stack, waves

STATIONS = 96
X = (np.arange(STATIONS) + 0.5) * WIDTH_PX / STATIONS
TERMS = terms(X, RADIUS_PX)
SLOPES = slope_terms(X, RADIUS_PX)
OFFSETS = np.arange(-16.0, 17.0, dtype=np.float32)  # the corridor, across the trace
MAX_SIDESTEP = 3  # offsets, from one station to the next
# These five were chosen on the development walls.
ARC_POWER = 0.5
SIDESTEP_COST = 0.1
STRAY_COST = 0.0012
MIN_SUPPORT = 0.1
MIN_QUEUED_SCORE = 0.06
GAP_SAY = 0.04  # of a station with nothing on the map, in the fit
MIN_VOTE = 0.05
UNSEEN_WEIGHT = 0.5  # wall that was not seen counts neither for a trace nor fully against it
MAX_CANDIDATES = 96  # in one round, which bounds the time in crushed rock
MAX_ROUNDS = 8
OWN_PX = 3.5  # to each side of a trace, the map is that trace's and no other's
MIN_OWN_SHARE = 0.95  # a course that shares more with a better one is followed again without that part
TRACED = 0.25  # on the map


@dataclass(frozen=True)
class TraceCourse:
    coefficients: Array  # of its sinusoid
    y: Array  # at each of X
    support: Array  # the map there
    strength: float  # the mean of that along its length
    plainness: float  # of two courses that share a line, the plainer keeps it
    score: float


def find_courses(evidence: TraceEvidence, middles: range, known: Iterable[Array] = ()) -> list[TraceCourse]:
    """The courses centred in rows `middles`, the clearest first. `known` are the rows of traces found before."""
    lines, courses = evidence.lines.copy(), []
    for y in known:
        _erase(lines, y)
    for _ in range(MAX_ROUNDS):
        bar = 0.0
        for course in _followed(evidence, lines, _starts(lines, middles)):
            if course.plainness < bar:
                break
            left = sample(lines, X, course.y).sum() / course.support.sum()
            if left >= MIN_OWN_SHARE:
                courses.append(course)
                _erase(lines, course.y)
            else:  # once followed again, it may still be better than those after it
                bar = max(bar, left * course.plainness)
        if not bar:
            break
    return [course for course in courses if course.score >= MIN_QUEUED_SCORE]


def course_through(evidence: TraceEvidence, middles: range, x: float, y: float, reach_px: float) -> TraceCourse | None:
    """The course that passes nearest to a point, within reach. A faint one may not borrow from clearer traces."""
    columns = np.arange(WIDTH_PX) + 0.5
    across = (columns - x + WIDTH_PX / 2) % WIDTH_PX - WIDTH_PX / 2

    def miss_px(course: TraceCourse) -> float:
        rows, support = (np.interp(columns, X, along, period=WIDTH_PX) for along in (course.y, course.support))
        return float(np.hypot(across, rows - y)[support >= TRACED].min(initial=np.inf))

    found = find_courses(evidence, middles)
    if found and miss_px(nearest := min(found, key=miss_px)) <= reach_px:
        return nearest
    lines = evidence.lines.copy()
    for course in found:
        _erase(lines, course.y)
    lines = np.sqrt(lines)  # a person vouches for the trace, so lines that the network barely saw are lifted
    starts = np.column_stack([y - waves() @ terms(np.array(x), RADIUS_PX)[1:], waves()])
    votes = sample(blurred(lines, 2, 2), X, starts @ TERMS.T).mean(axis=1)
    faint = _followed(evidence, lines, starts[np.argsort(-votes, kind="stable")[:MAX_CANDIDATES]])
    return next((course for course in faint if course.strength >= TRACED and miss_px(course) <= reach_px), None)


def _starts(lines: Array, middles: range) -> Array:
    """The best sinusoid at each depth. One that it hides is found in the next round."""
    if lines.max() < TRACED:
        return np.zeros((0, 3))
    votes = stack(blurred(lines, 1.5, 1.5), middles)
    best = votes.max(axis=0)
    peaks = np.flatnonzero((best >= cv2.dilate(best[None], np.ones((1, 3), np.uint8))[0]) & (best > MIN_VOTE))
    peaks = peaks[np.argsort(-best[peaks], kind="stable")[:MAX_CANDIDATES]]
    return np.column_stack([middles.start + (peaks + 0.5) * ROW_STEP, waves()[votes.argmax(axis=0)[peaks]]])


def _followed(evidence: TraceEvidence, lines: Array, coefficients: Array) -> list[TraceCourse]:
    """Follow each sinusoid on `lines`, fit it to what was found, and follow that. The best come first."""
    if not len(coefficients):
        return []
    for _ in range(2):
        y = _best_paths(lines, coefficients)
        support = sample(lines, X, y)
        weighted = TERMS.T * (np.minimum(support[:, None], TRACED) + GAP_SAY)
        coefficients = np.linalg.solve(weighted @ TERMS, weighted @ y[..., None])[..., 0]
    # Weighed by columns alone, two crests would vouch for the long empty flanks between them.
    lengths = np.hypot(1, (np.roll(y, -1, axis=1) - np.roll(y, 1, axis=1)) / (2 * X[1] - 2 * X[0])) ** ARC_POWER
    weights = lengths * np.maximum(sample(evidence.seen, X, y), UNSEEN_WEIGHT + (1 - UNSEEN_WEIGHT) * support)
    strengths = np.average(support, 1, weights)
    plainness, scores = evidence.judge(X, y, support, weights, _scales(coefficients))
    return [
        TraceCourse(coefficients[k], y[k], support[k], float(strengths[k]), float(plainness[k]), float(scores[k]))
        for k in np.argsort(-plainness, kind="stable")
        if strengths[k] >= MIN_SUPPORT
    ]


def _scales(coefficients: Array) -> Array:
    """How far down the hole a step across the trace is, at each station. Crests get some of their flanks' room."""
    squares = (coefficients @ SLOPES.T) ** 2
    return np.asarray(np.sqrt(1 + (squares + squares.mean(axis=1, keepdims=True)) / 2))


def _best_paths(lines: Array, coefficients: Array) -> Array:
    """Viterbi's path through each corridor. It goes round more than once, so that its ends meet."""
    middles, scales, count = coefficients @ TERMS.T, _scales(coefficients), len(coefficients)
    gains = sample(lines, X[:, None], middles[..., None] + scales[..., None] * OFFSETS) - STRAY_COST * OFFSETS**2
    gains = np.ascontiguousarray(gains.transpose(1, 2, 0))
    steps, lead = np.arange(-MAX_SIDESTEP, MAX_SIDESTEP + 1), STATIONS // 4
    costs = (SIDESTEP_COST * np.abs(steps) ** 1.5).astype(np.float32)[:, None]
    totals = np.full((STATIONS + 2 * lead + 1, len(OFFSETS) + 2 * MAX_SIDESTEP, count), -np.inf, np.float32)
    inside = np.s_[MAX_SIDESTEP:-MAX_SIDESTEP]
    totals[0, inside] = 0
    before = np.lib.stride_tricks.sliding_window_view(totals, len(OFFSETS), axis=1).swapaxes(2, 3)
    for k in range(STATIONS + 2 * lead):
        totals[k + 1, inside] = (before[k] - costs[..., None]).max(axis=0) + gains[(k - lead) % STATIONS]
    places, each = np.empty((len(totals), count), int), np.arange(count)
    places[-1] = totals[-1].argmax(axis=0)
    for k in range(len(totals) - 2, lead, -1):
        places[k] = places[k + 1] + steps[(totals[k][places[k + 1] + steps[:, None], each] - costs).argmax(axis=0)]
    offsets = OFFSETS[places[lead + 1 : lead + 1 + STATIONS].T - MAX_SIDESTEP]
    offsets = (np.roll(offsets, 1, axis=1) + 2 * offsets + np.roll(offsets, -1, axis=1)) / 4
    return np.asarray(middles + scales * offsets)


def _erase(lines: Array, y: Array) -> None:
    points = np.column_stack([np.r_[X[-1] - WIDTH_PX, X, X[0] + WIDTH_PX], np.r_[y[-1], y, y[0]]]) - 0.5
    cv2.polylines(lines, [np.round(points * 8).astype(np.int32)], False, 0, round(2 * OWN_PX), shift=3)
