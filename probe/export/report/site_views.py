"""A site's plan, two sections and 3D view. Points are in ground metres from the first hole's collar."""

import math
from collections.abc import Callable
from itertools import product

import numpy as np

from pipeline.records import Array
from probe.export.columns import stations_m
from probe.export.conventions import fixed, whole_bearing
from probe.export.report import figure as look
from probe.export.report import key
from probe.export.report.document import Block, Figures
from probe.export.report.figure import PAGE_WIDTH_MM, Figure, Style, decimals_of, multiples, round_up
from probe.export.report.layout import PageLayout
from probe.export.report.views import ABOVE_DEG, AXIS, Perspective
from probe.export.solids import SET_COLOURS, circle_about, collar_offset_m, link_ends_m, poles_of, set_colour
from probe.site.site import Site

Paper = Callable[[Array], Array]

PLAN_MM = 125.0
MAX_SECTION_MM = 200.0
MIN_SECTION_MM = 70.0
SPACE_MM = 150.0
AXES_MM = 17.0  # for the numbers beside a frame
MIN_EXTENT_M = 1.0
TICK_MM = 2.5  # half of a fracture's mark
FEW_FRACTURES = 300  # more are drawn smaller
MAX_DISCS = 3000
MAX_LINKS = 300  # of one status; more would hide the holes, and are left to the tables
DISC_SIDES = 10
NAME_MM = 24.0
LINKS = {"confirmed": Style("#00823c", 0.35), "proposed": Style(look.FAINT_INK, 0.15, dash=(0.8, 0.6))}
UNLOGGED = Style(look.RULE, 0.4)


class SiteScene:
    def __init__(self, site: Site) -> None:
        self.origin = site.placed[0].georeference
        self.names = [findings.hole.id for findings in site.placed]
        self.paths, self.logged = [], []
        centres, poles, self.colours = [np.empty((0, 3))], [np.empty((0, 3))], list[str]()
        for findings in site.placed:
            path, collar_m = findings.georeference.path, collar_offset_m(findings, self.origin.collar)
            self.paths.append(collar_m + path.position(stations_m(findings)))
            self.logged.append(collar_m + path.position(np.linspace(findings.top_m, findings.bottom_m, 50)))
            if findings in site.oriented and findings.breaks:
                centres.append(collar_m + path.position([plane.depth_m for plane in findings.breaks]))
                poles.append(poles_of(findings.breaks))
                self.colours += [set_colour(site.set_names(findings).get(plane.id)) for plane in findings.breaks]
        self.centres, self.poles = np.concatenate(centres), np.concatenate(poles)
        self.points = np.concatenate(self.paths)
        ends_m, statuses = link_ends_m(site), np.array([link.status for link in site.links], str)
        self.links = {status: ends_m[statuses == status] for status in LINKS}
        self.shrink = max((FEW_FRACTURES / max(len(self.poles), FEW_FRACTURES)) ** 0.5, 0.35)
        self.set_count = len(site.sets)
        level_m = self.points[:, :2] - self.points[:, :2].mean(axis=0)
        east, north = np.linalg.eigh(level_m.T @ level_m)[1][:, -1]
        self.along_deg = round(math.degrees(math.atan2(east, north))) % 180  # the way in which the holes spread most

    def draw_holes(self, figure: Figure, paper: Paper) -> None:
        for status, style in LINKS.items():
            if len(self.links[status]) <= MAX_LINKS:
                figure.lines(list(paper(self.links[status])), style)
        figure.lines(list(map(paper, self.paths)), UNLOGGED)
        figure.lines(list(map(paper, self.logged)), Style(look.INK, AXIS.width * self.shrink))

    def draw_names(self, figure: Figure, paper: Paper) -> None:
        """A name that would land on another is moved up, or left out."""
        taken: list[tuple[float, float, float]] = []
        for name, path in zip(self.names, self.paths, strict=True):
            (x, y), words = paper(path[0]), look.shortened(name, NAME_MM)
            figure.circle(x, y, 0.8, Style(fill=look.PAPER))
            half = look.text_width(words) / 2 + 0.4
            for at in y - 2.6 * np.arange(1, 4):
                if all(abs(x - other) > half + reach or abs(at - level) > 2.4 for other, level, reach in taken):
                    taken.append((x, at, half))
                    figure.text(x, at, words)
                    break

    def draw_fractures(self, figure: Figure, shapes: Array, width_mm: float) -> None:
        drawn = np.isfinite(shapes).all(axis=(1, 2))
        colours, shapes = np.array(self.colours, str)[drawn], shapes[drawn]
        for colour in dict.fromkeys(colours.tolist()):
            figure.lines(list(shapes[colours == colour]), Style(colour, width_mm))


def drawings(site: Site, layout: PageLayout) -> list[Block]:
    scene = SiteScene(site)
    return [*plan_and_sections(scene, layout), Figures([_space(scene)]), _legend(scene)]


def plan_and_sections(scene: SiteScene, layout: PageLayout) -> list[Block]:
    bearings = {"A": scene.along_deg, "B": (scene.along_deg + 90) % 180}
    sections = [_section(scene, name, bearing_deg, layout) for name, bearing_deg in bearings.items()]
    rows = [sections] if sum(figure.width for figure in sections) <= PAGE_WIDTH_MM else [[one] for one in sections]
    return [Figures([_plan(scene, bearings)]), _legend(scene), *map(Figures, rows)]


def _legend(scene: SiteScene) -> Figures:
    entries = [(f"Set {name}", Style(colour, 0.4)) for name, colour in list(SET_COLOURS.items())[: scene.set_count]]
    entries += [("Other fracture", Style(set_colour(None), 0.4)), ("Logged", AXIS), ("Not logged", UNLOGGED)]
    entries += [
        (f"Link, {status}", style) for status, style in LINKS.items() if 0 < len(scene.links[status]) <= MAX_LINKS
    ]
    return Figures([key.key((words, key.of_line(style)) for words, style in entries)])


def _framed(figure: Figure, points_m: Array) -> tuple[Figure, Paper, Array, Array]:
    """A window at one scale both ways, the way onto it from (right, up), and its least and greatest values."""
    window = figure.window(AXES_MM, 6, figure.width - AXES_MM - 3, figure.height - 18)
    size = np.array([window.width, window.height])
    mm_per_m = ((size - 20) / np.maximum(np.ptp(points_m, axis=0), MIN_EXTENT_M)).min()
    middle_m = (points_m.min(axis=0) + points_m.max(axis=0)) / 2

    def paper(flat_m: Array) -> Array:
        return np.asarray(size / 2 + (flat_m - middle_m) * (mm_per_m, -mm_per_m))

    figure.box(window.x, window.y, window.width, window.height, look.THIN)
    return window, paper, middle_m - size / 2 / mm_per_m, middle_m + size / 2 / mm_per_m


def _draw_grid(figure: Figure, window: Figure, axis: int, ends: Array, unit_m: float = 1.0) -> None:
    """`ends` are the numbers at the window's left and right, or at its bottom and top."""
    length_mm, ends = (window.width, window.height)[axis], ends / unit_m
    step = round_up(float(np.ptp(ends)) * 20 / length_mm)
    for value in multiples(step, ends.min(), ends.max()).tolist():
        at, label = (value - ends[0]) / (ends[1] - ends[0]) * length_mm, fixed(value, decimals_of(step))
        if axis:
            window.across(length_mm - at, look.GRID)
            figure.text(window.x - 1, window.y + length_mm - at, label, 1.8, "end", look.FAINT_INK)
        else:
            window.down(at, look.GRID)
            figure.text(window.x + at, window.y + window.height + 2, label, 1.8, colour=look.FAINT_INK)


def _plan(scene: SiteScene, bearings: dict[str, int]) -> Figure:
    figure = Figure(PAGE_WIDTH_MM, PLAN_MM, "Plan")
    window, flat, low_m, high_m = _framed(figure, scene.points[:, :2])
    for axis in (0, 1):
        ends_m = np.array([low_m[axis], high_m[axis]])
        _draw_grid(figure, window, axis, scene.origin.collar[axis] + ends_m * scene.origin.map_per_ground[axis])
    centre = np.array([window.width, window.height]) / 2
    for name, bearing_deg in bearings.items():
        step = look.bearing_offsets(bearing_deg)
        reach = step * ((centre - 4) / np.maximum(np.abs(step), 1e-9)).min()
        window.line([centre - reach * 0.95, centre + reach * 0.95], Style(look.ACCENT, 0.2, dash=(3, 1, 0.5, 1)))
        for label, (x, y) in ((name, centre - reach), (f"{name}′", centre + reach)):
            window.text(x, y, label, look.TEXT_MM, colour=look.ACCENT, bold=True)
    scene.draw_holes(window, lambda points_m: flat(points_m[..., :2]))
    scene.draw_names(window, lambda points_m: flat(points_m[..., :2]))
    window.polygon([(6, 6), (4.5, 12), (7.5, 12)], look.solid(look.INK))
    window.text(6, 3.5, "N", look.TEXT_MM)
    figure.caption("Coordinates in metres. Rings are collars. A–A′ and B–B′ are the sections.")
    return figure


def _section(scene: SiteScene, name: str, bearing_deg: int, layout: PageLayout) -> Figure:
    """Everything is projected onto an upright plane, at true scale, so each mark has its apparent dip."""
    bearing = math.radians(bearing_deg)
    onto = np.array([[math.sin(bearing), 0], [math.cos(bearing), 0], [0, 1]])
    points_m = scene.points @ onto
    across_m, up_m = np.maximum(np.ptp(points_m, axis=0), MIN_EXTENT_M)
    width_mm = PAGE_WIDTH_MM / 2 if across_m / up_m < 0.35 else PAGE_WIDTH_MM
    height_mm = min(max((width_mm - 40) * up_m / across_m + 38, MIN_SECTION_MM), MAX_SECTION_MM)
    figure = Figure(width_mm, height_mm, f"Section {name}–{name}′, toward {whole_bearing(bearing_deg)}° on the right")
    window, flat, low_m, high_m = _framed(figure, points_m)
    _draw_grid(figure, window, 0, np.array([low_m[0], high_m[0]]) - points_m[:, 0].min(), layout.m_per_unit)
    _draw_grid(figure, window, 1, scene.origin.collar[2] + np.array([low_m[1], high_m[1]]))
    scene.draw_holes(window, lambda points_m: flat(points_m @ onto))
    along = (scene.poles @ onto)[:, ::-1]  # at right angles to the pole, on paper whose y runs down
    along *= TICK_MM * scene.shrink / np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-9)
    scene.draw_fractures(window, flat(scene.centres @ onto)[:, None] + np.stack([-along, along], axis=1), 0.25)
    scene.draw_names(window, lambda points_m: flat(points_m @ onto))
    figure.caption(f"Level in m, distance in {layout.unit}. True scale. Marks show apparent dip.")
    return figure


def _space(scene: SiteScene) -> Figure:
    figure = Figure(PAGE_WIDTH_MM, SPACE_MM, "The site in 3D")
    size_m = max(float(np.ptp(scene.points, axis=0).max()), MIN_EXTENT_M)
    low, high = scene.points.min(axis=0) - 0.05 * size_m, scene.points.max(axis=0) + 0.05 * size_m
    corners = np.array(list(product(*zip(low, high, strict=True))))
    # Looking across the way in which the holes spread, and at a corner of the box.
    camera = Perspective(figure, 335 if 45 <= scene.along_deg <= 135 else 295, ABOVE_DEG, corners)
    camera.draw_box(corners)
    scene.draw_holes(figure, camera.paper)
    every = math.ceil(max(len(scene.poles), 1) / MAX_DISCS)
    radius_m = 1.4 * TICK_MM * scene.shrink / camera.mm_per_m
    discs = camera.paper(scene.centres[:, None] + radius_m * circle_about(scene.poles, DISC_SIDES))
    discs[np.arange(len(discs)) % every > 0] = np.nan
    scene.draw_fractures(figure, discs, 0.18)
    scene.draw_names(figure, camera.paper)
    camera.draw_north(10, SPACE_MM - 16)
    figure.caption("Discs show orientation and set, not extent." + (f" One in {every} is drawn." if every > 1 else ""))
    return figure
