"""Writes a model file, runs it on photos and videos, and shows the survey."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox

from workbench.inference.batch import Options
from workbench.project.deploy import exporting
from workbench.project.survey import surveys
from workbench.project.survey.surveys import StoredSurvey
from workbench.ui import dialogs
from workbench.ui.pages.deploy.exporter import KINDS, Exporter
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
    label,
    offer,
    panel,
    row,
    unmarked,
)
from workbench.ui.workspace import Workspace


class DeployPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.runs_changed, workspace.changed)
        self._model = exporting.newest(self.project)
        self.exporter = Exporter(workspace)
        self.exporter.written.connect(self._use)
        self.detect_button = button("Survey a folder…", self._survey_folder)
        self._files_button = button("Photos or videos…", self._survey_files)
        self.marked = QCheckBox("Save with boxes")
        self.marked.setToolTip("Also writes each photo and video with its boxes drawn on it.")
        self._other = button("", self._choose_model, "link")
        self.news = label(style="muted", wrap=True)
        self.bar, self._loading = TaskBar(precious=True), TaskBar()
        self.bar.ended.connect(self.outdate)
        self.which = choice("Survey", self._load)
        self.results = Results(workspace, self.which)
        second = card(
            row(label("2. Use it", "heading"), None, self._other),
            row(self.detect_button, self._files_button, self.marked, None),
            self.news,
            self.bar,
            None,
        )
        top = row((card(self.exporter), 1), (second, 1))
        self._content = panel(column(top, self._loading, (self.results, 100), None, margin=12))
        self._empty = empty_state(
            "No model to take to the field yet",
            "Train first. Here a run becomes a model file, which surveys your blocks.",
            button("Go to Train", partial(workspace.page_wanted.emit, "Train"), "primary"),
            button("I have a model file…", self._choose_model),
        )

    def refresh(self) -> None:
        self.exporter.refresh()
        for each in (self.detect_button, self._files_button):
            each.setEnabled(self._model is not None and not self.bar.busy)
        emphasise(self.exporter.button, self._model is None)
        emphasise(self.detect_button, self._model is not None)
        self._other.setText(
            unmarked(f"With {self._model.name}; change…") if self._model else "Choose a model file…"
        )
        listed = surveys.listed(self.project)
        offer(self.which, [(title, number) for number, title in listed.items()])
        self.display(
            self._content if self.exporter.runs.count() or self._model or listed else self._empty
        )
        self.results.setVisible(bool(listed) or self.bar.busy)
        self.which.setVisible(bool(listed))
        self.which.setEnabled(not self.bar.busy)
        if self.results.kept is None and not self.bar.busy:
            self.news.setText("Each folder inside the one that you choose counts as a block.")
            if listed:
                self._load()

    def _choose_model(self) -> None:
        if model := dialogs.file(self, "Choose a model file", KINDS):
            self._use(model)

    def _use(self, model: Path) -> None:
        self._model = model
        self.refresh()
        if self.isVisible():
            self.take_keys()

    def _survey_folder(self) -> None:
        if folder := dialogs.folder(self, "Choose a folder of photos"):
            self._survey([folder])

    def _survey_files(self) -> None:
        self._survey(dialogs.files(self, "Choose photos or videos"))

    def _survey(self, sources: list[Path]) -> None:
        if sources and self._model is not None:
            self._loading.abandon()
            self.results.present(None)
            self.news.setText("")
            work = partial(
                self._look, self._model, sources, Options(marked=self.marked.isChecked())
            )
            self.bar.start("Looking", work, self._sum_up, self.results.add)
            self.refresh()
            self.results.tiles.setFocus()

    def _look(self, model: Path, sources: list[Path], options: Options, task: Task) -> StoredSurvey:
        out = surveys.prepare_folder(self.project, sources)
        number, _ = surveys.make(
            self.project, model, sources, out, options, task.progress, task.told.emit
        )
        return self._read(number)

    def _read(self, number: int) -> StoredSurvey:
        """In a task's thread, which also pays for the import."""
        from workbench.reports import survey_report  # noqa: F401

        return surveys.load(self.project, number)

    def _sum_up(self, kept: StoredSurvey) -> None:
        self._show(kept)
        self.refresh()
        self.which.setCurrentIndex(0)
        if kept.summary.problems:
            dialogs.show_lines(
                self.window(), "Problems with some files", str(kept.summary), kept.summary.problems
            )

    def _load(self) -> None:
        number = self.which.currentData()
        self._loading.renew("Opening the survey", lambda _: self._read(number), self._show)

    def _show(self, kept: StoredSurvey) -> None:
        self.results.present(kept)
        warning = "Some files had problems, which the report lists."
        self.news.setText(
            f"{kept.summary} {warning}" if kept.summary.problems else str(kept.summary)
        )
