"""From a mask to measured traces, joined across blocks and the wall's seam."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pipeline.cracks import polylines, skeleton
from pipeline.cracks.branches import Branch, bridge, degrees, free_ends, group, prune
from pipeline.cracks.surface import Surface
from pipeline.cracks.width import find_tips, measure_across
from pipeline.records import Array, Crack

BAND_ROWS = 4096
MIN_LENGTH_CELLS = 20
WIDEST_PERCENTILE = 95  # the very widest cuts are at junctions and chips


@dataclass(frozen=True)
class Trace:
    """One connected network, in the surface's units."""

    branches: list[Branch]
    length: float
    width: float  # the median
    max_width: float
    direction_deg: float  # 0 down the image, 45 down and to the right, 90 across, up to 180
    ends: int
    junctions: int


def find_traces(surface: Surface) -> list[Trace]:
    """Every trace, from the top down. For a flat image: `find_traces(Surface.of_image(grey, crack))`."""
    return join_traces((trace_band(surface, band) for band in bands(surface)), surface)


def as_cracks(traces: Iterable[Trace], surface: Surface) -> list[Crack]:
    """The traces on a wall, at raw depth and raw angle."""
    cracks = []
    for trace in traces:
        lines = [to_depth_and_angle(branch.points, surface.radius) for branch in trace.branches]
        for line in lines:
            line[:, 1] -= 360 * math.floor(line[0, 1] / 360)
        shape = trace.length, trace.width, trace.max_width, trace.direction_deg, trace.ends, trace.junctions
        cracks.append(Crack(lines, *shape))
    return cracks


def to_depth_and_angle(points: Array, radius: float) -> Array:
    return np.column_stack([points[:, 1] / 1000, np.degrees(points[:, 0] / radius)])


def to_points(polyline: Array, radius: float) -> Array:
    return np.column_stack([np.radians(polyline[:, 1]) * radius, polyline[:, 0] * 1000])


def bands(surface: Surface) -> range:
    return range(surface.rows.start // BAND_ROWS, math.ceil(surface.rows.stop / BAND_ROWS))


def trace_band(surface: Surface, band: int) -> list[Branch]:
    """The measured branches in BAND_ROWS rows. Those that leave share a node with the next band's."""
    branches, cut = _walk(surface, band)
    branches = prune(branches, surface, cut)
    if not branches:
        return []
    branches = _measure(branches, surface)
    _move_tips(free_ends(branches, cut), surface)
    return branches


def join_traces(traced_bands: Iterable[list[Branch]], surface: Surface) -> list[Trace]:
    branches = [branch for band in traced_bands for branch in band]
    networks = [
        network
        for network in group(bridge(prune(branches, surface), surface))
        if sum(branch.length for branch in network) >= MIN_LENGTH_CELLS * surface.cell
    ]
    networks.sort(key=lambda network: min(branch.points[:, 1].min() for branch in network))
    return [_describe(network, surface) for network in networks]


def _walk(surface: Surface, band: int) -> tuple[list[Branch], set[int]]:
    """The skeleton's branches, and the nodes at which the band's edges cut them.

    A node's number is that of its cell on the whole surface. Thinning with context gives both bands the same cells.
    """
    rows, context = BAND_ROWS // surface.cell_px, skeleton.CONTEXT_CELLS
    first_row = band * rows - context
    mask = surface.crack_cells(first_row, rows + 2 * context)
    if not mask.any():
        return [], set()
    width = mask.shape[1]
    padded = np.pad(mask, ((0, 0), (context, context)), mode="wrap" if surface.wraps else "constant")
    lines, depths = (cells[:, context:-context] for cells in skeleton.thin(padded))
    pairs = skeleton.links(lines, surface.wraps)
    owned = (pairs[:, 0] >= context * width) & (pairs[:, 0] < (context + rows) * width)
    cut = set(pairs[owned].ravel().tolist()) & set(pairs[~owned].ravel().tolist())
    branches, first_node = [], first_row * width
    for path in skeleton.paths(pairs[owned], cut):
        cell_rows, columns = np.divmod(path, width)
        half_widths = depths[cell_rows, columns] * surface.cell
        if surface.wraps and columns.max() == width - 1:
            columns = np.unwrap(columns, period=width)
        points = (np.column_stack([columns, cell_rows + first_row]) + 0.5) * surface.cell_px * surface.pitch
        branches.append(Branch(first_node + path[0], first_node + path[-1], np.column_stack([points, half_widths])))
    return branches, {first_node + node for node in cut}


def _measure(branches: list[Branch], surface: Surface) -> list[Branch]:
    """Centre the branches on the image and add their widths."""
    lines = [polylines.resample(polylines.smooth(branch.samples, 2), surface.spacing) for branch in branches]
    samples = np.vstack(lines)
    directions = np.vstack([polylines.tangents(line, 2) for line in lines])
    sections = measure_across(surface, samples[:, :2], directions, samples[:, 2])
    measured = np.column_stack([sections.centres, samples[:, 2], sections.widths])
    result = []
    stops = np.cumsum([len(line) for line in lines])
    for branch, line, rows in zip(branches, lines, np.split(measured, stops[:-1]), strict=True):
        rows[[0, -1], :2] = line[[0, -1], :2]  # branches must still meet
        rows[:, :2] = polylines.smooth(rows[:, :2])
        result.append(Branch(branch.start, branch.end, rows))
    return result


def _move_tips(ends: list[tuple[Branch, int]], surface: Surface) -> None:
    """Thinning shortens a line, and a mask may overshoot it: put each free end where the image has it."""
    # Each is a view that starts at the end. Its first point was not centred, so the line is taken from the next.
    lines = [branch.leaving(node).samples for branch, node in ends if len(branch.samples) > 6]
    if not lines:
        return
    starts = np.array([line[:6] for line in lines])
    outward = starts[:, 2, :2] - starts[:, 5, :2]
    outward /= np.maximum(np.hypot(outward[:, :1], outward[:, 1:]), 1e-9)
    ahead = ((starts[:, 0, :2] - starts[:, 2, :2]) * outward).sum(axis=1, keepdims=True)
    tips = find_tips(surface, starts[:, 2, :2] + ahead * outward, outward, starts[:, :, 2].max(axis=1))
    for line, tip, direction in zip(lines, tips, outward, strict=True):
        overshot = int(((line[:3, :2] - tip) @ direction > 0).sum())
        line[: max(overshot, 1), :2] = tip


def _describe(network: list[Branch], surface: Surface) -> Trace:
    degree = degrees(network)
    steps = np.vstack([np.diff(branch.points, axis=0) for branch in network])
    widths = np.concatenate([branch.widths for branch in network])
    width, max_width = np.percentile(widths, [50, WIDEST_PERCENTILE])
    return Trace(
        branches=network,
        length=sum(branch.length for branch in network),
        width=float(width),
        max_width=float(max_width),
        direction_deg=_mean_direction_deg(steps),
        ends=sum(count == 1 for count in degree.values()),
        junctions=_count_junctions(network, surface),
    )


def _mean_direction_deg(steps: Array) -> float:
    doubled = np.hypot(*steps.T) @ np.exp(2j * np.arctan2(steps[:, 0], steps[:, 1]))
    return math.degrees(np.angle(doubled)) / 2 % 180


def _count_junctions(network: list[Branch], surface: Surface) -> int:
    """Thinning splits a crossing into two forks a stub apart. Those count as one."""
    forks = {node for node, count in degrees(network).items() if count > 2}
    stubs = [branch for branch in network if {branch.start, branch.end} <= forks and branch.is_stub(surface)]
    return len(forks - set(degrees(stubs))) + len(group(stubs))
