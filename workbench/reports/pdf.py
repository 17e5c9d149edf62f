"""Sets a document on A4."""

import io
import logging
import re
from datetime import date
from pathlib import Path

from fpdf import FPDF, Align, FontFace
from PIL import Image, ImageColor

from workbench.domain.files import replacing
from workbench.domain.i18n import tr
from workbench.imaging.fonts import Font, default_font, fonts_for
from workbench.reports.document import Chart, Document, Part, Pictures, Text
from workbench.reports.style import LIGHT
from workbench.reports.table import Table

_MARGIN, _GAP = 16, 2
"""In millimetres, as all lengths here."""
_SCALES = (1, 0.9, 0.8, 0.7, 0.6)
_POINTS = {"title": 17, "heading": 11, "verdict": 9.5, "muted": 8, "table": 7.5}
_FILLS = {"verdict": "#eaf5ee", "warning": "#fff4d6"}
_LINE = 0.48
"""A line's height for each point of its font."""
_MAX_CELL = 160
"""Letters. A row cannot be higher than a page."""

# It warns of each letter that no installed font has, and of each font table that it skips.
logging.getLogger("fpdf").setLevel(logging.ERROR)
logging.getLogger("fontTools").setLevel(logging.ERROR)


def write_pdf(document: Document, target: Path) -> None:
    texts = [document.title, _footer(1), *map(_text_of, (*document.first_page, *document.rest))]
    fonts = fonts_for("".join(texts))
    for scale in _SCALES:
        pdf = _Pages(fonts, scale)
        pdf.set_title(_clean(document.title))
        pdf.add_page()
        pdf.put_text(document.title, "title")
        for part in document.first_page:
            pdf.put(part)
        if pdf.page == 1:
            break
    pdf.scale = 1
    if document.rest:
        pdf.add_page()
    for part, following in zip(document.rest, [*document.rest[1:], None], strict=False):
        if isinstance(part, Text) and part.style == "heading":
            height = (
                following.height / Chart.WIDTH * pdf.epw if isinstance(following, Chart) else 20
            )
            if pdf.will_page_break(12 + height):
                pdf.add_page()
        pdf.put(part)
    with replacing(target) as scratch:
        scratch.write_bytes(pdf.output())


class _Pages(FPDF):
    def __init__(self, fonts: list[Font], scale: float) -> None:
        super().__init__(format="A4")
        self.scale = scale
        self.set_margins(_MARGIN, _MARGIN)
        self.set_auto_page_break(True, _MARGIN)
        self.set_creator("Orchard Workbench")  # not translated
        self.add_font("text", "B", Path(default_font().path).with_name("DejaVuSans-Bold.ttf"))
        names = ["text", *(f"fallback{n}" for n in range(1, len(fonts)))]
        for name, font in zip(names, fonts, strict=True):
            self.add_font(name, "", font.path, collection_font_number=font.index)
        self.set_fallback_fonts(names[1:], exact_match=False)

    def footer(self) -> None:
        self.set_y(-12)
        self.set_font("text", size=7)
        self.set_text_color(LIGHT.muted)
        self.cell(0, 4, _footer(self.page), align="R")

    def put(self, part: Part) -> None:
        if isinstance(part, Text):
            self.put_text(part.text, part.style)
        elif isinstance(part, Table):
            self._put_table(part)
        elif isinstance(part, Pictures):
            self._put_pictures(part)
        else:
            self.image(
                Image.open(io.BytesIO(part.png)).convert("RGB"), Align.C, w=self.epw * self.scale
            )
            self.ln(_GAP)

    def put_text(self, text: str, style: str) -> None:
        height = self._use(style)
        if style == "heading":
            self.ln(_GAP * self.scale)
        self.set_fill_color(_FILLS.get(style, LIGHT.background))
        filled = style in _FILLS
        self.multi_cell(0, height, _clean(text), align="L", fill=filled, padding=2 * filled)
        self.ln(0.5 * _GAP * self.scale)

    def _use(self, style: str) -> float:
        """Sets its font, and gives the height of a line."""
        points = _POINTS.get(style, 9) * self.scale
        self.set_font("text", "B" if style in ("title", "heading") else "", points)
        self.set_text_color(LIGHT.muted if style == "muted" else LIGHT.text)
        return _LINE * points

    def _put_table(self, content: Table) -> None:
        height = self._use("table")
        rows = [[_clean(cell)[:_MAX_CELL] for cell in row] for row in content.texts]
        # A heading may wrap, and so may a long name. A figure stays on its line.
        widths = [
            6 + max(map(self.get_string_width, [*title.split(), *(row[n][:36] for row in rows)]))
            for n, title in enumerate(content.titles)
        ]
        self.set_draw_color(LIGHT.grid)
        self.set_fill_color(LIGHT.background)
        with self.table(
            col_widths=widths,
            text_align=["L" if n < content.text_columns else "R" for n in range(len(widths))],
            line_height=height,
            padding=(0.6, 1.2),
            borders_layout="HORIZONTAL_LINES",
            headings_style=FontFace(color=ImageColor.getrgb(LIGHT.muted)[:3]),
        ) as table:
            for row in (list(map(_clean, content.titles)), *rows):
                table.row(row)
        self.ln(_GAP)

    def _put_pictures(self, pictures: Pictures) -> None:
        width, line = (self.epw - 3 * _GAP) / 4, self._use("muted")
        aspect = max(image.height / image.width for image, _ in pictures.captioned)
        height = width * min(aspect, 1) * self.scale
        self.ln(_GAP)
        if self.will_page_break(height + line):
            self.add_page()
        top = self.y
        for n, (image, caption) in enumerate(pictures.captioned):
            left, file = _MARGIN + n * (width + _GAP), io.BytesIO()
            # Encoded anew, and so without the photo's EXIF and its GPS position.
            Image.frombytes("RGB", image.size, image.tobytes()).save(file, "JPEG", quality=85)
            self.image(file, left, top, width, height, keep_aspect_ratio=True)
            text = _clean(caption)[-80:]
            while self.get_string_width(text) > width - 2:
                text = f"…{text[2:]}"
            self.set_xy(left, top + height)
            self.cell(width, line, text, align="C")
        self.ln(line + _GAP)


def _footer(page: int) -> str:
    return tr("Made with Orchard Workbench on {today}. Page {page}", today=date.today(), page=page)


def _text_of(part: Part) -> str:
    if isinstance(part, Table):
        return "".join(cell for row in (part.titles, *part.texts) for cell in row)
    if isinstance(part, Pictures):
        return "".join(caption for _, caption in part.captioned)
    return part.text if isinstance(part, Text) else ""


def _clean(text: str) -> str:
    """Without control characters, or the bytes of a file's name that are no text."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\ud800-\udfff]", " ", text)
