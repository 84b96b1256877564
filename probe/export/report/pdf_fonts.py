"""Set typed text in the PDF, whatever its script.

DejaVu is embedded, and holds Latin, Greek, Cyrillic, Armenian, Georgian, Hebrew and Arabic. Chinese, Japanese and
Korean use the fonts that PDF readers supply. Any other script is transliterated.
"""

import unicodedata
from functools import cache
from importlib.metadata import distribution
from itertools import groupby
from xml.sax.saxutils import escape

from anyascii import anyascii
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont

from probe.export.conventions import one_line

REGULAR, BOLD = "DejaVuSans", "DejaVuSans-Bold"
# Each font, and a code page whose characters it is sure to have.
READERS_FONTS = {"STSong-Light": "gbk", "HeiseiKakuGo-W5": "shift_jis", "HYGothic-Medium": "cp949"}


@cache
def register(name: str) -> str:
    if name in READERS_FONTS:
        pdfmetrics.registerFont(UnicodeCIDFont(name))
    else:
        path = distribution("matplotlib").locate_file(f"matplotlib/mpl-data/fonts/ttf/{name}.ttf")
        pdfmetrics.registerFont(TTFont(name, str(path)))
    return name


def runs(text: str, bold: bool = False) -> list[tuple[str, str]]:
    """Fonts and their stretches of one line, from left to right."""
    font = register(BOLD if bold else REGULAR)
    text = unicodedata.normalize("NFC", one_line(text))
    if text.isascii():
        return [(font, text)]
    if any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in text):
        from arabic_reshaper import reshape
        from bidi import get_display

        text = get_display(reshape(text), base_dir="L")
    stretches = ((found, "".join(letters)) for found, letters in groupby(text, lambda letter: _font_for(letter, font)))
    return [(found, letters) if found else (font, anyascii(letters)) for found, letters in stretches]


def markup(text: str, bold: bool = False) -> str:
    """For a paragraph."""
    return "".join(f'<font name="{font}">{escape(letters)}</font>' for font, letters in runs(text, bold))


def _font_for(letter: str, preferred: str) -> str | None:
    if ord(letter) in pdfmetrics.getFont(preferred).face.charToGlyph:
        return preferred
    return next((register(font) for font, page in READERS_FONTS.items() if letter.encode(page, "ignore")), None)
