"""One photo at a time, with its boxes. Every edit is saved as it is made."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QComboBox, QFormLayout, QSlider

from workbench.domain.i18n import tr, tr_n
from workbench.domain.photo import Status
from workbench.project.assist import suggestions
from workbench.project.labels import boxes, outlines, photos
from workbench.project.labels.photos import Details, Filter
from workbench.ui import dialogs
from workbench.ui.actions import Action, install
from workbench.ui.canvas.brush import BrushCanvas
from workbench.ui.canvas.prefetch import PhotoPrefetcher
from workbench.ui.keys import LABEL_SHORTCUTS, class_actions
from workbench.ui.pages.label.advice import advice_line
from workbench.ui.pages.label.box_actions import BoxActions
from workbench.ui.pages.label.class_list import ClassList
from workbench.ui.pages.label.click_tool import ClickTool
from workbench.ui.pages.label.outline_service import OutlineService
from workbench.ui.pages.label.outline_tools import OutlineTools
from workbench.ui.pages.label.suggesting import Suggesting
from workbench.ui.pages.page import Page
from workbench.ui.widgets import button, card, column, empty_state, label, panel, row, slider
from workbench.ui.workspace import Workspace

_PREFETCH_STEPS = (1, 2, -1, 3, 4, -2)
"""The photos to have ready, in steps in the direction that the user is going."""


class LabelPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.changed, workspace.current_photo_changed)
        self.photo: Details | None = None
        self._direction = 1
        self.initial_focus = self.canvas = BrushCanvas()
        self.prefetcher = PhotoPrefetcher(self.canvas)
        self.classes = ClassList(workspace)
        self._edits = BoxActions(workspace, self.canvas, self.classes)
        self.canvas.drawn.connect(self._edits.draw)
        self.canvas.reshaped.connect(self._edits.reshape)
        self.canvas.hover_or_selection_changed.connect(self._advise)
        self.classes.picked.connect(self._edits.reclassify)
        self.classes.left.connect(self._advise)
        self.classes.left.connect(self.canvas.setFocus)
        self.suggesting = Suggesting(workspace)
        self.suggesting.changed.connect(self._show_boxes)
        self.outlining = OutlineService(workspace)
        self.outlining.proposed.connect(self._show_proposals)
        self.outline_tools = OutlineTools(workspace, self.canvas, self._edits)
        self.click_tool = ClickTool(
            workspace, self.canvas, self._edits, self.classes, self.suggesting, self.outline_tools
        )
        self.click_tool.changed.connect(self._advise)

        self.name = label(style="strong")
        self.about = label(style="muted")
        self.advice = label(style="muted")
        for line in (self.name, self.about, self.advice):
            line.setMinimumWidth(1)  # A long name is cut off, and does not widen the window.
        self.done_button = button("", self._done, "primary")
        self.keep_view = QCheckBox(tr("Keep the zoom between photos"))
        self.brightness, self.contrast = (
            self._slider(tr("Brightness")),
            self._slider(tr("Contrast")),
        )
        tones = QFormLayout()
        tones.addRow(tr("Brightness"), self.brightness)
        tones.addRow(tr("Contrast"), self.contrast)
        steps = (
            button(tr("Previous (A)"), partial(self._step, -1)),
            button(tr("Next (D)"), partial(self._step, 1)),
        )
        tools = button(tr("Box (W)"), self.canvas.arm), button(tr("Fit (F)"), self.canvas.fit)
        self.view_options = panel(column(tones, self.keep_view))
        self.view_options.hide()
        view_button = button(tr("View"), style="link")
        view_button.setCheckable(True)
        view_button.toggled.connect(self.view_options.setVisible)
        self.side_panel = card(
            (self.classes, 1),
            self.suggesting,
            self.click_tool,
            self.outlining,
            self.outline_tools,
            row(*tools, view_button),
            self.view_options,
            row(*steps),
            self.done_button,
            width=264,
        )
        for control_type in (QAbstractButton, QSlider, QComboBox):
            for control in self.side_panel.findChildren(control_type):
                # A click leaves the keys with the photo.
                control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        photo = column(
            row(self.name, (self.about, 1), spacing=14), (self.canvas, 1), self.advice, spacing=6
        )
        self._content = panel(row((photo, 1), self.side_panel, margin=10, spacing=10))
        self._empty = empty_state(
            tr("No photos to label"),
            tr("Add photos on the Photos page, or clear its filter."),
            button(tr("Go to Photos"), partial(workspace.page_wanted.emit, "photos"), "primary"),
        )
        self.display(self._content)
        self._install_keys()

    def refresh(self) -> None:
        shown, at = self.workspace.shown, self.workspace.position
        self.display(self._content if shown else self._empty)
        if not shown:
            self.photo = None
            return
        near = [
            shown[at + n * self._direction]
            for n in _PREFETCH_STEPS
            if 0 <= at + n * self._direction < len(shown)
        ]
        details = photos.details(self.project, [shown[at], *near])
        if len(details) <= len(near):  # A restored backup lacks some.
            self.workspace.reload()
            return
        previous, self.photo = self.photo, details[shown[at]]
        same = previous is not None and previous.id == self.photo.id
        if not same:
            self.canvas.release()
        keep_view = same or self.keep_view.isChecked()
        self.prefetcher.show(self.photo, [details[each] for each in near], keep_view=keep_view)
        upcoming = [self.photo, *(details[each] for each in near)]
        self.suggesting.follow(upcoming)
        self.click_tool.follow(upcoming)
        self.outlining.follow(upcoming)
        self._show_boxes()

        self.name.setText(self.photo.name)
        self.about.setText(self._position_and_status(self.photo))

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.click_tool.reset()

    def _position_and_status(self, photo: Details) -> str:
        workspace = self.workspace
        number, total = f"{workspace.position + 1:,}", len(workspace.shown)
        if workspace.filter == Filter(order=workspace.filter.order):
            parts = [tr_n("{number} of {count}", "{number} of {count}", total, number=number)]
        else:
            parts = [
                tr_n(
                    "{number} of {count} that passes the filter",
                    "{number} of {count} that pass the filter",
                    total,
                    number=number,
                )
            ]
        healthy = photo.status == Status.DONE and not photo.boxes
        parts.append(tr("Done, healthy") if healthy else photo.status.title)
        if photo.boxes:
            parts.append(tr_n("{count} box", "{count} boxes", photo.boxes))
        return "  ·  ".join(parts)

    def _show_boxes(self) -> None:
        if self.photo is None:
            return
        own = boxes.on_photo(self.project, self.photo.id)
        self.canvas.set_boxes(
            [*own, *self.suggesting.open_suggestions(own)], self.workspace.classes
        )
        self.classes.refresh(own)
        self.outline_tools.refresh()
        self.done_button.setText(
            tr("Done, next (Space)") if self.canvas.boxes else tr("Healthy, next (Space)")
        )
        self._advise()

    def _show_proposals(self, photo: int) -> None:
        if self.isVisible() and photo != self.workspace.photo:
            self.outline_tools.show_counts()
        else:
            self.invalidate()

    def _install_keys(self) -> None:
        canvas, edits = self.canvas, self._edits
        handlers: dict[str, Callable[[], object]] = {
            "previous": partial(self._step, -1),
            "next": partial(self._step, 1),
            "done": self._done,
            "reopen": self._reopen,
            "draw": canvas.arm,
            "draw_in_view": edits.draw_in_view,
            "find_class": self.classes.search.setFocus,
            "unsure": edits.toggle_unsure,
            "delete": edits.delete,
            "select_next": edits.select_next,
            "select_all": edits.select_all,
            "select_none": canvas.escape,
            "copy": edits.copy,
            "paste": edits.paste,
            "duplicate": edits.duplicate,
            "accept": partial(edits.decide, suggestions.accept),
            "accept_all": partial(edits.decide_all, suggestions.accept),
            "reject": partial(edits.decide, suggestions.reject),
            "reject_all": partial(edits.decide_all, suggestions.reject),
            "click_to_box": self.click_tool.switch.click,
            "next_candidate": self.click_tool.cycle,
            "zoom_in": partial(canvas.zoom, 1.5),
            "zoom_out": partial(canvas.zoom, 1 / 1.5),
            "fit": canvas.fit,
            "zoom_to_selection": canvas.zoom_to_selection,
            "hide_boxes": self._toggle_boxes,
            **self.outline_tools.handlers(),
        }
        actions = [
            Action(each.title, each.keys, handlers[each.id], each.repeats, id=f"label.{each.id}")
            for each in LABEL_SHORTCUTS
        ]
        actions += class_actions(self.classes.pick_numbered)
        # On the canvas alone, so that Space on a button that has the focus still presses it.
        install(canvas, actions)

    def _slider(self, name: str) -> QSlider:
        widget = slider(name, -10, 10, self._adjust_tones)
        widget.setToolTip(tr("On screen only; the photo is not changed."))
        return widget

    def _adjust_tones(self) -> None:
        self.canvas.set_tones(self.brightness.value() / 10, self.contrast.value() / 10)

    def _step(self, by: int) -> None:
        self._direction = by
        if not self.workspace.step(by):
            self.workspace.status_message.emit(
                tr("This is the last photo.") if by > 0 else tr("This is the first photo.")
            )

    def _done(self) -> None:
        if (
            self.click_tool.waiting
        ):  # Without that box, the photo would teach that nothing is there.
            self.click_tool.when_answered(self._done)
            return
        if not self.canvas.shows_photo or not self._ask_about_suggestions():
            return
        if (photo := self.photo) is None:
            return
        self.workspace.edit(outlines.mark_done, photo.id, self.outline_tools.seen())
        if self.photo is None or self.photo.status != Status.DONE:
            return
        self.click_tool.reset()
        if not photo.boxes and photo.status != Status.DONE:
            self.workspace.status_message.emit(
                tr(
                    "{photo} is now a healthy example. Ctrl+Z takes that back.",
                    photo=photo.file_name,
                )
            )
        self._step(1)

    def _ask_about_suggestions(self) -> bool:
        """False if the user would rather look at them again."""
        shown = [box for box in self.canvas.boxes if box.suggested]
        if not shown:
            return True
        self.canvas.hide_boxes(False)
        question = tr_n(
            "What about the {count} dashed suggestion on this photo?",
            "What about the {count} dashed suggestions on this photo?",
            len(shown),
        )
        answer = dialogs.ask(self, question, tr("Accept"), tr("Reject"), default=False)
        if answer is not None:
            self.workspace.edit(suggestions.accept if answer == 0 else suggestions.reject, shown)
        return not any(box.suggested for box in self.canvas.boxes)

    def _reopen(self) -> None:
        if self.photo is not None and self.photo.status == Status.DONE:
            self.workspace.edit(photos.set_status, [self.photo.id], Status.IN_PROGRESS)

    def _toggle_boxes(self) -> None:
        self.canvas.hide_boxes(not self.canvas.boxes_hidden)
        self.outline_tools.refresh()
        self._advise()

    def _advise(self) -> None:
        current = self.classes.current
        self.canvas.draw_colour = current.colour if current else "#ffffff"
        self.advice.setText(advice_line(self.project, self.canvas, current, self.click_tool.advice))
