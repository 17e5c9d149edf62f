"""Starting a study, and its table."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from workbench.domain.words import counted, duration
from workbench.project.compare import studies
from workbench.project.compare.studies import Study
from workbench.project.train import runs
from workbench.project.train.planning import DEFAULT_MINUTES, Request
from workbench.ui import dialogs
from workbench.ui.figures import Figures
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import Minutes, button, choice, column, label, offer, row
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from workbench.reports.table import Table

_ABOUT = (
    "Training twice gives two different models. A study trains each variant several times, "
    "to see which differences are larger than that."
)


class StudiesView(QWidget):
    def __init__(self, workspace: Workspace, ticked: Callable[[], list[int]]) -> None:
        super().__init__()
        self._workspace, self._ticked = workspace, ticked
        self.which = choice("Study", self._score)
        self.about = label(_ABOUT, "muted", wrap=True)
        self.table, self.bar = Figures(), TaskBar()
        self._save = button("Save…", self.table.save)
        top = row(self.which, (self.about, 1), self._save, button("New study…", self._ask))
        self.setLayout(column(top, self.bar, (self.table, 1)))

    def refresh(self) -> None:
        listed = studies.listed(self._workspace.project)
        offer(self.which, [(f"Study {n}: {title}", n) for n, title in reversed(listed.items())])
        for each in (self.which, self._save):
            each.setVisible(bool(listed))
        if listed:
            self._score()

    def _score(self) -> None:
        number = self.which.currentData()

        def work(task: Task) -> tuple["Table", str]:
            from workbench.reports.comparison_tables import study

            scores, basis = studies.score_study(
                self._workspace.project, number, task.supervisor, task.progress
            )
            return study(scores), basis

        self.bar.renew("Scoring", work, self._show)

    def _show(self, result: tuple["Table", str]) -> None:
        self.table.present(f"Study {self.which.currentData()}", result[0])
        self.about.setText(f"{result[1]} A p below 0.05 is seldom luck, but one in twenty is.")

    def _ask(self) -> None:
        project = self._workspace.project
        own = [run for run in self._ticked() if runs.get(project, run).usable]
        kinds = [("The ticked runs' recipes", "")] * bool(own)
        kinds += [
            (f"{title}, part by part (ablation)", name)
            for name, title in studies.ablations().items()
        ]
        seeds = QSpinBox(minimum=1, maximum=20, value=studies.SEEDS)
        minutes = Minutes(DEFAULT_MINUTES)
        total = label(style="strong", wrap=True)

        def chosen() -> Study:
            if name := kind.currentData():
                return studies.ablation(name, Request(minutes=minutes.value()), seeds.value())
            return studies.of_recipes(project, own, seeds.value())

        def add_up() -> None:
            minutes.setEnabled(bool(kind.currentData()))
            study = chosen()
            each = (
                [60 * minutes.value()] * len(study.variants)
                if kind.currentData()
                else [runs.get(project, run).seconds or 0 for run in own]
            )
            count = counted(len(each) * study.seeds, "training")
            total.setText(f"{count}, which take about {duration(sum(each) * study.seeds)}.")

        kind = choice("What to study", add_up, kinds)
        kind.setMaximumWidth(400)
        for number in (seeds, minutes):
            number.valueChanged.connect(lambda: add_up())
        add_up()
        form = QFormLayout()
        for title, field in (
            ("Study", kind),
            ("Repeats (seeds)", seeds),
            ("Time for each", minutes),
        ):
            form.addRow(title, field)
        if dialogs.form(self, "New study", "Queue", label(_ABOUT, "muted", wrap=True), form, total):
            self._workspace.page_wanted.emit("Train")
            self._workspace.study_wanted.emit(chosen())
