"""Set the report on pages."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from reportlab import rl_config
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import (
    BaseDocTemplate,
    CondPageBreak,
    Flowable,
    Frame,
    LongTable,
    PageBreak,
    PageTemplate,
    Paragraph,
    Table,
)

from probe.export.conventions import software
from probe.export.report import figure as look
from probe.export.report.document import (
    Block,
    Cautions,
    Document,
    Facts,
    Figures,
    Filling,
    Listing,
    Note,
    ReportSection,
)
from probe.export.report.figure import PAGE_WIDTH_MM, Figure
from probe.export.report.layout import EDGE_MM, FOOT_MM, HEAD_MM, HEADING_MM, PAPER_MM
from probe.export.report.pdf.fonts import BOLD, REGULAR, markup, register, width_of
from probe.export.report.pdf.painting import paint

WIDTH_PT = PAGE_WIDTH_MM * mm
GAP_PT = 3 * mm
TEXT_PT = 7.5
TABLE_PT = 6.5
WORDS_INSET_PT = 8  # keeps words clear of the number before them
NAME_MM = 36
MARK_MM = 14
MIN_UNDER_HEADING_MM = 32
SUBJECT_MM = 65
DRAFT_MM = 20
FOOTER_MM = 165
PAGE_COUNT_FORM = "pages"

rl_config.useA85 = False  # encoding the pictures as text would take longer than all the rest

BODY = ParagraphStyle("body", fontName=register(REGULAR), fontSize=TEXT_PT, leading=10, textColor=look.INK)
FAINT = ParagraphStyle("faint", BODY, textColor=look.FAINT_INK)
NOTE = ParagraphStyle("note", FAINT, spaceAfter=GAP_PT)
CELL = ParagraphStyle("cell", BODY, fontSize=TABLE_PT, leading=8)
MARK = ParagraphStyle("mark", CELL, textColor=look.CAUTION)


def write_pdf(path: Path, document: Document) -> None:
    layout, head = document.layout, _header(document)
    width_pt, height_pt = (side_mm * mm for side_mm in PAPER_MM[layout.paper])
    frame = Frame((width_pt - WIDTH_PT) / 2, (EDGE_MM + FOOT_MM) * mm, WIDTH_PT, layout.height_mm * mm, 0, 0, 0, 0)
    pages = BaseDocTemplate(
        str(path),
        pagesize=(width_pt, height_pt),
        pageTemplates=[PageTemplate(frames=[frame], onPage=lambda canvas, _: _furnish(canvas, document, head))],
        title=f"{document.subject}: {document.title}",
        author=document.author,
        creator=software(),
        initialFontName=REGULAR,
    )
    pages.build([part for section in document.sections for part in _section(section)], canvasmaker=_CountingCanvas)


class _CountingCanvas(Canvas):  # type: ignore[misc]
    """Every page refers to a form with the number of pages, which is filled in last."""

    def save(self) -> None:
        count = Figure(0, 0)
        count.text(0, 0, str(self.getPageNumber() - 1), anchor="start", colour=look.FAINT_INK)
        self.beginForm(PAGE_COUNT_FORM, -10 * mm, -10 * mm, 10 * mm, 10 * mm)
        paint(self, count, 0, 0)
        self.endForm()
        super().save()


class _Drawn(Flowable):  # type: ignore[misc]
    def __init__(self, figures: list[Figure], bookmark: str = "") -> None:
        super().__init__()
        self._figures = figures
        self._bookmark = bookmark
        self.width, self.height = WIDTH_PT, max(figure.height for figure in figures) * mm
        self.spaceAfter = 0 if bookmark else GAP_PT

    def draw(self) -> None:
        left_pt = 0.0
        for figure in self._figures:
            paint(self.canv, figure, left_pt, self.height)
            left_pt += figure.width * mm
        if self._bookmark:
            self.canv.bookmarkPage(self._bookmark)
            self.canv.addOutlineEntry(self._bookmark, self._bookmark)


class _Filled(_Drawn):
    def __init__(self, filling: Filling) -> None:
        super().__init__([Figure(PAGE_WIDTH_MM, filling.least_mm)])
        self._filling = filling

    def wrap(self, _: float, left_pt: float) -> tuple[float, float]:
        self.height = min(max(left_pt - 1, self._filling.least_mm * mm), self._filling.most_mm * mm)
        return self.width, self.height

    def draw(self) -> None:
        paint(self.canv, self._filling.figure(self.height / mm), 0, self.height)


def _header(document: Document) -> Figure:
    """The first page gives every name in full."""
    head = Figure(PAGE_WIDTH_MM, HEAD_MM)
    right = head.width - (document.logo.width + 3 if document.logo else 0)
    head.box(0, 0, right, head.height, look.solid(look.ACCENT))
    if document.logo:
        head.marks.append(replace(document.logo, x=right + 3))
    subject = look.shortened(document.subject, SUBJECT_MM, 5, bold=True)
    head.text(4, 4, document.title, look.TEXT_MM, "start", look.PAPER)
    head.text(4, 9.5, subject, 5, "start", look.PAPER, bold=True)
    left = 8 + width_of(subject, 5, bold=True)
    if document.draft:
        head.box(left, 7, DRAFT_MM - 4, 5, look.solid(look.CAUTION_PANEL))
        head.text(left + DRAFT_MM / 2 - 2, 9.5, "DRAFT", 3.2, colour=look.CAUTION, bold=True)
        left += DRAFT_MM
    for y, start, text in ((4, SUBJECT_MM * 0.7, document.job), (9.5, left, document.issue)):
        head.text(right - 4, y, look.shortened(text, right - 4 - start, look.TEXT_MM), look.TEXT_MM, "end", look.PAPER)
    return head


def _furnish(canvas: Canvas, document: Document, head: Figure) -> None:
    width_mm, height_mm = PAPER_MM[document.layout.paper]
    margin_pt = (width_mm - PAGE_WIDTH_MM) / 2 * mm
    paint(canvas, head, margin_pt, (height_mm - EDGE_MM) * mm)

    foot, count_x, first_y = Figure(PAGE_WIDTH_MM, FOOT_MM), PAGE_WIDTH_MM - 4, 4.5
    foot.across(2, look.THIN)
    for number, line in enumerate(document.footer):
        foot.text(0, first_y + 2.8 * number, look.shortened(line, FOOTER_MM, 1.8), 1.8, "start", look.FAINT_INK)
    foot.text(count_x - 0.7, first_y, f"Page {canvas.getPageNumber()} of", anchor="end", colour=look.FAINT_INK)
    paint(canvas, foot, margin_pt, (EDGE_MM + FOOT_MM) * mm)
    canvas.saveState()
    canvas.translate(margin_pt + count_x * mm, (EDGE_MM + FOOT_MM - first_y) * mm)
    canvas.doForm(PAGE_COUNT_FORM)
    canvas.restoreState()


def _section(section: ReportSection) -> list[Flowable]:
    heading = Figure(PAGE_WIDTH_MM, HEADING_MM)
    heading.text(0, 3, section.title, 3.5, "start", look.ACCENT, bold=True)
    heading.across(6, look.Style(look.ACCENT, 0.4))
    parts = [_Drawn([heading], section.title), *map(_block, section.blocks)]
    under_pt = parts[1].height if isinstance(parts[1], _Drawn) else MIN_UNDER_HEADING_MM * mm
    return [PageBreak() if section.new_page else CondPageBreak(parts[0].height + under_pt), *parts]


def _block(block: Block) -> Flowable:
    match block:
        case Note():
            return Paragraph(markup(block.text), NOTE)
        case Cautions():
            return _cautions(block)
        case Filling():
            return _Filled(block)
        case Facts():
            return _facts(block)
        case Listing():
            return _listing(block)
        case Figures():
            return _Drawn(block.figures)


def _cautions(cautions: Cautions) -> Table:
    rows = [[Paragraph(markup(mark, True), MARK), Paragraph(markup(words), CELL)] for mark, words in cautions.items]
    style = [
        *_cell_style(5, 1.5),
        ("BACKGROUND", (0, 0), (-1, -1), look.CAUTION_PANEL),
        ("LINEBEFORE", (0, 0), (0, -1), 2, look.CAUTION),
    ]
    return Table(rows, [MARK_MM * mm, WIDTH_PT - MARK_MM * mm], style=style, spaceAfter=GAP_PT, splitInRow=1)


def _facts(facts: Facts) -> Table:
    rows: list[list[Any]] = [[] for _ in range(max(map(len, facts.columns)))]
    for column in facts.columns:
        for number, row in enumerate(rows):
            name, value = column[number] if number < len(column) else ("", "")
            row += [Paragraph(markup(name), FAINT), Paragraph(markup(value), BODY)]
    name_pt = NAME_MM * mm / len(facts.columns) ** 0.5
    widths = [name_pt, WIDTH_PT / len(facts.columns) - name_pt] * len(facts.columns)
    style = [
        *_cell_style(0, 1.5),
        ("RIGHTPADDING", (0, 0), (-1, -1), 6),
        ("LINEBELOW", (0, 0), (-1, -1), 0.3, look.FAINT_RULE),
    ]
    return Table(rows, widths, style=style, spaceAfter=GAP_PT, splitInRow=1)


def _listing(listing: Listing) -> Table:
    columns = listing.columns
    widths = [column.share * WIDTH_PT / sum(column.share for column in columns) for column in columns]
    rows = [
        [
            Paragraph(markup(cell), CELL) if column.words and not _plain(cell, width_pt) else cell
            for column, width_pt, cell in zip(columns, widths, row, strict=True)
        ]
        for row in listing.rows
    ]
    style = [
        *_cell_style(3, 1.5),
        ("FONT", (0, 0), (-1, 0), register(BOLD), TABLE_PT, 8),
        ("TEXTCOLOR", (0, 0), (-1, 0), look.PAPER),
        ("BACKGROUND", (0, 0), (-1, 0), look.ACCENT),
        ("ROWBACKGROUNDS", (0, 1), (-1, -1), [look.PAPER, look.PANEL]),
        *(("ALIGN", (at, 0), (at, -1), "RIGHT") for at, column in enumerate(columns) if not column.words),
        *(
            ("LEFTPADDING", (at, 0), (at, -1), WORDS_INSET_PT)
            for at, column in enumerate(columns)
            if at and column.words
        ),
    ]
    headings = [column.heading for column in columns]
    return LongTable([headings, *rows], widths, style=style, repeatRows=1, spaceAfter=GAP_PT, splitInRow=1)


def _plain(text: str, width_pt: float) -> bool:
    """Whether it needs no wrapping and no other font. Such a cell is set ten times faster."""
    return text.isascii() and text.isprintable() and width_of(text, TABLE_PT) < width_pt - WORDS_INSET_PT - 3


def _cell_style(side_pt: float, end_pt: float) -> list[tuple[Any, ...]]:
    paddings = {"LEFTPADDING": side_pt, "RIGHTPADDING": side_pt, "TOPPADDING": end_pt, "BOTTOMPADDING": end_pt}
    settings = [("FONT", REGULAR, TABLE_PT, 8), ("TEXTCOLOR", look.INK), ("VALIGN", "TOP"), *paddings.items()]
    return [(name, (0, 0), (-1, -1), *values) for name, *values in settings]
