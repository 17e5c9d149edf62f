"""The ticked runs on the same test photos."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from workbench.domain.palette import run_colour
from workbench.evaluation.sizes import by_object_size
from workbench.project import runs, scoring
from workbench.project.scoring import Trial
from workbench.ui.chart import Chart
from workbench.ui.pages.page import Page
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import (
    button,
    card,
    choice,
    column,
    empty_state,
    label,
    offer,
    panel,
    row,
    swatch,
)
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.reports.look import Look


class ComparePage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.changed, workspace.runs_changed)
        self.trial: Trial | None = None
        self._ids: list[int] = []
        self.runs = QListWidget()
        self.runs.itemChanged.connect(self._score)
        self.verdict = label(wrap=True)
        self.bar = TaskBar()
        self.classes = choice("Class", self._plot)
        self.curves, self.sizes = Chart("Precision and recall"), Chart("Score by size")
        charts = row(card(self.classes, self.curves), card(self.sizes))
        right = column(card(self.verdict, self.bar), (charts, 1))
        self._content = panel(
            row(card(label("Runs", "strong"), self.runs, width=250), (right, 1), margin=12)
        )
        self._empty = empty_state(
            "No runs to compare yet",
            "Train first; the runs are then scored here on photos that they have never seen.",
            button("Go to Train", partial(workspace.page_wanted.emit, "Train"), "primary"),
        )

    def refresh(self) -> None:
        usable = [run for run in runs.listed(self.project) if run.usable]
        self.display(self._content if usable else self._empty)
        for run in usable:
            if run.id not in self._ids:
                item = QListWidgetItem(swatch(run_colour(run.id)), run.name)
                item.setCheckState(Qt.CheckState.Checked)
                self._ids.append(run.id)
                self.runs.addItem(item)
        self._score()

    def _score(self) -> None:
        ticked = [
            run
            for n, run in enumerate(self._ids)
            if self.runs.item(n).checkState() == Qt.CheckState.Checked
        ]
        self.bar.abandon()
        self.bar.start(
            "Scoring",
            lambda task: scoring.trial(self.project, ticked, task.supervisor, task.progress),
            self._show,
        )

    def _show(self, trial: Trial) -> None:
        self.trial = trial
        self.verdict.setText("\n".join([*map(scoring.in_words, trial.entries), trial.basis]))
        offer(
            self.classes,
            [("All classes", None), *((name, n) for n, name in enumerate(trial.classes))],
        )
        self._plot()

    def _plot(self) -> None:
        trial, chosen = self.trial, self.classes.currentData()

        def draw(sizes: bool, figure: "Figure", look: "Look") -> None:
            from workbench.reports import charts

            assert trial is not None
            scored = [
                charts.Scored(
                    e.run.name,
                    run_colour(e.run.id),
                    e.score,
                    by_object_size(trial.photos, e.detections, len(trial.classes)),
                )
                for e in trial.entries
            ]
            if sizes:
                charts.draw_sizes(figure, scored, look)
            else:
                charts.draw_pr_curves(figure, scored, chosen, look)

        self.curves.plot(partial(draw, False))
        self.sizes.plot(partial(draw, True))
