"""The `csv` format: patches, cracks and planes."""

from pathlib import Path

from probe.export.formats import Options
from probe.export.table import write_blocks, write_table
from probe.findings.findings import Findings
from probe.findings.patches import patch_blocks

PATCH_DECIMALS = {
    "depth_m": 4,
    "angle_deg": 2,
    "size_mm": 3,
    "east_m": 4,
    "north_m": 4,
    "elevation_m": 4,
    "probability": 3,
}
PLANE_DECIMALS = {"depth_m": 4, "dip_deg": 2, "dip_direction_deg": 2, "aperture_mm": 2, "coverage": 2}


def write(findings: Findings, folder: Path, options: Options) -> None:
    patches = patch_blocks(findings, everything=options.all_patches)
    write_blocks(folder / "patches.csv", [*PATCH_DECIMALS, "crack", "role"], patches, PATCH_DECIMALS)
    cracks = {
        "id": [crack.id for crack in findings.cracks],
        "top_m": [crack.top_m for crack in findings.cracks],
        "bottom_m": [crack.bottom_m for crack in findings.cracks],
        "length_mm": [crack.measures.length_mm for crack in findings.cracks],
        "width_mm": [crack.measures.width_mm for crack in findings.cracks],
    }
    write_table(folder / "cracks.csv", cracks, {"top_m": 4, "bottom_m": 4, "length_mm": 1, "width_mm": 2})
    planes = {name: [getattr(plane, name) for plane in findings.planes] for name in ("id", *PLANE_DECIMALS)}
    write_table(folder / "planes.csv", planes, PLANE_DECIMALS)
