"""Finds an installed font for each letter of a user's text, and renders a line with them."""

import importlib.util
import re
import threading
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import count
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

_PREFERRED = re.compile(
    r"Noto Sans CJK SC|Microsoft YaHei|PingFang SC|Hiragino Sans GB|Malgun Gothic|Nirmala UI"
    r"|Leelawadee UI|Segoe UI.*|Arial Unicode MS"
)
_PLAIN_STYLES, _SANS = ("Regular", "Book", "Normal", "W3"), "Sans"  # not translated
_NO_LETTER = "\U0010ffff"  # Never assigned, so a font draws its sign for a missing glyph.
_searching = threading.Lock()


@dataclass(frozen=True)
class Font:
    path: str
    index: int
    """Its position in a font collection."""
    family: str


@cache
def default_font() -> Font:
    """matplotlib's DejaVu has far more letters than Pillow's own font, and is always installed."""
    package = importlib.util.find_spec("matplotlib")
    assert package is not None and package.origin is not None
    path = Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    return Font(str(path), 0, "DejaVu Sans")


def fonts_for(text: str) -> list[Font]:
    """The default font, and then installed ones for the letters that it lacks."""
    others = (_font_with(letter) for letter in text if not letter.isascii())
    return list(dict.fromkeys([default_font(), *others]))


@lru_cache(maxsize=512)
def rendered_line(text: str, size: int) -> Image.Image:
    """A mask of the text's ink, with a margin. `size` is the font's, in pixels."""
    margin = round(size / 3)
    right_to_left = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in text)
    fonts = fonts_for(text)
    if fonts == [default_font()] and not right_to_left:
        face = ImageFont.truetype(default_font().path, size)
        line = Image.new("L", (round(face.getlength(text)) + 2 * margin, round(1.25 * size)))
        ImageDraw.Draw(line).text((margin, 0.95 * size), text, fill=255, font=face, anchor="ls")
        return line
    # Slower to load than Pillow, but it mixes fonts and shapes Arabic and Indic text everywhere.
    from matplotlib.font_manager import FontPath, get_font

    shaper = get_font([FontPath(font.path, font.index) for font in fonts])
    shaper.set_size(size, 72)
    shaper.set_text(text)
    shaper.draw_glyphs_to_bitmap()
    ink = Image.fromarray(shaper.get_image())
    line = Image.new("L", (ink.width + 2 * margin, max(round(1.25 * size), ink.height)))
    line.paste(ink, (margin, (line.height - ink.height) // 2))
    return line


@cache
def _font_with(letter: str) -> Font:
    if _has_glyph(default_font(), letter):
        return default_font()
    with _searching:
        return next((font for font in _installed() if _has_glyph(font, letter)), default_font())


def _has_glyph(font: Font, letter: str) -> bool:
    try:
        face = ImageFont.truetype(font.path, 16, font.index, layout_engine=ImageFont.Layout.BASIC)
        return bytes(face.getmask(letter)) != bytes(face.getmask(_NO_LETTER))
    except OSError:
        return False


@cache
def _installed() -> list[Font]:
    """The plainest first. matplotlib's stored list lacks fonts that were installed after it."""
    from matplotlib.font_manager import findSystemFonts

    ranked = []
    for path in sorted(findSystemFonts()):
        with suppress(OSError):  # Past a collection's last face, or a font of fixed-size bitmaps.
            for index in count():
                family, style = ImageFont.truetype(path, 16, index).getname()
                # macOS's Last Resort has a box for every letter.
                if family and not re.match(r"\.|Last ?Resort", family):
                    plain = style in _PLAIN_STYLES
                    rank = not plain, not _PREFERRED.fullmatch(family), _SANS not in family
                    ranked.append((rank, Font(path, index, family)))
    return [font for _, font in sorted(ranked, key=lambda pair: pair[0])]
