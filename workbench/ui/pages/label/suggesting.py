"""The Label page's suggestions: their switch, source and threshold, and those of each photo."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox

from workbench.api.pretrained import DINOV2, RESNET18
from workbench.domain.boxes import Boxes
from workbench.domain.photo import Status
from workbench.evaluation.suggestions import FIRST_THRESHOLD
from workbench.project.assist import suggestions
from workbench.project.assist.suggestions import PhotoSuggestions
from workbench.project.labels.boxes import Box
from workbench.project.labels.photos import Details
from workbench.ui.pages.label.service import Service
from workbench.ui.tasks import Task
from workbench.ui.widgets import choice, column, label, offer, row, slider
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from workbench.project.assist.suggester import Suggester, Update

USEFUL_FIRST = False


class Suggesting(Service):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "suggestions", "Suggest boxes", (DINOV2, RESNET18))
        self._suggester: Suggester | None = None
        self._offers: dict[int, PhotoSuggestions] = {}
        self._coming: Sequence[Details] = ()
        self._in_view: PhotoSuggestions | None = None
        """Once it shows something it stays, though a newer model may have spoken."""
        self._moved, self._best = False, round(100 * FIRST_THRESHOLD)
        self.source = choice("Source of suggestions", self._choose)
        self.source.setSizeAdjustPolicy(
            self.source.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.threshold = slider("Least confidence", 5, 95, self._slide)
        self.threshold.actionTriggered.connect(lambda: setattr(self, "_moved", True))
        self.threshold.setToolTip("Lower shows more suggestions, and more wrong ones.")
        self._percent = label(style="muted")
        self.ranking = QCheckBox("Most useful photos first")
        self.ranking.setChecked(workspace.project.setting("useful first", USEFUL_FIRST))
        self.ranking.clicked.connect(self._choose)
        sureness = row(label("From"), (self.threshold, 1), self._percent)
        self.options.setLayout(column(self.source, sureness, self.ranking, spacing=6))
        self.options.setContentsMargins(20, 0, 0, 4)
        self.threshold.setValue(self._best)
        workspace.changed.connect(self._labels_changed)
        workspace.runs_changed.connect(self._list_sources)

    def follow(self, coming: Sequence[Details]) -> None:
        """The photo in hand, and those that the user may turn to."""
        self._coming = coming
        if self._in_view is None or self._in_view.photo != coming[0].id:
            self._in_view = self._offers.get(coming[0].id)
            if not self._moved:
                self.threshold.setValue(self._best)
        if self._suggester is not None:
            self._suggester.want([each.id for each in coming if each.status != Status.DONE])

    def beside(self, own: Sequence[Box]) -> list[Box]:
        if self._in_view is None or self._coming[0].status == Status.DONE:
            return []
        sure = replace(self._in_view, found=self._sure())
        today = self.workspace.successors
        return [
            replace(box, class_id=successor)
            for box in suggestions.still_open(self.workspace.project, sure, own)
            if (successor := today.get(box.class_id))
        ]

    @property
    def seen(self) -> Boxes:
        """All that the model sees in the photo in hand, however faintly."""
        return self._in_view.found if self._in_view else Boxes.of()

    def prepare(self) -> None:
        self._list_sources()
        self._run, self._ranking = self.source.currentData(), self.ranking.isChecked()

    def serve(self, task: Task) -> None:
        from workbench.project.assist.suggester import Suggester

        suggester = Suggester(self.workspace.project, self._run, self._ranking, task.told.emit)
        task.told.emit(suggester)
        suggester.serve(task.supervisor, task.progress)

    def hear(self, news: "Update | Suggester") -> None:
        from workbench.project.assist.suggester import ModelStatus, Order

        if isinstance(news, ModelStatus):
            self.say(news.text)
            self._best = round(100 * news.threshold)
            if not self._moved and self._in_view is None:
                self.threshold.setValue(self._best)
        elif isinstance(news, Order):
            self.workspace.bring_forward(news.photos)
        elif isinstance(news, PhotoSuggestions):
            self._offers.pop(news.photo, None)
            self._offers[news.photo] = news
            if len(self._offers) > suggestions.REMEMBERED:
                del self._offers[next(iter(self._offers))]
            if not len(self._sure()) and self._coming and news.photo == self._coming[0].id:
                self._in_view = news
                self.changed.emit()
        else:
            self._suggester = news
            if self._coming:
                self.follow(self._coming)

    def forget(self) -> None:
        self._suggester, self._offers, self._in_view, self._moved = None, {}, None, False

    def _sure(self) -> Boxes:
        return self.seen[self.seen.scores >= self.threshold.value() / 100]

    def _list_sources(self) -> None:
        from workbench.project.compare import ranking

        if self.switch.isChecked():
            first = not self.source.count()
            usable = [(run.name, run.id) for run in ranking.presumed(self.workspace.project)]
            offer(self.source, [("Learn as I label", None), *usable])
            if first:
                chosen = self.workspace.project.setting("suggesting run", 0)
                self.source.setCurrentIndex(max(self.source.findData(chosen), 0))
            self.source.setVisible(bool(usable))

    def _choose(self) -> None:
        self.workspace.choose("suggesting run", self.source.currentData() or 0)
        self.workspace.choose("useful first", self.ranking.isChecked())
        if not self.ranking.isChecked():
            self.workspace.take_in_arrivals()
        self.restart()

    def _labels_changed(self) -> None:
        if self._suggester is not None:
            self._suggester.labels_changed()

    def _slide(self) -> None:
        self._percent.setText(f"{self.threshold.value()}% sure")
        self.changed.emit()
