"""Orientations: poles on a lower-hemisphere equal-area net, a rose of strikes, and a count by dip."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from pipeline.geology.sets import BLIND_ALPHA_DEG, JointSet
from pipeline.records import Array
from probe.config.classes import StructureClass
from probe.export.report import figure as look
from probe.export.report.figure import PAGE_WIDTH_MM, Figure, Style, bearing_offsets, count_limit, split_at_jumps
from probe.export.solids import SET_COLOURS, circle_about, poles_of
from probe.findings.findings import Findings
from probe.findings.picks import PlanePick

RIM_MM = 9.5  # round a net, for the compass and the title
BIN_DEG = 10
CIRCLE_POINTS = 180
DENSITY_CELLS = 80
DENSITY_BANDS = 6
DENSITY_CONCENTRATION = 60  # Fisher's K of the kernel: about 10° wide
DENSEST_BGR = np.array([200, 178, 140])
MIN_FOR_DENSITY = 5
MANY_POLES = 150
NAME_OFFSET_MM = 7.0
BLIND = Style(look.FAINT_INK, 0.2, dash=(0.4, 0.8))


class Net:
    """A compass circle in a figure of its own."""

    def __init__(self, title: str, width_mm: float = PAGE_WIDTH_MM / 2, captions: Sequence[str] = ()) -> None:
        self.figure = Figure(width_mm, width_mm + 3 * len(captions) - 2, title)
        self.radius = width_mm / 2 - RIM_MM
        self.centre = np.array([width_mm / 2, width_mm / 2 + 1])
        self.figure.caption(*captions)

    def project(self, vectors: Array) -> Array:
        """Unit axes (east, north, up) to the paper."""
        lower = vectors * np.where(vectors[..., 2:] > 0, -1, 1)
        return np.asarray(self.centre + self.radius * lower[..., :2] * (1, -1) / np.sqrt(1 - lower[..., 2:]))

    def draw_compass(self, rings: Sequence[float]) -> None:
        figure, centre, radius = self.figure, self.centre, self.radius
        for share in rings:
            figure.circle(centre[0], centre[1], share * radius, Style(look.RULE, 0.1))
        spokes = bearing_offsets(np.arange(0, 180, 30))
        figure.lines([centre + radius * np.array([-spoke, spoke]) for spoke in spokes], Style(look.RULE, 0.1))
        ticks = bearing_offsets(np.arange(0, 360, BIN_DEG))
        figure.lines([centre + np.outer([radius, radius + 1], tick) for tick in ticks], Style(width=0.15))
        figure.circle(centre[0], centre[1], radius, Style(width=0.3))
        for name, (x, y) in zip("NESW", centre + (radius + 3) * bearing_offsets([0, 90, 180, 270]), strict=True):
            figure.text(x, y, name)

    def draw_curve(self, vectors: Array, style: Style) -> None:
        self.figure.lines(split_at_jumps(self.project(vectors), self.radius / 2), style)

    def draw_poles(self, planes: Sequence[PlanePick]) -> None:
        self.draw_compass([math.sqrt(1 - math.cos(math.radians(dip_deg))) for dip_deg in (30, 60)])
        size = max(0.25, 0.8 * (MANY_POLES / max(len(planes), MANY_POLES)) ** 0.5)
        places = self.project(poles_of(planes)).round(1).tolist()
        kinds = [plane.structure_class for plane in planes]
        for kind, (x, y) in dict.fromkeys(zip(kinds, map(tuple, places), strict=True)):  # each spot once
            self.figure.symbol(x, y, size, kind)

    def draw_density(self, poles: Array, weights: Array) -> None:
        """Bands of weighted density, as a picture that is white outside the net."""
        x, y = np.meshgrid(*[(np.arange(DENSITY_CELLS) + 0.5) / DENSITY_CELLS * 2 - 1] * 2)
        squared = x**2 + y**2
        stretch = np.sqrt(np.maximum(2 - squared, 0))
        vectors = np.stack([x * stretch, -y * stretch, squared - 1], axis=-1).reshape(-1, 3)
        cells, columns, weights = (np.ascontiguousarray(part, np.float32) for part in (vectors, poles.T, weights))
        sums = [np.exp(DENSITY_CONCENTRATION * (np.abs(cell @ columns) - 1)) @ weights for cell in cells]
        density = np.array(sums, float).reshape(x.shape)
        side = round(2 * self.radius / look.DOT_MM)
        share = cv2.resize(density / density[squared <= 1].max(), (side, side), interpolation=cv2.INTER_CUBIC)
        inside = cv2.circle(np.zeros((side, side)), (side // 2, side // 2), side // 2, 1, cv2.FILLED)
        band = np.clip(np.floor(share * DENSITY_BANDS), 0, DENSITY_BANDS - 1) / (DENSITY_BANDS - 1) * inside
        picture = np.asarray(255 + band[..., None] * (DENSEST_BGR - 255)).astype(np.uint8)
        left, top = self.centre - self.radius
        self.figure.picture(left, top, 2 * self.radius, 2 * self.radius, picture)


def stereonet(findings: Findings) -> Figure:
    planes = findings.planes if findings.georeference.oriented else []
    weights = np.array([plane.weight for plane in planes if plane.natural_break])
    return poles_net(planes, weights, findings.sets, [findings], findings.georeference.north)


def poles_net(
    planes: Sequence[PlanePick], weights: Array, sets: Sequence[JointSet], holes: Sequence[Findings], north: str
) -> Figure:
    """Every class is plotted. `weights` are those of the natural fractures among `planes`, which give the shading."""
    captions = (
        f"Lower hemisphere, equal area, {north} north. Shading: weighted density of fractures.",
        "Arcs: sets. + : " + ("the hole. Dots: the edge of its blind zone." if len(holes) == 1 else "the holes."),
    )
    net = Net("Poles to all structures", captions=captions)
    if len(weights) >= MIN_FOR_DENSITY:
        net.draw_density(poles_of([plane for plane in planes if plane.natural_break]), weights)
    net.draw_poles(planes)
    for findings in holes:
        axis = findings.georeference.path.frame((findings.top_m + findings.bottom_m) / 2).tangent
        net.figure.lines([net.project(axis) + arm * np.array([[-1.6], [1.6]]) for arm in np.eye(2)], Style(width=0.35))
        if len(holes) == 1:
            blind = math.radians(BLIND_ALPHA_DEG)
            net.draw_curve(math.cos(blind) * circle_about(axis, CIRCLE_POINTS) + math.sin(blind) * axis, BLIND)
    for (name, colour), joints in zip(SET_COLOURS.items(), sets, strict=False):
        net.draw_curve(circle_about(joints.mean.pole, CIRCLE_POINTS), Style(colour, 0.3))
        x, y = net.project(joints.mean.pole)
        net.figure.circle(x, y, 1.8, Style(colour, 0.4))
        y += math.copysign(NAME_OFFSET_MM, net.centre[1] - y)
        net.figure.box(x - 2.4, y - 1.8, 4.8, 3.6, look.solid(look.PAPER, 0.8))
        net.figure.text(x, y, name, 3, colour=colour, bold=True)
    return net.figure


def rose(planes: Sequence[PlanePick], weights: Array, title: str, width_mm: float = PAGE_WIDTH_MM / 2) -> Figure:
    strikes_deg = np.array([plane.orientation.strike_deg % 180 for plane in planes])
    known = np.isfinite(strikes_deg)
    raw, weighted = _counts(strikes_deg[known], weights[known], 180)
    most, rim = count_limit(weighted.max()), "The rim is {:g}."
    said = ["Filled: as counted. Outlined: with Terzaghi's weights.", rim.format(most)]
    net = Net(title, width_mm, said if width_mm >= PAGE_WIDTH_MM / 2 else said[1:])
    net.draw_compass([0.5])
    for counts, style in ((weighted, look.CURVE), (raw, Style(look.PAPER, 0.1, look.BAR))):
        for petal, count in enumerate(np.tile(counts, 2)):
            if count:
                arc = bearing_offsets(np.linspace(petal, petal + 1, 5) * BIN_DEG)
                net.figure.polygon([net.centre, *(net.centre + net.radius * count / most * arc)], style)
    return net.figure


def class_nets(kind: StructureClass, planes: Sequence[PlanePick]) -> list[Figure]:
    """A small net and rose of one class, half a page wide together."""
    width_mm = PAGE_WIDTH_MM / 4
    label = look.shortened(kind.label, width_mm - 12, look.TEXT_MM, bold=True)
    net = Net(f"{label}: poles", width_mm, [f"{len(planes)} in all."])
    net.draw_poles(planes)
    return [net.figure, rose(planes, np.array([plane.weight for plane in planes]), f"{label}: strike", width_mm)]


def dip_counts(breaks: Sequence[PlanePick]) -> Figure:
    """For a run with no directions."""
    by_alpha = any(math.isnan(plane.dip_deg) for plane in breaks)
    figure = Figure(PAGE_WIDTH_MM, 58, f"Natural fractures by {'alpha' if by_alpha else 'dip'}")
    angles_deg = np.array([plane.alpha_deg if by_alpha else plane.dip_deg for plane in breaks])
    raw, weighted = _counts(angles_deg, np.array([plane.weight for plane in breaks]), 90)
    left, base, bar_mm, tallest_mm = 30, 46, 14, 34
    mm_each = tallest_mm / weighted.max()
    for place, (count, weight) in enumerate(zip(raw, weighted, strict=True)):
        x, height, outline = left + place * bar_mm, count * mm_each, weight * mm_each
        if count:
            figure.box(x, base - height, bar_mm, height, look.solid(look.BAR))
            figure.box(x, base - outline, bar_mm, outline, look.CURVE)
            figure.text(x + bar_mm / 2, base - outline - 2, str(count))
    for place in range(len(raw) + 1):
        figure.text(left + place * bar_mm, base + 2.5, f"{place * BIN_DEG}°")
    figure.line([(left, base), (left + len(raw) * bar_mm, base)])
    figure.caption("Filled and numbered: as counted. Outlined: with Terzaghi's weights.")
    return figure


def _counts(angles_deg: Array, weights: Array, most_deg: int) -> tuple[Array, Array]:
    edges = np.arange(0, most_deg + 1, BIN_DEG)
    return np.histogram(angles_deg, edges)[0], np.histogram(angles_deg, edges, weights=weights)[0]
