"""What every file says of its units, datum and north, in the same words."""

import math
from importlib.metadata import version

from anyascii import anyascii

from probe.findings.findings import Findings

RESOLVED_PX = 2
WALL_EDGES: dict[str, tuple[str, ...]] = {
    "north": ("N", "E", "S", "W", "N"),
    "high-side": ("High", "Right", "Low", "Left", "High"),
    "unoriented": ("0°", "90°", "180°", "270°", "360°"),
}


def software() -> str:
    return f"borehole-probe {version('borehole-probe')}"


def wall_edges(findings: Findings) -> tuple[str, ...]:
    """The names of the wall's quarters. Looking up a hole, clockwise runs against the compass."""
    where = findings.georeference
    edges = WALL_EDGES[where.reference]
    return edges[::-1] if where.reference == "north" and where.upward else edges


def north_type(findings: Findings) -> str:
    where = findings.georeference
    return where.north if where.oriented or findings.hole.survey else "none"


def labels(findings: Findings) -> dict[str, str]:
    """Short values, to end each row of a table."""
    hole = findings.hole
    return {
        "hole_id": hole.id,
        "depth_datum": "collar",
        "north_type": north_type(findings),
        "wall_reference": findings.georeference.reference,
        "crs": hole.crs or "local",
        "height_datum": hole.height_datum,
    }


def statements(findings: Findings) -> dict[str, str]:
    """The same in full, for headers and metadata."""
    return {
        "hole": findings.hole.id,
        "units": "metres, millimetres and degrees",
        "depth": "along the hole, from the collar at ground level",
        "north": _north(findings),
        "wall": _wall(findings),
        "coordinates": _coordinates(findings),
        "software": software(),
    }


def statement_lines(findings: Findings) -> list[str]:
    return [one_line(f"{name.capitalize()}: {text}") for name, text in statements(findings).items()]


def statement_line(findings: Findings) -> str:
    return ". ".join(statement_lines(findings))


def logged_on(findings: Findings) -> str:
    """The UTC date on which the run was opened. An imported one has only the job sheet's."""
    opened = (event.data.get("utc", "")[:10] for event in findings.events if event.kind == "opened")
    return next(opened, str(findings.hole.logged_on or ""))


def width_limit_mm(findings: Findings) -> float:
    """No narrower width is measured, only detected. Rounded up to 0.1 mm."""
    grid = findings.wall.grid
    return math.ceil(round(RESOLVED_PX * max(grid.camera_mm_per_px, grid.mm_per_px) * 10, 6)) / 10


def width_flag(findings: Findings, width_mm: float) -> str:
    limit_mm = width_limit_mm(findings)
    return f"< {limit_mm:.1f} mm" if width_mm < limit_mm else ""


def width_text(findings: Findings, width_mm: float) -> str:
    """In millimetres, without the unit."""
    return width_flag(findings, width_mm).removesuffix(" mm") or fixed(width_mm, 1)


def fixed(value: float | None, decimals: int) -> str:
    """Empty if unknown."""
    return "" if value is None or math.isnan(value) else f"{round(value, decimals) + 0.0:.{decimals}f}"


def whole_bearing(bearing_deg: float, digits: int = 3) -> str:
    return "" if math.isnan(bearing_deg) else f"{round(bearing_deg) % 360:0{digits}d}"


def one_line(text: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def ascii_line(text: str) -> str:
    """Transliterated, for the formats that allow nothing else."""
    return one_line(anyascii(one_line(text)))


def _north(findings: Findings) -> str:
    where = findings.georeference
    if where.oriented:
        return f"directions are clockwise from {where.north} north"
    if findings.hole.survey:
        return (
            f"the hole's azimuth is from {where.north} north; the wall is unoriented, so structures have no direction"
        )
    why = where.reference_source if where.reference == "unoriented" else "the hole's azimuth is unknown"
    return f"none ({why}), so no direction is given"


def _wall(findings: Findings) -> str:
    where = findings.georeference
    start = {"north": f"{where.north} north", "high-side": "the high side", "unoriented": "an unknown direction"}
    return f"angles run clockwise looking down the hole, from {start[where.reference]}"


def _coordinates(findings: Findings) -> str:
    hole = findings.hole
    system = hole.crs or ("local, with no CRS" if hole.collar else "local, from the collar at (0, 0, 0)")
    levels = f", levels above {hole.height_datum}" if hole.height_datum else ""
    return f"{system}; east, north and up{levels}"
