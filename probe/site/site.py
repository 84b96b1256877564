"""Several holes in one grid: which can be placed, their joint sets together, and the links between them."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from pipeline.geology.orientation import poles_of
from pipeline.geology.sets import BLIND_ALPHA_DEG, JointSet, find_sets
from pipeline.records import Array
from probe.config.job import Hole
from probe.errors import InputError
from probe.findings.findings import Findings
from probe.findings.picks import PlanePick
from probe.site.collars import with_collars
from probe.site.links import FractureLink, find_links
from probe.store.layout import is_run
from probe.store.run import Run

MAX_NAMED_HOLES = 6  # in one message
DIRECTION_STEP_M = 10.0  # a hole's direction is sampled this often, for the sampling bias


class Site:
    def __init__(self, holes: Sequence[Findings], notes: Sequence[str] = ()) -> None:
        """Refuses holes that share a name, or whose collars cannot be compared."""
        self.holes = list(holes)
        _check_names(self.holes)
        collared = [findings for findings in self.holes if findings.hole.collar]
        _check_alike(
            collared, "map grid", _grid_name, "Give them all one CRS, in their job sheets or a table of collars."
        )
        with_datum = [findings for findings in collared if findings.hole.height_datum]
        _check_alike(with_datum, "height datum", lambda hole: hole.height_datum.upper(), "Bring their levels to one.")
        self.crs = collared[0].hole.crs if collared else None
        self.north = Counter(findings.georeference.north for findings in collared or self.holes).most_common(1)[0][0]
        # Holes that can be drawn in the plan, and holes whose directions can be set beside each other's.
        self.placed = [f for f in (self.holes if len(self.holes) == 1 else collared) if f.georeference.azimuth_known]
        self.oriented = [f for f in self.holes if f.georeference.oriented and f.georeference.north == self.north]
        self.notes = [
            *notes,
            *self._left_out(self.placed, "plan, sections, model and links", "no collar, or no known direction"),
            *self._left_out(self.oriented, "stereonet, sets and links", f"no {self.north} north"),
        ]

    @cached_property
    def breaks(self) -> list[PlanePick]:
        """Those of the oriented holes, hole after hole."""
        return [pick for findings in self.oriented for pick in findings.breaks]

    @cached_property
    def weights(self) -> Array:
        """Terzaghi's correction for several holes: how much less often they meet each break than they could."""
        poles = np.nan_to_num(poles_of(pick.orientation for pick in self.breaks))
        met_m, seen_m = np.zeros(len(poles)), 0.0
        for findings in self.oriented:
            steps = int((findings.bottom_m - findings.top_m) // DIRECTION_STEP_M) + 1
            depth_m = np.linspace(findings.top_m, findings.bottom_m, 2 * steps + 1)[1::2]
            length_m = sum(bottom_m - top_m for top_m, bottom_m in findings.seen)
            met_m += length_m * np.abs(poles @ findings.georeference.path.frame(depth_m).tangent.T).mean(axis=1)
            seen_m += length_m
        return np.asarray(1 / np.maximum(met_m / (seen_m or 1), np.sin(np.radians(BLIND_ALPHA_DEG))))

    @cached_property
    def sets(self) -> list[JointSet]:
        """Members are positions in `breaks`."""
        return find_sets([pick.orientation for pick in self.breaks], self.weights.tolist())

    def set_names(self, findings: Findings) -> dict[int, str]:
        """The site's J1, J2... for one hole's planes, by plane id. A plane in no set is absent."""
        return self._set_names.get(findings.hole.id, {})

    @cached_property
    def links(self) -> list[FractureLink]:
        return find_links([findings for findings in self.placed if findings in self.oriented])

    @cached_property
    def _set_names(self) -> dict[str, dict[int, str]]:
        hole_ids = [findings.hole.id for findings in self.oriented for _ in findings.breaks]
        names: dict[str, dict[int, str]] = {}
        for number, joints in enumerate(self.sets, 1):
            for member in joints.members:
                names.setdefault(hole_ids[member], {})[self.breaks[member].id] = f"J{number}"
        return names

    def _left_out(self, kept: Sequence[Findings], parts: str, reason: str) -> list[str]:
        names = [findings.hole.id for findings in self.holes if findings not in kept]
        return [f"Left out of the {parts}, with {reason}: {', '.join(names)}."] if names else []


def open_site(paths: Sequence[Path], collars: Path | None = None) -> Site:
    """Each path is a run, or a folder of runs. A table of collars overrides the job sheets, and is not saved."""
    folders = [
        folder
        for path in paths
        for folder in ([] if is_run(path) else sorted(filter(is_run, path.glob("*")))) or [path]
    ]
    runs, notes = [Run.open(folder) for folder in dict.fromkeys(folders)], list[str]()
    if collars:
        sheets, notes = with_collars([run.job.hole for run in runs], collars)
        runs = [
            Run(run.path, run.job.model_copy(update={"hole": hole})) for run, hole in zip(runs, sheets, strict=True)
        ]
    return Site([findings_of(run) for run in runs], notes)


def findings_of(run: Run) -> Findings:
    """Among many holes, an error must say which."""
    try:
        return Findings(run)
    except InputError as error:
        raise InputError(f"{run.job.hole.id}: {error}") from error


def _check_names(holes: Sequence[Findings]) -> None:
    first: dict[str, Findings] = {}
    for findings in holes:
        if (earlier := first.setdefault(findings.hole.id.casefold(), findings)) is not findings:
            raise InputError(
                f"The runs {earlier.run.path.name} and {findings.run.path.name} are both of {findings.hole.id!r}. "
                "Choose one run of each hole, or correct [hole] id."
            )


def _check_alike(holes: Sequence[Findings], what: str, name_of: Callable[[Hole], str], remedy: str) -> None:
    groups: dict[str, list[str]] = {}
    for findings in holes:
        groups.setdefault(name_of(findings.hole), []).append(findings.hole.id)
    if len(groups) > 1:
        listed = "; ".join(f"{', '.join(ids[:MAX_NAMED_HOLES])} in {name}" for name, ids in groups.items())
        raise InputError(f"The holes do not share one {what}: {listed}. {remedy}")


def _grid_name(hole: Hole) -> str:
    return "".join(hole.crs.upper().split()) if hole.crs else "a local grid"
