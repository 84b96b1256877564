"""The `image` format: the wall in lengths, with and without its picks."""

import json
from pathlib import Path

import cv2
import numpy as np

from pipeline.records import Array
from probe.errors import ProbeError
from probe.export.formats import Options
from probe.findings.findings import Findings

LENGTH_ROWS = 10_000
JPEG_QUALITY = 92
CRACK_BGR, PLANE_BGR = (40, 40, 255), (255, 220, 0)


def write(findings: Findings, folder: Path, _: Options) -> None:
    wall = findings.wall
    rows = wall.rows(findings.top_m, findings.bottom_m)
    names = []
    for number, first_row in enumerate(rows[::LENGTH_ROWS]):
        image = wall.image(first_row, min(LENGTH_ROWS, rows.stop - first_row))
        names.append(f"wall-{number:04d}.jpg")
        save_jpeg(folder / names[-1], image)
        save_jpeg(folder / f"marked-{number:04d}.jpg", mark(findings, image, first_row))
    layout = {
        "top_m": rows.start * wall.m_per_row(),
        "mm_per_px": wall.grid.mm_per_px,
        "reference": findings.georeference.reference,
        "images": names,
    }
    (folder / "wall.json").write_text(json.dumps(layout, indent=1), encoding="utf-8")


def mark(findings: Findings, image: Array, first_row: int, level: int = 0) -> Array:
    """Outline the cracks and draw the planes on `image`, in place."""
    wall = findings.wall
    cracked = (wall.crack(first_row, len(image), level) > 127).view(np.uint8)
    outlines, _ = cv2.findContours(cracked, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(image, outlines, -1, CRACK_BGR, 2)
    angle_deg = np.linspace(0, 360, 181)
    for plane in findings.planes:
        points = np.c_[angle_deg / 360 * image.shape[1], plane.trace_m(angle_deg) / wall.m_per_row(level) - first_row]
        cv2.polylines(image, [points.round().astype(np.int32)], False, PLANE_BGR, 2, cv2.LINE_AA)
    return image


def save_jpeg(path: Path, image: Array) -> None:
    encoded, data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    if not encoded:
        raise ProbeError(f"{path.name} is too large for a JPEG. Raise mm_per_px.")
    path.write_bytes(data.tobytes())
