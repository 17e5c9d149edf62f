"""The ticked runs, side by side on the same test photos."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from workbench.domain.palette import run_colour
from workbench.domain.words import points
from workbench.evaluation.sizes import Group, by_object_size
from workbench.project import runs, scoring
from workbench.project.scoring import Trial
from workbench.ui.chart import Chart
from workbench.ui.pages.page import Page
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import (
    Table,
    Tabs,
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
    tooltip,
)
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.reports.charts import Scored
    from workbench.reports.look import Look

_ID = Qt.ItemDataRole.UserRole
_TICKED_AT_FIRST = 3


@dataclass(frozen=True)
class _Result:
    trial: Trial
    sizes: list[tuple[Group, ...]]

    def scored(self) -> list["Scored"]:
        from workbench.reports.charts import Scored

        entries = zip(self.trial.entries, self.sizes, strict=True)
        return [Scored(e.run.name, run_colour(e.run.id), e.score, sizes) for e, sizes in entries]

    def draw_curves(self, class_index: int | None, figure: "Figure", look: "Look") -> None:
        from workbench.reports.charts import draw_pr_curves

        draw_pr_curves(figure, self.scored(), class_index, look)

    def draw_sizes(self, figure: "Figure", look: "Look") -> None:
        from workbench.reports.charts import draw_sizes

        draw_sizes(figure, self.scored(), look)

    def draw_classes(self, figure: "Figure", look: "Look") -> None:
        from workbench.reports.charts import draw_class_ap

        draw_class_ap(figure, self.scored(), self.trial.classes, look)


class ComparePage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.changed, workspace.runs_changed)
        self._result: _Result | None = None
        self.runs = QListWidget()
        self.runs.setAccessibleName("Runs")
        self.runs.setWordWrap(True)
        self.runs.itemChanged.connect(self._score)
        self.basis = label(style="muted", wrap=True)
        self.table, self.bar = Table(), TaskBar()
        self.classes = choice("Class", self._plot)
        self.curves, self.sizes, self.by_class = (
            Chart("Precision and recall"),
            Chart("Score by size"),
            Chart("Score by class"),
        )
        self.tabs = Tabs(
            {
                "Precision and recall": card(row(self.classes, None), self.curves),
                "By class": card(self.by_class),
                "By object size": card(self.sizes),
            }
        )
        go = button("Go on to Deploy", partial(workspace.page_wanted.emit, "Deploy"), "primary")
        figures = card(row((self.basis, 1), go), self.bar, self.table)
        right = column((figures, 2), row(self.tabs.switches, None), (self.tabs, 4))
        self._content = panel(
            row(card(label("Runs", "strong"), self.runs, width=260), (right, 1), margin=12)
        )
        self._empty = empty_state(
            "No runs to compare yet",
            "Train first. Runs are then scored here, on photos that they have never seen.",
            button("Go to Train", partial(workspace.page_wanted.emit, "Train"), "primary"),
        )

    def refresh(self) -> None:
        usable = [run for run in runs.listed(self.project) if run.usable][::-1]
        self.display(self._content if usable else self._empty)
        was = {item.data(_ID): item.checkState() for item in self._items()}
        self.runs.clear()
        for position, run in enumerate(usable):
            item = QListWidgetItem(swatch(run_colour(run.id)), run.name)
            item.setData(_ID, run.id)
            item.setToolTip(tooltip(run.plan))
            fresh = (
                Qt.CheckState.Checked if position < _TICKED_AT_FIRST else Qt.CheckState.Unchecked
            )
            item.setCheckState(was.get(run.id, fresh))
            self.runs.addItem(item)
        self._score()

    def _items(self) -> list[QListWidgetItem]:
        return [self.runs.item(n) for n in range(self.runs.count())]

    def _score(self) -> None:
        ticked = [
            item.data(_ID) for item in self._items() if item.checkState() == Qt.CheckState.Checked
        ]

        def work(task: Task) -> _Result:
            trial = scoring.trial(self.project, ticked, task.supervisor, task.progress)
            count = len(trial.classes)
            return _Result(
                trial, [by_object_size(trial.photos, e.detections, count) for e in trial.entries]
            )

        self.bar.renew("Scoring", work, self._show)

    def _show(self, result: _Result) -> None:
        self._result, trial = result, result.trial
        self.basis.setText(trial.basis if trial.entries else "Tick the runs to compare.")
        rows = []
        for entry in trial.entries if trial.side else ():
            precision, recall = entry.score.at(entry.threshold)
            plain = f"{100 * recall:.0f} of 100", f"{100 * precision:.0f} of 100"
            rows.append(
                [entry.run.name, *plain, points(entry.score.map50), points(entry.score.map)]
            )
        header = ["Run", "Objects found", "Finds that are right", "mAP50", "mAP50:95"]
        self.table.fill(header, rows, [run_colour(entry.run.id) for entry in trial.entries])
        offer(
            self.classes,
            [("All classes", None), *((name, n) for n, name in enumerate(trial.classes))],
        )
        self._plot()
        self.sizes.plot(result.draw_sizes)
        self.by_class.plot(result.draw_classes)

    def _plot(self) -> None:
        if self._result is not None:
            self.curves.plot(partial(self._result.draw_curves, self.classes.currentData()))
