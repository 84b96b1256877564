"""Turn a course on the overview into a measured plane: its type, its real trace, its aperture and its roughness."""

import math
from dataclasses import replace

import numpy as np

from pipeline.cracks import polylines
from pipeline.cracks.surface import Surface
from pipeline.cracks.width import measure_across
from pipeline.geology.roughness import STEP_MM, jrc, resolves_roughness, z2
from pipeline.geometry.sinusoid import MAD_TO_SD, Fit, Sinusoid, correlation_length, fit_sinusoid
from pipeline.records import Array, Plane
from pipeline.structures.appearance import Appearance
from pipeline.structures.courses import TRACED, TraceCourse, X
from pipeline.structures.overview import WIDTH_PX, OverviewWindow
from pipeline.structures.stacking import sample

MAX_STATIONS = 600  # along one trace, which bounds the time that a steep one in a wide hole takes
TRACE_POINTS = 180  # that are stored
PROFILE_PX = np.arange(-14, 14.1, 0.5)  # across a trace on the overview
BLUR_PX = 1.5  # the width on the overview of a line that has none
OPEN_REACH_PX = np.arange(-60, 61)
ROUGH_PX = 1.2  # of the overview, for a trace's scatter about its plane
MIN_CENTRED_SHARE = 0.6  # of a trace, for the full-size wall to be trusted over the overview
WIDTH_SD_PER_RESOLUTION = 0.3
MAX_EDGE_MM = 1.5 * STEP_MM
MIN_SHARP_CONTRAST = 5.0  # over the rock's grain


def measure_plane(course: TraceCourse, window: OverviewWindow, surface: Surface) -> Plane:
    """The overview says where the trace is to a pixel or so. The full-size wall then says exactly, if it can."""
    pitch = surface.width / WIDTH_PX
    start = Sinusoid((course.coefficients + np.array([window.first_row, 0, 0])) * pitch, surface.radius)
    length_mm = surface.width / math.sqrt(start.cos_dip)
    x, edges = start.stations(max(STEP_MM, surface.resolution, length_mm / MAX_STATIONS))
    y = (np.interp(x / pitch, X, course.y, period=WIDTH_PX) + window.first_row) * pitch
    support = np.interp(x / pitch, X, course.support, period=WIDTH_PX)
    traced = polylines.majority(support >= min(TRACED, np.quantile(support, 0.75) / 2), 2, ring=True)
    traced = traced if traced.sum() >= 8 else np.ones_like(traced)
    points, directions = np.column_stack([x, y]), start.directions(x)
    coarse_mm = _width_px(course, window) * pitch
    centres, widths, centred, sharp = _centred(surface, points[traced], directions[traced], coarse_mm, pitch)
    exact = centred.mean() >= MIN_CENTRED_SHARE
    if exact:
        points[np.flatnonzero(traced)[centred]] = centres[centred]
        fit = fit_sinusoid(centres[centred], start, surface.resolution / 2)
        apertures = (widths / directions[traced, 0])[centred] * fit.sinusoid.cos_dip  # across the plane
        aperture_mm = float(np.median(apertures))
        spread = MAD_TO_SD * float(np.median(np.abs(apertures - aperture_mm)))
        scatter = spread * math.sqrt(correlation_length(apertures - aperture_mm) / len(apertures))
        aperture_sd_mm = math.hypot(scatter, WIDTH_SD_PER_RESOLUTION * surface.resolution)
    else:
        fit = fit_sinusoid(points[traced], start, max(pitch, surface.resolution) / 2)
        aperture_mm = coarse_mm * fit.sinusoid.cos_dip / float(np.median(directions[traced, 0]))
        aperture_sd_mm = max(pitch, aperture_mm / 4)
    if not exact or fit.roughness > ROUGH_PX * pitch:  # leaving out strays or faint parts would tilt its plane
        fit = replace(fit, sinusoid=start)
    coverage = float(np.diff(edges) @ traced / edges[-1])
    fracture, vein = (sample(window.layer(name), X, course.y).sum() for name in ("fracture", "vein"))
    plane = replace(
        plane_of(fit, coverage),
        aperture_mm=aperture_mm,
        aperture_sd_mm=aperture_sd_mm,
        traced_deg=_arcs_deg(edges, traced),
        score=round(course.score, 3),
        kind="vein" if vein > fracture else "fracture",
        trace=_stored(points, surface),
    )
    if not exact or not sharp or not resolves_roughness(surface.resolution):
        return plane
    slope = z2(_profile(fit.sinusoid, centres[centred]))
    return replace(plane, z2=slope, jrc=jrc(slope), roughness_step_mm=STEP_MM) if math.isfinite(slope) else plane


def plane_of(fit: Fit, coverage: float) -> Plane:
    """With its deviations, and no aperture."""
    sinusoid, covariance = fit.sinusoid, fit.covariance / coverage**2  # a short arc hides more of the roughness
    outward = np.array([0, math.cos(sinusoid.deepest), math.sin(sinusoid.deepest)])
    sideways = np.array([0, -outward[2], outward[1]])
    return Plane(
        depth_m=sinusoid.depth / 1000,
        amplitude_mm=sinusoid.amplitude,
        deepest_deg=math.degrees(sinusoid.deepest) % 360,
        aperture_mm=math.nan,
        coverage=min(coverage, 1.0),
        traced_deg=[(0, 360)],
        depth_sd_mm=math.sqrt(covariance[0, 0]),
        amplitude_sd_mm=math.sqrt(outward @ covariance @ outward),
        deepest_sd_deg=math.degrees(math.atan2(math.sqrt(sideways @ covariance @ sideways), sinusoid.amplitude)),
    )


def _width_px(course: TraceCourse, window: OverviewWindow) -> float:
    """Across the trace, on the overview: of the opening, or else of what differs in colour from the rock."""
    directions = Sinusoid(course.coefficients, WIDTH_PX / math.tau).directions(X)
    opened = sample(window.layer("open"), X[:, None], course.y[:, None] + OPEN_REACH_PX) > 0.5
    middle = len(OPEN_REACH_PX) // 2
    if opened[:, middle].mean() > 0.5:
        heights = sum(side.cumprod(axis=1).sum(axis=1) for side in (opened[:, middle:], opened[:, middle - 1 :: -1]))
        return float(np.median(heights * directions[:, 0]))
    across = polylines.normals(directions)
    x, y = X[:, None] + across[:, :1] * PROFILE_PX, course.y[:, None] + across[:, 1:] * PROFILE_PX
    profile = np.average(sample(window.picture, x, y), axis=0, weights=course.support + 1e-3)
    unlike = np.linalg.norm(profile - np.median(np.vstack([profile[:8], profile[-8:]]), axis=0), axis=1)
    near = np.flatnonzero(np.abs(PROFILE_PX) <= 2)
    peak = near[unlike[near].argmax()]
    [(first, stop)] = [run for run in polylines.runs(unlike >= unlike[peak] / 2) if run[0] <= peak < run[1]]
    blurred_px = (stop - first) * (PROFILE_PX[1] - PROFILE_PX[0])
    return math.sqrt(max(blurred_px**2 - BLUR_PX**2, 0.5**2))


def _centred(
    surface: Surface, points: Array, directions: Array, width_mm: float, pitch: float
) -> tuple[Array, Array, Array, bool]:
    """At each point on the full-size wall: the trace's centre, its width, and whether it stands out there.

    Last, whether it is sharp. Blur hides a trace's roughness, and the rock's grain invents some for a faint one.
    """
    rough = Appearance.of(surface, points, directions, width_mm / 2, pitch)
    if not rough.stands_out:
        return points, np.zeros(len(points)), np.zeros(len(points), bool), False
    found, centres = rough.look_along(surface, points, directions)
    half_width = max(rough.width / 2, surface.resolution)
    sections = measure_across(surface, centres, directions, half_width, polarity=rough.polarity)
    sharp = np.median(sections.edge_widths) <= MAX_EDGE_MM and rough.contrast >= MIN_SHARP_CONTRAST * rough.texture
    return sections.centres, sections.widths, found, bool(sharp)


def _profile(sinusoid: Sinusoid, points: Array) -> Array:
    """Rows of the distance along the ellipse in which the plane cuts the wall, and the height above the plane."""
    x = np.linspace(0, math.tau * sinusoid.radius, 721)
    along = polylines.distances_along(np.column_stack([x, sinusoid.y(x)]))
    return np.column_stack([np.interp(points[:, 0] % x[-1], x, along), sinusoid.distances(points)])


def _stored(points: Array, surface: Surface) -> list[tuple[float, float]]:
    points = points[:: math.ceil(len(points) / TRACE_POINTS)]
    angles_deg = np.maximum.accumulate((points[:, 0] / surface.width * 360).clip(0, 360))
    return list(zip((points[:, 1] / 1000).round(5).tolist(), angles_deg.round(2).tolist(), strict=True))


def _arcs_deg(edges: Array, traced: Array) -> list[tuple[float, float]]:
    """An arc across 0° ends at a smaller angle than it starts. A whole ring is (0, 360)."""
    angles = np.round(edges / edges[-1] * 360, 1).tolist()
    arcs = [(angles[start], angles[stop]) for start, stop in polylines.runs(traced)]
    if len(arcs) > 1 and traced[0] and traced[-1]:
        return [*arcs[1:-1], (arcs[-1][0], arcs[0][1])]
    return arcs
