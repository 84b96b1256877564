"""Links between the fractures of neighbouring holes: those proposed, and what a person decided."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from pipeline.geology.links import HolePlanes, link_probabilities, neighbouring_holes
from pipeline.geology.orientation import poles
from pipeline.records import Array
from probe.errors import InputError
from probe.findings.course import IMU_ACCURACY_DEG
from probe.findings.findings import Findings
from probe.findings.picks import PlanePick
from probe.site.decisions import LinkDecision, LinkStatus, add_decision, read_decisions

MIN_PROBABILITY = 0.5  # more likely than not
SAME_PICK_M = 0.015  # how far processing again may move a pick
# Assumed, where nothing states them.
COLLAR_SD_M = 0.02  # a surveyed collar
COUNTER_SD = 0.001  # of the depth
SURVEY_SD_DEG = 0.2  # of a deviation survey's direction
DRAWN_SD_DEG = 3.0  # of a pick that a person drew
# For as long as both holes' findings last, so that a decision or an edit does not compare the whole site again.
_compared: WeakKeyDictionary[Findings, WeakKeyDictionary[Findings, tuple[Array, Array, Array]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class LinkEnd:
    hole_id: str
    plane: PlanePick


@dataclass(frozen=True)
class FractureLink:
    first: LinkEnd
    second: LinkEnd
    probability: float
    distance_m: float
    status: LinkStatus


def find_links(holes: Sequence[Findings]) -> list[FractureLink]:
    """Among holes that are placed and oriented, the likeliest first. One that a person decided on is always listed."""
    breaks = [[pick for pick in findings.breaks if math.isfinite(pick.dip_deg)] for findings in holes]
    planes = [_planes(findings, picks) for findings, picks in zip(holes, breaks, strict=True)]
    decided = dict(_decisions(holes, breaks))
    probabilities = dict.fromkeys(decided, 0.0)
    for first, second in neighbouring_holes(planes):
        known = _compared.setdefault(holes[first], WeakKeyDictionary())
        if holes[second] not in known:
            known[holes[second]] = link_probabilities(planes[first], planes[second])
        ones, others, chances = known[holes[second]]
        judged = [one for hole, one, other_hole, _ in decided if (hole, other_hole) == (first, second)]
        wanted = (chances >= MIN_PROBABILITY) | np.isin(ones, judged)
        for one, other, probability in zip(*(part[wanted].tolist() for part in (ones, others, chances)), strict=True):
            probabilities[first, one, second, other] = probability
    links = [
        FractureLink(
            LinkEnd(holes[first].hole.id, breaks[first][one]),
            LinkEnd(holes[second].hole.id, breaks[second][other]),
            probability,
            math.dist(planes[first].position_m[one], planes[second].position_m[other]),
            decided.get((first, one, second, other), "proposed"),
        )
        for (first, one, second, other), probability in probabilities.items()
    ]
    listed = [link for link in links if link.status != "proposed" or link.probability >= MIN_PROBABILITY]
    return sorted(listed, key=lambda link: -link.probability)


def decide_link(first: Findings, first_m: float, second: Findings, second_m: float, status: LinkStatus) -> None:
    """Confirm or reject the link between the fractures at these depths, or take that back with `proposed`."""
    ends = [
        (findings, float(findings.georeference.raw_depth_m(m)))
        for findings, m in ((first, first_m), (second, second_m))
    ]
    if first.hole.id == second.hole.id or any(_nearest(findings.breaks, raw_m) is None for findings, raw_m in ends):
        raise InputError("A link joins fractures in two holes, and one of these is no longer there. Reload the site.")
    for (findings, raw_m), (other, other_raw_m) in (ends, ends[::-1]):
        add_decision(findings.run, LinkDecision(raw_m, other.hole.id, other_raw_m, status))


def _decisions(
    holes: Sequence[Findings], breaks: Sequence[Sequence[PlanePick]]
) -> Iterator[tuple[tuple[int, int, int, int], LinkStatus]]:
    places = {findings.hole.id: place for place, findings in enumerate(holes)}
    for first, findings in enumerate(holes):
        for decision in read_decisions(findings.run):
            if (second := places.get(decision.other_hole, first)) == first:
                continue
            one, other = (
                _nearest(breaks[first], decision.raw_depth_m),
                _nearest(breaks[second], decision.other_raw_depth_m),
            )
            if one is not None and other is not None:
                yield min((first, one, second, other), (second, other, first, one)), decision.status


def _nearest(picks: Sequence[PlanePick], raw_depth_m: float) -> int | None:
    apart_m = [abs(pick.review.shape.depth_m - raw_depth_m) for pick in picks]
    return apart_m.index(min(apart_m)) if min(apart_m, default=math.inf) <= SAME_PICK_M else None


def _planes(findings: Findings, picks: Sequence[PlanePick]) -> HolePlanes:
    where = findings.georeference
    rows = [
        (p.depth_m, p.depth_sd_mm, p.dip_deg, p.dip_direction_deg, p.dip_sd_deg, p.dip_direction_sd_deg) for p in picks
    ]
    depth_m, depth_sd_mm, *angles_deg = np.array(rows).reshape(-1, 6).T
    dip_deg, direction_deg = angles_deg[0], np.nan_to_num(angles_deg[1])  # a level plane has no direction
    pole, strike = poles(dip_deg, direction_deg), poles(90 + 0 * dip_deg, direction_deg + 90)
    dip, _, dip_sd, direction_sd = np.radians(angles_deg)
    dip_sd = np.nan_to_num(dip_sd, nan=math.radians(DRAWN_SD_DEG))
    sideways_sd = np.where(np.isfinite(direction_sd), direction_sd * np.sin(dip), dip_sd)
    errors = np.stack([np.cross(strike, pole) * dip_sd[:, None], strike * sideways_sd[:, None]], axis=2)

    axis = where.path.frame(depth_m).tangent
    crossing = np.sum(pole * axis, axis=1)
    along_sd_m = np.hypot(np.nan_to_num(depth_sd_mm) / 1000, COUNTER_SD * depth_m)
    path_sd_m = depth_m * math.radians(SURVEY_SD_DEG if findings.hole.survey else IMU_ACCURACY_DEG / 2)
    offset_sd_m = np.sqrt(COLLAR_SD_M**2 + (crossing * along_sd_m) ** 2 + (1 - crossing**2) * path_sd_m**2)
    position_m = where.axis(depth_m) * np.sign(where.map_per_ground)
    return HolePlanes(depth_m, position_m, axis, pole, errors @ errors.transpose(0, 2, 1), offset_sd_m)
