"""Paints boxes' outlines as thin lines: in their classes' colours, or dashed while proposed."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, QTransform

from workbench.domain.boxes import Floats
from workbench.imaging.polygons import rings_of
from workbench.project.labels.boxes import Box
from workbench.project.labels.classes import Class

_MIN_EDGE = 8
"""In a box of fewer screen pixels, an outline would only hide the object."""


def shows_outline(screen_boxes: Floats) -> NDArray[np.bool_]:
    return np.asarray((screen_boxes[:, 2:] - screen_boxes[:, :2]).max(axis=1) >= _MIN_EDGE)


def paint_outlines(
    painter: QPainter, boxes: Sequence[Box], screen_boxes: Floats, classes: Mapping[int, Class]
) -> None:
    """Each is stretched to its box's place on screen, so it follows a drag."""
    # A pen of width 0 is one pixel wide under any transform, and by far the quickest.
    pens = {class_id: [QPen(QColor(each.colour), 0)] for class_id, each in classes.items()}
    dashes = [QPen(QColor("black"), 0), QPen(QColor("white"), 0)]
    dashes[1].setDashPattern([4, 4])
    painter.save()
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for n in np.flatnonzero(shows_outline(screen_boxes)).tolist():
        box = boxes[n]
        if box.outline is not None:
            painter.setTransform(_stretch(box.corners, screen_boxes[n].tolist()))
            for pen in dashes if box.outline.proposed else pens[box.class_id]:
                painter.setPen(pen)
                for points in box.outline.polygons:
                    for ring in _qt_rings(points.tobytes()):
                        painter.drawPolygon(ring)
    painter.restore()


def fill_outline(painter: QPainter, box: Box, screen_box: Floats, colour: QColor) -> None:
    painter.setTransform(_stretch(box.corners, screen_box.tolist()))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    for points in box.outline.polygons if box.outline else ():
        painter.drawPolygon(_qt_polygon(points))


@lru_cache(maxsize=4096)
def _qt_rings(points: bytes) -> list[QPolygonF]:
    """Cached by value: converting costs more than painting, and each edit reads the boxes anew."""
    return list(map(_qt_polygon, rings_of(np.frombuffer(points).reshape(-1, 2))))


def _qt_polygon(points: Floats) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


def _stretch(before: Sequence[float], after: Sequence[float]) -> QTransform:
    x = (after[2] - after[0]) / (before[2] - before[0])
    y = (after[3] - after[1]) / (before[3] - before[1])
    return QTransform(x, 0, 0, y, after[0] - x * before[0], after[1] - y * before[1])
