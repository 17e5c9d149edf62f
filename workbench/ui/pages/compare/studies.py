"""Starting a study, and its table."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from workbench.api import discovery
from workbench.domain.i18n import tr, tr_as, tr_n
from workbench.domain.words import format_duration
from workbench.project.compare import studies
from workbench.project.compare.studies import Study
from workbench.project.train import runs
from workbench.project.train.planning import DEFAULT_MINUTES, Request
from workbench.ui import dialogs
from workbench.ui.report_table import ReportTable
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import Minutes, button, choice, column, label, row, set_options
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from workbench.reports.table import Table

_PAPERS = "papers"
_ABOUT = tr(
    "Training twice gives two different models. A study trains each variant several times, "
    "to see which differences are larger than that."
)


class StudiesView(QWidget):
    runs_wanted = Signal(list)

    def __init__(self, workspace: Workspace, ticked: Callable[[], list[int]]) -> None:
        super().__init__()
        self._workspace, self._ticked = workspace, ticked
        self.study_choice = choice(tr("Study"), self._score)
        self.about = label(_ABOUT, "muted", wrap=True)
        self.table, self.bar = ReportTable(), TaskBar()
        self._save_button = button(tr("Save…"), self.table.save)
        self._compare_button = button(tr("Compare its runs"), self._compare)
        top = row(
            self.study_choice,
            (self.about, 1),
            self._compare_button,
            self._save_button,
            button(tr("New study…"), self._ask_for_study),
        )
        self.setLayout(column(top, self.bar, (self.table, 1)))

    def refresh(self) -> None:
        listed = studies.listed(self._workspace.project)
        set_options(
            self.study_choice,
            [
                (tr("Study {number}: {title}", number=n, title=title), n)
                for n, title in reversed(listed.items())
            ],
        )
        for each in (self.study_choice, self._compare_button, self._save_button):
            each.setVisible(bool(listed))
        if listed:
            self._score()

    def _score(self) -> None:
        number = self.study_choice.currentData()

        def work(task: Task) -> tuple[Table, str]:
            from workbench.reports.comparison_tables import study

            scores, basis = studies.score_study(
                self._workspace.project, number, task.supervisor, task.progress
            )
            return study(scores), basis

        self.bar.restart(tr("Scoring"), work, self._show)

    def _show(self, result: tuple[Table, str]) -> None:
        table, basis = result
        self.table.present(tr("Study {number}", number=self.study_choice.currentData()), table)
        self.about.setText(
            " ".join([basis, tr("A p below 0.05 is seldom luck, but one in twenty is.")])
        )

    def _compare(self) -> None:
        number = self.study_choice.currentData()
        self.runs_wanted.emit(studies.first_runs(self._workspace.project, number))

    def _ask_for_study(self) -> None:
        project = self._workspace.project
        usable = [run for run in self._ticked() if runs.get(project, run).usable]
        subjects = [(tr("The ticked runs' recipes"), "")] if usable else []
        subjects += [
            (tr("{title}, part by part (ablation)", title=title), name)
            for name, title in studies.ablations().items()
        ]
        if any(each.published for each in discovery.detectors().loaded.values()):
            subjects.append((studies.PAPERS, _PAPERS))
        if not subjects:
            dialogs.warn(
                self.window(), tr("Tick a run that was trained here, to study its recipe.")
            )
            return
        seeds = QSpinBox(minimum=1, maximum=20, value=studies.SEEDS)
        minutes = Minutes(DEFAULT_MINUTES)
        total = label(style="strong", wrap=True)

        def chosen() -> Study:
            if subject.currentData() == _PAPERS:
                return studies.of_papers(Request(minutes=minutes.value()), seeds.value())
            if name := subject.currentData():
                return studies.ablation(name, Request(minutes=minutes.value()), seeds.value())
            return studies.of_recipes(project, usable, seeds.value())

        def update_total() -> None:
            minutes.setEnabled(bool(subject.currentData()))
            study = chosen()
            seconds = (
                [60 * minutes.value()] * len(study.variants)
                if subject.currentData()
                else [runs.get(project, run).seconds or 0 for run in usable]
            )
            total.setText(
                tr_n(
                    "{count} training, which takes about {time}.",
                    "{count} trainings, which take about {time}.",
                    len(seconds) * study.seeds,
                    time=format_duration(sum(seconds) * study.seeds),
                )
            )

        subject = choice(tr("What to study"), update_total, subjects)
        subject.setMaximumWidth(400)
        for number in (seeds, minutes):
            number.valueChanged.connect(lambda: update_total())
        update_total()
        form = QFormLayout()
        for title, field in (
            (tr("Study"), subject),
            (tr("Repeats (seeds)"), seeds),
            (tr("Time for each"), minutes),
        ):
            form.addRow(title, field)
        if dialogs.form(
            self,
            tr("New study"),
            tr_as("verb", "Queue"),
            label(_ABOUT, "muted", wrap=True),
            form,
            total,
        ):
            self._workspace.page_wanted.emit("train")
            self._workspace.study_wanted.emit(chosen())
