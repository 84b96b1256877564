"""One set of results for the page, the report and every export."""

import copy
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from pipeline.caliper.records import Breakout
from pipeline.errors import UnusableInputError
from pipeline.geology.intervals import Interval, merged, within, without
from pipeline.geology.quality import MAX_UNCHECKED_M, RockMass, RockQuality
from pipeline.geology.sets import JointSet, find_sets
from pipeline.geology.stress import Indicator, StressDirection, stress_direction
from pipeline.records import Array, AxialPair, Crack, Plane, Zone
from probe.config.classes import BROKEN_ZONE, DEFAULT_CLASSES, StructureClass
from probe.findings import picks
from probe.findings.coverage import Coverage
from probe.findings.doubts import Doubt, Quantity, review_doubts, run_doubts, scale_doubts
from probe.findings.georeference import Georeference
from probe.findings.logs import LoggedInterval, Logs, Observation
from probe.findings.picks import BreakoutPick, CrackPick, PairPick, Pick, PlanePick, ZonePick
from probe.findings.review import Reviewed, Reviews
from probe.findings.review.cracks import with_their_planes
from probe.findings.review.detections import Detections
from probe.findings.review.shapes import Shape
from probe.findings.review.ties import Ties
from probe.store.edits import Edit, read_edits
from probe.store.run import Run

AnyPick = TypeVar("AnyPick", bound=Pick)

MIN_FILLING_MM = 10.0  # a fracture this wide is taken out of the sound length; a narrower one only cuts it
MIN_PAIR_RQD_PERCENT = 50.0  # in poorer rock, two cracks lie opposite each other by chance
JUST_INSIDE_M = 1e-6


class Findings(Coverage):
    """A snapshot of a run, or of a depth range of it. Each part is worked out when first asked for.

    Lists such as `planes` hold what counts. `all_planes` and the like add the rejected picks and the queue.
    Ids are counted over the whole run, so a depth range does not change them.
    """

    def __init__(self, run: Run, top_m: float = -math.inf, bottom_m: float = math.inf) -> None:
        super().__init__(run, top_m, bottom_m)
        self.edits = read_edits(run)
        self._detections: dict[type, Detections[Any]] = {}

    def reviewed_again(self, edits: list[Edit] | None = None) -> "Findings":
        """A snapshot with the edits as they now are. It shares all that does not depend on them."""
        again = copy.copy(self)
        for name, member in vars(Findings).items():
            if isinstance(member, cached_property):
                vars(again).pop(name, None)
        again.edits = read_edits(self.run) if edits is None else edits
        return again

    def detections(self, shape_type: type[Shape]) -> Detections[Shape]:
        """What the processor found, at raw depth and angle."""
        if shape_type not in self._detections:
            stored: dict[type, Callable[[], Iterable[Any]]] = {
                Plane: self.results.planes,
                Crack: self.results.cracks,
                AxialPair: self.results.pairs,
                Breakout: lambda: self.caliper.shape.breakouts,
                Zone: self._stored_zones,
            }
            self._detections[shape_type] = Detections(stored[shape_type](), self.results.grid.diameter_mm)
        return self._detections[shape_type]

    @cached_property
    def reviews(self) -> Reviews:
        ties = Ties(self.georeference.trajectory, filmed=self.notes.get("raw_angle") != "image")
        return Reviews(self.edits, ties, self.detections(Plane), self.results.grid.diameter_mm)

    @cached_property
    def classes(self) -> dict[str, StructureClass]:
        """The defaults, then the company's own from the settings, then those edited on the page."""
        return self.reviews.classes(DEFAULT_CLASSES | {own.name: own for own in self.run.job.classes})

    @cached_property
    def all_planes(self) -> list[PlanePick]:
        return self._in_rock(self._planes)

    @cached_property
    def all_cracks(self) -> list[CrackPick]:
        return self._in_rock(self._cracks)

    @cached_property
    def all_zones(self) -> list[ZonePick]:
        return self._in_rock(self._placed(self._reviewed(Zone), picks.zone_pick))

    @cached_property
    def all_pairs(self) -> list[PairPick]:
        reviews = [replace(one, doubtful=one.doubtful or self._by_chance(one)) for one in self._reviewed(AxialPair)]
        return self._in_rock(self._placed(reviews, picks.pair_pick))

    @cached_property
    def all_breakouts(self) -> list[BreakoutPick]:
        return self._in_rock(self._placed(self._reviewed(Breakout), picks.breakout_pick))

    @cached_property
    def planes(self) -> list[PlanePick]:
        return _counted(self.all_planes)

    @cached_property
    def cracks(self) -> list[CrackPick]:
        return _counted(self.all_cracks)

    @cached_property
    def casing_cracks(self) -> list[CrackPick]:
        """They are kept for the casing's condition, and are in no statistic of the rock."""
        if self.casing_m is None:
            return []
        inside = [pick for pick in _counted(self._cracks) if self.in_casing(pick.top_m, pick.bottom_m)]
        return [pick for pick in inside if self.in_range(pick.top_m, pick.bottom_m)]

    @cached_property
    def zones(self) -> list[ZonePick]:
        """With the planes that are thick enough to take core away. Such a zone follows its plane's review."""
        own = _counted(self.all_zones)
        thick = [
            pick
            for pick in self.breaks
            if pick.aperture_mm >= MIN_FILLING_MM or (pick.review.kind == BROKEN_ZONE and pick.aperture_mm > 0)
        ]
        first = max((zone.id for zone in own), default=0) + 1
        others = [ZonePick(n, pick.review, *pick.filling_m, pick.score) for n, pick in enumerate(thick, first)]
        return sorted(own + others, key=lambda zone: zone.top_m)

    @cached_property
    def pairs(self) -> list[PairPick]:
        return _counted(self.all_pairs)

    @cached_property
    def breakouts(self) -> list[BreakoutPick]:
        return _counted(self.all_breakouts)

    @cached_property
    def reviewable(self) -> list[Pick]:
        """Every pick that a person is asked to judge. A crack follows the plane that it traces."""
        return [*self.all_planes, *self.all_zones, *self.all_pairs, *self.all_breakouts]

    @cached_property
    def queue(self) -> list[Pick]:
        """The doubtful picks, likeliest first. Those in a checked interval have been passed over."""
        checked = np.ravel(self.checked)
        waiting = [
            pick
            for pick in self.reviewable
            if pick.review.doubtful and np.searchsorted(checked, (pick.top_m + pick.bottom_m) / 2) % 2 == 0
        ]
        return sorted(waiting, key=lambda pick: -float(np.nan_to_num(getattr(pick, "score", 0.0))))

    def selection(
        self, classes: Collection[str] | None = None, top_m: float = -math.inf, bottom_m: float = math.inf
    ) -> list[PlanePick]:
        """The planes of some classes in a depth range, for a stereonet or statistics."""
        ranged = [pick for pick in self.planes if top_m <= pick.depth_m <= bottom_m]
        return [pick for pick in ranged if classes is None or pick.review.kind in classes]

    @cached_property
    def breaks(self) -> list[PlanePick]:
        """The planes that count toward frequency, RQD and sets: by default not veins, bedding or induced cracks."""
        return [pick for pick in self.planes if pick.natural_break]

    @cached_property
    def sets(self) -> list[JointSet]:
        """Members are positions in `breaks`."""
        return joint_sets(self.breaks)

    @cached_property
    def set_names(self) -> dict[int, str]:
        """J1, J2... by plane id; a plane in no set is absent."""
        sets = enumerate(self.sets, 1)
        return {self.breaks[member].id: f"J{number}" for number, joints in sets for member in joints.members}

    @cached_property
    def logs(self) -> Logs:
        return Logs(self.reviews, self.georeference)

    @cached_property
    def lithology(self) -> list[LoggedInterval]:
        return [unit for unit in self.logs.intervals("lithology") if self.in_range(unit.top_m, unit.bottom_m)]

    @cached_property
    def remarks(self) -> list[LoggedInterval]:
        return [remark for remark in self.logs.intervals("remark") if self.in_range(remark.top_m, remark.bottom_m)]

    @cached_property
    def observations(self) -> list[Observation]:
        return [one for one in self.logs.observations() if self.in_range(one.depth_m, one.bottom_m)]

    @cached_property
    def checked(self) -> list[Interval]:
        """What a person has been through. A pick that later processing added takes its own depths out again."""
        if not (marked := within(self.logs.checked(), *self._asked)):
            return []
        rock: list[Pick] = [*self.all_planes, *self.all_zones]
        new = [pick for pick in rock if _is_new(pick.review) and within(marked, *_around_middle(pick))]
        return without(marked, [(pick.top_m - MAX_UNCHECKED_M, pick.bottom_m + MAX_UNCHECKED_M) for pick in new])

    @cached_property
    def judged(self) -> list[Interval]:
        """The open rock on which RQD and frequency rest."""
        return within(self._rock.judged, self.top_m, self.bottom_m)

    @cached_property
    def unjudged(self) -> list[Interval]:
        """Open rock that was seen, but is too smeared, blurred, muddy or plain to judge."""
        return without(self.seen, self.judged)

    @property
    def draft(self) -> bool:
        """Until a person has checked all the wall that can be judged."""
        return not self.quality().checked

    def quality(self, top_m: float = -math.inf, bottom_m: float = math.inf) -> RockQuality:
        return self._rock.rate(max(top_m, self.top_m), min(bottom_m, self.bottom_m))

    def quality_log(self, step_m: float = 1.0) -> list[RockQuality]:
        return self._rock.log(self.top_m, self.bottom_m, step_m, self.rock_top_m)

    def stress(self, indicator: Indicator | None = None) -> StressDirection:
        """By default the best of `stresses`. Raises UnusableInputError, fit to show, where there is no direction."""
        if indicator is None and self.stresses:
            return self.stresses[0]
        indicator = indicator or ("breakouts" if self.breakouts and not self.pairs else "axial cracks")
        marks: Sequence[PairPick | BreakoutPick] = self.breakouts if indicator == "breakouts" else self.pairs
        return stress_direction(
            [mark.strike_deg for mark in marks],
            [mark.bottom_m - mark.top_m for mark in marks],
            [mark.inclination_deg for mark in marks],
            [mark.strike_sd_deg for mark in marks],
            indicator,
        )

    @cached_property
    def stresses(self) -> list[StressDirection]:
        """One for each indicator that gives a direction, the best first."""
        found = []
        indicator: Indicator
        for indicator in ("axial cracks", "breakouts"):
            with suppress(UnusableInputError):
                found.append(self.stress(indicator))
        return sorted(found, key=lambda stress: stress.quality)

    @cached_property
    def warnings(self) -> list[str]:
        """Of the recording, the processing and the job sheet. `doubts` has these and more."""
        return [doubt.text for doubt in self._run_doubts]

    @cached_property
    def doubts(self) -> list[Doubt]:
        unchecked = without(self.judged, self.checked) if self.draft else []
        unmatched = [pick for pick in self.reviewable if pick.review.unmatched and pick.review.status != "rejected"]
        spans = ([(pick.top_m, pick.bottom_m) for pick in some] for some in (self.queue, unmatched))
        doubts = [*self._run_doubts, *scale_doubts(self), *review_doubts(unchecked, self.unjudged, *spans)]
        marks: list[Pick] = [*self.pairs, *self.breakouts]
        if any(mark.review.status == "unreviewed" for mark in marks) and self.stresses:
            doubts.append(
                Doubt("unreviewed", "The stress direction rests on picks that nobody has reviewed.", ("stress",))
            )
        return doubts

    def doubts_on(self, quantity: Quantity, top_m: float = -math.inf, bottom_m: float = math.inf) -> list[Doubt]:
        return [doubt for doubt in self.doubts if doubt.bears_on(quantity, top_m, bottom_m)]

    @cached_property
    def _run_doubts(self) -> list[Doubt]:
        return list(run_doubts(self))

    @cached_property
    def _planes(self) -> list[PlanePick]:
        lens_sds = self.notes.get("length_sd", 0.0), self.notes.get("tilt_sd_deg", 0.0)
        reviews = self._reviewed(Plane)
        return picks.plane_picks(reviews, self.georeference, self.hole.diameter_mm, self.classes, *lens_sds)

    @cached_property
    def _cracks(self) -> list[CrackPick]:
        planes = [pick.review for pick in self._planes]
        return self._placed(with_their_planes(self._reviewed(Crack), planes, self.hole.diameter_mm), picks.crack_pick)

    @cached_property
    def _rock(self) -> RockMass:
        """Of the whole hole, since the limits of a depth range cut no piece."""
        if np.isfinite(self._asked).any():
            return Findings(self.run).reviewed_again(self.edits)._rock
        broken = [(zone.top_m, zone.bottom_m) for zone in self.zones if zone.kind in picks.UNSOUND_ZONES]
        broken = within(broken, self.rock_top_m, self.bottom_m)
        poor = [(zone.top_m, zone.bottom_m) for zone in self.zones if zone.kind == picks.OBSCURED]
        poor += [(wall.top_m, wall.bottom_m) for wall in self.poor_wall]
        judged = np.ravel(merged([*without(self.seen, poor), *broken]))
        depths_m = [_on_judged_wall_m(pick, judged) for pick in self.breaks]
        return RockMass(depths_m, self.seen, [pick.weight for pick in self.breaks], broken, poor, self.checked)

    def _stored_zones(self) -> list[Zone]:
        wider = self.caliper.shape.enlargements
        found = [zone for zone in self.results.zones() if zone.kind != picks.WIDE_FRACTURE]  # see `zones`
        return [*found, *(Zone(one.top_m, one.bottom_m, one.type, math.nan) for one in wider)]

    def _reviewed(self, shape_type: type[Shape]) -> list[Reviewed[Shape]]:
        return self.reviews.laid_over(shape_type, self.detections(shape_type))

    def _placed(
        self, reviews: Sequence[Reviewed[Shape]], place: Callable[[int, Reviewed[Shape], Georeference], AnyPick]
    ) -> list[AnyPick]:
        return [place(n, review, self.georeference) for n, review in zip(picks.numbers(reviews), reviews, strict=True)]

    def _in_rock(self, some: Iterable[AnyPick]) -> list[AnyPick]:
        spans = (
            (pick, (pick.depth_m,) * 2 if isinstance(pick, PlanePick) else (pick.top_m, pick.bottom_m)) for pick in some
        )
        return [pick for pick, span in spans if self.in_range(*span) and not self.in_casing(*span)]

    def _by_chance(self, pair: Reviewed[AxialPair]) -> bool:
        top_m, bottom_m = self.georeference.depth_m([pair.shape.top_m, pair.shape.bottom_m]).tolist()
        return pair.status == "unreviewed" and self._rock.rate(top_m, bottom_m).rqd_percent < MIN_PAIR_RQD_PERCENT


def joint_sets(planes: Sequence[PlanePick]) -> list[JointSet]:
    """A broken zone has no one direction, and joins no set."""
    orientations = [
        replace(pick.orientation, dip_deg=math.nan) if pick.review.kind == BROKEN_ZONE else pick.orientation
        for pick in planes
    ]
    return find_sets(orientations, [pick.weight for pick in planes])


def _counted(some: Iterable[AnyPick]) -> list[AnyPick]:
    return [pick for pick in some if pick.id]


def _around_middle(pick: Pick) -> Interval:
    middle_m = (pick.top_m + pick.bottom_m) / 2
    return middle_m - JUST_INSIDE_M, middle_m + JUST_INSIDE_M


def _is_new(review: Reviewed[Any]) -> bool:
    return review.counted if review.status == "unreviewed" else review.doubtful


def _on_judged_wall_m(pick: PlanePick, edges_m: Array) -> float:
    """A plane may cut the axis just past the end of the wall that shows it. It is counted at that end."""
    index = int(np.searchsorted(edges_m, pick.depth_m, side="right"))
    if index % 2 == 0:
        if index > 0 and pick.top_m < edges_m[index - 1]:
            return float(edges_m[index - 1]) - JUST_INSIDE_M
        if index < len(edges_m) and pick.bottom_m > edges_m[index]:
            return float(edges_m[index])
    return pick.depth_m
