"""Paint a figure on a PDF page."""

import io

from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from probe.export.report.figure import Bitmap, Circle, Figure, Lines, Style, Text
from probe.export.report.pdf.fonts import runs

SHARE_BEFORE_ANCHOR = {"start": 0.0, "middle": 0.5, "end": 1.0}
ROUND_JOIN = 1


class _Jpeg(ImageReader):  # type: ignore[misc]
    """ReportLab embeds a JPEG as it is, but would decode it just to name it by its pixels."""

    _dataA = None  # noqa: N815 - no transparency

    def getRGBData(self) -> bytes:  # noqa: N802
        return bytes(self.fp.getvalue())


def paint(canvas: Canvas, figure: Figure, left_pt: float, top_pt: float) -> None:
    canvas.saveState()
    canvas.transform(mm, 0, 0, -mm, left_pt, top_pt)
    canvas.setLineJoin(ROUND_JOIN)
    _paint_marks(canvas, figure)
    canvas.restoreState()


def _paint_marks(canvas: Canvas, figure: Figure) -> None:
    for mark in figure.marks:
        canvas.saveState()
        match mark:
            case Lines():
                _lines(canvas, mark)
            case Circle():
                canvas.circle(mark.x, mark.y, mark.radius, **_styled(canvas, mark.style))
            case Text():
                _text(canvas, mark)
            case Bitmap():
                (across, down), width, height = mark.flips, mark.width, mark.height
                canvas.transform(across, 0, 0, -down, mark.x + width / 2, mark.y + height / 2)
                canvas.drawImage(_Jpeg(io.BytesIO(mark.jpeg)), -width / 2, -height / 2, width, height)
            case Figure():
                canvas.translate(mark.x, mark.y)
                frame = canvas.beginPath()
                frame.rect(0, 0, mark.width, mark.height)
                canvas.clipPath(frame, stroke=0)
                _paint_marks(canvas, mark)
        canvas.restoreState()


def _lines(canvas: Canvas, mark: Lines) -> None:
    path = canvas.beginPath()
    for line in mark.lines:
        first, *rest = line.round(2).tolist()
        path.moveTo(*first)
        for point in rest:
            path.lineTo(*point)
    if mark.closed:
        path.close()
    canvas.drawPath(path, **_styled(canvas, mark.style))


def _text(canvas: Canvas, mark: Text) -> None:
    stretches = runs(mark.text, mark.bold)
    width = sum(canvas.stringWidth(letters, font, mark.size) for font, letters in stretches)
    canvas.transform(1, 0, 0, -1, mark.x - SHARE_BEFORE_ANCHOR[mark.anchor] * width, mark.baseline)
    canvas.setFillColor(mark.colour)
    line = canvas.beginText()
    for font, letters in stretches:
        line.setFont(font, mark.size)
        line.textOut(letters)
    canvas.drawText(line)


def _styled(canvas: Canvas, style: Style) -> dict[str, int]:
    if style.stroke:
        canvas.setStrokeColor(style.stroke)
        canvas.setLineWidth(style.width)
        canvas.setDash(list(style.dash))
    if style.fill:
        canvas.setFillColor(style.fill, alpha=style.opacity)
    return {"stroke": int(bool(style.stroke)), "fill": int(bool(style.fill))}
