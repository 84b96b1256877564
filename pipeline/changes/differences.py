"""What is new, longer or wider on one wall than on another.

Each trace is looked for on the other wall's image, so a crack that the classifier caught only once is not new.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from typing import Literal

import numpy as np

from pipeline.cracks import polylines
from pipeline.cracks.branches import Branch, strokes
from pipeline.cracks.surface import Surface
from pipeline.cracks.tracing import to_points
from pipeline.cracks.width import measure_across
from pipeline.geometry.sinusoid import Sinusoid
from pipeline.records import Array, AxialPair, Crack, Plane
from pipeline.structures import axial

SLACK_CELLS = 1.5  # for what the alignment leaves
VOTE_SPAN = 4
DIRECTION_SPAN = 3
ALIGNED = np.cos(np.radians(30))
ABSENT_BELOW = 0.45  # of the contrast that the crack would have had
MIN_CONTRAST = 12.0  # grey levels
MIN_STRETCH_CELLS = 20
MIN_NEW_CELLS = 40
MIN_WIDER_CELLS = 80
NEW_SHARE = 0.7  # of a trace's length; with less, it has only grown
WIDER_MM = 0.25
WIDER_SHARE = 0.3
WIDER_LENGTH_SHARE = 0.3

Kind = Literal["new", "longer", "wider"]


@dataclass(frozen=True)
class OtherWall:
    """The wall to look on. Both functions take points of the wall that has the traces."""

    surface: Surface
    locate: Callable[[Array], Array]
    clarity: Callable[[Array], Array]  # its contrast against that wall's, up to 1; 0 where they cannot be compared


@dataclass(frozen=True)
class WallChange:
    kind: Kind
    lines: list[Array]  # the points that changed
    length_mm: float
    width_mm: float
    earlier_width_mm: float  # NaN unless wider
    shape: Plane | AxialPair | None  # None for any other crack


@dataclass(frozen=True)
class _Examined:
    """Part of a trace, point by point. Where neither `new` nor `old` holds, the other wall cannot tell."""

    samples: Array  # as a branch's, then the width on the other wall
    new: Array
    old: Array
    wider: Array

    def __getitem__(self, part: slice) -> "_Examined":
        return _Examined(self.samples[part], self.new[part], self.old[part], self.wider[part])


class SoughtLine:
    """A line on one wall, to be looked for on the other."""

    def __init__(self, surface: Surface, points: Array, max_width: float, other: OtherWall) -> None:
        self.top = points[[points[:, 1].argmin()]]
        self.examine = cache(partial(_examine, surface, points, max_width, other))


class ChangeSearch:
    """For the changes from the other wall to this one."""

    def __init__(self, surface: Surface, cracks: Sequence[Crack], planes: Sequence[Plane], other: OtherWall) -> None:
        self._surface, self._planes, self._other = surface, planes, other
        lines = [(number, line.points) for number, crack in enumerate(cracks) for line in _lines(crack, surface)]
        lines.sort(key=lambda numbered: numbered[1][:, 1].min())
        self._of_cracks = [(n, SoughtLine(surface, points, cracks[n].max_width_mm, other)) for n, points in lines]
        self._of_planes = [_along_trace(surface, plane, other) for plane in planes]

    @property
    def traces(self) -> list[SoughtLine]:
        """Reading the walls is most of the work, so examine these in order of depth before asking for `changes`."""
        return [*(trace for _, trace in self._of_cracks), *chain.from_iterable(self._of_planes)]

    def changes(self) -> list[WallChange]:
        """From the top down."""
        surface, planes = self._surface, self._planes
        on_planes, loose = _split_by_plane(surface, [(n, trace.examine()) for n, trace in self._of_cracks], planes)
        changes = []
        for index, (plane, traces) in enumerate(zip(planes, self._of_planes, strict=True)):
            # On rough rock the detector follows a fracture further than the classifier's cracks do.
            parts = max(on_planes[index], [trace.examine() for trace in traces], key=_compared)
            changes += _changes(surface, parts, plane)
        changes += _off_planes(surface, loose, self._other)
        return sorted(changes, key=lambda change: min(line[:, 1].min() for line in change.lines))


def _off_planes(surface: Surface, loose: list[tuple[int, _Examined]], other: OtherWall) -> list[WallChange]:
    changes = []
    fresh = axial.axial_stretches(stretch for _, part in loose for stretch in _stretches(surface, part, part.new))
    fresh_wings = [_without_old_ends(surface, wing, other) for wing in axial.find_wings(surface, fresh)]
    pairs = axial.pair_up(sorted(fresh_wings, key=lambda wing: wing.top), surface.radius)
    pair_changes = [_pair_change(surface, wings, [part for _, part in loose]) for wings in pairs]
    wings = [wing for pair in pairs for wing in pair]
    wholly_new = defaultdict(list)
    for number, part in loose:
        part.new[_near(surface, part.samples, wings)] = False
        if part.new.sum() > NEW_SHARE * (part.new | part.old).sum():
            wholly_new[number].append(part)
        else:
            changes += _changes(surface, [part], None)
    changes += [change for parts in wholly_new.values() for change in _changes(surface, parts, None)]
    return changes + pair_changes


def _lines(crack: Crack, surface: Surface) -> list[Branch]:
    branches = []
    for polyline in crack.branches:
        points = polylines.resample(to_points(polyline, surface.radius), surface.spacing)
        branches.append(Branch(0, 0, np.column_stack([points, np.full(len(points), crack.width_mm / 2)])))
    return strokes(branches, surface)


def _along_trace(surface: Surface, plane: Plane, other: OtherWall) -> list[SoughtLine]:
    """The stretches of a plane's real trace that were seen. Bedding has no aperture, and cannot be new."""
    if not len(plane.trace) or not plane.aperture_mm > 0:
        return []
    points = polylines.resample(to_points(np.array(plane.trace), surface.radius), surface.spacing)
    seen = polylines.runs(plane.traced_at(np.degrees(points[:, 0] / surface.radius)))
    widest = 2 * max(plane.aperture_mm, surface.cell)
    return [SoughtLine(surface, points[start:stop], widest, other) for start, stop in seen if stop - start > VOTE_SPAN]


def _compared(parts: list[_Examined]) -> int:
    return sum(int((part.new | part.old).sum()) for part in parts)


def _examine(surface: Surface, points: Array, max_width: float, other: OtherWall) -> _Examined:
    directions = polylines.tangents(points, DIRECTION_SPAN)
    # Knowing the line's own width keeps the search close, where there is less rock to mistake for it.
    rough_widths = measure_across(surface, points, directions, max_width / 2).widths
    half_widths = (polylines.running_median(rough_widths, VOTE_SPAN) + surface.cell) / 2
    slack, there = SLACK_CELLS * surface.cell, other.locate(points)
    own = measure_across(surface, points, directions, half_widths, slack)
    others = measure_across(other.surface, there, directions, half_widths, slack, own.polarities)
    contrasts, other_contrasts, widths, other_widths = (
        polylines.running_median(values, VOTE_SPAN)
        for values in (own.contrasts, others.contrasts, own.widths, others.widths)
    )
    resolution = max(surface.resolution, other.surface.resolution)
    expected = contrasts * other.clarity(points) * np.hypot(widths, surface.resolution) / np.hypot(widths, resolution)
    comparable = (expected > MIN_CONTRAST) & surface.seen_at(points) & other.surface.seen_at(there)
    # A hairline that has opened was far fainter, but if it was masked, it was there.
    present = (other_contrasts > ABSENT_BELOW * expected) | other.surface.masked_at(there)
    present = polylines.majority(present, VOTE_SPAN)
    grown = widths - other_widths > np.maximum(WIDER_SHARE * other_widths, max(WIDER_MM, resolution))
    old = comparable & present
    samples = np.column_stack([points, half_widths, widths, other_widths])
    return _Examined(samples, comparable & ~present, old, old & polylines.majority(grown, VOTE_SPAN))


def _split_by_plane(
    surface: Surface, examined: list[tuple[int, _Examined]], planes: Sequence[Plane]
) -> tuple[dict[int, list[_Examined]], list[tuple[int, _Examined]]]:
    """The parts that lie along each plane, and the rest with their cracks' numbers."""
    tolerance = axial.STRAY_DIAMETERS * 2 * surface.radius
    depths, reaches = np.array([(plane.depth_m * 1000, plane.amplitude_mm) for plane in planes]).reshape(-1, 2).T
    on_planes: dict[int, list[_Examined]] = defaultdict(list)
    loose = []
    for number, line in examined:
        x, y = line.samples[:, :2].T
        directions, free = polylines.tangents(line.samples, DIRECTION_SPAN), np.ones(len(x), bool)
        within_reach = (depths + reaches + tolerance > y.min()) & (depths - reaches - tolerance < y.max())
        for index in np.flatnonzero(within_reach).tolist():
            curve = Sinusoid.of_plane(planes[index], surface.radius)
            aligned = polylines.majority(np.abs((curve.directions(x) * directions).sum(axis=1)) > ALIGNED, VOTE_SPAN)
            on_plane = aligned & (np.abs(curve.distances(line.samples)) < tolerance)
            along = free & (on_plane | (_from_trace(surface, planes[index], line.samples) < tolerance))
            on_planes[index] += [line[start:stop] for start, stop in polylines.runs(along)]
            free &= ~along
        loose += [(number, line[start:stop]) for start, stop in polylines.runs(free)]
    return on_planes, loose


def _from_trace(surface: Surface, plane: Plane, samples: Array) -> Array:
    """How far each point is from the plane's real trace, which strays from its sinusoid on rough rock."""
    if not len(plane.trace):
        return np.full(len(samples), np.inf)
    trace = polylines.resample(to_points(np.array(plane.trace), surface.radius), surface.spacing)
    apart = samples[:, None, :2] - trace
    return np.asarray(np.hypot(surface.shortest(apart[..., 0]), apart[..., 1]).min(axis=1))


def _stretches(surface: Surface, part: _Examined, chosen: Array) -> list[Array]:
    stretches = [part.samples[start:stop] for start, stop in polylines.runs(chosen)]
    return [stretch for stretch in stretches if _length([stretch]) >= MIN_STRETCH_CELLS * surface.cell]


def _length(stretches: list[Array]) -> float:
    return sum(float(polylines.distances_along(stretch)[-1]) for stretch in stretches)


def _changes(surface: Surface, parts: list[_Examined], plane: Plane | None) -> list[WallChange]:
    """How one plane or crack has changed."""
    new = [stretch for part in parts for stretch in _stretches(surface, part, part.new)]
    wider = [stretch for part in parts for stretch in _stretches(surface, part, part.wider)]
    new_count, old_count = sum(part.new.sum() for part in parts), sum(part.old.sum() for part in parts)
    kind: Kind = "new" if new_count > NEW_SHARE * (new_count + old_count) else "longer"
    changes = []
    if _length(new) >= MIN_NEW_CELLS * surface.cell:
        changes.append(WallChange(kind, [line[:, :2] for line in new], _length(new), _median(new, 3), np.nan, plane))
    if _length(wider) >= MIN_WIDER_CELLS * surface.cell and sum(map(len, wider)) > WIDER_LENGTH_SHARE * old_count:
        lines = [line[:, :2] for line in wider]
        changes.append(WallChange("wider", lines, _length(wider), _median(wider, 3), _median(wider, 4), plane))
    return changes


def _median(stretches: list[Array], column: int) -> float:
    return float(np.median(np.concatenate([stretch[:, column] for stretch in stretches])))


def _without_old_ends(surface: Surface, wing: axial.Wing, other: OtherWall) -> axial.Wing:
    """Following a wing on the image may have led on into a crack that was there before."""
    kept = np.flatnonzero(~_examine(surface, wing.samples[:, :2], 2 * wing.samples[:, 2].max(), other).old)
    return axial.Wing(wing.samples[kept[0] : kept[-1] + 1]) if len(kept) else wing


def _pair_change(surface: Surface, wings: list[axial.Wing], parts: list[_Examined]) -> WallChange:
    """New wings are a longer fracture if they carry on from old ones, on both sides."""
    pair = axial.describe(wings, surface)
    top, bottom = pair.top_m * 1000 - axial.MAX_GAP_MM, pair.bottom_m * 1000 + axial.MAX_GAP_MM
    old = axial.axial_stretches(
        stretch
        for part in parts
        if part.samples[:, 1].max() > top and part.samples[:, 1].min() < bottom
        for stretch in _stretches(surface, part, part.old)
    )
    earlier = axial.pair_up(axial.find_wings(surface, old), surface.radius)
    turns = [(axial.describe(group, surface).angle_deg - pair.angle_deg + 90) % 180 - 90 for group in earlier]
    kind: Kind = "longer" if any(abs(turn) < axial.OPPOSITE_WITHIN_DEG for turn in turns) else "new"
    return WallChange(
        kind, [wing.samples[:, :2] for wing in wings], (pair.bottom_m - pair.top_m) * 1000, pair.width_mm, np.nan, pair
    )


def _near(surface: Surface, samples: Array, wings: list[axial.Wing]) -> Array:
    """Which points belong to one of these wings, as a splay or an overlap does."""
    near = np.zeros(len(samples), bool)
    for wing in wings:
        beside = np.flatnonzero(
            (samples[:, 1] > wing.top - surface.radius) & (samples[:, 1] < wing.bottom + surface.radius)
        )
        nearest = np.searchsorted(wing.samples[:, 1], samples[beside, 1]).clip(0, len(wing.samples) - 1)
        apart = np.abs(surface.shortest(samples[beside, 0] - wing.samples[nearest, 0]))
        near[beside] |= apart < np.radians(axial.OPPOSITE_WITHIN_DEG) * surface.radius
    return near
