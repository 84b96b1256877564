"""The tables and plots that `probe growth` writes."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pipeline.records import Array
from probe.export.table import Columns, refuse_overwrite, write_blocks, write_table
from probe.specimens.readings import Readings
from probe.store.files import replacing

if TYPE_CHECKING:
    from probe.specimens.growth import Curve, Growth

TABLES = ("a_n.csv", "rates.csv", "paris.csv")
PARIS_COLUMNS = ("c", "m", "r_squared", "points", "lowest_delta_k", "highest_delta_k")
FIGURE_INCHES, DOTS_PER_INCH = (7, 5), 130
MOST_NAMED_SPECIMENS = 10
COLOURS = {"secant": "tab:orange", "polynomial": "tab:blue"}


def write_growth(growth: "Growth", out: Path, source: Path) -> None:
    lengths, rates, paris = paths = [out / name for name in TABLES]
    for path in paths:
        refuse_overwrite(path, source)
    for path, blocks in ((lengths, [*map(_length_rows, growth.readings)]), (rates, [*map(_rate_rows, growth.curves)])):
        write_blocks(path, list(blocks[0]), blocks, {"length_mm": 4, "delta_k_mpa_sqrt_m": 3})
    laws = [asdict(law) for law in growth.paris.values()]
    write_table(paris, {"method": list(growth.paris)} | {name: [law[name] for law in laws] for name in PARIS_COLUMNS})
    for name, draw in (("a_n.png", _draw_lengths), ("rates.png", _draw_rates)):
        figure = Figure(FIGURE_INCHES, DOTS_PER_INCH, layout="constrained")
        axes = figure.add_subplot()
        draw(axes, growth)
        axes.grid(which="both", alpha=0.25)
        if axes.get_legend_handles_labels()[0]:
            for text in axes.legend().get_texts():
                text.set_parse_math(False)  # a specimen's name may hold a dollar sign
        with replacing(out / name) as draft:
            figure.savefig(draft)


def _shrinks(readings: Readings) -> Array:
    return np.diff(readings.length_mm, prepend=-np.inf) < 0


def _length_rows(readings: Readings) -> Columns:
    return {
        "specimen": [readings.specimen] * len(readings.cycles),
        "cycles": readings.cycles,
        "length_mm": readings.length_mm,
        "shrinks": _shrinks(readings),
    }


def _rate_rows(curve: "Curve") -> Columns:
    count = len(curve.delta_k)
    return {
        "specimen": [curve.specimen] * count,
        "method": [curve.method] * count,
        "cycles": curve.rates.cycles,
        "length_mm": curve.rates.length_mm,
        "da_dn_mm_per_cycle": curve.rates.mm_per_cycle,
        "delta_k_mpa_sqrt_m": curve.delta_k,
        "valid": curve.valid,
        "flags": [" ".join(name for name, flagged in curve.flags.items() if flagged[row]) for row in range(count)],
    }


def _draw_lengths(axes: Axes, growth: "Growth") -> None:
    named = len(growth.readings) <= MOST_NAMED_SPECIMENS
    for one in growth.readings:
        axes.plot(one.cycles, one.length_mm, ".-", linewidth=0.8, label=one.specimen if named else None)
    shrinking = np.vstack([np.c_[one.cycles, one.length_mm][_shrinks(one)] for one in growth.readings])
    if len(shrinking):
        axes.plot(*shrinking.T, "o", color="red", fillstyle="none", label="seems to shrink")
    axes.set(xlabel="Cycles, N", ylabel="Crack length, a (mm)")


def _draw_rates(axes: Axes, growth: "Growth") -> None:
    """Against ΔK if it is known, else against length. A logarithmic axis has no place for rates of zero or less."""
    loaded = any(np.isfinite(curve.delta_k).any() for curve in growth.curves)
    for method, colour in COLOURS.items():
        places, rates, valid = np.hstack(
            [
                [curve.delta_k if loaded else curve.rates.length_mm, curve.rates.mm_per_cycle, curve.valid]
                for curve in growth.curves
                if curve.method == method
            ]
        )
        for shown, marker, label in (
            (valid == 1, ".", method),
            ((valid == 0) & (rates > 0), "x", f"{method}, invalid"),
        ):
            if shown.any():
                axes.semilogy(places[shown], rates[shown], marker, color=colour, label=label)
        if law := growth.paris.get(method):
            ends = np.array([law.lowest_delta_k, law.highest_delta_k])
            axes.plot(ends, law.rate(ends), color=colour, label=f"C = {law.c:.3g}, m = {law.m:.2f}")
    axes.set(xlabel="ΔK (MPa√m)" if loaded else "Crack length, a (mm)", ylabel="da/dN (mm/cycle)")
    if loaded:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("{x:g}")
