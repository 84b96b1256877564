"""The `csv` format."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from pipeline.errors import UnusableInputError
from probe.export import columns
from probe.export.columns import Table, fields
from probe.export.formats import Order
from probe.export.labelled import write_labelled, write_labelled_blocks
from probe.export.patch_sheets import linked_patch_blocks
from probe.findings.findings import Findings

CRACKS_AT_ONCE = 500


def write(order: Order) -> None:
    findings, folder, options = order.findings, order.folder, order.options
    path = columns.path_columns(findings, columns.stations_m(findings, options.top_m, options.bottom_m))
    tables: dict[str, Table] = {
        "planes": columns.plane_columns(findings),
        "cracks": columns.crack_columns(findings),
        "sets": _sets(findings),
        "axial-pairs": columns.pair_columns(findings),
        "stress": _stress(findings),
        "path": {**path, "path_source": [findings.georeference.path_source] * len(path["depth_m"])},
        "intervals": columns.interval_columns(findings),
        "remarks": _remarks(findings),
    }
    for name, table in tables.items():
        write_labelled(findings, folder / f"{name}.csv", table)
    write_labelled_blocks(findings, folder / "crack-points.csv", _crack_points(findings))
    write_labelled_blocks(findings, folder / "patches.csv", linked_patch_blocks(findings, options.all_patches))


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
            **columns.position_columns(findings.georeference.position(depth_m, angle_deg)),
        }


def _sets(findings: Findings) -> Table:
    sets = findings.sets
    return {
        "set": [f"J{number}" for number in range(1, len(sets) + 1)],
        "dip_deg": [joints.mean.dip_deg for joints in sets],
        "dip_direction_deg": columns.bearings([joints.mean.direction_deg for joints in sets]),
        "count": [len(joints.members) for joints in sets],
        "weighted_count": np.round([joints.weighted_count for joints in sets], 1),
        "fisher_k": np.round([joints.fisher_k if np.isfinite(joints.fisher_k) else np.nan for joints in sets]),
    }


def _stress(findings: Findings) -> Table:
    """One row, or none if the run gives no direction."""
    found = []
    with suppress(UnusableInputError):
        found.append(findings.stress())
    return fields(found, "shmax_deg", "shmin_deg", "sd_deg", "pairs", "length_m")


def _remarks(findings: Findings) -> Table:
    remarks = columns.remarks(findings)
    return {name: [getattr(remark, name) for remark in remarks] for name in ("top_m", "bottom_m", "kind", "text")}
