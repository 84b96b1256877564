"""The `csv` format. Each table holds every hole."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from pipeline.geology.sets import JointSet
from probe.export import columns
from probe.export.columns import Table, add_labelled, decimals_by_unit, doubt_column, fields, texts, whole_doubts
from probe.export.formats import Options, Order
from probe.export.patch_sheets import linked_patch_blocks
from probe.export.table import append_rows
from probe.findings.caliper import SECTION_DEG
from probe.findings.findings import Findings
from probe.findings.rods import rod_log

CRACKS_AT_ONCE = 500
SECTION_ROWS = 10  # of the caliper log, so a cross-section every 0.1 m
RADIUS_NAMES = [f"radius_{angle_deg:05.1f}_mm" for angle_deg in SECTION_DEG]


def write(order: Order) -> None:
    set_doubts = []
    for findings in order.each_hole():
        for name, table in _tables(findings, order):
            add_labelled(findings, order.folder / f"{name}.csv", table, dict.fromkeys(RADIUS_NAMES, 2))
        if doubts := whole_doubts(findings, ("dip", "direction")):
            set_doubts.append(f"{findings.hole.id}: {doubts}" if order.site else doubts)
    sets = _sets(order.site.sets if order.site else order.findings.sets) | {"doubts": " ".join(set_doubts)}
    if order.site:
        labels = {"north_type": order.site.north, "crs": order.site.crs or "local"}
        notes: Table = {"text": order.site.notes}
        for name, table in {"sets": sets, "links": columns.link_columns(order.site.links), "notes": notes}.items():
            append_rows(order.folder / f"{name}.csv", table | labels, decimals_by_unit(table))
    else:
        add_labelled(order.findings, order.folder / "sets.csv", sets)


def _tables(findings: Findings, order: Order) -> Iterator[tuple[str, Table]]:
    yield "holes", columns.hole_columns(findings)
    yield "planes", columns.plane_columns(findings, order.set_names(findings))
    yield "zones", columns.zone_columns(findings)
    yield "cracks", columns.crack_columns(findings)
    yield "axial-pairs", columns.pair_columns(findings)
    yield "breakouts", columns.breakout_columns(findings)
    yield "stress", _stress(findings)
    yield "path", _path(findings, order.options)
    yield "intervals", columns.interval_columns(findings)
    yield "lithology", columns.lithology_columns(findings)
    yield "observations", columns.observation_columns(findings)
    yield "caliper", columns.caliper_columns(findings)
    yield "cross-sections", _cross_sections(findings)
    yield "remarks", _remarks(findings)
    yield "rods", _rods(findings)
    yield "doubts", _doubts(findings)
    if not order.site:  # a site's would run to millions of rows; its GeoPackage has the cracks as lines
        yield from (("crack-points", block) for block in _crack_points(findings))
    yield from (("patches", block) for block in linked_patch_blocks(findings, order.options.all_patches))


def _path(findings: Findings, options: Options) -> Table:
    depth_m = columns.stations_m(findings, options.top_m, options.bottom_m)
    return {
        **columns.path_columns(findings, depth_m),
        "path_source": findings.georeference.path_source,
        "doubts": doubt_column(findings, columns.OF_POINTS, depth_m, depth_m, brief=True),
    }


def _crack_points(findings: Findings) -> Iterator[Table]:
    """The vertices of each branch of each crack, in order."""
    for first in range(0, max(len(findings.cracks), 1), CRACKS_AT_ONCE):
        cracks = findings.cracks[first : first + CRACKS_AT_ONCE]
        branches = [(crack.id, number, line) for crack in cracks for number, line in enumerate(crack.branches, 1)]
        lengths = np.array([len(line) for *_, line in branches], int)
        depth_m, angle_deg = np.concatenate([np.empty((0, 2)), *(line for *_, line in branches)]).T
        yield {
            "crack_id": np.repeat([crack_id for crack_id, *_ in branches], lengths),
            "branch": np.repeat([number for _, number, _ in branches], lengths),
            "depth_m": depth_m,
            "angle_deg": columns.bearings(angle_deg),
            **columns.position_columns(findings.caliper.position(depth_m, angle_deg)),
        }


def _cross_sections(findings: Findings) -> Table:
    log = findings.caliper.log[::SECTION_ROWS]
    depth_m = log["depth_m"][np.isfinite(log["diameter_mm"])]
    radii = dict(zip(RADIUS_NAMES, findings.caliper.sections_mm(depth_m).T, strict=True))
    doubts = doubt_column(findings, columns.OF_SHAPE, depth_m, depth_m, brief=True)
    return {"depth_m": depth_m, **radii, "doubts": doubts}


def _sets(sets: Sequence[JointSet]) -> Table:
    return {
        "set": [f"J{number}" for number in range(1, len(sets) + 1)],
        "dip_deg": [joints.mean.dip_deg for joints in sets],
        "dip_direction_deg": columns.bearings([joints.mean.direction_deg for joints in sets]),
        "count": [len(joints.members) for joints in sets],
        "weighted_count": np.round([joints.weighted_count for joints in sets], 1),
        "fisher_k": np.round([joints.fisher_k if np.isfinite(joints.fisher_k) else np.nan for joints in sets]),
    }


def _stress(findings: Findings) -> Table:
    """A row for each indicator that gives a direction, the best first."""
    found = findings.stresses
    return {
        **{name: columns.bearings(values, 180) for name, values in fields(found, "shmax_deg", "shmin_deg").items()},
        **fields(found, "sd_deg", "pairs", "length_m"),
        **texts(found, "indicator", "quality"),
        "doubts": whole_doubts(findings, ("stress",)),
    }


def _remarks(findings: Findings) -> Table:
    return texts(columns.remarks(findings), "top_m", "bottom_m", "kind", "text")


def _rods(findings: Findings) -> Table:
    changes = rod_log(findings.events, findings.georeference).changes
    return texts(changes, "depth_m", "length_m", "tally_m", "counter_m", "difference_m")


def _doubts(findings: Findings) -> Table:
    """A row for each interval that a doubt bears on."""
    rows = [(doubt, *interval) for doubt in findings.doubts for interval in doubt.where]
    return {
        "code": [doubt.code for doubt, *_ in rows],
        "top_m": [findings.top_m if math.isinf(top_m) else top_m for _, top_m, _ in rows],
        "bottom_m": [findings.bottom_m if math.isinf(bottom_m) else bottom_m for *_, bottom_m in rows],
        "affects": [" ".join(doubt.affects) for doubt, *_ in rows],
        "text": [doubt.text for doubt, *_ in rows],
    }
