"""Compare two runs of one hole. Depths and bearings are reported as the earlier run has them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from pipeline.changes import differences
from pipeline.changes.alignment import COLUMNS, MAX_OFFSET_MM, Alignment, Overview, align
from pipeline.cracks.surface import Surface
from pipeline.cracks.tracing import to_depth_and_angle
from pipeline.geology.stress import axial_mean_deg
from pipeline.records import Array, AxialPair, Plane
from probe.compare.tie import Tie
from probe.compare.verdict import Agreement, Tolerances, judge
from probe.errors import InputError
from probe.findings.findings import Findings
from probe.processing.picks import wall_surface
from probe.store.run import Run

USUAL_TOLERANCES = Tolerances()
SAME_DIAMETER_WITHIN = 0.005
ALIGNING_SHARE = 0.25  # of the time
AXIAL_SPREAD = 0.25  # round the wall against along it; a lone crack has a strike only if it runs along the hole


@dataclass(frozen=True)
class FractureChange:
    """What is unknown, or does not apply, is NaN."""

    kind: differences.Kind
    shape: str  # "plane", "axial-pair" or "crack"
    top_m: float
    bottom_m: float
    strike_deg: float  # 0-180
    dip_deg: float
    dip_direction_deg: float
    length_mm: float  # of what changed; for a pair, along the hole
    width_mm: float
    earlier_width_mm: float
    lines: list[Array]  # polylines of (depth_m, angle_deg)


@dataclass(frozen=True)
class Comparison:
    tie: Tie
    changes: list[FractureChange]
    agreement: Agreement

    @property
    def verdict(self) -> str:
        """One or two sentences for the crew."""
        if self.agreement.log_again:
            spans = ", ".join(f"{doubt.top_m:g}–{doubt.bottom_m:g} m" for doubt in self.agreement.log_again)
            return f"Log {spans} again."
        if self.changes:
            count = f"{len(self.changes)} change{'s' * (len(self.changes) > 1)}"
            return f"The walls match, with {count}. If the hole has not changed, log those depths again."
        return "They agree."


def compare(
    before: Run,
    after: Run,
    tolerances: Tolerances = USUAL_TOLERANCES,
    progress: Callable[[float], object] = lambda _: None,
) -> Comparison:
    """Progress runs from 0 to 1."""
    earlier, later = _open(before), _open(after)
    if not math.isclose(earlier.hole.diameter_mm, later.hole.diameter_mm, rel_tol=SAME_DIAMETER_WITHIN):
        raise InputError(
            f"The runs give the hole's diameter as {earlier.hole.diameter_mm:g} and {later.hole.diameter_mm:g} mm. "
            "Correct the wrong job.toml and run `probe process` on it."
        )
    tie = Tie(earlier, later, _align(earlier, later))
    old, new, alignment = wall_surface(earlier.results), wall_surface(later.results), tie.alignment
    on_old = differences.OtherWall(old, alignment.to_before, partial(_clarity, alignment, 1))
    on_new = differences.OtherWall(
        new, alignment.to_after, lambda points: _clarity(alignment, -1, alignment.to_after(points))
    )
    # Cracks do not heal, so one that only the earlier run shows means that the later run missed it.
    forward, backward = _search(later, earlier, new, on_old), _search(earlier, later, old, on_new)
    tops = {trace: trace.top[0, 1] for trace in forward.traces}
    tops |= {trace: alignment.to_after(trace.top)[0, 1] for trace in backward.traces}
    for done, trace in enumerate(sorted(tops, key=tops.__getitem__)):  # both ways at once, so each wall is read once
        progress(ALIGNING_SHARE + (1 - ALIGNING_SHARE) * done / len(tops))
        trace.examine()
    found = forward.changes()
    lost = [np.vstack(change.lines)[:, 1] for change in backward.changes() if change.kind != "wider"]
    lost_m = [earlier.georeference.depth_m(np.array([y.min(), y.max()]) / 1000) for y in lost]
    progress(1.0)
    agreement = judge(tie, [(float(top), float(bottom)) for top, bottom in lost_m], tolerances)
    return Comparison(tie, [_report(change, tie, new.radius) for change in found], agreement)


def _open(run: Run) -> Findings:
    findings = Findings(run)
    findings.require_finished()
    findings.results.verify()
    if not findings.seen:
        raise InputError(f"{run.path} shows no open rock. Compare runs that do.")
    return findings


def _align(earlier: Findings, later: Findings) -> Alignment:
    reach_m = MAX_OFFSET_MM / 1000
    common_m = max(later.top_m, earlier.top_m - reach_m), min(later.bottom_m, earlier.bottom_m + reach_m)
    if common_m[1] <= common_m[0]:
        spans = " and ".join(f"{findings.top_m:.2f}–{findings.bottom_m:.2f} m" for findings in (earlier, later))
        raise InputError(f"The runs cover {spans}. Compare runs whose depths overlap.")
    top_m, bottom_m = later.georeference.raw_depth_m(common_m).tolist()
    expected_m = float(earlier.georeference.raw_depth_m(common_m[0])) - top_m
    circumference = math.pi * later.hole.diameter_mm
    return align(
        _overview(earlier), _overview(later), circumference, (top_m * 1000, bottom_m * 1000), expected_m * 1000
    )


def _overview(findings: Findings) -> Overview:
    results, level = findings.results, findings.wall.level_for(math.pi * findings.hole.diameter_mm / COLUMNS)

    def read(first_row: int, rows: int) -> tuple[Array, Array]:
        grey = cv2.cvtColor(results.image(first_row, rows, level), cv2.COLOR_BGR2GRAY)
        return grey, results.seen(first_row, rows, level)

    return Overview(read, findings.wall.m_per_row(level) * 1000)


def _clarity(alignment: Alignment, power: int, after_points: Array) -> Array:
    """The earlier wall's contrast against the later one's, or with a power of -1, the reverse."""
    tiles = alignment.tile_at(after_points[:, 1])
    comparable = alignment.matched[tiles] | alignment.blank[tiles]
    return np.asarray(np.minimum(alignment.texture_ratios[tiles] ** power, 1) * comparable)


def _search(
    findings: Findings, beside: Findings, surface: Surface, other: differences.OtherWall
) -> differences.ChangeSearch:
    """Picks that a person rejected are left out, as are those in the casing or far beyond the other run."""
    top_m, bottom_m = beside.top_m - MAX_OFFSET_MM / 1000, beside.bottom_m + MAX_OFFSET_MM / 1000
    cracks = [pick.review.shape for pick in findings.cracks if pick.bottom_m > top_m and pick.top_m < bottom_m]
    planes = [pick.review.shape for pick in findings.planes if pick.bottom_m > top_m and pick.top_m < bottom_m]
    return differences.ChangeSearch(surface, cracks, planes, other)


def _report(change: differences.WallChange, tie: Tie, radius: float) -> FractureChange:
    lines = [tie.reported(to_depth_and_angle(line, radius)) for line in change.lines]
    depths_m = np.vstack(lines)[:, 0]
    shape, strike_deg, dip_deg, direction_deg = "crack", math.nan, math.nan, math.nan
    if isinstance(change.shape, Plane):
        true = tie.orientation(change.shape)
        shape, strike_deg, dip_deg, direction_deg = "plane", true.strike_deg % 180, true.dip_deg, true.direction_deg
    elif isinstance(change.shape, AxialPair):
        shape, strike_deg = "axial-pair", tie.axial_strike_deg(float(depths_m.mean()), change.shape.angle_deg)
    else:
        angle_deg, sd_deg = axial_mean_deg(np.degrees(np.vstack(change.lines)[:, 0] / radius).tolist())
        if math.radians(sd_deg) * radius < AXIAL_SPREAD * depths_m.std() * 1000:
            strike_deg = tie.axial_strike_deg(float(depths_m.mean()), angle_deg)
    return FractureChange(
        kind=change.kind,
        shape=shape,
        top_m=float(depths_m.min()),
        bottom_m=float(depths_m.max()),
        strike_deg=strike_deg,
        dip_deg=dip_deg,
        dip_direction_deg=direction_deg,
        length_mm=change.length_mm,
        width_mm=change.width_mm,
        earlier_width_mm=change.earlier_width_mm,
        lines=lines,
    )
