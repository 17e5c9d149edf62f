"""The photo view with the mouse and the arrow keys on it. It asks for edits, and saves none."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter

from workbench.domain.boxes import Floats
from workbench.domain.i18n import tr
from workbench.project.labels.boxes import Box
from workbench.project.labels.classes import Class
from workbench.ui.canvas import geometry, painting
from workbench.ui.canvas.outlines import paint_outlines
from workbench.ui.canvas.tools import Drag, Draw, Move, Resize, Select
from workbench.ui.canvas.view import PhotoView, point_of
from workbench.ui.canvas.viewport import Point

_DRAG_THRESHOLD = 4
"""Screen pixels that the pointer may move during what is still a click."""
_ARROWS: dict[int, Point] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_ADD_TO_SELECTION = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


class Canvas(PhotoView):
    drawn = Signal(tuple)
    reshaped = Signal(object)
    """New corners by box id."""
    clicked_at = Signal(tuple, object)
    """With `click_to_box`: a click's place in the photo, and its modifiers."""
    hover_or_selection_changed = Signal()
    """The selection, the box under the pointer, or being armed."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("Photo"))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.selection: set[int] = set()
        self.hovered: Box | None = None
        self.armed = False
        """The next drag, or the next two clicks, draw a box whatever lies under them."""
        self.click_to_box = False
        """A click asks for a box, and does not select one."""
        self.pointer_active = False
        """The pointer has moved here since the selection was made, or the photo was shown."""
        self.draw_colour = "#ffffff"
        self._drag: Drag | None = None
        self._pointer: Point | None = None

    def selected(self) -> list[Box]:
        return [box for box in self.boxes if box.id in self.selection]

    def select(self, ids: Iterable[int]) -> None:
        before, self.selection = self.selection, set(ids) & {box.id for box in self.boxes}
        if self.selection - before:
            self.pointer_active = False
        self._notify()

    def set_boxes(self, boxes: Sequence[Box], classes: Sequence[Class]) -> None:
        if boxes == self.boxes and list(classes) == list(self.classes.values()):
            return  # An import or the split changed something else; a drag goes on.
        in_place = [(b.id, b.corners) for b in boxes] == [(b.id, b.corners) for b in self.boxes]
        if not (in_place or isinstance(self._drag, Draw)):  # An outline may arrive at any time.
            self._end_drag()
        super().set_boxes(boxes, classes)
        self.hovered = None
        self.select(self.selection)

    def arm(self) -> None:
        self.release()
        self.armed = True
        self._notify()

    def release(self) -> None:
        self._end_drag()
        self.armed = self.pointer_active = False
        self.select(())

    def zoom(self, factor: float) -> None:
        middle = self.width() / 2, self.height() / 2
        self.set_view(self.view.zoomed(factor, self._pointer or middle))

    def zoom_to_selection(self) -> None:
        if len(chosen := self.corners[self._positions()]):
            around = np.concatenate([chosen[:, :2].min(axis=0), chosen[:, 2:].max(axis=0)])
            self.set_view(self.view.framing(around))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)
        elif self.shows_photo and self._drag is None:
            self._drag = self._drag_from(
                point_of(event.position()), bool(event.modifiers() & _ADD_TO_SELECTION)
            )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._pointer, self.pointer_active = point_of(event.position()), True
        if self._drag is not None:
            self._follow(self._drag, self._pointer)
        else:
            self._hover(self._pointer)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag = self._drag
        if event.button() != Qt.MouseButton.LeftButton or drag is None:
            super().mouseReleaseEvent(event)
            return
        point = point_of(event.position())
        self._follow(drag, point)
        if drag.after is None and self.armed:
            return  # The first of two clicks.
        self._end_drag()
        self.armed = False
        if drag.after is None and self.click_to_box:
            self.clicked_at.emit(self.view.to_photo(point), event.modifiers())
        elif drag.after is None:
            self._click(point, adding=isinstance(drag, Select))
        elif isinstance(drag, Select):
            low, high = drag.after[0, :2], drag.after[0, 2:]
            centres = (self.corners[:, :2] + self.corners[:, 2:]) / 2
            inside = np.flatnonzero(((centres >= low) & (centres <= high)).all(axis=1))
            self.select(self.selection | {self.boxes[n].id for n in inside.tolist()})
        elif not isinstance(drag, Draw):
            self._reshape(drag.positions, drag.after)
        elif (drag.after[0, 2:] - drag.after[0, :2]).min() >= max(1, 2 / self.view.scale):
            self.drawn.emit(tuple(drag.after[0].tolist()))
        self._notify()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = self.hovered = None
        self.pointer_active = False
        self._notify()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in _ARROWS or self._drag is not None:
            super().keyPressEvent(event)
            return
        (x, y), positions = _ARROWS[event.key()], self._positions()
        step = 10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
        by, before, photo = (x * step, y * step), self.corners[positions], self.view.photo
        if not positions:
            self.set_view(self.view.panned((-80 * x, -80 * y)))
        elif event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self._reshape(
                positions, np.array([geometry.resized(b, (1, 1), by, photo) for b in before])
            )
        else:
            self._reshape(positions, geometry.shifted(before, by, photo))

    def paint_over(self, painter: QPainter) -> None:
        if not self.shows_photo:
            return
        drag = self._drag
        if drag is not None and drag.after is not None and drag.positions:
            screen_boxes = self.view.to_screen(drag.after)
            dragged = [self.boxes[n] for n in drag.positions]
            paint_outlines(painter, dragged, screen_boxes, self.classes)
            painting.paint_boxes(painter, dragged, screen_boxes, self.classes)
            painting.paint_selection(painter, screen_boxes)
        elif not self.boxes_hidden:
            if self.hovered is not None and drag is None:
                place = self.view.to_screen(np.array(self.hovered.corners))
                painting.paint_highlight(
                    painter, place, self.classes[self.hovered.class_id].colour, 28
                )
            painting.paint_selection(painter, self.view.to_screen(self.corners[self._positions()]))
        if drag is not None and drag.after is not None and not drag.positions:
            draw_colour, fill = (self.draw_colour, 0) if isinstance(drag, Draw) else ("#ffffff", 40)
            painting.paint_highlight(painter, self.view.to_screen(drag.after[0]), draw_colour, fill)
        if self._pointer is not None and self.cursor().shape() == Qt.CursorShape.CrossCursor:
            painting.paint_crosshair(painter, self._pointer, self.view.screen)

    def _positions(self) -> list[int]:
        return [n for n, box in enumerate(self.boxes) if box.id in self.selection]

    def _under(self, point: Point) -> tuple[int | None, geometry.Handle | None]:
        """The box at a point of the screen, and its handle if it is the one selected box."""
        if self.armed or self.boxes_hidden:
            return None, None
        screen_boxes, positions = self.view.to_screen(self.corners), self._positions()
        if len(positions) == 1 and (
            handle := geometry.handle_at(screen_boxes[positions[0]], point)
        ):
            return positions[0], handle
        return geometry.box_at(screen_boxes, point), None

    def _drag_from(self, point: Point, adding: bool) -> Drag:
        start, photo = self.view.to_photo(point), self.view.photo
        position, handle = self._under(point)
        if adding and not self.armed:
            return Select(start, photo)
        if position is None:
            self.select(())
            return Draw(start, photo)
        if handle is not None:
            return Resize(start, photo, [position], self.corners[[position]], handle=handle)
        if self.boxes[position].id not in self.selection:
            self.select([self.boxes[position].id])
        return Move(start, photo, self._positions(), self.corners[self._positions()])

    def _follow(self, drag: Drag, point: Point) -> None:
        at = self.view.to_photo(point)
        if drag.after is not None or math.dist(at, drag.start) * self.view.scale >= _DRAG_THRESHOLD:
            drag.follow(at)
            self.set_dragged(drag.positions)

    def _end_drag(self) -> None:
        self._drag = None
        self.set_dragged([])

    def _click(self, point: Point, *, adding: bool) -> None:
        position = (
            None if self.boxes_hidden else geometry.box_at(self.view.to_screen(self.corners), point)
        )
        if position is not None:
            clicked = {self.boxes[position].id}
            self.select(self.selection ^ clicked if adding else clicked)

    def _hover(self, point: Point) -> None:
        position, handle = self._under(point)
        shape = Qt.CursorShape
        if handle is None:
            self.setCursor(shape.CrossCursor if position is None else shape.SizeAllCursor)
        elif all(handle):
            self.setCursor(
                shape.SizeFDiagCursor if handle[0] == handle[1] else shape.SizeBDiagCursor
            )
        else:
            self.setCursor(shape.SizeHorCursor if handle[0] else shape.SizeVerCursor)
        hovered = None if position is None else self.boxes[position]
        if hovered != self.hovered:
            self.hovered = hovered
            self.hover_or_selection_changed.emit()

    def _reshape(self, positions: Sequence[int], corners: Floats) -> None:
        moved = zip(positions, corners.tolist(), strict=True)
        self.reshaped.emit({self.boxes[n].id: tuple(after) for n, after in moved})

    def _notify(self) -> None:
        if self._pointer is not None and self._drag is None:
            self._hover(self._pointer)
        self.update()
        self.hover_or_selection_changed.emit()
