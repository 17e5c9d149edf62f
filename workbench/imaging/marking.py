"""Draws boxes onto an image, for previews, reports and marked-up photos."""

from collections.abc import Sequence

from PIL import Image, ImageColor, ImageDraw

from workbench.domain.boxes import Boxes
from workbench.imaging.fonts import rendered_line


def mark(
    image: Image.Image, boxes: Boxes, colours: Sequence[str], captions: Sequence[str] = ()
) -> Image.Image:
    """Boxes are in the image's pixels. `colours` go by class, and `captions` by box."""
    pen, unit = ImageDraw.Draw(image), max(max(image.size) / 320, 1)
    for n, (x1, y1, x2, y2) in enumerate(boxes.xyxy.tolist()):
        colour = "#b0b0b0" if boxes.ignore[n] else colours[boxes.classes[n]]
        pen.rectangle((x1, y1, x2, y2), outline=colour, width=round(1 + 1.4 * unit))
        if captions:
            line = rendered_line(" ".join(captions[n].split()), round(7 + 3.5 * unit))
            left = round(max(min(x1, image.width - line.width), 0))
            top = round(max(y1 - line.height, 0))
            pen.rectangle((left, top, left + line.width, top + line.height), fill=colour)
            ink = "black" if ImageColor.getcolor(colour, "L") > 128 else "white"  # type: ignore[operator]
            pen.bitmap((left, top), line, fill=ink)
    return image
