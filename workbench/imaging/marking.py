"""Draws boxes onto a picture, for previews, reports and marked-up photos."""

import importlib.util
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from PIL import Image, ImageColor, ImageDraw, ImageFont

from workbench.domain.boxes import Boxes


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """matplotlib's DejaVu has far more letters than Pillow's own font, and is always installed."""
    package = importlib.util.find_spec("matplotlib")
    assert package is not None and package.origin is not None
    return ImageFont.truetype(
        Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size
    )


def mark(
    picture: Image.Image, boxes: Boxes, colours: Sequence[str], captions: Sequence[str] = ()
) -> Image.Image:
    """Boxes are in the picture's pixels. `colours` go by class, and `captions` by box."""
    pen, unit = ImageDraw.Draw(picture), max(max(picture.size) / 320, 1)
    for n, (x1, y1, x2, y2) in enumerate(boxes.xyxy.tolist()):
        colour = "#b0b0b0" if boxes.ignore[n] else colours[boxes.classes[n]]
        pen.rectangle((x1, y1, x2, y2), outline=colour, width=round(1 + 1.4 * unit))
        if captions:
            font = _font(round(7 + 3.5 * unit))
            at = x1, max(y1 - font.size * 1.2, 0)
            pen.rectangle(pen.textbbox(at, f" {captions[n]} ", font), fill=colour)
            ink = "black" if ImageColor.getcolor(colour, "L") > 128 else "white"  # type: ignore[operator]
            pen.text(at, f" {captions[n]}", ink, font)
    return picture
