"""Looking at outlines and mending them: the brush's buttons, and which proposals she has seen."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from workbench.domain.i18n import tr, tr_n
from workbench.domain.outline import Outline
from workbench.imaging.mending import mended
from workbench.project.labels import outlines
from workbench.project.labels.boxes import Box
from workbench.ui.canvas.brush import SIZE_STEP, BrushCanvas, Tool
from workbench.ui.canvas.outlines import shows_outline
from workbench.ui.pages.label.box_actions import BoxActions
from workbench.ui.widgets import button, column, panel, row
from workbench.ui.workspace import Workspace

_GLANCE_MILLISECONDS = 500


class OutlineTools(QWidget):
    def __init__(self, workspace: Workspace, canvas: BrushCanvas, edits: BoxActions) -> None:
        super().__init__()
        self._workspace, self._canvas, self._edits = workspace, canvas, edits
        self._seen: dict[int, Outline | None] = {}
        self._buttons = {
            Tool.BRUSH: button(tr("Brush (P)"), partial(self._toggle, Tool.BRUSH)),
            Tool.ERASER: button(tr("Eraser (O)"), partial(self._toggle, Tool.ERASER)),
        }
        for each in self._buttons.values():
            each.setCheckable(True)
        self._accept_button = button("", self.accept)
        self._next_button = button("", self.go_to_unseen, "link")
        self._review = panel(column(self._accept_button, self._next_button, spacing=2))
        self.setLayout(column(self._review, row(*self._buttons.values()), spacing=6))
        self._glance = QTimer(self, singleShot=True, interval=_GLANCE_MILLISECONDS)
        self._glance.timeout.connect(self._note_seen)
        canvas.view_changed.connect(self._glance.start)
        canvas.image_changed.connect(lambda: self._glance.start())
        canvas.hover_or_selection_changed.connect(self._show_tool)
        canvas.stroked.connect(self._apply_stroke)

    def showEvent(self, event: QShowEvent) -> None:
        self._glance.start()

    def handlers(self) -> dict[str, Callable[[], object]]:
        """By the ids of the keys."""
        return {
            "brush": partial(self._toggle, Tool.BRUSH),
            "eraser": partial(self._toggle, Tool.ERASER),
            "smaller_brush": partial(self._canvas.resize_brush, 1 / SIZE_STEP),
            "larger_brush": partial(self._canvas.resize_brush, SIZE_STEP),
            "accept_outlines": self.accept,
            "next_unseen": self.go_to_unseen,
        }

    def refresh(self) -> None:
        """The canvas has other boxes, or has hidden or shown them."""
        self._seen = {box.id: box.outline for box in self.seen()}
        self._glance.start()
        self.show_counts()

    def show_counts(self) -> None:
        count = len(self._proposed())
        elsewhere = len(self._photos_with_unseen())
        self._accept_button.setText(
            tr_n("Accept {count} outline (V)", "Accept {count} outlines (V)", count)
        )
        self._next_button.setText(
            tr_n("Check {count} more photo (G)", "Check {count} more photos (G)", elsewhere)
        )
        self._accept_button.setVisible(bool(count))
        self._next_button.setVisible(bool(elsewhere))
        self._review.setVisible(bool(count or elsewhere))

    def seen(self) -> list[Box]:
        """The boxes whose proposed outlines have been on screen, whole, for more than a glance."""
        return [box for box in self._proposed() if self._seen.get(box.id) == box.outline]

    def accept(self) -> None:
        if self._canvas.shows_photo and not self._canvas.boxes_hidden and self._proposed():
            self._workspace.edit(outlines.accept, self._proposed())

    def go_to_unseen(self) -> None:
        workspace, waiting = self._workspace, self._photos_with_unseen()
        in_turn = workspace.shown[workspace.position :] + workspace.shown[: workspace.position]
        if (photo := next((each for each in in_turn if each in waiting), None)) is None:
            workspace.status_message.emit(tr("No other photo has outlines to check."))
        else:
            workspace.go_to(photo)

    def mend(self, box: Box, outline: Outline | None) -> None:
        if outline != box.outline:
            self._workspace.edit(outlines.mend, box, outline, self.seen())

    def _apply_stroke(self, patch: Outline, erase: bool) -> None:
        if (box := self._canvas.in_hand) is not None:
            self.mend(box, mended(box.outline, patch, erase=erase))
        elif not erase:
            self._edits.draw(patch.bounds, outline=patch)

    def _toggle(self, tool: Tool) -> None:
        self._canvas.take_tool(None if self._canvas.tool == tool else tool)
        self._glance.start()

    def _show_tool(self) -> None:
        for tool, each in self._buttons.items():
            each.setChecked(self._canvas.tool == tool)

    def _proposed(self) -> list[Box]:
        own = (box for box in self._canvas.boxes if not box.suggested)
        return [box for box in own if box.outline and box.outline.proposed]

    def _photos_with_unseen(self) -> set[int]:
        """Among the others that pass the filter."""
        waiting = outlines.photos_with_proposals(self._workspace.project)
        return waiting and waiting.intersection(self._workspace.shown) - {self._workspace.photo}

    def _note_seen(self) -> None:
        canvas = self._canvas
        if canvas.isVisible() and canvas.shows_photo and not canvas.boxes_hidden:
            places = canvas.view.to_screen(canvas.corners)
            whole = ((places[:, :2] > -1) & (places[:, 2:] - 1 < canvas.view.screen)).all(axis=1)
            for box, shown in zip(canvas.boxes, whole & shows_outline(places), strict=True):
                if shown:
                    self._seen[box.id] = box.outline
