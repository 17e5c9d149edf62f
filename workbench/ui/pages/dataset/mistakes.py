"""The review queue: labels that look missed, misclassified or loose."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.domain.i18n import tr, tr_n
from workbench.domain.snapshot import Snapshot
from workbench.evaluation.label_errors import LabelErrorKind
from workbench.imaging.close_ups import CloseUp
from workbench.project.assist import label_issues
from workbench.project.assist.label_issues import LabelIssue
from workbench.project.store.undo import History
from workbench.ui.actions import Action, install
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.thumbnails import Thumbnail, ThumbnailGrid
from workbench.ui.widgets import button, column, empty_state, label, panel, row
from workbench.ui.workspace import Workspace

_LABEL_COLOUR, _MODEL_COLOUR = "#ffffff", "#f0a000"
_KEY = tr("White is your box, and orange the model's. The model is often wrong itself.")
_ABOUT = tr(
    "Three models each learn from two thirds of your photos and check the other third. "
    "Test photos take no part, so that their score stays fair. "
    "It takes some minutes, while you can go on, and changes nothing."
)


class MistakesView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.issues: list[LabelIssue] = []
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
            tr("Comparing"), lambda _: label_issues.list_issues(self._workspace.project), self._show
        )

    def _start_cross_validation(self) -> None:
        def work(task: Task) -> None:
            label_issues.cross_validate(self._workspace.project, task.supervisor, task.progress)

        self.bar.start(tr("Starting"), work)
        self._enable()

    def _show(self, issues: list[LabelIssue] | None) -> None:
        self._queue.setVisible(issues is not None)
        self._empty.setVisible(issues is None)
        self.issues = issues or []
        self.about.setText(
            " ".join(
                [
                    tr_n(
                        "{count} likely mistake, the most suspect first.",
                        "{count} likely mistakes, the most suspect first.",
                        len(self.issues),
                    ),
                    _KEY,
                ]
            )
        )
        at = min(next(iter(self.thumbnails.selected()), 0), len(self.issues) - 1)
        self.thumbnails.show_items([])
        self.thumbnails.show_items(range(len(self.issues)))
        self.thumbnails.setCurrentIndex(self.thumbnails.model().index(at, 0))
        self._enable()

    def _enable(self) -> None:
        for each in (self.start_button, self._again_button):
            each.setEnabled(not self.bar.busy)
        for each in self._buttons:
            each.setEnabled(bool(self.thumbnails.selected()))

    def _resolve(self, resolve: Callable[[History, list[LabelIssue]], None]) -> None:
        if chosen := [self.issues[n] for n in self.thumbnails.selected()]:
            remaining = [issue for issue in self.issues if issue not in chosen]
            self._show(remaining)  # At once, or a quick second key would act on the same ones.
            self._workspace.edit(resolve, chosen)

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
