"""What a report is made of, whichever way it is set. All text is plain."""

from collections.abc import Callable
from dataclasses import dataclass

from probe.export.report.figure import Bitmap, Figure
from probe.export.report.layout import PageLayout


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Cautions:
    """What the reader must know before using the numbers: a short mark and its words for each."""

    items: list[tuple[str, str]]


@dataclass(frozen=True)
class Facts:
    """Names and values, in one list or several side by side."""

    columns: list[list[tuple[str, str]]]


@dataclass(frozen=True)
class ListingColumn:
    heading: str  # a second line holds the unit
    share: float = 1.0  # of the table's width, against the other columns'
    words: bool = False  # set to the left, and wrapped


@dataclass(frozen=True)
class Listing:
    columns: list[ListingColumn]
    rows: list[list[str]]

    def without_empty_columns(self) -> "Listing":
        kept = [at for at in range(len(self.columns)) if not self.rows or any(row[at] for row in self.rows)]
        return Listing([self.columns[at] for at in kept], [[row[at] for at in kept] for row in self.rows])


@dataclass(frozen=True)
class Figures:
    """Side by side."""

    figures: list[Figure]


@dataclass
class Filling:
    """A figure that takes the rest of its page, or a new page if less than `least_mm` is left."""

    draw: Callable[[float], Figure]  # given its height
    least_mm: float
    most_mm: float
    drawn: Figure | None = None

    def figure(self, height_mm: float) -> Figure:
        """Drawn only once, since that reads the whole wall. The web page takes it as it fitted the paper."""
        self.drawn = self.drawn or self.draw(height_mm)
        return self.drawn


Block = Note | Cautions | Facts | Listing | Figures | Filling


@dataclass(frozen=True)
class ReportSection:
    title: str
    blocks: list[Block]
    new_page: bool = False


@dataclass(frozen=True)
class Document:
    title: str
    subject: str  # the hole or the site
    job: str  # client and project
    issue: str  # contractor, job number and revision
    draft: bool
    logo: Bitmap | None
    author: str
    footer: list[str]
    layout: PageLayout
    sections: list[ReportSection]
