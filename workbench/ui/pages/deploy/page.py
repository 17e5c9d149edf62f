"""Writes a model file, runs it on photos and videos, and shows the survey."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QSizePolicy

from workbench.domain.i18n import tr
from workbench.inference.batch import Options
from workbench.project.deploy import exporting
from workbench.project.survey import surveys
from workbench.project.survey.surveys import StoredSurvey
from workbench.ui import dialogs
from workbench.ui.pages.deploy.exporter import MODEL_FILTER, Exporter
from workbench.ui.pages.deploy.results import Results
from workbench.ui.pages.page import Page
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import (
    button,
    card,
    choice,
    column,
    emphasise,
    empty_state,
    escape_mnemonics,
    label,
    panel,
    row,
    set_options,
)
from workbench.ui.workspace import Workspace


class DeployPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.runs_changed, workspace.changed)
        self._model = exporting.newest(self.project)
        self.exporter = Exporter(workspace)
        self.exporter.written.connect(self._use_model)
        self.detect_button = button(tr("Survey a folder…"), self._survey_folder)
        self._files_button = button(tr("Photos or videos…"), self._survey_files)
        self.marked = QCheckBox(tr("Save with boxes"))
        self.marked.setToolTip(tr("Also writes each photo and video with its boxes drawn on it."))
        self._model_button = button("", self._choose_model, "link")
        self.status = label(style="muted", wrap=True)
        self.bar, self._loading = TaskBar(ask_before_closing=True), TaskBar()
        self.bar.ended.connect(self.invalidate)
        self.survey_choice = choice(tr("Survey"), self._load)
        self.results = Results(workspace, self.survey_choice)
        # Else the window grows in the moment before the table of classes folds away.
        self.results.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        survey_card = card(
            row(label(tr("2. Use it"), "heading"), None, self._model_button),
            row(self.detect_button, self._files_button, self.marked, None),
            self.status,
            self.bar,
            None,
        )
        top = row((card(self.exporter), 1), (survey_card, 1))
        self._content = panel(column(top, self._loading, (self.results, 100), None, margin=12))
        self._empty = empty_state(
            tr("No model to take to the field yet"),
            tr("Train first. Here a run becomes a model file, which surveys your blocks."),
            button(tr("Go to Train"), partial(workspace.page_wanted.emit, "train"), "primary"),
            button(tr("I have a model file…"), self._choose_model),
        )

    def refresh(self) -> None:
        self.exporter.refresh()
        for each in (self.detect_button, self._files_button):
            each.setEnabled(self._model is not None and not self.bar.busy)
        emphasise(self.exporter.button, self._model is None)
        emphasise(self.detect_button, self._model is not None)
        self._model_button.setText(
            escape_mnemonics(tr("With {model}; change…", model=self._model.name))
            if self._model
            else tr("Choose a model file…")
        )
        listed = surveys.list_surveys(self.project)
        set_options(self.survey_choice, [(title, number) for number, title in listed.items()])
        self.display(
            self._content if self.exporter.runs.count() or self._model or listed else self._empty
        )
        self.exporter.trade_off.set_compact(bool(listed) or self.bar.busy)
        self.results.setVisible(bool(listed) or self.bar.busy)
        self.survey_choice.setVisible(bool(listed))
        self.survey_choice.setEnabled(not self.bar.busy)
        if self.results.survey is None and not self.bar.busy:
            self.status.setText(tr("Each folder inside the one that you choose counts as a block."))
            if listed:
                self._load()

    def _choose_model(self) -> None:
        if model := dialogs.file(self, tr("Choose a model file"), MODEL_FILTER):
            self._use_model(model)

    def _use_model(self, model: Path) -> None:
        self._model = model
        self.refresh()
        if self.isVisible():
            self.take_focus()

    def _survey_folder(self) -> None:
        if folder := dialogs.folder(self, tr("Choose a folder of photos")):
            self._start_survey([folder])

    def _survey_files(self) -> None:
        self._start_survey(dialogs.files(self, tr("Choose photos or videos")))

    def _start_survey(self, sources: list[Path]) -> None:
        if sources and self._model is not None:
            self._loading.abandon()
            self.results.present(None)
            self.status.setText("")
            work = partial(
                self._run_survey, self._model, sources, Options(marked=self.marked.isChecked())
            )
            self.bar.start(tr("Looking"), work, self._finish_survey, self.results.add)
            self.refresh()
            self.results.thumbnails.setFocus()

    def _run_survey(
        self, model: Path, sources: list[Path], options: Options, task: Task
    ) -> StoredSurvey:
        out = surveys.prepare_folder(self.project, sources)
        number, _ = surveys.run_survey(
            self.project, model, sources, out, options, task.progress, task.message_sent.emit
        )
        return self._read(number)

    def _read(self, number: int) -> StoredSurvey:
        """In a task's thread, which also pays for the import."""
        from workbench.reports import survey_report  # noqa: F401

        return surveys.load(self.project, number)

    def _finish_survey(self, survey: StoredSurvey) -> None:
        self._show(survey)
        self.refresh()
        self.survey_choice.setCurrentIndex(0)
        if survey.summary.problems:
            dialogs.show_lines(
                self.window(),
                tr("Problems with some files"),
                str(survey.summary),
                list(map(str, survey.summary.problems)),
            )

    def _load(self) -> None:
        number = self.survey_choice.currentData()
        self._loading.restart(tr("Opening the survey"), lambda _: self._read(number), self._show)

    def _show(self, survey: StoredSurvey) -> None:
        self.results.present(survey)
        warning = tr("Some files had problems, which the report lists.")
        self.status.setText(
            f"{survey.summary} {warning}" if survey.summary.problems else str(survey.summary)
        )
