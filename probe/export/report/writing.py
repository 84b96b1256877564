"""Put the report together, and set it both ways."""

from probe.export.conventions import software, statements
from probe.export.formats import Order
from probe.export.report import listings, stereonet, views
from probe.export.report.document import Block, Document, Figures, Note, Section
from probe.export.report.log import Log, choose_scale, page_spans
from probe.export.report.page import write_page
from probe.export.report.pdf import write_pdf
from probe.export.report.quality import quality_sheet
from probe.export.report.summary import job_sheet, main_results
from probe.findings.findings import Findings

TITLE = "Optical borehole log"


def write(order: Order) -> None:
    document = compose(order)
    write_pdf(order.folder / "report.pdf", document)
    write_page(order.folder / "report.html", document)


def compose(order: Order) -> Document:
    findings, hole = order.findings, order.findings.hole
    scale = choose_scale(findings, order.options.scale)
    log = Log(findings, scale)
    pages: list[Block] = [Figures([log.page(span)]) for span in order.paced(page_spans(findings, scale))]
    in_space = Figures([views.space_view(findings), views.core_view(findings), views.plan_view(findings)])
    sections = [
        Section("Summary", [job_sheet(findings), Figures([main_results(findings)]), Figures([log.overview()])]),
        Section("Log", pages, new_page=True),
        Section("Orientation and sets", _orientations(findings), new_page=bool(findings.sets)),
        *([Section("Stress direction", listings.stress(findings))] if findings.pairs else []),
        Section("Structures", listings.structures(findings)),
        Section("Frequency and RQD", listings.intervals(findings)),
        Section("The hole in 3D", [in_space, *listings.path(findings)]),
        Section("Quality sheet", quality_sheet(findings), new_page=True),
    ]
    said = statements(findings)
    footer = [
        f"Depths are in metres {said['depth']}. North: {said['north']}.",
        f"Coordinates: {said['coordinates']}. Made with {software()}.",
    ]
    return Document(
        TITLE, hole.id, " · ".join(filter(None, (hole.client, hole.project))), hole.operator, footer, sections
    )


def _orientations(findings: Findings) -> list[Block]:
    if not findings.breaks:
        return [Note("No natural break was found, so there is no stereonet and there are no sets.")]
    if not findings.georeference.oriented:
        why = Note(f"North: {statements(findings)['north']}. There can be no stereonet and no sets.")
        return [Figures([stereonet.dip_counts(findings)]), why]
    return [Figures([stereonet.stereonet(findings), stereonet.rose(findings)]), *listings.sets(findings)]
