"""Runs a model file on new photos and videos."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from workbench.domain.i18n import tr
from workbench.inference.batch import Options, Summary
from workbench.project.deploy import exporting
from workbench.project.store.folder import Project
from workbench.project.survey import surveys
from workbench.ui import dialogs
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import button, escape_mnemonics, row

_MAX_NAME = 36


class Starter(QWidget):
    changed = Signal()
    """The model file is another, or a survey has begun or ended."""
    photo_seen = Signal(object)
    finished = Signal(object)
    """With the survey's `Summary`."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._newest = self.model = exporting.newest(project)
        self.folder_button = button(tr("Survey a folder…"), self._survey_folder)
        self.folder_button.setToolTip(tr("Each folder inside the one that you choose is a block."))
        self._files_button = button(tr("Photos or videos…"), self._survey_files)
        self.marked = QCheckBox(tr("Save with boxes"))
        self.marked.setToolTip(tr("Also writes each photo and video with its boxes drawn on it."))
        self._model_button = button("", self.choose_model, "link")
        self.bar = TaskBar(ask_before_closing=True)
        self.bar.ended.connect(self.changed)
        self.setLayout(row(self.folder_button, self._files_button, self.marked, self._model_button))

    def refresh(self) -> None:
        """A model file that was just written takes the place of the one in use."""
        if (newest := exporting.newest(self._project)) != self._newest:
            self._newest, self.model = newest, newest or self.model
        for each in (self.folder_button, self._files_button):
            each.setEnabled(self.model is not None and not self.bar.busy)
        text = tr("Choose a model file…")
        if self.model:
            name = self.model.name
            short = name if len(name) <= _MAX_NAME else f"…{name[-_MAX_NAME:]}"
            text = tr("With {model}; change…", model=short)
        self._model_button.setText(escape_mnemonics(text))

    def choose_model(self) -> None:
        if model := dialogs.file(self, tr("Choose a model file"), dialogs.MODEL_FILTER):
            self.model = model
            self.changed.emit()

    def _survey_folder(self) -> None:
        if folder := dialogs.folder(self, tr("Choose a folder of photos")):
            self._start([folder])

    def _survey_files(self) -> None:
        self._start(dialogs.files(self, tr("Choose photos or videos")))

    def _start(self, sources: list[Path]) -> None:
        if sources and self.model is not None:
            work = partial(self._run, self.model, sources, Options(marked=self.marked.isChecked()))
            self.bar.start(tr("Looking"), work, self.finished.emit, self.photo_seen.emit)
            self.changed.emit()

    def _run(self, model: Path, sources: list[Path], options: Options, task: Task) -> Summary:
        out = surveys.prepare_folder(self._project, sources)
        given = self._project, model, sources, out, options
        return surveys.run_survey(*given, task.progress, task.message_sent.emit)[1]
