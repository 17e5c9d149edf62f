"""Paints boxes' outlines, as thin lines in their classes' colours."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF, QTransform

from workbench.domain.boxes import Floats
from workbench.project.labels.boxes import Box
from workbench.project.labels.classes import Class

_MIN_EDGE = 8
"""In a box of fewer screen pixels, an outline would only hide the object."""


def paint_outlines(
    painter: QPainter, boxes: Sequence[Box], screen_boxes: Floats, classes: Mapping[int, Class]
) -> None:
    """Each is stretched to its box's place on screen, so it follows a drag."""
    large = (screen_boxes[:, 2:] - screen_boxes[:, :2]).max(axis=1) >= _MIN_EDGE
    # A pen of width 0 is one pixel wide under any transform, and by far the quickest.
    pens = {class_id: QPen(QColor(each.colour), 0) for class_id, each in classes.items()}
    painter.save()
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for n in np.flatnonzero(large).tolist():
        box = boxes[n]
        if box.outline is not None:
            painter.setPen(pens[box.class_id])
            painter.setTransform(_stretch(box.corners, screen_boxes[n].tolist()))
            for points in box.outline.polygons:
                painter.drawPolygon(_qt_polygon(points.tobytes()))
    painter.restore()


@lru_cache(maxsize=4096)
def _qt_polygon(points: bytes) -> QPolygonF:
    """Cached by value: converting costs more than painting, and each edit reads the boxes anew."""
    return QPolygonF([QPointF(x, y) for x, y in np.frombuffer(points).reshape(-1, 2).tolist()])


def _stretch(before: Sequence[float], after: Sequence[float]) -> QTransform:
    x = (after[2] - after[0]) / (before[2] - before[0])
    y = (after[3] - after[1]) / (before[3] - before[1])
    return QTransform(x, 0, 0, y, after[0] - x * before[0], after[1] - y * before[1])
