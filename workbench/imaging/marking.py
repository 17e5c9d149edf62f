"""Draws boxes and lesions onto an image, for previews, reports and marked-up photos."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw

from workbench.domain.boxes import Boxes
from workbench.domain.masks import ORGAN_EDGE
from workbench.imaging.fonts import rendered_line

_TINT_OPACITY = 150


def mark(
    image: Image.Image,
    boxes: Boxes,
    colours: Sequence[str],
    captions: Sequence[str] = (),
    *,
    line_width: float = 1.4,
) -> Image.Image:
    """Boxes are in the image's pixels. `colours` go by class, and `captions` by box."""
    pen, unit = ImageDraw.Draw(image), max(max(image.size) / 320, 1)
    for n, (x1, y1, x2, y2) in enumerate(boxes.xyxy.tolist()):
        colour = "#b0b0b0" if boxes.ignore[n] else colours[boxes.classes[n]]
        pen.rectangle((x1, y1, x2, y2), outline=colour, width=round(1 + line_width * unit))
        if captions:
            line = rendered_line(" ".join(captions[n].split()), round(7 + 3.5 * unit))
            left = round(max(min(x1, image.width - line.width), 0))
            top = round(max(y1 - line.height, 0))
            pen.rectangle((left, top, left + line.width, top + line.height), fill=colour)
            ink = "black" if ImageColor.getcolor(colour, "L") > 128 else "white"  # type: ignore[operator]
            pen.bitmap((left, top), line, fill=ink)
    return image


def tint(image: Image.Image, overlay: NDArray[np.uint8], colours: Sequence[str]) -> Image.Image:
    """`overlay` covers the image at any size. See `workbench.domain.masks.ORGAN_EDGE`."""
    palette = np.zeros((256, 4), np.uint8)
    for index, colour in enumerate(colours[: ORGAN_EDGE - 1], 1):
        palette[index] = (*ImageColor.getrgb(colour)[:3], _TINT_OPACITY)
    palette[ORGAN_EDGE] = 255
    layer = Image.fromarray(palette[overlay]).resize(image.size, Image.Resampling.BILINEAR)
    image.paste(layer, mask=layer)
    return image
