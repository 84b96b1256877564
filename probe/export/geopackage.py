"""The `gpkg` format: holes and what was found in them, as 3D layers for a GIS."""

import struct
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyogrio.errors
import pyogrio.raw

from pipeline.records import Array
from probe.errors import ProbeError
from probe.export import columns
from probe.export.columns import Table
from probe.export.conventions import labels, statement_line
from probe.export.formats import Order
from probe.export.patch_sheets import linked_patch_blocks
from probe.export.solids import link_ends_m
from probe.findings.findings import Findings

Shapes = Sequence[bytes | None]  # where the hole's place or azimuth is unknown, features have no shape

# Well-known binary, little-endian, with ISO's codes for three dimensions.
POINT_Z = 1001
LINE_Z = 1002
MULTI_LINE_Z = 1005
COORDINATES = ("east_m", "north_m", "elevation_m")
WHOLE_NUMBERS = ("id", "ends", "junctions", "count", "plane_id", "other_plane_id")
# The file is a draft until its delivery syncs it. The cache, in MB, holds the index that a site's patches are added to.
DRAFT_OPTIONS = {"OGR_SQLITE_SYNCHRONOUS": "OFF", "OGR_SQLITE_JOURNAL": "MEMORY", "OGR_SQLITE_CACHE": "32"}


def write(order: Order) -> None:
    crs = next((findings.hole.crs for findings in order.holes if findings.hole.crs), None)
    package = _Package(order.folder / f"{order.stem}.gpkg", crs, order.statements)
    for findings in order.each_hole():
        for layer, kind, shapes, table in _layers(findings, order):
            placed = shapes if order.is_placed(findings) else [None] * len(shapes)
            package.add(layer, kind, placed, {"hole_id": findings.hole.id, **table})
    if order.site:
        lines = list(map(_line, link_ends_m(order.site, on_map=True)))
        package.add("links", "LineString Z", lines, columns.link_columns(order.site.links))


def _layers(findings: Findings, order: Order) -> Iterator[tuple[str, str, Shapes, Table]]:
    where = findings.georeference
    about = labels(findings) | columns.hole_columns(findings)
    yield "collar", "Point Z", [_point(where.collar)], about
    trace = _line(where.axis(columns.stations_m(findings)))
    yield "trace", "LineString Z", [trace], about | {"path_source": where.path_source}
    planes = columns.plane_columns(findings, order.set_names(findings))
    yield "structures", "Point Z", _points(planes), planes
    along_the_axis = {
        "intervals": columns.interval_columns,
        "zones": columns.zone_columns,
        "lithology": columns.lithology_columns,
        "axial_pairs": columns.pair_columns,
        "breakouts": columns.breakout_columns,
        "observations": columns.observation_columns,
    }
    for layer, make in along_the_axis.items():
        table = make(findings)
        stretches = np.linspace(table["top_m"], table["bottom_m"], 5, axis=1)
        yield layer, "LineString Z", [_line(where.axis(depth_m)) for depth_m in stretches], table
    yield "cracks", "MultiLineString Z", _cracks(findings), columns.crack_columns(findings)
    for block in linked_patch_blocks(findings, order.options.all_patches):
        angle_sd_deg = where.angle_sd_deg(np.asarray(block["depth_m"]))
        yield "patches", "Point Z", _points(block), block | {"angle_sd_deg": angle_sd_deg}


class _Package:
    def __init__(self, path: Path, crs: str | None, statements: dict[str, str]) -> None:
        self._path, self._crs = path, crs
        self._metadata = {"DESCRIPTION": statement_line(statements), **statements}
        self._layers: set[str] = set()

    def add(self, layer: str, kind: str, shapes: Shapes, table: Table) -> None:
        if layer in self._layers and not shapes:
            return
        values = [
            np.broadcast_to(np.array(column, object), len(shapes))
            if isinstance(column, list | str)
            else np.asarray(column, int if name in WHOLE_NUMBERS else None)
            for name, column in table.items()
        ]
        with _unsynced(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            try:
                pyogrio.raw.write(
                    self._path,
                    np.array(shapes, object),
                    values,
                    list(table),
                    layer=layer,
                    driver="GPKG",
                    geometry_type=kind,
                    crs=self._crs,
                    append=layer in self._layers,
                    layer_metadata=self._metadata,
                    dataset_options={"VERSION": "1.2"},  # later ones make older QGIS warn
                )
            except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
                raise ProbeError(f"cannot write {self._path.name}: {error}. Check the free space.") from error
        self._layers.add(layer)


@contextmanager
def _unsynced() -> Iterator[None]:
    earlier = {name: pyogrio.get_gdal_config_option(name) for name in DRAFT_OPTIONS}
    pyogrio.set_gdal_config_options(DRAFT_OPTIONS)
    try:
        yield
    finally:
        pyogrio.set_gdal_config_options(earlier)


def _cracks(findings: Findings) -> Shapes:
    branches = [branch for crack in findings.cracks for branch in crack.branches]
    points_m = findings.caliper.position(*np.concatenate([np.empty((0, 2)), *branches]).T)
    lines = iter(np.split(points_m, np.cumsum([len(branch) for branch in branches], dtype=int)))
    return [_lines([next(lines) for _ in crack.branches]) for crack in findings.cracks]


def _points(table: Table) -> Shapes:
    positions_m = np.column_stack([table[name] for name in COORDINATES])
    records = np.empty(len(positions_m), [("order", "u1"), ("kind", "<u4"), ("at", "<f8", 3)])
    records["order"], records["kind"], records["at"] = 1, POINT_Z, positions_m
    packed = records.view(f"V{records.itemsize}").astype(object)
    packed[~np.isfinite(positions_m).all(axis=1)] = None
    return list(packed)


def _point(position_m: Array) -> bytes | None:
    return _points(columns.position_columns(position_m[None]))[0]


def _line(points_m: Array) -> bytes | None:
    packed = struct.pack("<BII", 1, LINE_Z, len(points_m)) + points_m.astype("<f8").tobytes()
    return packed if np.isfinite(points_m).all() else None


def _lines(lines: list[Array]) -> bytes | None:
    parts = [part for part in map(_line, lines) if part]
    return struct.pack("<BII", 1, MULTI_LINE_Z, len(parts)) + b"".join(parts) if parts else None
