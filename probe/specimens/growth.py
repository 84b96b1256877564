"""From a table of lengths to growth rates, ΔK, validity and the Paris law: the work of `probe growth`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.fatigue import compact_tension as limits
from pipeline.fatigue.compact_tension import CompactTension
from pipeline.fatigue.growth import (
    WINDOW_POINTS,
    ParisLaw,
    Rates,
    fit_paris,
    polynomial_rates,
    secant_rates,
    straight_range,
)
from pipeline.records import Array
from probe.config.loading import validate
from probe.specimens.options import GrowthOptions
from probe.specimens.readings import Readings, read_readings

METHODS = {"secant": secant_rates, "polynomial": polynomial_rates}
INVALID = {
    "no_growth": "the crack did not grow, or seems to shrink",
    "short_crack": f"a/W is under {limits.LEAST_LENGTH_SHARE}",
    "ligament": "the ligament is too small to stay elastic",
    "faces_differ": f"the two faces differ by over {limits.MOST_FACE_DIFFERENCE} B",
    "out_of_plane": f"the crack leaves its plane by over {limits.MOST_DEVIATION_DEG}°",
}
ADVISORY = {
    "small_step": f"readings are under {limits.LEAST_STEP_MM} mm or {limits.LEAST_STEP_PRECISIONS} precisions apart",
    "coarse_reading": "a length is less certain than E647 asks",
}


@dataclass(frozen=True)
class Curve:
    """One specimen's rates by one method."""

    specimen: str
    method: str
    rates: Rates
    delta_k: Array  # MPa√m; NaN without a specimen's size and loads
    flags: dict[str, Array]  # for each name in INVALID and ADVISORY, the rates that it applies to

    @property
    def valid(self) -> Array:
        return np.asarray(~np.any([self.flags[name] for name in INVALID], axis=0))


@dataclass(frozen=True)
class Growth:
    readings: list[Readings]
    curves: list[Curve]
    paris: dict[str, ParisLaw]  # by method, over the valid rates of all the specimens
    notes: list[str]

    def summary(self) -> list[str]:
        count, specimens = sum(len(one.cycles) for one in self.readings), len(self.readings)
        lines = [f"{count} readings of {specimens} specimen{'s' * (specimens > 1)}."]
        lines += [
            f"Paris law, {method}: da/dN = {law.c:.4g} ΔK^{law.m:.3f} mm/cycle, for ΔK from {law.lowest_delta_k:.2f} "
            f"to {law.highest_delta_k:.2f} MPa√m ({law.points} rates, R² {law.r_squared:.3f})."
            for method, law in self.paris.items()
        ]
        steps = [curve for curve in self.curves if curve.method == "secant"]
        for name, meaning in (INVALID | ADVISORY).items():
            if flagged := sum(int(curve.flags[name].sum()) for curve in steps):
                verdict = "Invalid" if name in INVALID else "Kept, but flagged"
                lines.append(f"{verdict}: {flagged} of {count - specimens} steps, where {meaning}.")
        return lines + self.notes


def growth(table: Path | str, out: Path | str | None = None, **options: Any) -> Growth:
    """`options` are the fields of GrowthOptions. With `out`, the tables and plots are written to that folder."""
    chosen = validate(GrowthOptions, options, "Options")
    readings, notes = read_readings(Path(table), chosen)
    specimen = _compact_tension(chosen)
    curves = [_curve(one, method, specimen) for one in readings for method in METHODS]
    fit_range = chosen.fit_range or straight_range(*_valid_rates(curves, "polynomial"))
    if not chosen.fit_range and fit_range != (0, np.inf):
        notes.append("The fit leaves out the ends of the curve, where it bends. To choose its range, give --fit-range.")
    paris = {method: law for method in METHODS if (law := _fit(*_valid_rates(curves, method), *fit_range))}
    result = Growth(readings, curves, paris, notes + _omissions(readings, specimen, paris))
    if out is not None:
        from probe.specimens.growth_files import write_growth  # matplotlib is slow to import

        write_growth(result, Path(out), Path(table))
    return result


def _compact_tension(options: GrowthOptions) -> CompactTension | None:
    if not (options.width_mm and options.thickness_mm and options.max_load_kn):
        return None
    min_load_kn = options.min_load_kn or options.max_load_kn * (options.ratio or 0)
    return CompactTension(options.width_mm, options.thickness_mm, options.max_load_kn, min_load_kn, options.yield_mpa)


def _curve(readings: Readings, method: str, specimen: CompactTension | None) -> Curve:
    rates = METHODS[method](readings.cycles, readings.length_mm)

    def in_any(flagged_readings: Array) -> Array:
        return np.asarray(flagged_readings[rates.readings].any(axis=1))

    precision_mm = readings.uncertainty_mm[rates.readings].mean(axis=1) / 2  # an uncertainty is two deviations
    step_mm = np.diff(readings.length_mm[rates.readings]).mean(axis=1)
    flags = dict.fromkeys(INVALID | ADVISORY, np.zeros(len(step_mm), bool))
    flags["no_growth"] = (rates.mm_per_cycle <= 0) | (step_mm <= 0)
    flags["out_of_plane"] = in_any(np.abs(readings.deviation_deg) > limits.MOST_DEVIATION_DEG)
    flags["small_step"] = step_mm < np.fmax(limits.LEAST_STEP_MM, limits.LEAST_STEP_PRECISIONS * precision_mm)
    if specimen is None:
        return Curve(readings.specimen, method, rates, np.full(len(step_mm), np.nan), flags)
    ligament_mm = specimen.width_mm - rates.length_mm
    flags["short_crack"] = rates.length_mm < limits.LEAST_LENGTH_SHARE * specimen.width_mm
    flags["ligament"] = (ligament_mm <= 0) | (ligament_mm < specimen.least_ligament_mm(rates.length_mm))
    flags["faces_differ"] = in_any(readings.face_difference_mm > limits.MOST_FACE_DIFFERENCE * specimen.thickness_mm)
    flags["coarse_reading"] = in_any(readings.uncertainty_mm > specimen.resolution_mm)
    return Curve(readings.specimen, method, rates, specimen.delta_k(rates.length_mm), flags)


def _valid_rates(curves: list[Curve], method: str) -> tuple[Array, Array]:
    """ΔK and da/dN of all the specimens."""
    delta_k, rates = np.hstack(
        [
            np.array([curve.delta_k, curve.rates.mm_per_cycle])[:, curve.valid & np.isfinite(curve.delta_k)]
            for curve in curves
            if curve.method == method
        ]
    )
    return delta_k, rates


def _fit(delta_k: Array, rates: Array, lowest: float, highest: float) -> ParisLaw | None:
    inside = (delta_k >= lowest) & (delta_k <= highest)
    return fit_paris(delta_k[inside], rates[inside])


def _omissions(readings: list[Readings], specimen: CompactTension | None, paris: dict[str, ParisLaw]) -> list[str]:
    notes = []
    if all(len(one.cycles) < WINDOW_POINTS for one in readings):
        notes.append(f"The polynomial method needs {WINDOW_POINTS} readings.")
    if specimen is None:
        return [*notes, "For ΔK and the Paris law, give the C(T) specimen's width, thickness and loads."]
    if not paris:
        notes.append("Too few valid rates are in range for a Paris fit.")
    if specimen.yield_mpa is None:
        notes.append("The ligament was not checked: that needs the yield strength.")
    return notes
