"""From a located crack to its rough centre line: local threshold, closing, area filter and thinning."""

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from pipeline.cracks import polylines, skeleton
from pipeline.cracks.classifier import CRACK_LEVEL
from pipeline.fatigue.locating import FAINT_LEVEL, GAP_PX, Candidate
from pipeline.fatigue.picture import Frame, halved, square
from pipeline.records import Array

BACKGROUND_PX = 15  # the threshold follows the brightness of a square this wide
CLOSING_PX = 3
LEAST_AREA_PX = 12
GAP_COST = 3  # a route jumps a gap only where no line goes round it
SPACING_PX = 2


def crack_mask(candidate: Candidate) -> Array:
    """0 or 1 in the candidate's window. What the network doubts counts only if it is also dark."""
    grey, probability = candidate.layer.image[candidate.window], candidate.probability
    darkness = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, square(BACKGROUND_PX))
    possible = probability >= FAINT_LEVEL
    level, _ = cv2.threshold(darkness[possible], 0, 1, cv2.THRESH_OTSU)
    mask = ((probability >= CRACK_LEVEL) | (possible & (darkness > level))).view(np.uint8)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, square(CLOSING_PX)))
    kept = stats[:, cv2.CC_STAT_AREA] >= LEAST_AREA_PX
    kept[0] = False
    return np.asarray(kept.view(np.uint8)[pieces.astype(np.intp)])


def centre_line(candidate: Candidate, root: Frame | None) -> Array | None:
    """Rows of x, y and half width, from `root` to the furthest point ahead of it, or else from end to end."""
    mask, cell_px = crack_mask(candidate), 1
    while cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, cv2.DIST_MASK_3).max() > skeleton.MAX_HALF_WIDTH_CELLS:
        mask, cell_px = (halved(255 * mask) > 0).view(np.uint8), 2 * cell_px
    lines, depths = skeleton.thin(mask)
    cells = np.flatnonzero(lines)
    if len(cells) < 2:
        return None
    rows, columns = np.divmod(cells, lines.shape[1])
    corner = (candidate.window[1].start, candidate.window[0].start)
    points = candidate.layer.to_picture((np.c_[columns, rows] + 0.5) * cell_px - 0.5 + corner)
    cell_px *= candidate.layer.factor
    graph = _graph(points, np.searchsorted(cells, skeleton.links(lines, wraps=False)), 3 * GAP_PX * cell_px)
    route = _route(graph, points, root)
    if len(route) < 2:
        return None
    line = np.c_[points[route], depths[rows, columns][route] * cell_px]
    return polylines.resample(polylines.smooth(line, 2), SPACING_PX * cell_px)


def _graph(points: Array, links: Array, gap_px: float) -> coo_array:
    """The skeleton's links, and jumps from its loose ends to other pieces."""

    def weighted(pairs: Array, costs: Array | int) -> coo_array:
        lengths = np.hypot(*(points[pairs[:, 0]] - points[pairs[:, 1]]).T)
        return coo_array((costs * lengths, pairs.T), shape=(len(points), len(points)))

    count, pieces = connected_components(weighted(links, 1), directed=False)
    if count == 1:
        return weighted(links, 1)
    ends = np.flatnonzero(np.bincount(links.ravel(), minlength=len(points)) < 2)
    near = KDTree(points[ends]).sparse_distance_matrix(KDTree(points), gap_px, output_type="ndarray")
    jumps = np.c_[ends[near["i"]], near["j"]]
    jumps = jumps[pieces[jumps[:, 0]] != pieces[jumps[:, 1]]]
    return weighted(np.r_[links, jumps], np.repeat([1, GAP_COST], [len(links), len(jumps)]))


def _route(graph: coo_array, points: Array, root: Frame | None) -> list[int]:
    if root:
        first = int(np.hypot(*(points - root.origin).T).argmin())
    else:
        pieces = connected_components(graph, directed=False)[1]
        largest = np.flatnonzero(pieces == np.bincount(pieces).argmax())
        first = int(largest[_widest_pair(points[largest])])
    costs, previous = dijkstra(graph, directed=False, indices=first, return_predecessors=True)
    reach = root.from_picture(points)[:, 0] if root else np.hypot(*(points - points[first]).T)
    route = [int(np.where(np.isfinite(costs), reach, -np.inf).argmax())]
    while route[-1] != first:
        route.append(int(previous[route[-1]]))
    return route[::-1]


def _widest_pair(points: Array) -> int:
    """One of the two points that lie furthest apart."""
    hull: Array = cv2.convexHull(points.astype(np.float32), returnPoints=False).ravel()
    distances = np.linalg.norm(points[hull, None] - points[hull], axis=2)
    return int(hull[distances.max(axis=1).argmax()])
