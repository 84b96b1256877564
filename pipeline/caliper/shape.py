"""From cross-sections to the caliper log, enlargements, breakouts and the casing shoe."""

import math
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pipeline.caliper.records import (
    CALIPER_DTYPE,
    CALIPER_STEP_M,
    SECTION_ANGLES,
    Breakout,
    CasingShoe,
    Enlargement,
    HoleShape,
    RadiusMap,
    ReliefScale,
)
from pipeline.records import Array

ANGLES_RAD = (np.arange(SECTION_ANGLES) + 0.5) * math.tau / SECTION_ANGLES
HALF = SECTION_ANGLES // 2
MIN_COVERAGE = 0.6  # of the circumference, for a diameter
GAUGE_DIAMETERS = 3.0  # each way: the gauge is the median of this much hole, so a longer washout is a change of size
MIN_ENLARGED = 0.06  # of the radius; drilling leaves a few percent
WASHOUT_SHARE = 0.7  # of the circumference
MIN_CAVITY_SHARE = 0.1
MIN_BREAKOUT_RISE = 0.025  # of the radius, above the wall on both sides of the band
BREAKOUT_HALF_WIDTHS = (2, 4, 6)  # in section angles: bands of about 25°, 45° and 65°
BREAKOUT_MEAN_RADII = 0.4  # each way along the hole
WEAKER_BAND_SHARE = 0.5  # of that rise, for the band on the side that the camera sees less well
MIN_BREAKOUT_DIAMETERS = 0.6  # its length; a plane that cuts the hole is shorter at any one angle
MAX_BREAKOUT_TURN_RAD = math.radians(15)  # between neighbouring sections
MIN_BREAKOUT_SD_DEG = 1.0  # a fifth of a section's angular step
SIGNIFICANT_SDS = 3.0
MIN_SHOE_STEP = 0.03  # of the diameter
MAX_CASING_SPREAD = 0.02  # of its diameter
MIN_CASING_ROWS = 4


def cross_sections(relief: RadiusMap, rows: int) -> RadiusMap:
    """A radius map averaged down to `rows` by SECTION_ANGLES. Neighbouring cells share their errors."""
    known = np.isfinite(relief.radius_mm)
    edges = np.round(np.arange(SECTION_ANGLES) * known.shape[1] / SECTION_ANGLES).astype(int)
    edges = np.minimum(edges, known.shape[1] - 1)  # a coarse wall has fewer columns than there are angles

    def summed(values: Array) -> Array:
        return np.add.reduceat(values.reshape(rows, -1, values.shape[1]).sum(axis=1), edges, axis=1)

    count = summed(known.astype(np.float32))
    count[count < summed(np.ones(known.shape, np.float32)) / 2] = np.nan
    return RadiusMap(*(summed(np.where(known, part, 0)) / count for part in relief))


def hole_shape(depth_m: Array, sections: RadiusMap, thick_m: float, scale: ReliefScale) -> HoleShape:
    """From sections at rising depths. Each stands for a length of hole `thick_m` long."""
    if not np.isfinite(sections.radius_mm).any():
        return HoleShape(scale=scale)
    parts = math.ceil(2 * thick_m / CALIPER_STEP_M)
    depth_m = (depth_m[:, None] + ((np.arange(parts) + 0.5) / parts - 0.5) * thick_m).ravel()
    sections = RadiusMap(*(part.repeat(parts, axis=0) for part in sections))
    depth_m, (radius_mm, sd_mm) = _every_step(depth_m, sections)
    coverage = np.isfinite(radius_mm).mean(axis=1)
    whole_mm = _filled(radius_mm, coverage >= MIN_COVERAGE)
    sd_mm = _mean(sd_mm, axis=1)
    caliper = _caliper(depth_m, whole_mm, sd_mm / np.maximum(coverage, MIN_COVERAGE), scale)
    caliper["coverage"] = coverage
    if not np.isfinite(whole_mm).any():
        return HoleShape(caliper, radius_mm, scale=scale)
    shoe = _shoe(caliper)
    gauge_mm = _gauge(caliper, shoe)
    breakouts = _breakouts(depth_m, radius_mm, sd_mm, gauge_mm)
    enlargements = _enlargements(
        depth_m, np.where(np.isfinite(radius_mm), whole_mm, np.nan), sd_mm, gauge_mm, breakouts
    )
    return HoleShape(caliper, radius_mm, enlargements, breakouts, shoe, scale)


def _mean(values: Array, axis: int) -> Array:
    count = np.isfinite(values).sum(axis=axis)
    return np.asarray(np.nansum(values, axis=axis) / np.where(count, count, np.nan))


def _every_step(depth_m: Array, sections: RadiusMap) -> tuple[Array, RadiusMap]:
    steps = np.round(depth_m / CALIPER_STEP_M).astype(int)
    known = np.isfinite(sections.radius_mm)
    first, last = steps[known.any(axis=1)][[0, -1]]
    present, starts = np.unique(steps, return_index=True)
    count = np.add.reduceat(known, starts, dtype=np.float32)
    count[count == 0] = np.nan
    kept = (present >= first) & (present <= last)
    means = np.full((2, last - first + 1, SECTION_ANGLES), np.nan, np.float32)
    for mean, part in zip(means, sections, strict=True):
        mean[present[kept] - first] = (np.add.reduceat(np.where(known, part, 0), starts) / count)[kept]
    return np.arange(first, last + 1) * CALIPER_STEP_M, RadiusMap(*means)


def _filled(radius_mm: Array, usable: Array) -> Array:
    """Short gaps round the hole are bridged, so that they do not bias the mean. Other rows are NaN."""
    whole_mm = np.where(usable[:, None], radius_mm, np.nan)
    for row in np.flatnonzero(usable & np.isnan(radius_mm).any(axis=1)):
        known = np.isfinite(radius_mm[row])
        whole_mm[row] = np.interp(ANGLES_RAD, ANGLES_RAD[known], radius_mm[row, known], period=math.tau)
    return whole_mm


def _caliper(depth_m: Array, radius_mm: Array, sd_mm: Array, scale: ReliefScale) -> Array:
    rows = np.empty(len(depth_m), CALIPER_DTYPE)
    across_mm = _round_mean(radius_mm[:, :HALF] + radius_mm[:, HALF:], 1)
    diameter_mm = across_mm.mean(axis=1)
    rows["depth_m"], rows["diameter_mm"] = depth_m, diameter_mm
    rows["diameter_sd_mm"] = np.hypot(2 * sd_mm, diameter_mm * math.hypot(scale.counter_sd, scale.lens_sd))
    rows["longest_mm"], rows["shortest_mm"] = across_mm.max(axis=1), across_mm.min(axis=1)
    rows["longest_deg"] = np.where(np.isnan(diameter_mm), np.nan, np.degrees(ANGLES_RAD[across_mm.argmax(axis=1)]))
    rows["ovality"] = (rows["longest_mm"] - rows["shortest_mm"]) / diameter_mm
    rows["area_mm2"] = math.pi * (radius_mm**2).mean(axis=1)
    return rows


def _round_mean(values: Array, reach: int) -> Array:
    """Over `reach` columns each way, wrapping."""
    return np.asarray(sum(np.roll(values, shift, axis=-1) for shift in range(-reach, reach + 1)) / (2 * reach + 1))


def _shoe(caliper: Array) -> CasingShoe | None:
    """The first step down from an even bore that holds from the top of the log, if the hole stays narrower."""
    rows = caliper[np.isfinite(caliper["diameter_mm"])]
    diameter_mm = rows["diameter_mm"]
    casing_mm = float(np.median(diameter_mm[: 2 * MIN_CASING_ROWS]))
    span = max(MIN_CASING_ROWS, round(GAUGE_DIAMETERS * casing_mm / 1000 / CALIPER_STEP_M))
    if len(rows) < 3 * MIN_CASING_ROWS:
        return None
    narrower = sliding_window_view(diameter_mm < casing_mm * (1 - MIN_SHOE_STEP), MIN_CASING_ROWS).all(axis=1)
    for first in np.flatnonzero(narrower & ~np.roll(narrower, 1)):
        above, hole_mm = diameter_mm[:first], float(np.median(diameter_mm[first : first + span]))
        if first < MIN_CASING_ROWS or hole_mm > casing_mm * (1 - MIN_SHOE_STEP):
            continue
        casing_mm = float(np.median(above))
        if np.percentile(np.abs(above / casing_mm - 1), 60) > MAX_CASING_SPREAD:
            return None
        return CasingShoe(float(rows["depth_m"][first] - CALIPER_STEP_M / 2), casing_mm, hole_mm)
    return None


def _gauge(caliper: Array, shoe: CasingShoe | None) -> Array:
    """The radius that the hole would have at each row without its washouts."""
    known = np.flatnonzero(np.isfinite(caliper["diameter_mm"]))
    radius_mm = caliper["diameter_mm"][known] / 2
    reach = round(GAUGE_DIAMETERS * 2 * float(np.median(radius_mm)) / 1000 / CALIPER_STEP_M)
    cased = int(np.searchsorted(caliper["depth_m"][known], shoe.depth_m)) if shoe else 0
    gauge_mm = np.full(len(caliper), np.nan)
    for part in (slice(0, cased), slice(cased, None)):
        if len(radius_mm[part]):
            windows = sliding_window_view(np.pad(radius_mm[part], reach, "reflect"), 2 * reach + 1)
            gauge_mm[known[part]] = np.median(windows, axis=1)
    return gauge_mm


def _runs(flags: Array) -> list[slice]:
    """The stretches that are True, joined across single rows that are not."""
    padded = np.pad(flags, 1)
    padded[1:-1] |= padded[:-2] & padded[2:]
    edges = np.flatnonzero(np.diff(padded))
    return [slice(start, end) for start, end in edges.reshape(-1, 2).tolist()]


def _along_mean(radius_mm: Array, gauge_mm: Array) -> Array:
    """Over a short length, in which a breakout changes little. Wall that one row misses, the next may show."""
    reach = max(1, round(BREAKOUT_MEAN_RADII * float(np.nanmedian(gauge_mm)) / 1000 / CALIPER_STEP_M))
    known = np.isfinite(radius_mm)
    relative_mm = np.where(known, radius_mm - _mean(radius_mm, axis=1)[:, None], 0)
    total, count = (
        sliding_window_view(np.pad(part, ((reach, reach), (0, 0))), 2 * reach + 1, axis=0).sum(axis=-1)
        for part in (relative_mm, known)
    )
    return np.asarray(
        np.where((known.mean(axis=1) >= MIN_COVERAGE)[:, None], total / np.where(count, count, np.nan), np.nan)
    )


def _band_rise(radius_mm: Array, one_will_do: bool) -> Array:
    """For each direction, how far two opposite bands stand above the wall on both their sides.

    An oval has no shoulders, so its second harmonic is taken from the sides before they are compared.
    With `one_will_do`, a band counts alone if the wall opposite was not measured.
    """
    known = np.isfinite(radius_mm)
    unseen = (_round_mean(known * 1.0, 2) < 1) & one_will_do
    radius_mm = _filled(radius_mm, known.sum(axis=1) > 0)
    oval = np.stack([np.cos(2 * ANGLES_RAD), np.sin(2 * ANGLES_RAD)])
    round_mm = radius_mm - radius_mm @ oval.T @ oval / HALF
    beside, rises = _round_mean(round_mm, 1), []
    for reach in BREAKOUT_HALF_WIDTHS:
        sides = np.maximum(*(np.roll(beside, way * (reach + 3), axis=-1) for way in (-1, 1)))
        rise = _round_mean(round_mm, reach - 1) - sides
        rise = np.where(unseen, np.maximum(rise, np.roll(rise, HALF, axis=-1)), rise)
        one, other = rise[..., :HALF], rise[..., HALF:]
        rises.append(np.minimum((one + other) / 2, np.minimum(one, other) / WEAKER_BAND_SHARE))
    return np.asarray(np.max(rises, axis=0))


def _breakouts(depth_m: Array, radius_mm: Array, sd_mm: Array, gauge_mm: Array) -> tuple[Breakout, ...]:
    rise_mm = np.nan_to_num(_band_rise(_along_mean(radius_mm, gauge_mm), one_will_do=True))
    doubled = np.exp(2j * ANGLES_RAD[rise_mm.argmax(axis=1)])
    found = rise_mm.max(axis=1) > np.maximum(MIN_BREAKOUT_RISE * gauge_mm, sd_mm)
    breakouts = []
    for run in _runs(found):
        rows = run.start + np.flatnonzero(found[run])
        turns = np.flatnonzero(np.abs(np.angle(doubled[rows[1:]] / doubled[rows[:-1]])) > 2 * MAX_BREAKOUT_TURN_RAD)
        for start, end in pairwise([0, *(turns + 1), len(rows)]):
            own = rows[start:end]
            gauge = float(np.median(gauge_mm[own]))
            if len(own) * CALIPER_STEP_M * 1000 >= MIN_BREAKOUT_DIAMETERS * 2 * gauge:
                breakouts.append(_breakout(depth_m[own], radius_mm[own], doubled[own], gauge))
    return tuple(breakouts)


def _breakout(depth_m: Array, radius_mm: Array, doubled: Array, gauge_mm: float) -> Breakout:
    """Its score is under a half, which makes it doubtful, unless both bands were measured."""
    measured_mm = _mean(radius_mm - _mean(radius_mm, axis=1)[:, None], axis=0)[None]
    section_mm = _filled(measured_mm, np.array([True]))[0]
    folded_mm = (section_mm[:HALF] + section_mm[HALF:]) / 2
    rise_mm = folded_mm - np.percentile(folded_mm, 35)
    band = np.maximum(rise_mm - rise_mm.max() / 2, 0)
    middle = band @ np.exp(2j * ANGLES_RAD[:HALF])
    wander_deg = math.degrees(float(np.angle(doubled / middle).std())) / 2
    clear = float(max(_band_rise(measured_mm, one_will_do=False).max(), 0)) / (MIN_BREAKOUT_RISE * gauge_mm)
    return Breakout(
        top_m=float(depth_m[0] - CALIPER_STEP_M / 2),
        bottom_m=float(depth_m[-1] + CALIPER_STEP_M / 2),
        angle_deg=math.degrees(np.angle(middle)) / 2 % 180,
        angle_sd_deg=math.hypot(MIN_BREAKOUT_SD_DEG, wander_deg / math.sqrt(len(depth_m))),
        width_deg=float((band > 0).sum() * 360 / SECTION_ANGLES),
        depth_mm=float(rise_mm.max()),
        score=clear**2 / (1 + clear**2),
    )


def _enlargements(
    depth_m: Array, radius_mm: Array, sd_mm: Array, gauge_mm: Array, breakouts: tuple[Breakout, ...]
) -> tuple[Enlargement, ...]:
    beyond_mm = np.nan_to_num(radius_mm - gauge_mm[:, None])
    enlarged = beyond_mm > np.maximum(MIN_ENLARGED * gauge_mm, SIGNIFICANT_SDS * sd_mm)[:, None]
    measured = np.isfinite(radius_mm).sum(axis=1)  # what was bridged is no evidence of a cavity
    share = enlarged.sum(axis=1) / np.maximum(measured, 1)
    for breakout in breakouts:
        within = np.abs(depth_m - (breakout.top_m + breakout.bottom_m) / 2) < (
            (breakout.bottom_m - breakout.top_m) / 2 + CALIPER_STEP_M
        )
        share[within & (share < WASHOUT_SHARE)] = 0
    found = []
    for run in _runs(share > MIN_CAVITY_SHARE):
        if run.stop - run.start < 2:  # an open fracture, which has its own pick
            continue
        excess_mm = beyond_mm[run] * enlarged[run]
        area_mm2 = math.pi * (excess_mm * (excess_mm + 2 * np.nan_to_num(gauge_mm[run, None]))).sum(axis=1)
        area_mm2 /= np.maximum(measured[run], 1)
        found.append(
            Enlargement(
                top_m=float(depth_m[run.start] - CALIPER_STEP_M / 2),
                bottom_m=float(depth_m[run.stop - 1] + CALIPER_STEP_M / 2),
                type="washout" if share[run].max() >= WASHOUT_SHARE else "cavity",
                depth_mm=float(_round_mean(excess_mm, 1).max()),
                volume_l=float(area_mm2.sum() * CALIPER_STEP_M / 1000),
                angle_deg=math.degrees(np.angle(excess_mm.sum(axis=0) @ np.exp(1j * ANGLES_RAD))) % 360,
            )
        )
    return tuple(found)
