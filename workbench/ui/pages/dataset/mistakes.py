"""The review queue: labels that look missed, misclassified or loose."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QItemSelectionModel
from PySide6.QtWidgets import QWidget

from workbench.domain.i18n import tr
from workbench.domain.snapshot import Snapshot
from workbench.evaluation.label_errors import LabelErrorKind
from workbench.imaging.close_ups import CloseUp
from workbench.project.assist import label_issues
from workbench.project.assist.label_issues import LabelIssue, Review
from workbench.project.store.undo import History
from workbench.ui.actions import Action, install
from workbench.ui.next_steps import next_steps
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.thumbnails import Thumbnail, ThumbnailGrid
from workbench.ui.widgets import Tabs, button, column, empty_state, label, panel, row
from workbench.ui.workspace import Workspace

_LABEL_COLOUR, _MODEL_COLOUR = "#ffffff", "#f0a000"
_KEY = tr("White is your box, and orange the model's. The model is often wrong itself.")
_ABOUT = tr(
    "Two models each learn from half of your photos and check the other half. "
    "Test photos take no part, so that their score stays fair. "
    "The first findings come after half of the time, and nothing changes until you decide."
)


class MistakesView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.issues: list[LabelIssue] = []
        self._review: Review | None = None
        self._decided: set[Hashable] = set()
        self._saving = False
        next_steps(workspace).mistakes_wanted.connect(self._come_forward)
        self.about = label(style="muted", wrap=True)
        self.bar, self._reading = TaskBar(ask_before_closing=True), TaskBar()
        self.bar.ended.connect(self._read)
        self.thumbnails = ThumbnailGrid(
            tr("Likely mistakes"), self._describe, CloseUp.image, (200, 200)
        )
        self.thumbnails.opened.connect(self._open)
        self.thumbnails.selection_changed.connect(self._enable)
        self.start_button = button(tr("Look for mistakes"), self._start_cross_validation)
        actions = [
            Action(
                tr("Mend (Y)"),
                ("Y",),
                partial(self._resolve, label_issues.apply_fixes),
                repeats=False,
                id="mistakes.apply_fix",
            ),
            Action(
                tr("Keep as it is (X)"),
                ("X",),
                partial(self._resolve, label_issues.dismiss),
                repeats=False,
                id="mistakes.dismiss",
            ),
        ]
        install(self, actions)
        self._buttons = [button(action.title, action.run) for action in actions]
        self._buttons.append(
            button(tr("Open in Label"), lambda: self._open(self.thumbnails.selected()[0]))
        )
        self._again_button = button(tr("Look again"), self._start_cross_validation)
        top = row((self.about, 1), *self._buttons, self._again_button)
        self._queue = panel(column(top, (self.thumbnails, 1)))
        self._queue.hide()
        self._empty = empty_state(tr("Let models check your labels"), _ABOUT, self.start_button)
        self.setLayout(column(self.bar, self._reading, (self._queue, 1), (self._empty, 1)))
        self._enable()

    def fill(self, snapshot: Snapshot) -> None:
        self._read()

    def _read(self) -> None:
        self._reading.restart(
            tr("Comparing"), lambda _: label_issues.read_review(self._workspace.project), self._show
        )

    def _come_forward(self) -> None:
        """The advice on Train or Compare has sent her here."""
        tabs = self.parentWidget()
        assert isinstance(tabs, Tabs)
        tabs.setCurrentWidget(self)
        if not label_issues.was_searched(self._workspace.project):
            self._start_cross_validation()

    def _start_cross_validation(self) -> None:
        def work(task: Task) -> None:
            label_issues.cross_validate(
                self._workspace.project,
                task.supervisor,
                task.progress,
                on_stored=lambda: task.message_sent.emit(None),
            )

        self.bar.start(tr("Starting"), work, on_message=lambda _: self._read())
        self._enable()

    def _show(self, review: Review | None) -> None:
        """The list changes while she decides, and a key must act on what she was looking at."""
        if self._saving:
            return  # It was read before her decision.
        chosen = {self.issues[n].key for n in self.thumbnails.selected()}
        was_empty, before = not self.issues, [issue.key for issue in self.issues]
        self._queue.setVisible(review is not None)
        self._empty.setVisible(review is None)
        self._review, self.issues = review, list(review.issues if review else ())
        self.about.setText(" ".join([review.summary, _KEY]) if review else "")
        keys = [issue.key for issue in self.issues]
        if keys != before:
            self.thumbnails.show_items([])
        self.thumbnails.show_items(range(len(keys)))
        if keys != before:
            undone = (self._decided & set(keys)) - set(before)
            self._select([n for n, key in enumerate(keys) if key in (undone or chosen)])
            if was_empty and not undone:
                self._select([0])
        self._enable()

    def _select(self, rows: Sequence[int]) -> None:
        model, selection = self.thumbnails.model(), self.thumbnails.selectionModel()
        if rows:
            self.thumbnails.setCurrentIndex(model.index(rows[0], 0))
        for each in rows:
            selection.select(model.index(each, 0), QItemSelectionModel.SelectionFlag.Select)

    def _enable(self) -> None:
        for each in (self.start_button, self._again_button):
            each.setEnabled(not self.bar.busy)
        for each in self._buttons:
            each.setEnabled(bool(self.thumbnails.selected()))

    def _resolve(self, resolve: Callable[[History, list[LabelIssue]], None]) -> None:
        if self._review is None or not (rows := self.thumbnails.selected()):
            return
        chosen = [self.issues[n] for n in rows]
        remaining = [issue for issue in self.issues if issue not in chosen]
        self._decided |= {issue.key for issue in chosen}
        # At once, or a quick second key would act on the same ones.
        self._show(replace(self._review, issues=remaining))
        self._select([min(rows[0], len(remaining) - 1)])
        self._saving = True
        try:
            self._workspace.edit(resolve, chosen)
        finally:
            self._saving = False
        self._read()

    def _open(self, item: int) -> None:
        self._workspace.show_photos([issue.photo.id for issue in self.issues], "label")
        self._workspace.go_to(self.issues[item].photo.id)

    def _describe(self, items: Sequence[int]) -> dict[int, Thumbnail]:
        thumbnails = {}
        for n in items:
            issue = self.issues[n]
            drawn = [(issue.box.corners, _LABEL_COLOUR)] if issue.box else []
            if issue.kind != LabelErrorKind.WRONG_CLASS:
                drawn.append((issue.better.corners, _MODEL_COLOUR))
            longest = max(issue.photo.width, issue.photo.height)
            crop = CloseUp(issue.photo.path, longest, tuple(drawn))
            thumbnails[n] = Thumbnail(crop, issue.text, issue.photo.name)
        return thumbnails
