"""What makes a report issuable: who made it, for whom, which revision it is, and who signed it."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from probe.config.report import ReportSettings
from probe.errors import InputError
from probe.export.conventions import distinct, software
from probe.export.lengths import to_jpeg
from probe.export.report import figure as look
from probe.export.report.document import Document, Figures, ReportSection
from probe.export.report.figure import PAGE_WIDTH_MM, Bitmap, Figure
from probe.export.report.layout import HEAD_MM, NOT_GIVEN, UNIT_NAMES, PageLayout
from probe.findings.findings import Findings

MAX_LOGO_WIDTH_MM = 42.0
LOGO_DOTS_PER_MM = 24  # 600 dpi
LOGO_QUALITY = 97
TILE_GAP_MM = 2.0


def footer_lines(said: Mapping[str, str], layout: PageLayout) -> list[str]:
    """From a hole's or a site's statements."""
    return [
        f"Lengths are in {UNIT_NAMES[layout.unit]} {said['depth']}. North: {said['north']}.",
        f"Coordinates: {said['coordinates']}. Made with {software()}.",
    ]


def titled(
    title: str,
    subject: str,
    holes: Sequence[Findings],
    settings: ReportSettings,
    footer: list[str],
    sections: list[ReportSection],
    *,
    draft: bool,
) -> Document:
    job = (distinct(findings.hole.client for findings in holes), distinct(findings.hole.project for findings in holes))
    issue = (
        settings.contractor,
        settings.job_number and f"Job {settings.job_number}",
        settings.revision and f"Revision {settings.revision}",
    )
    return Document(
        title=title,
        subject=subject,
        job=" · ".join(filter(None, job)),
        issue=" · ".join(filter(None, issue)),
        draft=draft,
        logo=read_logo(Path(settings.logo)) if settings.logo else None,
        author=settings.contractor or settings.logged_by,
        footer=footer,
        layout=PageLayout(settings.units, settings.paper),
        sections=sections,
    )


def issue_facts(settings: ReportSettings) -> list[tuple[str, str]]:
    facts = [
        ("Contractor", settings.contractor),
        ("Job number", settings.job_number),
        ("Revision", settings.revision),
        ("Issued", date.today().isoformat()),
        ("Logged by", settings.logged_by),
        ("Checked by", settings.checked_by),
        ("Approved by", settings.approved_by),
    ]
    return [(name, value or NOT_GIVEN) for name, value in facts]


def tiles(results: dict[str, str]) -> Figures:
    """The main results, in large type. A name may have a second line."""
    said = "; ".join(f"{name}: {value or NOT_GIVEN}" for name, value in results.items())
    figure = Figure(PAGE_WIDTH_MM, 16, said.replace("\n", " "))
    width = (figure.width + TILE_GAP_MM) / len(results) - TILE_GAP_MM
    for place, (name, value) in enumerate(results.items()):
        x = place * (width + TILE_GAP_MM)
        figure.box(x, 0, width, figure.height, look.solid(look.PANEL))
        figure.text(
            x + width / 2, 5, look.shortened(value or NOT_GIVEN, width, 4, True), 4, colour=look.ACCENT, bold=True
        )
        for number, line in enumerate(name.splitlines()):
            figure.text(x + width / 2, 10.3 + 2.8 * number, line, 2.1, colour=look.FAINT_INK)
    return Figures([figure])


def read_logo(path: Path) -> Bitmap:
    """As large as fits the header, on white."""
    if not path.is_file():
        raise InputError(f"there is no logo {path}. Check [report] logo.")
    try:
        with Image.open(path, formats=("PNG", "JPEG")) as opened:
            picture = ImageOps.exif_transpose(opened).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError("the logo cannot be read as a PNG or JPEG. Save it as one.") from error
    mm_per_px = min(MAX_LOGO_WIDTH_MM / picture.width, HEAD_MM / picture.height)
    width_mm, height_mm = picture.width * mm_per_px, picture.height * mm_per_px
    picture.thumbnail((round(MAX_LOGO_WIDTH_MM * LOGO_DOTS_PER_MM), round(HEAD_MM * LOGO_DOTS_PER_MM)))
    on_white = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    jpeg = to_jpeg(np.asarray(on_white)[..., 2::-1], quality=LOGO_QUALITY)
    return Bitmap(0, (HEAD_MM - height_mm) / 2, width_mm, height_mm, jpeg)
