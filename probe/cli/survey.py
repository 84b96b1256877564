"""probe survey: deviation stations to positions, by minimum curvature."""

import argparse
from pathlib import Path
from typing import get_args

import numpy as np

from pipeline.geometry.bearings import GridFactors, North, Norths, grid_factors
from pipeline.geometry.path import HolePath
from probe.cli.argument_types import number, out_file
from probe.errors import InputError
from probe.export.table import refuse_overwrite, write_table
from probe.inputs.stations import DipDown, Stations, read_stations

DECIMALS = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("stations", type=Path, metavar="STATIONS.csv", help="depth_m, inclination_deg, azimuth_deg")
    parser.add_argument("--out", type=out_file, required=True, metavar="CSV", help="a row for each station")
    parser.add_argument("--hole", metavar="NAME", help="which hole, if the table holds several")
    parser.add_argument("--dip-down", choices=get_args(DipDown), help="the sign of a downward Dip")
    parser.add_argument("--north", choices=get_args(North), help="of the azimuths; default: as headed, or grid")
    parser.add_argument("--declination", type=number, metavar="DEG", help="east positive, for magnetic azimuths")
    parser.add_argument(
        "--collar", type=number, nargs=3, metavar=("EAST", "NORTH", "LEVEL"), help="add map coordinates"
    )
    parser.add_argument("--crs", help="the collar's map grid, such as EPSG:32632, for convergence and scale")


def run(args: argparse.Namespace) -> int:
    refuse_overwrite(args.out, args.stations)
    if args.crs and not args.collar:
        raise InputError("--crs needs --collar EAST NORTH LEVEL, as convergence changes across a grid.")
    stations = read_stations(args.stations, args.hole, args.dip_down)
    source = _source_north(args, stations)
    target: North = "grid" if args.crs or source == "grid" else "true"
    grid = grid_factors(args.crs, *args.collar[:2]) if args.crs else GridFactors(convergence_deg=0, scale=1)
    azimuth_deg = Norths(args.declination or 0, grid.convergence_deg).convert(stations.azimuth_deg, source, target)

    path = HolePath(stations.depth_m, stations.inclination_deg, azimuth_deg)
    offsets = path.position(stations.depth_m)
    east, north, up = offsets.T
    columns = {
        "depth_m": stations.depth_m,
        "east_m": east,
        "north_m": north,
        "tvd_m": -up,
        "inclination_deg": stations.inclination_deg,
        "azimuth_deg": azimuth_deg,
    }
    if args.collar:
        on_map = np.array(args.collar) + offsets * (grid.scale, grid.scale, 1)
        columns |= zip(("easting_m", "northing_m", "elevation_m"), on_map.T, strict=True)
    write_table(args.out, columns, dict.fromkeys(columns, DECIMALS))

    for note in stations.notes:
        print(note)
    if stations.depth_m[0] > 0:
        print(f"No station at the collar: its inclination is taken as {path.direction(0)[0]:.1f}°.")
    if args.crs:
        print(f"Grid convergence {grid.convergence_deg:+.3f}°, scale {grid.scale:.6f}.")
    print(
        f"Wrote {len(east)} stations to {args.out}, by {target} north. At {stations.depth_m[-1]:.2f} m the hole is "
        f"{_toward(east[-1], 'east', 'west')}, {_toward(north[-1], 'north', 'south')} and "
        f"{_toward(-up[-1], 'below', 'above')} the collar."
    )
    return 0


def _toward(offset_m: float, positive: str, negative: str) -> str:
    return f"{abs(offset_m):.2f} m {negative if round(offset_m, 2) < 0 else positive}"


def _source_north(args: argparse.Namespace, stations: Stations) -> North:
    if args.north and stations.north and args.north != stations.north:
        raise InputError(f"{args.stations} says its azimuths are {stations.north}. Leave out --north, or mend that.")
    north: North = args.north or stations.north or "grid"
    if north == "magnetic" and args.declination is None:
        raise InputError("Magnetic azimuths need --declination DEG (east positive).")
    if north != "magnetic" and args.declination is not None:
        raise InputError("--declination is only for magnetic azimuths. Add --north magnetic if they are.")
    return north
