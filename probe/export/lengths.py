"""Cut the wall into lengths that fit a file and memory, and save them."""

from itertools import pairwise
from pathlib import Path
from typing import IO

from PIL import Image

from pipeline.records import Array
from probe.findings.findings import Findings

MOST_ROWS = 10_000
MOST_PIXELS = 32_000_000
JPEG_QUALITY = 92


def lengths(findings: Findings, level: int = 0, most_rows: int = MOST_ROWS) -> list[range]:
    """Rows of a pyramid level, top to bottom with no gaps. Cuts fall at round depths where the pitch is round."""
    rows = findings.wall.rows(findings.top_m, findings.bottom_m, level)
    step = min(most_rows, MOST_PIXELS // findings.wall.width_px(level))
    cuts = range((rows.start // step + 1) * step, rows.stop, step)
    return [range(*ends) for ends in pairwise([rows.start, *cuts, max(rows.stop, rows.start + 1)])]


def span_m(findings: Findings, rows: range, level: int = 0) -> tuple[float, float]:
    """The top edge of the first row, and the bottom edge of the last."""
    return rows.start * findings.wall.m_per_row(level), rows.stop * findings.wall.m_per_row(level)


def span_name(findings: Findings, rows: range, level: int = 0) -> str:
    return "{:09.4f}_{:09.4f}m".format(*span_m(findings, rows, level))


def to_pillow(bgr: Array) -> Image.Image:
    return Image.frombuffer("RGB", (bgr.shape[1], bgr.shape[0]), bgr, "raw", "BGR", 0, 1)


def save_jpeg(target: Path | IO[bytes], bgr: Array, comment: str = "", quality: int = JPEG_QUALITY) -> None:
    to_pillow(bgr).save(target, "JPEG", quality=quality, comment=comment)
