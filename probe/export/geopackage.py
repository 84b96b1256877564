"""The `gpkg` format: the hole and what was found in it, as 3D layers for a GIS."""

import struct
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyogrio.errors
import pyogrio.raw

from pipeline.records import Array
from probe.errors import ProbeError
from probe.export import columns
from probe.export.columns import Table
from probe.export.conventions import labels, statement_line, statements
from probe.export.formats import Order
from probe.export.patch_sheets import linked_patch_blocks
from probe.findings.findings import Findings

# Well-known binary, little-endian, with ISO's codes for three dimensions.
POINT_Z, LINE_Z, MULTI_LINE_Z = 1001, 1002, 1005
COORDINATES = ("east_m", "north_m", "elevation_m")
WHOLE_NUMBERS = ("id", "ends", "junctions")


def write(order: Order) -> None:
    findings, path = order.findings, order.folder / "hole.gpkg"
    where, hole = findings.georeference, findings.hole
    about: Table = {name: [text] for name, text in labels(findings).items()}
    about |= {"diameter_mm": np.array([hole.diameter_mm], float), "final_depth_m": np.array([findings.final_depth_m])}
    _add(findings, path, "collar", "Point Z", [_point(where.collar)], about)
    trace = _line(where.axis(columns.stations_m(findings)))
    _add(findings, path, "trace", "LineString Z", [trace], about | {"path_source": [where.path_source]})
    _add_points(findings, path, "structures", columns.plane_columns(findings))
    cracks = [_lines([where.position(*branch.T) for branch in crack.branches]) for crack in findings.cracks]
    _add(findings, path, "cracks", "MultiLineString Z", cracks, columns.crack_columns(findings))
    for number, block in enumerate(linked_patch_blocks(findings, order.options.all_patches)):
        angle_sd_deg = where.angle_sd_deg(np.asarray(block["depth_m"]))
        _add_points(findings, path, "patches", block | {"angle_sd_deg": angle_sd_deg}, append=number > 0)


def _add_points(findings: Findings, path: Path, layer: str, table: Table, append: bool = False) -> None:
    points = [_point(position) for position in np.column_stack([table[name] for name in COORDINATES])]
    _add(findings, path, layer, "Point Z", points, table, append)


def _add(
    findings: Findings,
    path: Path,
    layer: str,
    kind: str,
    shapes: Sequence[bytes | None],
    table: Table,
    append: bool = False,
) -> None:
    """A list is a column of text. Where the hole's azimuth is unknown, features have no shape."""
    fields = {"hole_id": [findings.hole.id] * len(shapes), **table}
    values = [
        np.array(column, object)
        if isinstance(column, list)
        else np.asarray(column, int if name in WHOLE_NUMBERS else None)
        for name, column in fields.items()
    ]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        try:
            pyogrio.raw.write(
                path,
                np.array(shapes, object),
                values,
                list(fields),
                layer=layer,
                driver="GPKG",
                geometry_type=kind,
                crs=findings.hole.crs,
                append=append,
                layer_metadata={"DESCRIPTION": statement_line(findings), **statements(findings)},
                dataset_options={"VERSION": "1.2"},  # later ones make older QGIS warn
            )
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            raise ProbeError(f"cannot write {path.name}: {error}. Check the free space.") from error


def _point(position_m: Array) -> bytes | None:
    return struct.pack("<BI3d", 1, POINT_Z, *position_m) if np.isfinite(position_m).all() else None


def _line(points_m: Array) -> bytes | None:
    packed = struct.pack("<BII", 1, LINE_Z, len(points_m)) + points_m.astype("<f8").tobytes()
    return packed if np.isfinite(points_m).all() else None


def _lines(lines: list[Array]) -> bytes | None:
    parts = [part for part in map(_line, lines) if part]
    return struct.pack("<BII", 1, MULTI_LINE_Z, len(parts)) + b"".join(parts) if parts else None
