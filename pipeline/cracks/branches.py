"""Branches of a trace network, and the ways to tidy them: prune, bridge, join and group."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipeline.cracks import polylines
from pipeline.cracks.surface import Surface
from pipeline.records import Array

SPUR_CELLS = 4  # beyond the mask's own width
MAX_GAP_CELLS = 12
FACING = math.cos(math.radians(40))
HEADING_SPAN = 5


@dataclass(frozen=True, eq=False)
class Branch:
    """A line between two nodes. Branches that share a node's number meet there."""

    start: int
    end: int
    samples: Array  # rows of x, y, the mask's half width, and the width on the image

    @property
    def points(self) -> Array:
        return self.samples[:, :2]

    @property
    def half_widths(self) -> Array:
        return self.samples[:, 2]

    @property
    def widths(self) -> Array:
        return self.samples[:, 3]

    @cached_property
    def length(self) -> float:
        return float(polylines.distances_along(self.samples)[-1])

    def leaving(self, node: int) -> "Branch":
        """This branch, turned if need be to start at the node."""
        return self if self.start == node else Branch(self.end, self.start, self.samples[::-1])

    def tip(self, node: int) -> tuple[Array, Array]:
        """The point at one end, and the direction that leads out of the branch there."""
        points = self.leaving(node).points[: HEADING_SPAN + 1]
        return points[0], -polylines.tangents(points, HEADING_SPAN)[0]

    def is_stub(self, surface: Surface) -> bool:
        """Whether it is too short to be more than a bulge of the mask."""
        return self.length < 2 * float(self.half_widths.max()) + SPUR_CELLS * surface.cell


def degrees(branches: Iterable[Branch]) -> Counter[int]:
    return Counter(node for branch in branches for node in (branch.start, branch.end))


def free_ends(branches: list[Branch], cut: Collection[int] = ()) -> list[tuple[Branch, int]]:
    degree = degrees(branches)
    return [
        (branch, node)
        for branch in branches
        for node in (branch.start, branch.end)
        if degree[node] == 1 and node not in cut
    ]


def prune(branches: list[Branch], surface: Surface, cut: Collection[int] = ()) -> list[Branch]:
    """Drop spurs and tiny loops, and join up what is left. At `cut` nodes a trace goes on out of sight."""
    degree = degrees(branches)

    def is_spur(branch: Branch) -> bool:
        fewest, most = sorted((degree[branch.start], degree[branch.end]))
        dangles = (fewest == 1 and most > 2) or branch.start == branch.end
        return dangles and branch.start not in cut and branch.end not in cut and branch.is_stub(surface)

    return join([branch for branch in branches if not is_spur(branch)], surface, cut)


def join(branches: list[Branch], surface: Surface, cut: Collection[int] = ()) -> list[Branch]:
    """Make one branch of each chain whose nodes join only two."""
    meeting: dict[int, list[Branch]] = defaultdict(list)
    for branch in branches:
        meeting[branch.start].append(branch)
        meeting[branch.end].append(branch)
    through = {node for node, met in meeting.items() if len(met) == 2 and node not in cut}
    joined, used = [], set()
    for node in sorted(meeting, key=lambda node: node in through):  # rings have no other nodes, and come last
        for first in meeting[node]:
            chain: list[Branch] = []
            link: Branch | None = first
            while link and link not in used:
                used.add(link)
                chain.append(link.leaving(chain[-1].end if chain else node))
                onward = meeting[chain[-1].end] if chain[-1].end in through else []
                link = next((other for other in onward if other not in used), None)
            if chain:
                joined.append(_concatenate(chain, surface))
    return joined


def _concatenate(chain: list[Branch], surface: Surface) -> Branch:
    if len(chain) == 1:
        return chain[0]
    samples = np.vstack([chain[0].samples, *(branch.samples[1:] for branch in chain[1:])])
    if surface.wraps:
        samples[:, 0] = np.unwrap(samples[:, 0], period=surface.width)
    return Branch(chain[0].start, chain[-1].end, samples)


def bridge(branches: list[Branch], surface: Surface) -> list[Branch]:
    """Join ends that face each other across a small gap in the mask, the straightest first."""
    ends = free_ends(branches)
    if len(ends) < 2:
        return branches
    points, outward = np.array([branch.tip(node) for branch, node in ends]).transpose(1, 0, 2)
    bridges, taken = [], set[int]()
    for _, first, second in sorted(_facing_pairs(points, outward, surface)):
        if taken.isdisjoint((first, second)):
            taken.update((first, second))
            rows = [branch.leaving(node).samples[0] for branch, node in (ends[first], ends[second])]
            bridges.append(Branch(ends[first][1], ends[second][1], np.array(rows)))
    return join(branches + bridges, surface)


def _facing_pairs(points: Array, outward: Array, surface: Surface) -> list[tuple[float, int, int]]:
    order, max_gap = np.argsort(points[:, 1], kind="stable"), MAX_GAP_CELLS * surface.cell
    pairs: list[tuple[float, int, int]] = []
    for skip in range(1, len(order)):
        near = points[order[skip:], 1] - points[order[:-skip], 1] <= max_gap
        if not near.any():
            break
        first, second = order[:-skip][near], order[skip:][near]
        gaps = points[second] - points[first]
        gaps[:, 0] = surface.shortest(gaps[:, 0])
        lengths = np.hypot(*gaps.T)
        turns = 1 + (outward[first] * outward[second]).sum(axis=1)
        ahead = (gaps * (outward[first] - outward[second])).sum(axis=1) / 2 > FACING * lengths
        found = (turns < 1 - FACING) & (lengths <= max_gap) & (ahead | (lengths < SPUR_CELLS * surface.cell))
        pairs += zip(turns[found].tolist(), first[found].tolist(), second[found].tolist(), strict=True)
    return pairs


def strokes(branches: list[Branch], surface: Surface) -> list[Branch]:
    """Lines that carry straight on through junctions, as a pen would draw them."""
    long = [branch for branch in branches if not branch.is_stub(surface)]
    return bridge([Branch(2 * k, 2 * k + 1, branch.samples) for k, branch in enumerate(long)], surface)


def group(branches: list[Branch]) -> list[list[Branch]]:
    """The connected networks."""
    parents: dict[int, int] = {}

    def root(node: int) -> int:
        while parents.setdefault(node, node) != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for branch in branches:
        parents[root(branch.start)] = root(branch.end)
    networks = defaultdict(list)
    for branch in branches:
        networks[root(branch.start)].append(branch)
    return list(networks.values())
