"""The review queue: labels that look missed, misclassified or loose."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.domain.snapshot import Snapshot
from workbench.domain.words import counted
from workbench.evaluation.label_errors import Kind
from workbench.imaging.close_ups import CloseUp
from workbench.project.assist import label_issues
from workbench.project.assist.label_issues import LabelIssue
from workbench.project.store.undo import History
from workbench.ui.actions import Action, install
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.tiles import Tile, Tiles
from workbench.ui.widgets import button, column, empty_state, label, panel, row
from workbench.ui.workspace import Workspace

_LABEL, _MODEL = "#ffffff", "#f0a000"
_ABOUT = (
    "Three models each learn from two thirds of your photos and check the other third. "
    "Test photos take no part, so that their score stays fair. "
    "It takes some minutes, while you can go on, and changes nothing."
)


class MistakesView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.doubts: list[LabelIssue] = []
        self.about = label(style="muted", wrap=True)
        self.bar, self._reading = TaskBar(precious=True), TaskBar()
        self.bar.ended.connect(self._read)
        self.tiles = Tiles("Likely mistakes", self._describe, CloseUp.picture, (200, 200))
        self.tiles.opened.connect(self._open)
        self.tiles.selection_changed.connect(self._enable)
        self.look = button("Look for mistakes", self._consult)
        acts = [
            Action("Mend (Y)", ("Y",), partial(self._act, label_issues.apply_fixes), repeats=False),
            Action(
                "Keep as it is (X)", ("X",), partial(self._act, label_issues.dismiss), repeats=False
            ),
        ]
        install(self, acts)
        self._buttons = [button(act.title, act.run) for act in acts]
        self._buttons.append(button("Open in Label", lambda: self._open(self.tiles.selected()[0])))
        self._again = button("Look again", self._consult)
        top = row((self.about, 1), *self._buttons, self._again)
        self._queue = panel(column(top, (self.tiles, 1)))
        self._queue.hide()
        self._empty = empty_state("Let models check your labels", _ABOUT, self.look)
        self.setLayout(column(self.bar, self._reading, (self._queue, 1), (self._empty, 1)))
        self._enable()

    def fill(self, snapshot: Snapshot) -> None:
        self._read()

    def _read(self) -> None:
        self._reading.renew(
            "Comparing", lambda _: label_issues.queue(self._workspace.project), self._show
        )

    def _consult(self) -> None:
        def work(task: Task) -> None:
            label_issues.cross_validate(self._workspace.project, task.supervisor, task.progress)

        self.bar.start("Starting", work)
        self._enable()

    def _show(self, doubts: list[LabelIssue] | None) -> None:
        self._queue.setVisible(doubts is not None)
        self._empty.setVisible(doubts is None)
        self.doubts = doubts or []
        self.about.setText(
            f"{counted(len(self.doubts), 'likely mistake')}, the most suspect first. White is "
            "your box, and orange the model's. The model is often wrong itself."
        )
        at = min(next(iter(self.tiles.selected()), 0), len(self.doubts) - 1)
        self.tiles.show_items([])
        self.tiles.show_items(range(len(self.doubts)))
        self.tiles.setCurrentIndex(self.tiles.model().index(at, 0))
        self._enable()

    def _enable(self) -> None:
        for each in (self.look, self._again):
            each.setEnabled(not self.bar.busy)
        for each in self._buttons:
            each.setEnabled(bool(self.tiles.selected()))

    def _act(self, act: Callable[[History, list[LabelIssue]], None]) -> None:
        if chosen := [self.doubts[n] for n in self.tiles.selected()]:
            left = [doubt for doubt in self.doubts if doubt not in chosen]
            self._show(left)  # At once, or a quick second key would act on the same ones.
            self._workspace.edit(act, chosen)

    def _open(self, item: int) -> None:
        self._workspace.show_photos([doubt.photo.id for doubt in self.doubts], "Label")
        self._workspace.go_to(self.doubts[item].photo.id)

    def _describe(self, items: Sequence[int]) -> dict[int, Tile]:
        tiles = {}
        for n in items:
            doubt = self.doubts[n]
            drawn = [(doubt.box.corners, _LABEL)] if doubt.box else []
            drawn += [(doubt.better.corners, _MODEL)] * (doubt.kind != Kind.WRONG_CLASS)
            longest = max(doubt.photo.width, doubt.photo.height)
            crop = CloseUp(doubt.photo.path, longest, tuple(drawn))
            tiles[n] = Tile(crop, doubt.text, doubt.photo.name)
        return tiles
