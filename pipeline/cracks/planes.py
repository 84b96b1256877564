"""Planes from traces: each proposed sinusoid is fitted to the mask, followed on the image, and then judged."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.cracks import polylines
from pipeline.cracks.appearance import Appearance
from pipeline.cracks.branches import Branch
from pipeline.cracks.proposals import ALIGNED, MIN_SUPPORT, Marks, propose
from pipeline.cracks.sinusoid import MAD_TO_SD, Fit, Sinusoid, correlation_length, fit_sinusoid
from pipeline.cracks.surface import Surface
from pipeline.cracks.tracing import SPACING_CELLS
from pipeline.cracks.width import measure_across
from pipeline.records import Array, Plane

TOLERANCE_MM, TOLERANCE_PER_DIAMETER = 1.5, 0.02  # how far a rough trace may stray from its plane
STRAY_SDS = 3.5
MIN_RUN_POINTS = 6  # shorter contacts are other cracks crossing
SETTLING_ROUNDS = 3
FOLLOWING_ROUNDS = 4
WORTHWHILE_GAIN = 0.05  # of coverage, for following the trace once more
GAP_MEMORY_POINTS = 12  # how far into a gap a trace is expected to keep its distance from the plane
# Three numbers fit almost any short arc, so the less is traced, the smoother it must be.
COVERAGES = (0.33, 0.55, 0.85)
ROUGHNESS_PER_TOLERANCE = (0.15, 0.35, 1.0)
CLUTTER_WEIGHT, MAX_CLUTTER = 0.5, 2.0
MIN_TRACED_POINTS = 50
MAX_STRAY_POINTS = 40
SURE_COVERAGE = 0.7
MIN_BEND = 3.0  # below that coverage, how much worse a straight line must fit
WIDTH_SD_PER_RESOLUTION = 0.3


@dataclass(frozen=True)
class _Followed:
    """A sinusoid cut into stations of equal length, with what was found at each."""

    fit: Fit
    edges: Array
    traced: Array
    centres: Array  # of the traced stations
    half_width: float

    @property
    def coverage(self) -> float:
        return float(np.diff(self.edges) @ self.traced / self.edges[-1])


def find_planes(
    surface: Surface, branches: list[Branch], seed_y: tuple[float, float], known: list[Plane]
) -> list[Plane]:
    """The planes that have some trace between two depths, other than those already known."""
    if not branches:
        return []
    marks, tolerance = Marks.of(branches), tolerance_mm(surface)
    for plane in known:
        marks = marks[~_on_curve(marks, Sinusoid.of_plane(plane, surface.radius), tolerance)]
    if not len(marks.points):
        return []
    planes, tried = [], list[Sinusoid]()
    for candidate in propose(marks, surface.radius, _spacing(surface), tolerance, seed_y):
        settled = _settle(surface, marks, candidate)
        if settled is None or any(_same(settled[0].sinusoid, other, surface.cell) for other in tried):
            continue
        tried.append(settled[0].sinusoid)
        followed = _follow(surface, marks, *settled)
        if followed and _is_plane(surface, followed, marks):
            planes.append(_measure(surface, followed))
            marks = marks[~_on_curve(marks, followed.fit.sinusoid, _reach(surface, followed.fit) + followed.half_width)]
    return planes


def tolerance_mm(surface: Surface) -> float:
    return TOLERANCE_MM + TOLERANCE_PER_DIAMETER * 2 * surface.radius


def _spacing(surface: Surface) -> float:
    return SPACING_CELLS * surface.cell


def _reach(surface: Surface, fit: Fit) -> float:
    """How far from this plane its own trace may lie."""
    return min(STRAY_SDS * fit.roughness + 2 * surface.cell, 1.5 * tolerance_mm(surface))


def _same(first: Sinusoid, second: Sinusoid, within: float) -> bool:
    return bool(np.abs(first.coefficients - second.coefficients).max() * first.cos_dip < within)


def _on_curve(marks: Marks, sinusoid: Sinusoid, reach: float) -> Array:
    return np.abs(sinusoid.distances(marks.points)) < reach


def _supporting(marks: Marks, sinusoid: Sinusoid, reach: float) -> Marks:
    """The marks that run along the curve for some way."""
    near = np.flatnonzero(_on_curve(marks, sinusoid, reach))
    aligned = np.abs((sinusoid.directions(marks.points[near, 0]) * marks.directions[near]).sum(axis=1)) > ALIGNED
    runs = np.cumsum((np.diff(near, prepend=-1) != 1) | (np.diff(marks.owners[near], prepend=-1) != 0))
    aligned_count = np.bincount(runs, aligned)
    along = (aligned_count >= MIN_RUN_POINTS) & (2 * aligned_count > np.bincount(runs))
    return marks[near[along[runs]]]


def _settle(surface: Surface, marks: Marks, sinusoid: Sinusoid) -> tuple[Fit, Marks] | None:
    """Fit the candidate to the marks along it, until they are the marks along the fit."""
    reach = tolerance_mm(surface)
    for _ in range(SETTLING_ROUNDS):
        support = _supporting(marks, sinusoid, reach)
        if np.abs(support.directions[:, 0]).sum() * _spacing(surface) < MIN_SUPPORT * surface.width:
            return None
        fit = fit_sinusoid(support.points, sinusoid, surface.resolution / 2)
        if _same(fit.sinusoid, sinusoid, surface.resolution):
            break
        sinusoid, reach = fit.sinusoid, _reach(surface, fit)
    return fit, support


def _follow(surface: Surface, marks: Marks, fit: Fit, support: Marks) -> _Followed | None:
    """Look on the image for the parts of the trace that the mask lacks. Each find sharpens the next search."""
    slack = surface.cell + fit.roughness
    half_width = float(np.median(support.half_widths))
    appearance = Appearance.of(surface, support.points, support.directions, half_width, slack)
    if not appearance.stands_out:
        return None
    followed, known = None, support.points
    for _ in range(FOLLOWING_ROUNDS):
        x, edges = fit.sinusoid.stations(_spacing(surface))
        points, traced = _expected(
            fit.sinusoid, x, edges, _supporting(marks, fit.sinusoid, _reach(surface, fit)).points
        )
        gaps = np.flatnonzero(~traced)
        if len(gaps):
            guesses = _expected(fit.sinusoid, x, edges, known)[0][gaps]
            traced[gaps], points[gaps] = appearance.look_along(surface, guesses, fit.sinusoid.directions(x[gaps]))
        known = points[traced]
        if len(known) < MIN_RUN_POINTS:
            return None
        fit = fit_sinusoid(known, fit.sinusoid, surface.resolution / 2)
        before = followed.coverage if followed else 1 - len(gaps) / len(x)
        followed = _Followed(fit, edges, polylines.majority(traced, 2, ring=True), known, half_width)
        if not before + WORTHWHILE_GAIN < followed.coverage < 1 - WORTHWHILE_GAIN:
            break
    return followed


def _expected(sinusoid: Sinusoid, x: Array, edges: Array, known: Array) -> tuple[Array, Array]:
    """Where the trace should be at each station, given some of its points, and which stations have one."""
    on_curve = np.column_stack([x, sinusoid.y(x)])
    if not len(known):
        return on_curve, np.zeros(len(x), bool)
    # A point belongs to the station across the trace from it, which on a steep flank is not the one above it.
    directions = sinusoid.directions(known[:, 0])
    below = known[:, 1] - sinusoid.y(known[:, 0])
    feet = (known[:, 0] + below * directions[:, 0] * directions[:, 1]) % edges[-1]
    places, stations = np.interp(feet, edges, np.arange(len(edges))) - 0.5, np.arange(len(x))
    offsets = np.interp(stations, places, below * directions[:, 0], period=len(x))
    ring = np.sort(np.concatenate([places - len(x), places, places + len(x)]))
    following = np.searchsorted(ring, stations)
    apart = np.minimum(ring[following] - stations, stations - ring[following - 1])
    offsets *= np.exp(-np.maximum(apart - 1, 0) / GAP_MEMORY_POINTS)
    return on_curve + polylines.normals(sinusoid.directions(x)) * offsets[:, None], apart <= 1


def _loyalty(surface: Surface, fit: Fit, marks: Marks) -> float:
    """How well the traces along the curve keep to it. Those that line up by chance go their own way again."""
    support = _supporting(marks, fit.sinusoid, _reach(surface, fit))
    owners, on = np.unique(support.owners, return_counts=True)
    off = np.minimum(np.bincount(marks.owners)[owners] - on, MAX_STRAY_POINTS)
    return float(on.sum() / max(on.sum() + off.sum(), 1))


def _clutter(surface: Surface, fit: Fit, marks: Marks) -> float:
    """The length of other traces round the curve, in diameters, on a square of wall one diameter across."""
    diameter, sinusoid = 2 * surface.radius, fit.sinusoid
    half_height = sinusoid.amplitude + diameter
    others = (np.abs(marks.points[:, 1] - sinusoid.depth) < half_height) & ~_on_curve(
        marks, sinusoid, _reach(surface, fit)
    )
    return float(others.sum() * _spacing(surface) * diameter / (2 * half_height * surface.width))


def _is_plane(surface: Surface, followed: _Followed, marks: Marks) -> bool:
    """The more room there is for chance, the closer the trace must keep to the curve."""
    coverage, fit = followed.coverage, followed.fit
    if coverage < COVERAGES[0] or len(followed.centres) < MIN_TRACED_POINTS:
        return False
    allowed = np.interp(coverage, COVERAGES, ROUGHNESS_PER_TOLERANCE) * tolerance_mm(surface)
    allowed *= _loyalty(surface, fit, marks) ** 2
    allowed /= 1 + CLUTTER_WEIGHT * min(_clutter(surface, fit, marks), MAX_CLUTTER)
    vagueness = max(followed.half_width - 2 * surface.cell, 0)  # of a wide fracture's middle
    if fit.roughness > allowed + vagueness + surface.resolution / 4:
        return False
    return coverage >= SURE_COVERAGE or _bend(surface, followed) > MIN_BEND * max(fit.roughness, surface.resolution)


def _bend(surface: Surface, followed: _Followed) -> float:
    """How far the traced parts lie from one straight line on the wall, such as a scratch or a drill mark."""
    points = followed.centres[np.argsort(followed.centres[:, 0] % surface.width)]
    points[:, 0] %= surface.width
    widest_gap = int(np.diff(points[:, 0], prepend=points[-1, 0] - surface.width).argmax())
    points[:widest_gap, 0] += surface.width
    return math.sqrt(max(np.linalg.eigvalsh(np.cov(points.T))[0], 0))


def _measure(surface: Surface, followed: _Followed) -> Plane:
    sinusoid, covariance = followed.fit.sinusoid, followed.fit.covariance
    directions = sinusoid.directions(followed.centres[:, 0])
    widths = measure_across(surface, followed.centres, directions, followed.half_width).widths
    apertures = widths / directions[:, 0] * sinusoid.cos_dip  # across the trace, along the hole, across the plane
    aperture = float(np.median(apertures))
    spread = MAD_TO_SD * float(np.median(np.abs(apertures - aperture)))
    scatter = spread * math.sqrt(correlation_length(apertures - aperture) / len(apertures))
    outward = np.array([0, math.cos(sinusoid.deepest), math.sin(sinusoid.deepest)])
    sideways = np.array([0, -outward[2], outward[1]])
    return Plane(
        depth_m=sinusoid.depth / 1000,
        amplitude_mm=sinusoid.amplitude,
        deepest_deg=math.degrees(sinusoid.deepest) % 360,
        aperture_mm=aperture,
        coverage=min(followed.coverage, 1.0),
        traced_deg=_arcs_deg(followed),
        depth_sd_mm=math.sqrt(covariance[0, 0]),
        amplitude_sd_mm=math.sqrt(outward @ covariance @ outward),
        deepest_sd_deg=math.degrees(math.atan2(math.sqrt(sideways @ covariance @ sideways), sinusoid.amplitude)),
        aperture_sd_mm=math.hypot(scatter, WIDTH_SD_PER_RESOLUTION * surface.resolution),
    )


def _arcs_deg(followed: _Followed) -> list[tuple[float, float]]:
    """An arc across 0° ends at a smaller angle than it starts. A whole ring is (0, 360)."""
    angles = np.round(followed.edges / followed.edges[-1] * 360, 1).tolist()
    arcs = [(angles[start], angles[stop]) for start, stop in polylines.runs(followed.traced)]
    if len(arcs) > 1 and followed.traced[0] and followed.traced[-1]:
        return [*arcs[1:-1], (arcs[-1][0], arcs[0][1])]
    return arcs
