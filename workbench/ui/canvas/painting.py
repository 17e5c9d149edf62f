"""Paints the photo, its boxes and their names."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen

from workbench.domain.boxes import Floats
from workbench.project.labels.boxes import Box
from workbench.project.labels.classes import Class
from workbench.ui.canvas.geometry import HANDLES, handle_point, unobstructive_tags
from workbench.ui.canvas.viewport import Point, Viewport

BACKDROP = QColor("#202321")
_SHADOW = QColor(0, 0, 0, 150)
_MAX_TAGS = 120


def rectangle(corners: Sequence[float]) -> QRectF:
    x1, y1, x2, y2 = corners
    return QRectF(x1, y1, x2 - x1, y2 - y1)


def paint_photo(painter: QPainter, image: QImage, view: Viewport) -> None:
    place = rectangle(view.to_screen(np.array([0, 0, *view.photo])).tolist())
    ratio = painter.device().devicePixelRatio()
    enlarged = place.width() * ratio / image.width()
    if abs(place.width() * ratio - image.width()) <= 1:  # Made for this size: copy, and no blur.
        corner = QPointF(round(place.x() * ratio), round(place.y() * ratio))
        place = QRectF(corner / ratio, image.size().toSizeF() / ratio)
    single_pixels = view.zoom > 1 and enlarged >= 4 and image.width() == view.photo[0]
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not single_pixels)
    painter.drawImage(place, image)


def adjust_tones(layer: QImage, brightness: float, contrast: float) -> None:
    """Each is from -1 to 1. Brightness lifts the shadows without burning out the sky."""
    tones = (np.arange(256) / 255) ** 2.5**-brightness
    table = np.rint(255 * ((tones - 0.5) * 2**contrast + 0.5).clip(0, 1)).astype(np.uint8)
    pixels = np.frombuffer(layer.bits(), np.uint8)
    pixels[:] = np.frombuffer(pixels.tobytes().translate(table.tobytes()), np.uint8)
    pixels.view(np.uint32)[:] |= 0xFF000000


def paint_boxes(
    painter: QPainter, boxes: Sequence[Box], screen_boxes: Floats, classes: Mapping[int, Class]
) -> None:
    batches: dict[tuple[int, bool, bool], list[QRectF]] = defaultdict(list)
    for box, place in zip(boxes, screen_boxes.round().tolist(), strict=True):
        batches[box.class_id, box.ignore, box.suggested].append(rectangle(place))
    for (class_id, ignore, suggested), rectangles in batches.items():
        colour = QColor(classes[class_id].colour)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if suggested:  # Dark in the gaps, so that the dashes show on any ground.
            for pen in (QPen(_SHADOW, 2), QPen(colour, 2, Qt.PenStyle.DashLine)):
                painter.setPen(pen)
                painter.drawRects(rectangles)
            continue
        # Three thin lines are far quicker than a wide pen, and the dark one shows on any ground.
        for grow, ink in ((1, _SHADOW), (0, colour), (-1, colour)):
            style = Qt.PenStyle.DotLine if ignore and grow < 1 else Qt.PenStyle.SolidLine
            painter.setPen(QPen(ink, 1, style))
            painter.drawRects([each.adjusted(-grow, -grow, grow, grow) for each in rectangles])
        if ignore:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QBrush(QColor(255, 255, 255, 110), Qt.BrushStyle.BDiagPattern))
            painter.drawRects(rectangles)


def paint_tags(
    painter: QPainter, boxes: Sequence[Box], screen_boxes: Floats, classes: Mapping[int, Class]
) -> None:
    """Names stand above their boxes, and only where they hide nothing that matters."""
    if not 0 < len(boxes) <= _MAX_TAGS:
        return
    metrics = painter.fontMetrics()
    names = [
        metrics.elidedText(classes[box.class_id].name, Qt.TextElideMode.ElideRight, 180)
        + ("?" if box.ignore else "")
        + (f" {box.confidence:.0%}" if box.suggested else "")
        for box in boxes
    ]
    widths = np.array([metrics.horizontalAdvance(name) + 8 for name in names])
    left, bottom = (
        screen_boxes[:, 0].round() - 1,
        np.maximum(screen_boxes[:, 1].round() - 1, metrics.height()),
    )
    tags = np.column_stack([left, bottom - metrics.height(), left + widths, bottom])
    for n in unobstructive_tags(tags, screen_boxes):
        if widths[n] <= 1.5 * (
            screen_boxes[n, 2] - screen_boxes[n, 0]
        ):  # Else it would dwarf its lesion.
            colour = QColor(classes[boxes[n].class_id].colour)
            painter.fillRect(rectangle(tags[n].tolist()), colour)
            light = 0.3 * colour.redF() + 0.59 * colour.greenF() + 0.11 * colour.blueF() > 0.5
            painter.setPen(QColor("black" if light else "white"))
            painter.drawText(rectangle(tags[n].tolist()), Qt.AlignmentFlag.AlignCenter, names[n])


def paint_selection(painter: QPainter, screen_boxes: Floats) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QColor("white"))
    painter.drawRects(
        [rectangle(place) for place in (screen_boxes.round() + (-2, -2, 2, 2)).tolist()]
    )
    if len(screen_boxes) == 1:
        painter.setPen(QColor("black"))
        painter.setBrush(QColor("white"))
        small = (screen_boxes[0, 2:] - screen_boxes[0, :2]).min() < 28
        outline = screen_boxes[0] + (-3, -3, 3, 3) if small else screen_boxes[0]
        for handle in HANDLES[:4] if small else HANDLES:
            x, y = handle_point(outline.round(), handle)
            painter.drawRect(QRectF(x - 3, y - 3, 6, 6))


def paint_highlight(painter: QPainter, place: Floats, colour: str, fill: int) -> None:
    tint = QColor(colour)
    painter.setPen(QPen(tint, 2))
    tint.setAlpha(fill)
    painter.setBrush(tint)
    painter.drawRect(rectangle(place.round().tolist()))


def paint_crosshair(painter: QPainter, at: Point, screen: Point) -> None:
    for offset, ink in ((1, QColor(0, 0, 0, 90)), (0, QColor(255, 255, 255, 170))):
        x, y = at[0] + offset, at[1] + offset
        painter.setPen(ink)
        painter.drawLines([QLineF(0, y, screen[0], y), QLineF(x, 0, x, screen[1])])
