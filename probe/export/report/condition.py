"""The section on the casing's condition: what was observed, with the camera's own picture of each."""

import math

import cv2
import numpy as np

from probe.export import columns
from probe.export.conventions import fixed
from probe.export.lengths import ScaledWall
from probe.export.report import figure as look
from probe.export.report.document import Block, Figures, Listing, ListingColumn, Note
from probe.export.report.figure import PAGE_WIDTH_MM, Figure, Style
from probe.export.report.layout import PageLayout
from probe.export.report.listings import span_columns
from probe.findings.findings import Findings
from probe.findings.logs import DEG_PER_HOUR
from probe.findings.originals import Originals

STILLS_IN_A_ROW = 3
MAX_DETECTED_STILLS = 12  # of cracks, which may be many; each observation by a person has one
STILL_MM = (59.0, 44.0)
RING = Style("#ffd500", 0.45)


def condition(findings: Findings, layout: PageLayout) -> list[Block]:
    table = columns.observation_columns(findings)
    entries = list(zip(*(table[name] for name in ("top_m", "bottom_m", "clock", "type", "note")), strict=True))
    angles_deg = {(one.depth_m, one.kind): one.angle_deg for one in findings.observations}
    originals, rows, stills, detected = Originals(findings.run, findings.georeference), [], [], 0
    for number, (top_m, bottom_m, clock, kind, note) in enumerate(entries, 1):
        to = layout.number(bottom_m) if bottom_m > top_m else ""
        rows.append([str(number), layout.number(top_m), to, fixed(clock, 0) or "all round", kind.capitalize(), note])
        detected += (by_machine := (top_m, kind) not in angles_deg)
        if not by_machine or detected <= MAX_DETECTED_STILLS:
            depth_m = (top_m + bottom_m) / 2 if by_machine else top_m
            title = f"{number}. {kind.capitalize()} at {layout.length(depth_m)}"
            title += "" if math.isnan(clock) else f", {clock:.0f} o'clock"
            angle_deg = angles_deg.get((top_m, kind), clock * DEG_PER_HOUR)
            stills.append(_still(findings, originals, title, depth_m, angle_deg))
    headings = [
        ListingColumn("No.", 0.5),
        *span_columns(layout),
        ListingColumn("Clock"),
        ListingColumn("Observation", 1.5, words=True),
        ListingColumn("Note", 6, words=True),
    ]
    twelve = {"north": "north", "high-side": "the high side"}.get(findings.georeference.reference, "the wall's 0°")
    about = (
        f"Clock positions are seen from the collar, with 12 at {twelve}. "
        "A still is the camera's own frame, turned as the camera was, and the ring marks the place. "
        "Cracks in the casing are in no statistic of the rock."
    )
    pictures = (Figures(stills[first:][:STILLS_IN_A_ROW]) for first in range(0, len(stills), STILLS_IN_A_ROW))
    return [Note(about), Listing(headings, rows), *pictures]


def _still(findings: Findings, originals: Originals, title: str, depth_m: float, angle_deg: float) -> Figure:
    """Where there is no frame, as in an imported image, the wall itself is shown."""
    width, height = STILL_MM
    figure = Figure(PAGE_WIDTH_MM / STILLS_IN_A_ROW, height + 5, title)
    facing_deg = 180.0 if math.isnan(angle_deg) else angle_deg
    if frame := originals.frame(depth_m, facing_deg):
        image, place = frame.image, np.array([frame.x_px, frame.y_px])
    else:
        wall = ScaledWall.at_level(findings, findings.wall.level_for(math.pi * findings.hole.diameter_mm / 700))
        half_m = wall.width_px * height / width * wall.mm_per_px / 2000
        image, title = wall.image(wall.rows(depth_m - half_m, depth_m + half_m)), f"{title} (wall image)"
        place = np.array([facing_deg / 360 * wall.width_px, len(image) / 2])
    mm_per_px = min(width / image.shape[1], height / len(image))
    window = figure.window(0, 0, image.shape[1] * mm_per_px, len(image) * mm_per_px)
    shrink = min(mm_per_px / look.DOT_MM, 1)
    window.picture(0, 0, window.width, window.height, cv2.resize(image, None, None, shrink, shrink, cv2.INTER_AREA))
    if not math.isnan(angle_deg) and np.isfinite(place).all():
        window.circle(place[0] * mm_per_px, place[1] * mm_per_px, 4, RING)
    figure.text(0, window.height + 2.5, look.shortened(title, width), anchor="start")
    return figure
