"""The report's first page: the job sheet and the main results."""

from probe.export.conventions import ascii_line, fixed, logged_on
from probe.export.report import figure as look
from probe.export.report.document import Facts
from probe.export.report.figure import PAGE_WIDTH_MM, Figure
from probe.findings.findings import Findings

NOT_GIVEN = "–"
TILE_GAP_MM = 2.0


def metres(value: float | None) -> str:
    return NOT_GIVEN if value is None else f"{fixed(value, 2)} m"


def job_sheet(findings: Findings) -> Facts:
    hole, where = findings.hole, findings.georeference
    north = f"{where.north.capitalize()} north" if where.oriented else "Unoriented: no directions"
    job = [
        ("Hole", hole.id if hole.id.isascii() else f"{hole.id}, or {ascii_line(hole.id)} in LAS and AGS4"),
        ("Client", hole.client),
        ("Project", hole.project),
        ("Logged by", hole.operator),
        ("Date (UTC)", logged_on(findings)),
        ("Collar", "E {:.2f}, N {:.2f}, level {:.2f}".format(*hole.collar) if hole.collar else ""),
        ("Coordinates", ", ".join(filter(None, (hole.crs or "Local", hole.height_datum)))),
    ]
    log = [
        ("Logged", f"{findings.top_m:.2f} to {findings.bottom_m:.2f} m"),
        ("Open depth", metres(hole.depth_m)),
        ("Diameter", f"{hole.diameter_mm:g} mm"),
        ("Casing shoe", metres(findings.casing_m)),
        ("Water level", metres(findings.water_level_m)),
        ("Depth datum", "Collar, at ground level"),
        ("Orientation", north),
    ]
    return Facts([[(name, value or NOT_GIVEN) for name, value in column] for column in (job, log)])


def main_results(findings: Findings) -> Figure:
    quality = findings.quality()
    tiles = {
        "open rock seen": metres(quality.seen_m),
        "planes": str(len(findings.planes)),
        "breaks per metre": fixed(quality.frequency_per_m, 1),
        "image RQD, %": fixed(quality.rqd_percent, 0),
        "joint sets": str(len(findings.sets)) if findings.georeference.oriented else "",
        "planes reviewed": str(sum(plane.review.status == "accepted" for plane in findings.planes)),
    }
    figure = Figure(PAGE_WIDTH_MM, 15, "; ".join(f"{name}: {value or NOT_GIVEN}" for name, value in tiles.items()))
    width = (figure.width + TILE_GAP_MM) / len(tiles) - TILE_GAP_MM
    for place, (name, value) in enumerate(tiles.items()):
        x = place * (width + TILE_GAP_MM)
        figure.box(x, 0, width, figure.height, look.solid(look.PANEL))
        figure.text(x + width / 2, 5.7, value or NOT_GIVEN, 4.4, colour=look.ACCENT, bold=True)
        figure.text(x + width / 2, 11.5, name, 2.2, colour=look.FAINT_INK)
    return figure
