"""The report of a site: its holes together, then a page for each."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from pipeline.geology.quality import RockQuality
from probe.export.conventions import distinct, fixed, site_statements, whole_bearing, with_sd
from probe.export.formats import Order, report_settings
from probe.export.marking import orientation_text
from probe.export.report import listings, site_views, stereonet
from probe.export.report.document import (
    Block,
    Cautions,
    Document,
    Facts,
    Figures,
    Listing,
    ListingColumn,
    Note,
    ReportSection,
)
from probe.export.report.figure import Figure
from probe.export.report.layout import NOT_GIVEN, PageLayout
from probe.export.report.log.pages import Log
from probe.export.report.summary import direction_words, first_page, rqd_text
from probe.export.report.title import footer_lines, issue_facts, tiles, titled
from probe.findings.doubts import Doubt
from probe.findings.findings import Findings
from probe.site.site import Site
from probe.store.run import Run

TITLE = "Optical borehole logs of a site"
MAX_WORDINGS = 3  # of one kind of doubt on the first page; each hole's page has its own in full
MAX_LISTED_LINKS = 200


@dataclass(frozen=True)
class _HoleSummary:
    """What is kept of a hole once its findings have been let go."""

    name: str
    quality: RockQuality
    doubts: list[Doubt]
    row: list[str]
    page: ReportSection


def site_report(order: Order, site: Site) -> Document:
    settings, said = order.settings, site_statements(site.holes)
    layout = PageLayout(settings.units, settings.paper)
    holes = [_summarised(findings, order, layout) for findings in order.each_hole()]
    draft = not all(hole.quality.checked for hole in holes)
    sections = [
        ReportSection("Summary", _first_page(order, site, holes, layout)),
        *([ReportSection("Plan and sections", site_views.drawings(site, layout))] if site.placed else []),
        ReportSection("Orientation and sets", orientations(site)),
        ReportSection("Fractures that may join holes", _links(site, layout)),
        *(hole.page for hole in holes),
    ]
    subject = distinct(findings.hole.project for findings in site.holes) or f"{len(holes)} holes"
    return titled(TITLE, subject, site.holes, settings, footer_lines(said, layout), sections, draft=draft)


def _summarised(findings: Findings, order: Order, layout: PageLayout) -> _HoleSummary:
    hole, quality = findings.hole, findings.quality()
    stress = findings.stresses[0] if findings.stresses else None
    row = [
        hole.id,
        *(fixed(at, 2) for at in hole.collar or [None] * 3),
        direction_words(findings),
        f"{layout.number(findings.top_m)}–{layout.number(findings.bottom_m)}",
        str(quality.count) if quality.judged_m else "",
        fixed(quality.frequency_per_m * layout.m_per_unit, 1),
        rqd_text(quality) or "not rated",
        with_sd(whole_bearing(stress.shmax_deg), stress.sd_deg) if stress else "",
    ]
    signed = report_settings([findings], {}).model_dump(include={"logged_by", "checked_by", "approved_by"})
    own = order.settings.model_copy(update={role: name for role, name in signed.items() if name})
    page = first_page(findings, own, layout, partial(_overview, findings.run, layout))
    return _HoleSummary(hole.id, quality, findings.doubts, row, ReportSection(f"Hole {hole.id}", page, new_page=True))


def _overview(run: Run, layout: PageLayout, height_mm: float) -> Figure:
    return Log(Findings(run), layout).overview(height_mm)


def _first_page(order: Order, site: Site, holes: list[_HoleSummary], layout: PageLayout) -> list[Block]:
    sheets = [findings.hole for findings in site.holes]
    job = [
        ("Client", distinct(hole.client for hole in sheets)),
        ("Project", distinct(hole.project for hole in sheets)),
        ("Holes", str(len(holes))),
        ("Coordinates", site.crs or "Local"),
        ("Height datum", distinct(hole.height_datum for hole in sheets)),
        ("Orientation", f"{site.north.capitalize()} north" if site.oriented else "No directions"),
    ]
    results = {
        "holes": str(len(holes)),
        "of rock could\nbe judged": layout.length(sum(hole.quality.judged_m for hole in holes)),
        "natural fractures": str(sum(hole.quality.count for hole in holes)),
        "joint sets": str(len(site.sets)) if site.oriented else "",
        "links confirmed": str(sum(link.status == "confirmed" for link in site.links)),
    }
    unit = layout.unit
    headings = [
        ListingColumn("Hole", 1.2, words=True),
        *(ListingColumn(f"{name}\nm", share) for name, share in (("East", 1.2), ("North", 1.3), ("Level", 0.9))),
        ListingColumn("Inclination", 3.2, words=True),
        ListingColumn(f"Logged\n{unit}", 1.5),
        *map(ListingColumn, ("Fractures", f"Per {unit}", "RQD\n%", "SHmax\ndeg")),
    ]
    cautions = _cautions(site, holes, layout)
    return [
        Facts([[(name, value or NOT_GIVEN) for name, value in job], issue_facts(order.settings)]),
        *([Cautions(cautions)] if cautions else []),
        tiles(results),
        Listing(headings, [hole.row for hole in holes]).without_empty_columns(),
        Note("An RQD written ≤ is an unchecked upper bound. Each hole's own report has its log at true scale."),
    ]


def _cautions(site: Site, holes: list[_HoleSummary], layout: PageLayout) -> list[tuple[str, str]]:
    unchecked = ", ".join(hole.name for hole in holes if not hole.quality.checked)
    cautions = [("Draft", f"These holes have not been checked in full: {unchecked}.")] if unchecked else []
    cautions += [("!", note) for note in site.notes]
    wordings: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for hole in holes:
        for doubt in hole.doubts:
            wordings[doubt.code][layout.sentence(doubt.text)].append(hole.name)
    wordings.pop("unchecked", None)
    for by_text in wordings.values():
        lines = [f"{', '.join(names)}: {text}" for text, names in by_text.items()]
        if others := distinct(name for names in list(by_text.values())[MAX_WORDINGS:] for name in names):
            lines[MAX_WORDINGS:] = [f"{others}: more of this kind, given on each hole's page."]
        cautions += [("!", line) for line in lines]
    return cautions


def orientations(site: Site) -> list[Block]:
    planes = [plane for findings in site.oriented for plane in findings.planes]
    if not planes:
        return [Note("No hole has planes of known direction, so there is no stereonet and there are no sets.")]
    net = stereonet.poles_net(planes, site.weights, site.sets, site.oriented, site.north)
    in_holes = [set(site.set_names(findings).values()) for findings in site.oriented]
    counts = [str(sum(f"J{number}" in names for names in in_holes)) for number in range(1, len(site.sets) + 1)]
    return [
        Figures([net, stereonet.rose(site.breaks, site.weights, "Strike of natural fractures")]),
        listings.class_key(planes),
        *listings.sets(site.sets, "Holes", counts),
        Note(
            "The weights allow for the direction and length of every hole, so one hole's blind zone is seen by another."
        ),
        *listings.by_class(planes, oriented=True),
    ]


def _links(site: Site, layout: PageLayout) -> list[Block]:
    links = sorted((link for link in site.links if link.status != "rejected"), key=lambda link: link.status)
    if not links:
        return [Note("No fracture in one hole is likely to be the same plane as one in a neighbouring hole.")]
    end = [ListingColumn("Hole", 1.3, words=True), ListingColumn(f"At\n{layout.unit}"), ListingColumn("Dip/dir.")]
    rows = [
        [
            *(
                cell
                for one in (link.first, link.second)
                for cell in (one.hole_id, layout.number(one.plane.depth_m), orientation_text(one.plane))
            ),
            layout.number(link.distance_m),
            fixed(link.probability, 2),
            link.status,
        ]
        for link in links[:MAX_LISTED_LINKS]
    ]
    about = (
        "Two fractures are proposed as one plane when each, carried on flat, meets the other within their stated "
        "uncertainties. Nothing was seen between the holes. A link is only a proposal until a person confirms it."
    )
    more = f" links.csv has all {len(links)}." if len(links) > MAX_LISTED_LINKS else ""
    last = [
        ListingColumn(f"Apart\n{layout.unit}"),
        ListingColumn("Probability", 1.2),
        ListingColumn("Status", words=True),
    ]
    return [Note(about + more), Listing([*end, *end, *last], rows)]
