"""The canvas with a brush and an eraser. It shows a stroke as it is made, and asks for the edit."""

from collections.abc import Iterable
from enum import Enum, auto

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPen, QWheelEvent

from workbench.imaging.mending import stroke_patch
from workbench.project.labels.boxes import Box
from workbench.ui.canvas import geometry
from workbench.ui.canvas.editor import Canvas
from workbench.ui.canvas.outlines import fill_outline
from workbench.ui.canvas.view import point_of
from workbench.ui.canvas.viewport import Point

SIZE_STEP = 1.25
_MIN_RADIUS, _MAX_RADIUS = 1.5, 150.0
_TINT_OPACITY = 0.4


class Tool(Enum):
    BRUSH = auto()
    ERASER = auto()


class BrushCanvas(Canvas):
    stroked = Signal(object, bool)
    """The `Outline` of what a stroke has covered, and whether it erases."""

    def __init__(self) -> None:
        self.tool: Tool | None = None
        self.radius = 10.0
        """In pixels of the screen, so that zooming in makes the brush finer."""
        self._stroke: list[Point] = []
        self._stroke_radius = 0.0
        """Like its points, in pixels of the photo."""
        self._tint: QImage | None = None
        """The outline in hand with the stroke so far. Each move adds only its own segment."""
        self._right_press: Point | None = None
        super().__init__()

    @property
    def in_hand(self) -> Box | None:
        """The box whose outline a stroke changes."""
        own = [box for box in self.selected() if not box.suggested]
        return own[0] if len(own) == 1 else None

    def take_tool(self, tool: Tool | None) -> None:
        self._end_drag()
        self.tool, self.armed, self._stroke, self._tint = tool, False, [], None
        if tool is not None:
            self.hide_boxes(False)
        self._notify()

    def resize_brush(self, factor: float) -> None:
        self.radius = min(max(self.radius * factor, _MIN_RADIUS), _MAX_RADIUS)
        self.update()

    def escape(self) -> None:
        """Give up the stroke, or else let go of the box, or else put the tool away."""
        if self._stroke:
            self.take_tool(self.tool)
        elif self.tool is not None and not self.selection:
            self.take_tool(None)
        else:
            self.release()

    def arm(self) -> None:
        self.tool = None
        super().arm()

    def release(self) -> None:
        self._stroke = []
        super().release()

    def select(self, ids: Iterable[int]) -> None:
        self._tint = None
        super().select(ids)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = point_of(event.position())
        if self.tool is None or not self.shows_photo:
            super().mousePressEvent(event)
        elif event.button() != Qt.MouseButton.LeftButton:
            self._right_press = point
            super().mousePressEvent(event)
        elif event.modifiers():
            if self.click_to_box and self.in_hand is not None:
                self.clicked_at.emit(self.view.to_photo(point), event.modifiers())
        elif self.tool == Tool.ERASER and self.in_hand is None:
            self._select_at(point)
        else:
            self.hide_boxes(False)
            self._stroke_radius = self.radius / self.view.scale
            self._extend_stroke(point)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._stroke:
            self._extend_stroke(point_of(event.position()))
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        point = point_of(event.position())
        if event.button() == Qt.MouseButton.LeftButton and self._stroke:
            points = np.array([*self._stroke, self.view.to_photo(point)])
            self._stroke, self._tint = [], None
            if patch := stroke_patch(points, self._stroke_radius, self.view.photo):
                self.stroked.emit(patch, self.tool == Tool.ERASER)
            self._notify()
            return
        pressed_at, self._right_press = self._right_press, None
        if pressed_at is not None and np.abs(np.subtract(point, pressed_at)).max() < 4:
            self._select_at(point)
        super().mouseReleaseEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.tool is not None and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            turn = event.angleDelta()  # With Shift, macOS reports the wheel as sideways.
            self.resize_brush(SIZE_STEP ** ((turn.x() + turn.y()) / 120))
        else:
            super().wheelEvent(event)

    def paint_over(self, painter: QPainter) -> None:
        if self.tool is None or not self.shows_photo:
            super().paint_over(painter)
            return
        if not self.boxes_hidden:
            painter.setOpacity(_TINT_OPACITY)
            painter.drawImage(0, 0, self._tint_layer())
            painter.setOpacity(1)
        if self._pointer is not None:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for radius, ink in ((self.radius + 1, "black"), (self.radius, "white")):
                painter.setPen(QColor(ink))
                painter.drawEllipse(QPointF(*self._pointer), radius, radius)

    def _redraw(self) -> None:
        self._tint = None
        super()._redraw()

    def _hover(self, point: Point) -> None:
        if self.tool is None:
            super()._hover(point)
        else:
            self.hovered = None
            self.setCursor(
                Qt.CursorShape.BlankCursor if self.shows_photo else Qt.CursorShape.ArrowCursor
            )

    def _select_at(self, point: Point) -> None:
        position = geometry.box_at(self.view.to_screen(self.corners), point)
        self.select(() if position is None else [self.boxes[position].id])

    def _extend_stroke(self, point: Point) -> None:
        self._stroke.append(self.view.to_photo(point))
        if self._tint is not None:
            self._paint_stroke(self._tint, self._stroke[-2:])
        self.update()

    def _tint_layer(self) -> QImage:
        ratio = self.devicePixelRatio()
        if self._tint is None or self._tint.devicePixelRatio() != ratio:
            self._tint = QImage(self.size() * ratio, QImage.Format.Format_ARGB32_Premultiplied)
            self._tint.setDevicePixelRatio(ratio)
            self._tint.fill(0)
            if (box := self.in_hand) is not None:
                with QPainter(self._tint) as painter:
                    place = self.view.to_screen(np.array(box.corners))
                    fill_outline(painter, box, place, self._colour())
            self._paint_stroke(self._tint, self._stroke)
        return self._tint

    def _paint_stroke(self, layer: QImage, points: list[Point]) -> None:
        if not points:
            return
        on_screen = np.array(points) * self.view.scale + self.view.origin
        path = [QPointF(x, y) for x, y in on_screen.tolist()]
        pen = QPen(self._colour(), 2 * self._stroke_radius * self.view.scale)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        with QPainter(layer) as painter:
            if self.tool == Tool.ERASER:
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
            painter.setPen(pen)
            painter.drawPoint(path[0])
            painter.drawPolyline(path)

    def _colour(self) -> QColor:
        box = self.in_hand
        return QColor(self.draw_colour if box is None else self.classes[box.class_id].colour)
