"""The `ags4` format: the hole, its orientation and its discontinuities, by dictionary 4.1.1."""

import re
from collections import defaultdict
from datetime import date
from itertools import groupby

import numpy as np

from probe.export.ags_file import EDITION, Code, Row, write_groups
from probe.export.columns import path_columns, remarks, stations_m
from probe.export.conventions import (
    fixed,
    logged_on,
    north_type,
    software,
    statement_line,
    whole_bearing,
    width_text,
)
from probe.export.formats import Order
from probe.findings.findings import Findings

JOINT, INDUCED = Code("Joint", "Joint"), Code("Induced", "Fracture induced by drilling or testing")
TYPES = {
    "broken-zone": Code("Zone", "Broken zone"),
    "vein": Code("Vein", "Vein"),
    "bedding": Code("Bedding", "Bedding or foliation"),
    "induced": INDUCED,
}
OPENNESS = {"open": "Open", "partly-open": "Partly open", "filled": "Infilled"}
NOT_STATED = "Not stated"


def write(order: Order) -> None:
    findings, hole = order.findings, order.findings.hole
    of_hole: dict[str, list[Row]] = {
        "LOCA": [_location(findings)],
        "HDIA": [{"HDIA_DPTH": findings.final_depth_m, "HDIA_DIAM": hole.diameter_mm}],
        "HORN": _sections(findings),
        "WGPG": [_logging(findings)],
        "DISC": [*_planes(findings), *_pairs(findings)],
        "FRAC": _spacings(findings),
        "DREM": _remarks(findings),
    }
    groups: dict[str, list[Row]] = {
        "PROJ": [{"PROJ_ID": hole.project or hole.id, "PROJ_NAME": hole.project, "PROJ_CLNT": hole.client}],
        "TRAN": [_transmission(findings)],
        **{name: [{"LOCA_ID": hole.id, **row} for row in rows] for name, rows in of_hole.items()},
    }
    write_groups(order.folder / "hole.ags", groups)


def _transmission(findings: Findings) -> Row:
    reviewed = all(plane.review.status == "accepted" for plane in findings.planes)
    return {
        "TRAN_ISNO": "1",
        "TRAN_DATE": date.today().isoformat(),
        "TRAN_PROD": findings.hole.operator or software(),
        "TRAN_STAT": "Reviewed" if reviewed and findings.planes else "Preliminary",
        "TRAN_AGS": EDITION,
        "TRAN_RECV": findings.hole.client or NOT_STATED,
        "TRAN_DLIM": "|",
        "TRAN_RCON": "+",
        "TRAN_REM": statement_line(findings),
    }


def _location(findings: Findings) -> Row:
    hole = findings.hole
    collar, toe = findings.georeference.collar.tolist(), findings.georeference.axis(findings.final_depth_m).tolist()
    row: Row = {"LOCA_TYPE": Code("EH", "Exploratory Hole"), "LOCA_FDEP": findings.final_depth_m}
    if not hole.crs:
        names = ("LOCA_LOCX", "LOCA_LOCY", "LOCA_LOCZ", "LOCA_XTRL", "LOCA_YTRL", "LOCA_ZTRL")
        origin = "Local grid" if hole.collar else "Local, from the collar"
        return row | dict(zip(names, collar + toe, strict=True)) | {"LOCA_LREF": origin, "LOCA_DATM": hole.height_datum}
    names = ("LOCA_NATE", "LOCA_NATN", "LOCA_GL", "LOCA_ETRV", "LOCA_NTRV", "LOCA_LTRV")
    grid = Code(re.sub(r"[^\w:]+", " ", hole.crs), hole.crs)  # a plus sign would join two codes
    return row | dict(zip(names, collar + toe, strict=True)) | {"LOCA_GREF": grid, "LOCA_NATD": hole.height_datum}


def _sections(findings: Findings) -> list[Row]:
    """Lengths of hole that have one direction, to the nearest degree."""
    ends_m = np.unique(stations_m(findings).round(2))
    path = path_columns(findings, (ends_m[:-1] + ends_m[1:]) / 2)
    directions = [
        (whole_bearing(azimuth_deg, 1), fixed(90 - inclination_deg, 0))
        for inclination_deg, azimuth_deg in zip(path["inclination_deg"], path["azimuth_deg"], strict=True)
    ]
    about = f"From {findings.georeference.path_source}; north: {north_type(findings)}"
    rows: list[Row] = []
    first = 0
    for (azimuth, inclination), alike in groupby(directions):
        stop = first + len(list(alike))
        limits = {"HORN_TOP": ends_m[first], "HORN_BASE": ends_m[stop]}
        rows.append({**limits, "HORN_ORNT": azimuth, "HORN_INCL": inclination, "HORN_REM": about})
        first = stop
    return rows


def _logging(findings: Findings) -> Row:
    return {
        "WGPG_ID": findings.run.path.resolve().name,
        "WGPG_TOOL": Code("OBI", "Optical Borehole Imager"),
        "WGPG_DATE": logged_on(findings),
        "WGPG_STRT": findings.top_m,
        "WGPG_STOP": findings.bottom_m,
        "WGPG_WAT": fixed(findings.water_level_m, 2),
        "WGPG_CONT": findings.hole.operator,
    }


def _planes(findings: Findings) -> list[Row]:
    return [
        {
            "DISC_TOP": plane.top_m,
            "DISC_BASE": plane.bottom_m,
            "FRAC_SET": findings.set_names.get(plane.id, ""),
            "DISC_NUMB": str(plane.id),
            "DISC_TYPE": TYPES.get(plane.review.kind, JOINT),
            "DISC_DIP": fixed(plane.dip_deg, 0),
            "DISC_DIR": whole_bearing(plane.dip_direction_deg, 1),
            "DISC_APT": width_text(findings, plane.aperture_mm).replace(" ", ""),
            "DISC_APOB": OPENNESS.get(plane.review.kind, ""),
            "DISC_REM": f"Cuts the axis at {plane.depth_m:.3f} m; {plane.review.status}. {plane.review.note}",
        }
        for plane in findings.planes
    ]


def _pairs(findings: Findings) -> list[Row]:
    return [
        {
            "DISC_TOP": pair.top_m,
            "DISC_BASE": pair.bottom_m,
            "FRAC_SET": "",
            "DISC_NUMB": f"A{number}",
            "DISC_TYPE": INDUCED,
            "DISC_APT": width_text(findings, pair.width_mm).replace(" ", ""),
            "DISC_REM": f"Pair of axial cracks; strike {whole_bearing(pair.strike_deg) or 'unknown'}",
        }
        for number, pair in enumerate(findings.pairs, 1)
    ]


def _spacings(findings: Findings) -> list[Row]:
    """FRAC_IAVE is the modal spacing, which a metre has too few breaks to give."""
    depths_m = np.array([plane.depth_m for plane in findings.breaks])
    rows: list[Row] = []
    for part in findings.quality_log():
        apart_mm = 1000 * np.diff(depths_m[slice(*np.searchsorted(depths_m, [part.top_m, part.bottom_m]))])
        rated = f"Image RQD {part.rqd_percent:.0f} %; {part.seen_m:.2f} m seen"
        rows.append(
            {
                "FRAC_FROM": part.top_m,
                "FRAC_TO": part.bottom_m,
                "FRAC_SET": "ALL",
                "FRAC_IMAX": fixed(apart_mm.max(), 0) if len(apart_mm) else "",
                "FRAC_IMIN": fixed(apart_mm.min(), 0) if len(apart_mm) else "",
                "FRAC_FI": fixed(part.frequency_per_m, 1),
                "FRAC_REM": rated if part.seen_m else "No open rock seen",
            }
        )
    return rows


def _remarks(findings: Findings) -> list[Row]:
    """Depths are the key, so remarks within one centimetre share a row."""
    words = defaultdict(list)
    for remark in remarks(findings):
        words[fixed(remark.top_m, 2), fixed(remark.bottom_m, 2)].append(remark.words)
    return [{"DREM_TOP": top, "DREM_BASE": base, "DREM_REM": "; ".join(said)} for (top, base), said in words.items()]
