import math
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from pypdf import PdfReader
from pytest import approx

from pipeline.geology.orientation import Orientation
from pipeline.records import AxialPair
from probe.export.report import stereonet
from probe.export.report.figure import Bitmap, Circle, Figure
from probe.export.report.layout import PageLayout
from probe.export.report.log.pages import Log
from probe.export.report.pdf import fonts
from probe.findings.findings import Findings
from probe.store.events import Event
from probe.store.run import Run
from tests.drawn_run import drawn_run, plane
from tests.exported import ags, exported, pdf_text, rows
from tests.reviewing import review_pick

MM_PER_PT = 25.4 / 72


class Page(HTMLParser):
    def __init__(self, out):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed((out / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def marks(figure, kind):
    for mark in figure.marks:
        if isinstance(mark, kind):
            yield mark
        elif isinstance(mark, Figure):
            yield from marks(mark, kind)


def test_typed_text_stays_text(tmp_path):
    note = "<script>x</script> &amp; " + "long " * 60
    sheet = {
        "id": "=1+1<b>",
        "client": "Скважина Ελλάς Łódź",
        "project": "北京钻孔 {{ 7*7 }}",
        "operator": "<img src=x>",
    }
    events = [Event(1, "note", 0.25, {"text": "</text><i>\x00"})]
    run = drawn_run(tmp_path / "run", 0, 0.3, picks=[plane(0.1)], events=events, **sheet)
    findings = Findings(run)
    review_pick(findings, findings.planes[0].review.key, note=note)
    out = exported(run, "report", "csv", "leapfrog", "ags4")
    page, text = Page(out), pdf_text(out)
    for typed in (*sheet.values(), note[:30], "</text><i>"):
        assert typed in page.text and typed in text
    assert not page.tags & {"b", "i", "img", "script", "link"}
    assert all(link.startswith(("#", "data:image/jpeg")) for link in page.links)
    assert rows(out / "leapfrog" / "collar.csv")[0]["hole_id"] == rows(out / "path.csv")[0]["hole_id"] == "'=1+1<b>"
    assert ags(out)["LOCA"][0]["LOCA_ID"] == "'=1+1<b>"


@pytest.mark.parametrize(
    ("typed", "stretches"),
    [
        ("באר 7", [("DejaVuSans", "7 ראב")]),
        ("بئر", [("DejaVuSans", "\ufeae\ufe8c\ufe91")]),
        ("시추 1", [("HYGothic-Medium", "시추"), ("DejaVuSans", " 1"), ("DejaVuSans", " [SiChu]")]),
        ("บ่อ", [("DejaVuSans", "bo")]),
    ],
)
def test_other_scripts_are_set_or_transliterated(typed, stretches, monkeypatch):
    monkeypatch.setattr(fonts, "FONT_FOLDERS", ())
    assert fonts.runs(typed) == stretches


def test_an_empty_hole_says_what_was_seen_and_checked(tmp_path):
    events = [
        Event(0, "opened", None, {"utc": "2026-05-04T08:00:00+00:00"}),
        Event(60, "return", 0, {"error_m": 0.004}),
    ]
    notes = {"warnings": ["3 damaged frames were left out."]}
    run = drawn_run(tmp_path / "run", 0, 1.28, events=events, notes=notes, unseen=[(0.64, 0.96)], casing_m=0.2)
    out = exported(run, "report")
    text, reader = pdf_text(out), PdfReader(out / "report.pdf")
    expected = ("No plane was found in the 0.76 m", "+0.004 m", "2026-05-04", "Not seen", "3 damaged", "000000000000")
    for shown in (*expected, "Casing shoe", "Stick-up", "Lens calibration", "borehole-probe"):
        assert shown in text and shown in Page(out).text
    assert re.search(rf"Page 1 of {len(reader.pages)}\b", text)
    assert [entry.title for entry in reader.outline][-1] == "Quality sheet"


def test_the_wall_is_printed_at_true_scale(tmp_path):
    out = exported(drawn_run(tmp_path / "run", 0, 0.96), "report", scale=8)
    sizes_mm = []

    def measure(operator, operands, matrix, _):
        if operator == b"Do" and "pages" not in operands[0]:
            sizes_mm.append((abs(matrix[0]) * MM_PER_PT, abs(matrix[3]) * MM_PER_PT))

    PdfReader(out / "report.pdf").pages[1].extract_text(visitor_operand_before=measure)
    assert sizes_mm == [approx((math.pi * 96 / 8, 960 / 8), abs=0.05)] * 2


def test_pages_cover_the_wall_and_tadpoles_stand_at_their_depth(tmp_path):
    findings = Findings(drawn_run(tmp_path / "run", 3.2, 4.99, picks=[plane(4.5, 48)], mm_per_px=0.625))
    log = Log(findings, PageLayout())
    spans = log.spans()
    assert [(span.top_m, span.bottom_m) for span in spans] == [approx((3.2, 4)), approx((4, 5))]
    page = log.page(spans[1])
    track, _key = [mark for mark in page.marks if isinstance(mark, Figure) and list(marks(mark, Circle))]
    [head] = marks(track, Circle)
    assert (head.x, head.y) == approx((track.width / 2, 100))
    assert next(marks(page, Bitmap)).height == approx(200, abs=0.2)


def test_a_pole_plots_opposite_its_dip_direction():
    poles = np.array([Orientation(*plane).pole for plane in [(0, 0), (60, 90), (89.999, 0)]])
    net = stereonet.Net("")
    on_net = (net.project(poles) - net.centre) / net.radius
    assert on_net == approx(np.array([(0, 0), (-math.sqrt(0.5), 0), (0, 1)]), abs=1e-4)


def test_an_imported_image_has_the_sheets_date_and_claims_no_lens(tmp_path):
    run = drawn_run(tmp_path / "run", 0, 0.2, notes={"raw_angle": "image"}, mm_per_px=0.331613, logged_on="2026-05-04")
    text = pdf_text(exported(Run.open(run.path), "report"))
    for shown in ("2026-05-04", "imported already unwrapped", "stored at 0.33 mm"):
        assert shown in text


def test_the_client_is_not_given_the_operators_remedy(tmp_path):
    run = drawn_run(tmp_path / "run", 0, 0.3, picks=[AxialPair(0.1, 0.2, 30, 1, 1)], heading_deg=None)
    text = pdf_text(exported(run, "report"))
    assert "the run has no north." in text and "Give it a bearing" not in text
