"""What the keys and the mouse do to the boxes of the photo on the canvas."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from workbench.domain.i18n import tr, tr_n
from workbench.domain.outline import Outline
from workbench.project.assist import suggestions
from workbench.project.labels import boxes
from workbench.project.labels.boxes import Box, Corners
from workbench.project.store.undo import History
from workbench.ui.canvas import geometry
from workbench.ui.canvas.editor import Canvas
from workbench.ui.canvas.viewport import Point
from workbench.ui.pages.label.class_list import ClassList
from workbench.ui.workspace import Workspace


class BoxActions:
    def __init__(self, workspace: Workspace, canvas: Canvas, classes: ClassList) -> None:
        self._workspace, self._canvas, self._classes = workspace, canvas, classes
        self._copied: tuple[Sequence[Box], Point] = ((), (1, 1))

    def draw(self, corners: Corners, *, model: str = "", outline: Outline | None = None) -> None:
        if self._classes.current is None:
            self._classes.add()
        if self._classes.current is not None:
            self._add([Box(corners, self._classes.current.id, model=model, outline=outline)])

    def draw_in_view(self) -> None:
        """A square in the middle of the view, for the arrow keys to take from there."""
        if self._canvas.shows_photo:
            low, high = self._canvas.view.visible.reshape(2, 2)
            centre, half_edge = (low + high) / 2, (high - low).min() / 10
            self.draw(tuple(np.concatenate([centre - half_edge, centre + half_edge]).tolist()))

    def reshape(self, corners: Mapping[int, Corners]) -> None:
        moved = [box for box in self._canvas.boxes if box.id in corners]

        def move(history: History, ids: list[int]) -> None:
            after = {id_: corners[box.id] for id_, box in zip(ids, moved, strict=True)}
            boxes.move(history, moved[0].photo, after)

        self._change(moved, move)

    def replace_shape(self, box: Box, corners: Corners, outline: Outline | None) -> None:
        self._workspace.edit(boxes.reshape, replace(box, corners=corners, outline=outline))
        self._canvas.select([box.id])

    def reclassify(self, class_id: int) -> None:
        self._change(self._selection(), partial(boxes.reclassify, class_id=class_id))

    def toggle_unsure(self) -> None:
        unsure = not all(box.ignore for box in self._selection())
        self._change(self._selection(), partial(boxes.mark_unsure, unsure=unsure))

    def delete(self) -> None:
        if chosen := self._selection():
            self._workspace.edit(suggestions.remove, chosen)

    def suggested(self) -> list[Box]:
        """Those that are shown, the best first."""
        return [] if self._canvas.boxes_hidden else [b for b in self._canvas.boxes if b.suggested]

    def decide(self, decision: Callable[[History, Sequence[Box]], object]) -> None:
        """On the suggestion under the pointer or the selected ones, whichever was chosen last.

        For those who work by keyboard, the most confident one that is left is then selected.
        """
        canvas = self._canvas
        hovered = [box for box in self.suggested() if box == canvas.hovered]
        selected = [box for box in self._selection() if box.suggested]
        if hovered and hovered[0] not in selected and (canvas.pointer_active or not selected):
            canvas.select(canvas.selection - {box.id for box in selected})
            self._workspace.edit(decision, hovered)
        elif selected:
            self._workspace.edit(decision, selected)
            self._select(self.suggested()[:1])
        elif canvas.pointer_active:
            self._workspace.status_message.emit(tr("No suggestion is under the pointer."))
        else:
            self._select(self.suggested()[:1])

    def decide_all(self, decision: Callable[[History, Sequence[Box]], object]) -> None:
        if shown := self.suggested():
            self._workspace.edit(decision, shown)

    def select_all(self) -> None:
        self._canvas.select(box.id for box in self._canvas.boxes)

    def select_next(self) -> None:
        listed, selection = self._canvas.boxes, self._canvas.selection
        last = max((n for n, box in enumerate(listed) if box.id in selection), default=-1)
        self._select((listed[last + 1 :] or listed)[:1])

    def copy(self) -> None:
        """With nothing selected, all of the photo's boxes."""
        own = [box for box in self._canvas.boxes if not box.suggested]
        self._copied = self._canvas.selected() or own, self._canvas.view.photo
        self._workspace.status_message.emit(
            tr_n("Copied {count} box.", "Copied {count} boxes.", len(self._copied[0]))
        )

    def paste(self) -> None:
        self._add_copies(*self._copied)

    def duplicate(self) -> None:
        self._add_copies(self._canvas.selected(), self._canvas.view.photo)

    def _add_copies(self, copies: Sequence[Box], source: Point) -> None:
        """At the same place in this photo, or a little aside if boxes are already there."""
        if not copies:
            return
        photo, present = self._canvas.view.photo, {box.corners for box in self._canvas.boxes}
        corners = np.array([box.corners for box in copies]) * np.tile(np.divide(photo, source), 2)
        step = 12 / self._canvas.view.scale
        offsets = [(n * step * sign,) * 2 for sign in (1, -1) for n in range(len(present) + 1)]
        for x, y in offsets:
            placed = [tuple(each) for each in geometry.shifted(corners, (x, y), photo).tolist()]
            if present.isdisjoint(placed):
                break
        # A proposal fits the place that it was made for, on its own photo.
        bare = [replace(b, outline=None) if b.outline and b.outline.proposed else b for b in copies]
        moved = [box.moved_to(at) for box, at in zip(bare, placed, strict=True)]
        self._add(
            [Box(box.corners, box.class_id, box.ignore, outline=box.outline) for box in moved]
        )

    def _add(self, new: Sequence[Box]) -> None:
        if self._workspace.photo is not None:
            self._canvas.hide_boxes(False)
            self._canvas.select(self._workspace.edit(boxes.add, self._workspace.photo, new) or ())

    def _change(
        self, chosen: Sequence[Box], change: Callable[[History, list[int]], object]
    ) -> None:
        if chosen and (ids := self._workspace.edit(suggestions.edit_and_accept, chosen, change)):
            self._canvas.select(ids)

    def _select(self, chosen: Sequence[Box]) -> None:
        self._canvas.select(box.id for box in chosen)
        if self._canvas.view.zoom > 1:
            self._canvas.zoom_to_selection()

    def _selection(self) -> list[Box]:
        """Empty while boxes are hidden: no key changes what cannot be seen."""
        return [] if self._canvas.boxes_hidden else self._canvas.selected()
