"""A photo with boxes on it, to zoom and pan. It shows, and changes nothing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import (
    QImage,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.domain.boxes import Floats
from workbench.project.labels.boxes import Box
from workbench.project.labels.classes import Class
from workbench.ui.canvas import painting
from workbench.ui.canvas.outlines import paint_outlines
from workbench.ui.canvas.viewport import Point, Viewport
from workbench.ui.image_cache import failure


def point_of(position: QPointF) -> Point:
    return position.x(), position.y()


class PhotoView(QWidget):
    view_changed = Signal()
    image_changed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(160, 120)
        self.view = Viewport()
        self.image: QImage | None = None
        self.boxes: Sequence[Box] = []
        self.corners: Floats = np.zeros((0, 4))
        self.classes: dict[int, Class] = {}
        self.boxes_hidden = False
        self._tones = (0.0, 0.0)
        self._dragged: Sequence[int] = []
        self._static_layer: QImage | None = None
        """All that stands still, painted once, so that a drag costs the same among any boxes."""
        self._panning: Point | None = None

    @property
    def shows_photo(self) -> bool:
        return self.image is not None and not failure(self.image)

    def set_image(self, image: QImage | None) -> None:
        if image is not self.image:
            self.image = image
            self._redraw()
            self.image_changed.emit(image)

    def set_boxes(self, boxes: Sequence[Box], classes: Sequence[Class]) -> None:
        self.classes = {each.id: each for each in classes}
        self.boxes = [box for box in boxes if box.class_id in self.classes]
        self.corners = np.array([box.corners for box in self.boxes], float).reshape(-1, 4)
        self._redraw()

    def set_view(self, view: Viewport) -> None:
        view = replace(view, screen=(self.width(), self.height()))
        if view != self.view:
            self.view = view
            self._redraw()
            self.view_changed.emit()

    def set_tones(self, brightness: float, contrast: float) -> None:
        self._tones = brightness, contrast
        self._redraw()

    def hide_boxes(self, hidden: bool) -> None:
        self.boxes_hidden = hidden
        self._redraw()

    def fit(self) -> None:
        self.set_view(Viewport(photo=self.view.photo))

    def zoom(self, factor: float) -> None:
        self.set_view(self.view.zoomed(factor, (self.width() / 2, self.height() / 2)))

    def set_dragged(self, positions: Sequence[int]) -> None:
        """Leave these boxes out of the static layer, while `paint_over` moves them."""
        if positions != self._dragged:
            self._dragged = positions
            self._redraw()

    def paint_over(self, painter: QPainter) -> None:
        """Whatever follows the pointer."""

    def paintEvent(self, event: QPaintEvent) -> None:
        if (
            self._static_layer is None
            or self._static_layer.devicePixelRatio() != self.devicePixelRatio()
        ):
            self._static_layer = self._render_static_layer()
        with QPainter(self) as painter:
            painter.drawImage(0, 0, self._static_layer)
            self.paint_over(painter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_view(self.view)

    def wheelEvent(self, event: QWheelEvent) -> None:
        swiped = event.phase() != Qt.ScrollPhase.NoScrollPhase and not event.modifiers()
        if swiped:  # Two fingers on a touchpad pan, and a pinch zooms.
            self.set_view(self.view.panned(point_of(QPointF(event.pixelDelta()))))
        else:
            factor = 1.25 ** (event.angleDelta().y() / 120)
            self.set_view(self.view.zoomed(factor, point_of(event.position())))

    def event(self, event: QEvent) -> bool:
        zooming = Qt.NativeGestureType.ZoomNativeGesture
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == zooming:
            self.set_view(self.view.zoomed(1 + event.value(), point_of(event.position())))
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._panning = point_of(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._panning is not None:
            (x, y), (from_x, from_y) = point_of(event.position()), self._panning
            self._panning = x, y
            self.set_view(self.view.panned((x - from_x, y - from_y)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._panning = None

    def _redraw(self) -> None:
        self._static_layer = None
        self.update()

    def _render_static_layer(self) -> QImage:
        layer = QImage(self.size() * self.devicePixelRatio(), QImage.Format.Format_RGB32)
        layer.setDevicePixelRatio(self.devicePixelRatio())
        layer.fill(painting.BACKDROP)
        if self.image is None:
            return layer
        with QPainter(layer) as painter:
            painter.setFont(self.font())
            if reason := failure(self.image):
                painter.setPen(Qt.GlobalColor.white)
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, reason
                )
                return layer
            painting.paint_photo(painter, self.image, self.view)
            if any(self._tones):
                painting.adjust_tones(layer, *self._tones)
            if not self.boxes_hidden:
                screen_boxes = self.view.to_screen(self.corners)
                visible = (
                    (screen_boxes[:, 2:] > 0) & (screen_boxes[:, :2] < self.view.screen)
                ).all(axis=1)
                visible &= ~np.isin(np.arange(len(screen_boxes)), self._dragged)
                boxes = [self.boxes[n] for n in np.flatnonzero(visible).tolist()]
                paint_outlines(painter, boxes, screen_boxes[visible], self.classes)
                painting.paint_boxes(painter, boxes, screen_boxes[visible], self.classes)
                painting.paint_tags(painter, boxes, screen_boxes[visible], self.classes)
        return layer
