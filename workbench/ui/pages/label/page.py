"""One photo at a time, with its boxes. Every edit is saved as it is made."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QComboBox, QFormLayout, QSlider

from workbench.domain.photo import Status
from workbench.domain.words import counted
from workbench.project.assist import suggestions
from workbench.project.labels import boxes, photos
from workbench.project.labels.photos import Details, Filter
from workbench.ui import dialogs
from workbench.ui.actions import Action, install
from workbench.ui.canvas.editor import Canvas
from workbench.ui.canvas.prefetch import PhotoPrefetcher
from workbench.ui.keys import LABEL_KEYS
from workbench.ui.pages.label.box_actions import BoxActions
from workbench.ui.pages.label.class_list import ClassList
from workbench.ui.pages.label.click_tool import ClickTool
from workbench.ui.pages.label.suggesting import Suggesting
from workbench.ui.pages.page import Page
from workbench.ui.widgets import button, card, column, empty_state, label, panel, row, slider
from workbench.ui.workspace import Workspace

_AROUND = (1, 2, -1, 3, 4, -2)
"""The photos to have ready, in steps along the way that the user is going."""


class LabelPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.changed, workspace.moved)
        self.photo: Details | None = None
        self._way = 1
        self.keyed = self.canvas = Canvas()
        self.feed = PhotoPrefetcher(self.canvas)
        self.classes = ClassList(workspace)
        self._edits = BoxActions(workspace, self.canvas, self.classes)
        self.canvas.drawn.connect(self._edits.draw)
        self.canvas.reshaped.connect(self._edits.reshape)
        self.canvas.attention_changed.connect(self._advise)
        self.classes.picked.connect(self._edits.reclassify)
        self.classes.left.connect(self._advise)
        self.classes.left.connect(self.canvas.setFocus)
        self.suggesting = Suggesting(workspace)
        self.suggesting.changed.connect(self._show_boxes)
        self.pointing = ClickTool(
            workspace, self.canvas, self._edits, self.classes, self.suggesting
        )
        self.pointing.changed.connect(self._advise)

        self.name = label(style="strong")
        self.about = label(style="muted")
        self.advice = label(style="muted")
        for line in (self.name, self.about, self.advice):
            line.setMinimumWidth(1)  # A long name is cut off, and does not widen the window.
        self.done_button = button("", self._done, "primary")
        self.keep_view = QCheckBox("Keep the zoom between photos")
        self.brightness, self.contrast = self._slider("Brightness"), self._slider("Contrast")
        tones = QFormLayout()
        tones.addRow("Brightness", self.brightness)
        tones.addRow("Contrast", self.contrast)
        steps = (
            button("Previous (A)", partial(self._step, -1)),
            button("Next (D)", partial(self._step, 1)),
        )
        tools = button("Box (W)", self.canvas.arm), button("Fit (F)", self.canvas.fit)
        self.view_options = panel(column(tones, self.keep_view))
        self.view_options.hide()
        fold = button("View", style="link")
        fold.setCheckable(True)
        fold.toggled.connect(self.view_options.setVisible)
        self.side = card(
            (self.classes, 1),
            self.suggesting,
            self.pointing,
            row(*tools, fold),
            self.view_options,
            row(*steps),
            self.done_button,
            width=264,
        )
        for kind in (QAbstractButton, QSlider, QComboBox):
            for control in self.side.findChildren(kind):
                # A click leaves the keys with the photo.
                control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        photo = column(
            row(self.name, (self.about, 1), spacing=14), (self.canvas, 1), self.advice, spacing=6
        )
        self._content = panel(row((photo, 1), self.side, margin=10, spacing=10))
        self._empty = empty_state(
            "No photos to label",
            "Add photos on the Photos page, or clear its filter.",
            button("Go to Photos", partial(workspace.page_wanted.emit, "photos"), "primary"),
        )
        self.display(self._content)
        self._install_keys()

    def refresh(self) -> None:
        shown, at = self.workspace.shown, self.workspace.position
        self.display(self._content if shown else self._empty)
        if not shown:
            self.photo = None
            return
        near = [shown[at + n * self._way] for n in _AROUND if 0 <= at + n * self._way < len(shown)]
        found = photos.details(self.project, [shown[at], *near])
        if len(found) <= len(near):  # A restored backup lacks some.
            self.workspace.reload()
            return
        previous, self.photo = self.photo, found[shown[at]]
        same = previous is not None and previous.id == self.photo.id
        if not same:
            self.canvas.release()
        keep_view = same or self.keep_view.isChecked()
        self.feed.show(self.photo, [found[each] for each in near], keep_view=keep_view)
        coming = [self.photo, *(found[each] for each in near)]
        self.suggesting.follow(coming)
        self.pointing.follow(coming)
        self._show_boxes()

        filtered = self.workspace.filter != Filter(order=self.workspace.filter.order)
        state = self.photo.status.capitalize()
        if self.photo.status == Status.DONE and not self.photo.boxes:
            state = "Done, healthy"
        self.name.setText(self.photo.name)
        self.about.setText(
            f"{at + 1:,} of {len(shown):,}{' that pass the filter' if filtered else ''}  ·  {state}"
            + (f"  ·  {counted(self.photo.boxes, 'box')}" if self.photo.boxes else "")
        )

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.pointing.let_go()

    def _show_boxes(self) -> None:
        if self.photo is None:
            return
        own = boxes.on_photo(self.project, self.photo.id)
        self.canvas.set_boxes([*own, *self.suggesting.beside(own)], self.workspace.classes)
        self.classes.refresh(own)
        self.done_button.setText(
            "Done, next (Space)" if self.canvas.boxes else "Healthy, next (Space)"
        )
        self._advise()

    def _install_keys(self) -> None:
        canvas, edits = self.canvas, self._edits
        does: dict[str, Callable[[], object]] = {
            "Previous photo": partial(self._step, -1),
            "Next photo": partial(self._step, 1),
            "Done, next": self._done,
            "Reopen this photo": self._reopen,
            "New box, also on top of others": canvas.arm,
            "New box, without the mouse": edits.draw_in_view,
            "Find a class by typing": self.classes.search.setFocus,
            "Unsure, or sure again": edits.toggle_unsure,
            "Delete boxes": edits.delete,
            "Select the next box": edits.select_next,
            "Select all": edits.select_all,
            "Select none, or give up a drag": canvas.release,
            "Copy": edits.copy,
            "Paste": edits.paste,
            "Duplicate": edits.duplicate,
            "Accept a suggestion": partial(edits.decide, suggestions.accept),
            "Accept all that are shown": partial(edits.decide_all, suggestions.accept),
            "Reject a suggestion": partial(edits.decide, suggestions.reject),
            "Reject all that are shown": partial(edits.decide_all, suggestions.reject),
            "Click to box, on or off": self.pointing.switch.click,
            "Another box for the last click": self.pointing.cycle,
            "Zoom in": partial(canvas.zoom, 1.5),
            "Zoom out": partial(canvas.zoom, 1 / 1.5),
            "Fit the photo": canvas.fit,
            "Zoom to the selected boxes": canvas.zoom_to_selection,
            "Hide or show all boxes": self._toggle_boxes,
        }
        actions = [
            # Held down, these would decide on a row of unseen photos or suggestions.
            Action(title, keys, does[title], repeats=not {"Space", "Y", "X"} & set(keys))
            for section in LABEL_KEYS.values()
            for title, keys in section.items()
        ]
        for n in range(10):
            actions.append(
                Action(
                    f"Class {n + 1}", (str((n + 1) % 10),), partial(self.classes.pick_numbered, n)
                )
            )
        # On the canvas alone, so that Space on a button that has the focus still presses it.
        install(canvas, actions)

    def _slider(self, name: str) -> QSlider:
        made = slider(name, -10, 10, self._adjust_tones)
        made.setToolTip("On screen only; the photo is not changed.")
        return made

    def _adjust_tones(self) -> None:
        self.canvas.set_tones(self.brightness.value() / 10, self.contrast.value() / 10)

    def _step(self, by: int) -> None:
        self._way = by
        if not self.workspace.step(by):
            self.workspace.said.emit(f"This is the {'last' if by > 0 else 'first'} photo.")

    def _done(self) -> None:
        if self.pointing.waiting:  # Without that box, the photo would teach that nothing is there.
            self.pointing.when_answered(self._done)
            return
        if not self.canvas.shows_photo or not self._settle_suggestions():
            return
        if (photo := self.photo) is None:
            return
        self.workspace.edit(photos.mark, [photo.id], Status.DONE)
        if self.photo is None or self.photo.status != Status.DONE:
            return
        self.pointing.let_go()
        if not photo.boxes and photo.status != Status.DONE:
            self.workspace.said.emit(
                f"{photo.file_name} is now a healthy example. Ctrl+Z takes that back."
            )
        self._step(1)

    def _settle_suggestions(self) -> bool:
        """False if the user would rather look at them again."""
        shown = [box for box in self.canvas.boxes if box.suggested]
        if not shown:
            return True
        self.canvas.hide_boxes(False)
        question = f"What about the {counted(len(shown), 'dashed suggestion')} on this photo?"
        answer = dialogs.ask(self, question, "Accept", "Reject", default=False)
        if answer is not None:
            self.workspace.edit((suggestions.accept, suggestions.reject)[answer], shown)
        return not any(box.suggested for box in self.canvas.boxes)

    def _reopen(self) -> None:
        if self.photo is not None and self.photo.status == Status.DONE:
            self.workspace.edit(photos.mark, [self.photo.id], Status.IN_PROGRESS)

    def _toggle_boxes(self) -> None:
        self.canvas.hide_boxes(not self.canvas.boxes_hidden)
        self._advise()

    def _advise(self) -> None:
        canvas, current, selected = self.canvas, self.classes.current, self.canvas.selected()
        canvas.ink = current.colour if current else "#ffffff"
        box = canvas.hovered or (selected[0] if len(selected) == 1 else None)
        drawing = f"a box of {current.name}" if current else "a box"
        if canvas.boxes_hidden:
            text = "Boxes are hidden; H shows them."
        elif canvas.armed:
            text = f"Drag, or click two corners, to draw {drawing}. Esc gives up."
        elif canvas.pointing:
            text = self.pointing.advice
        elif box is not None and box.suggested:
            text = "Y accepts, X rejects, and any change accepts it too."
        elif selected:
            text = "Numbers set the class, arrows nudge, U is unsure, Del deletes, Esc lets go."
        elif box is not None:
            text = "Click to select, drag to move, or press W to draw on top."
        elif self._edits.suggested():
            text = (
                "X rejects the suggestion under the pointer, and Enter accepts all that are shown."
            )
        else:
            text = f"Drag to draw {drawing}. The wheel zooms, and F1 lists all keys."
        if box is not None and not canvas.armed:
            x1, y1, x2, y2 = box.corners
            name = canvas.classes[box.class_id].name + (" (unsure)" if box.ignore else "")
            name += f", from {box.model}" if box.model else ""
            text = f"{name}, {x2 - x1:.0f}×{y2 - y1:.0f} pixels.  {text}"
        elif len(selected) > 1:
            text = f"{len(selected):,} boxes.  {text}"
        self.advice.setText(text)
