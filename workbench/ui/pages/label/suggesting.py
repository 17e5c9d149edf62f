"""The Label page's suggestions: their switch, source and threshold, and those of each photo."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox

from workbench.domain.boxes import Boxes
from workbench.domain.i18n import tr, tr_as
from workbench.domain.photo import Status
from workbench.evaluation.suggestions import FIRST_THRESHOLD
from workbench.project.assist import suggestions
from workbench.project.assist.suggester import required_weights
from workbench.project.assist.suggestions import PhotoSuggestions
from workbench.project.labels.boxes import Box
from workbench.project.labels.photos import Details
from workbench.ui.pages.label.service import Service
from workbench.ui.tasks import Task
from workbench.ui.widgets import choice, column, label, row, set_options, slider
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from workbench.project.assist.suggester import Suggester, Update

USEFUL_FIRST = False


class Suggesting(Service):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(
            workspace, "suggestions", tr("Suggest boxes"), required_weights(None, ranking=False)
        )
        self._suggester: Suggester | None = None
        self._by_photo: dict[int, PhotoSuggestions] = {}
        self._upcoming: Sequence[Details] = ()
        self._shown: PhotoSuggestions | None = None
        """Once it shows something it stays, though a newer model may have other suggestions."""
        self._threshold_moved, self._best_threshold = False, round(100 * FIRST_THRESHOLD)
        self.source = choice(tr("Source of suggestions"), self._save_choices)
        self.source.setSizeAdjustPolicy(
            self.source.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.threshold = slider(tr("Least confidence"), 5, 95, self._show_threshold)
        self.threshold.actionTriggered.connect(lambda: setattr(self, "_threshold_moved", True))
        self.threshold.setToolTip(tr("Lower shows more suggestions, and more wrong ones."))
        self._percent = label(style="muted")
        self.ranking = QCheckBox(tr("Most useful photos first"))
        self.ranking.setChecked(workspace.project.setting("useful first", USEFUL_FIRST))
        self.ranking.clicked.connect(self._save_choices)
        confidence = row(
            label(tr_as("least confidence", "From")), (self.threshold, 1), self._percent
        )
        self.options.setLayout(column(self.source, confidence, self.ranking, spacing=6))
        self.options.setContentsMargins(20, 0, 0, 4)
        self.threshold.setValue(self._best_threshold)
        workspace.changed.connect(self._labels_changed)
        workspace.runs_changed.connect(self._list_sources)

    def follow(self, upcoming: Sequence[Details]) -> None:
        """The photo in hand, and those that the user may turn to."""
        self._upcoming = upcoming
        if self._shown is None or self._shown.photo != upcoming[0].id:
            self._shown = self._by_photo.get(upcoming[0].id)
            if not self._threshold_moved:
                self.threshold.setValue(self._best_threshold)
        if self._suggester is not None:
            self._suggester.want([each.id for each in upcoming if each.status != Status.DONE])

    def open_suggestions(self, own: Sequence[Box]) -> list[Box]:
        if self._shown is None or self._upcoming[0].status == Status.DONE:
            return []
        confident = replace(self._shown, detections=self._confident())
        successors = self.workspace.successors
        return [
            replace(box, class_id=successor)
            for box in suggestions.still_open(self.workspace.project, confident, own)
            if (successor := successors.get(box.class_id))
        ]

    @property
    def detections(self) -> Boxes:
        """All that the model sees in the photo in hand, however faintly."""
        return self._shown.detections if self._shown else Boxes.of()

    def prepare(self) -> None:
        self._list_sources()
        self._run, self._ranking = self.source.currentData(), self.ranking.isChecked()

    def serve(self, task: Task) -> None:
        from workbench.project.assist.suggester import Suggester

        suggester = Suggester(
            self.workspace.project, self._run, self._ranking, task.message_sent.emit
        )
        task.message_sent.emit(suggester)
        suggester.serve(task.supervisor, task.progress)

    def handle(self, event: "Update | Suggester") -> None:
        from workbench.project.assist.suggester import ModelStatus, Order

        if isinstance(event, ModelStatus):
            self.show_status(event.text)
            self._best_threshold = round(100 * event.threshold)
            if not self._threshold_moved and self._shown is None:
                self.threshold.setValue(self._best_threshold)
        elif isinstance(event, Order):
            self.workspace.bring_forward(event.photos)
        elif isinstance(event, PhotoSuggestions):
            self._by_photo.pop(event.photo, None)
            self._by_photo[event.photo] = event
            if len(self._by_photo) > suggestions.REMEMBERED:
                del self._by_photo[next(iter(self._by_photo))]
            if (
                not len(self._confident())
                and self._upcoming
                and event.photo == self._upcoming[0].id
            ):
                self._shown = event
                self.changed.emit()
        else:
            self._suggester = event
            if self._upcoming:
                self.follow(self._upcoming)

    def clear(self) -> None:
        self._suggester, self._by_photo, self._shown, self._threshold_moved = None, {}, None, False

    def _confident(self) -> Boxes:
        return self.detections[self.detections.scores >= self.threshold.value() / 100]

    def _list_sources(self) -> None:
        from workbench.project.compare import ranking

        if self.switch.isChecked():
            first = not self.source.count()
            usable = [
                (run.name, run.id) for run in ranking.order_by_records(self.workspace.project)
            ]
            set_options(self.source, [(tr("Learn as I label"), None), *usable])
            if first:
                chosen = self.workspace.project.setting("suggesting run", 0)
                self.source.setCurrentIndex(max(self.source.findData(chosen), 0))
            self.source.setVisible(bool(usable))

    def _save_choices(self) -> None:
        self.workspace.save_setting("suggesting run", self.source.currentData() or 0)
        self.workspace.save_setting("useful first", self.ranking.isChecked())
        if not self.ranking.isChecked():
            self.workspace.reload_keeping_photo()
        self.restart()

    def _labels_changed(self) -> None:
        if self._suggester is not None:
            self._suggester.labels_changed()

    def _show_threshold(self) -> None:
        self._percent.setText(tr("{percent}% sure", percent=self.threshold.value()))
        self.changed.emit()
