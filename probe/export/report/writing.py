"""Put the report together, and set it both ways."""

from collections.abc import Iterator
from pathlib import Path

from probe.export.conventions import statements
from probe.export.formats import Order, report_settings
from probe.export.report import listings, views
from probe.export.report.condition import condition
from probe.export.report.document import Block, Document, Figures, ReportSection
from probe.export.report.fracturing import FracturingTest, fracturing_section
from probe.export.report.layout import PageLayout
from probe.export.report.log.pages import Log
from probe.export.report.pdf.pages import write_pdf
from probe.export.report.quality import quality_sheet
from probe.export.report.shape import hole_shape
from probe.export.report.site import site_report
from probe.export.report.summary import first_page, job_sheet
from probe.export.report.title import footer_lines, titled
from probe.export.report.webpage import write_page
from probe.findings.findings import Findings

TITLE = "Optical borehole log"


def write(order: Order) -> None:
    document = site_report(order, order.site) if order.site else _hole_report(order)
    write_pdf(order.folder / "report.pdf", document)
    write_page(order.folder / "report.html", document)


def _hole_report(order: Order) -> Document:
    findings, settings, test = order.findings, order.settings, order.options.test
    layout = PageLayout(settings.units, settings.paper)
    log = Log(findings, layout, order.options.scale)
    pages: list[Block] = [Figures([log.page(span)]) for span in order.paced(log.spans())]
    sections = [
        ReportSection("Summary", first_page(findings, settings, layout, log.overview)),
        *([fracturing_section(test, layout, new_page=True)] if test else []),
        ReportSection("Log", pages, new_page=True),
        *_results(findings, layout),
        ReportSection("Quality sheet", quality_sheet(findings, layout), new_page=True),
    ]
    footer = footer_lines(statements(findings), layout)
    return titled(TITLE, findings.hole.id, [findings], settings, footer, sections, draft=findings.draft)


def write_test_report(path: Path, after: Findings, test: FracturingTest) -> None:
    """A PDF of the fracturing test alone. It is a draft until the job sheet says who checked it."""
    settings = report_settings([after], {})
    layout = PageLayout(settings.units, settings.paper)
    sections = [ReportSection("Job", [job_sheet(after, settings, layout)]), fracturing_section(test, layout)]
    footer, draft = footer_lines(statements(after), layout), not settings.checked_by
    write_pdf(
        path, titled("Borehole before and after", after.hole.id, [after], settings, footer, sections, draft=draft)
    )


def _results(findings: Findings, layout: PageLayout) -> Iterator[ReportSection]:
    if findings.observations or findings.casing_cracks:
        yield ReportSection("Casing and hole condition", condition(findings, layout))
    if findings.lithology:
        yield ReportSection("Lithology", listings.lithology(findings, layout))
    yield ReportSection("Orientation and sets", listings.orientations(findings, layout, statements(findings)["north"]))
    if findings.pairs or findings.breakouts:
        yield ReportSection("Stress direction", listings.stress(findings, layout))
    yield ReportSection("Structures", listings.structures(findings, layout))
    if findings.zones:
        yield ReportSection("Zones", listings.zones(findings, layout))
    yield ReportSection("Frequency and RQD", listings.intervals(findings, layout))
    if findings.caliper.measured_m:
        yield ReportSection("Hole shape", hole_shape(findings, layout))
    in_space = [
        views.space_view(findings, layout),
        views.core_view(findings, layout),
        views.plan_view(findings, layout),
    ]
    yield ReportSection("The hole in 3D", [Figures(in_space), *listings.path(findings, layout)])
