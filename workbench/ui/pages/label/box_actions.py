"""What the keys and the mouse do to the boxes of the photo on the canvas."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from workbench.domain.words import counted
from workbench.project import boxes
from workbench.project.boxes import Box, Corners
from workbench.ui.canvas import geometry
from workbench.ui.canvas.editor import Canvas
from workbench.ui.canvas.viewport import Point
from workbench.ui.pages.label.class_list import ClassList
from workbench.ui.workspace import Workspace


class BoxActions:
    def __init__(self, workspace: Workspace, canvas: Canvas, classes: ClassList) -> None:
        self._workspace, self._canvas, self._classes = workspace, canvas, classes
        self._copied: tuple[Sequence[Box], Point] = ((), (1, 1))

    def draw(self, corners: Corners) -> None:
        if self._classes.current is None:
            self._classes.add()
        if self._classes.current is not None:
            self._add([Box(corners, self._classes.current.id)])

    def reshape(self, corners: Mapping[int, Corners]) -> None:
        if self._workspace.photo is not None:
            self._workspace.edit(boxes.move, self._workspace.photo, corners)

    def reclassify(self, class_id: int) -> None:
        if ids := self._selection():
            self._workspace.edit(boxes.reclassify, ids, class_id)

    def toggle_unsure(self) -> None:
        if ids := self._selection():
            unsure = not all(box.ignore for box in self._canvas.selected())
            self._workspace.edit(boxes.mark_unsure, ids, unsure)

    def delete(self) -> None:
        if ids := self._selection():
            self._workspace.edit(boxes.delete, ids)

    def select_all(self) -> None:
        self._canvas.select(box.id for box in self._canvas.boxes)

    def select_next(self) -> None:
        ids = [box.id for box in self._canvas.boxes]
        later = [each for each in ids if each > max(self._canvas.selection, default=0)]
        self._canvas.select((later or ids)[:1])
        if self._canvas.view.zoom > 1:
            self._canvas.zoom_to_selection()

    def copy(self) -> None:
        """With nothing selected, all of the photo's boxes."""
        self._copied = self._canvas.selected() or self._canvas.boxes, self._canvas.view.photo
        self._workspace.said.emit(f"Copied {counted(len(self._copied[0]), 'box')}.")

    def paste(self) -> None:
        self._place(*self._copied)

    def duplicate(self) -> None:
        self._place(self._canvas.selected(), self._canvas.view.photo)

    def _place(self, copies: Sequence[Box], source: Point) -> None:
        """At the same place in this photo, or a little aside if boxes are already there."""
        if not copies:
            return
        photo, present = self._canvas.view.photo, {box.corners for box in self._canvas.boxes}
        corners = np.array([box.corners for box in copies]) * np.tile(np.divide(photo, source), 2)
        step = 12 / self._canvas.view.scale
        ways = [(n * step * sign,) * 2 for sign in (1, -1) for n in range(len(present) + 1)]
        for x, y in ways:
            placed = [tuple(each) for each in geometry.shifted(corners, (x, y), photo).tolist()]
            if present.isdisjoint(placed):
                break
        self._add([replace(box, corners=at) for box, at in zip(copies, placed, strict=True)])

    def _add(self, new: Sequence[Box]) -> None:
        if self._workspace.photo is not None:
            self._canvas.hide_boxes(False)
            self._canvas.select(self._workspace.edit(boxes.add, self._workspace.photo, new) or ())

    def _selection(self) -> list[int]:
        """Empty while boxes are hidden: no key changes what cannot be seen."""
        return [] if self._canvas.boxes_hidden else sorted(self._canvas.selection)
