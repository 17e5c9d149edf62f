"""The ticked runs on the same photos: the verdict first, and then the evidence."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from workbench.project.train import runs, scoring
from workbench.project.train.scoring import Evaluation
from workbench.ui import dialogs
from workbench.ui.chart import DRAWING
from workbench.ui.figures import Figures
from workbench.ui.pages.compare.run_list import RunList
from workbench.ui.pages.compare.side_by_side import SideBySide
from workbench.ui.pages.compare.studies import StudiesView
from workbench.ui.pages.page import Page
from workbench.ui.report_panel import ReportPanel
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import Tabs, button, card, column, empty_state, label, panel, row, slider
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from workbench.evaluation.comparison import Comparison
    from workbench.reports.report_item import ReportItem

Result = tuple[Evaluation, "Comparison | None"]
_EXHIBITS = (
    "Curves",
    "Confidence",
    "Classes",
    "Sizes and places",
    "Errors",
    "Confusion",
    "Per photo",
    "Learning",
)
_BY_THRESHOLD = ("Confidence", "Errors", "Confusion", "Per photo", "Photos")


class ComparePage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.changed, workspace.runs_changed)
        self.comparison: Comparison | None = None
        self._thresholds: dict[int, float] = {}
        """Those that the user has moved, by run. They are for looking, and are never saved."""
        self.runs = RunList(workspace)
        self.runs.ticks_changed.connect(self._score)
        self.verdict = label(style="heading", wrap=True)
        self.basis = label(style="muted", wrap=True)
        self.table, self.bar, self._timing, self.errand = Figures(), TaskBar(), TaskBar(), TaskBar()
        self.table.itemSelectionChanged.connect(self._turn_to_run)
        self.confidence = slider("Least confidence", 1, 99, self._slide)
        self.confidence.setFixedWidth(200)
        self.plain = label()
        self.plain.setMinimumWidth(1)
        self.evidence = {name: ReportPanel() for name in _EXHIBITS}
        self.photos, self.studies = SideBySide(workspace), StudiesView(workspace, self.runs.ticked)
        self._parts: dict[str, QWidget] = {
            **self.evidence,
            "Photos": self.photos,
            "Studies": self.studies,
        }
        self.tabs = Tabs(self._parts)
        self.tabs.currentChanged.connect(self._fill)
        for each in self.evidence.values():
            each.picked.connect(self._look_at)
        self.report_button = button("Write a report…", self._report)
        go = button("Go on to Deploy", partial(workspace.page_wanted.emit, "Deploy"), "primary")
        self._figures = panel(column(self.table, row(self.confidence, (self.plain, 1)), spacing=4))
        top = card(self.verdict, self.basis, self.bar, self._figures, self._timing)
        left = card((self.runs, 1), self.errand, self.report_button, go, width=220)
        right = column(top, row(self.tabs.switches, None), (card(self.tabs), 1), spacing=6)
        self._content = panel(row(left, (right, 1), margin=10))
        self._empty = empty_state(
            "No runs to compare yet",
            "Train first. Runs are then scored here, on photos that they have never seen.",
            button("Go to Train", partial(workspace.page_wanted.emit, "Train"), "primary"),
        )

    @property
    def thresholds(self) -> list[float]:
        shown = self.comparison.runs if self.comparison else ()
        return [self._thresholds.get(run.id, run.threshold) for run in shown]

    def refresh(self) -> None:
        listed = [run for run in runs.listed(self.project) if run.comparable][::-1]
        self.display(self._content if listed else self._empty)
        self.runs.offer(listed)
        self._score()

    def _score(self) -> None:
        ticked = self.runs.ticked()
        self._timing.abandon()

        def work(task: Task) -> Result:
            return self._compared(
                scoring.score_runs(self.project, ticked, task.supervisor, task.progress)
            )

        self.bar.renew("Scoring", work, self._take)

    def _compared(self, trial: Evaluation) -> Result:
        """In a task's thread, which also pays for the imports and the resampling."""
        from workbench.project.compare import comparing
        from workbench.reports import comparison_items  # noqa: F401

        comparison = comparing.comparison(self.project, trial)
        if comparison is not None:
            _ = comparison.verdict, comparison.outcomes
        return trial, comparison

    def _take(self, result: Result) -> None:
        from workbench.project.compare import comparing

        self._show(result)
        trial = result[0]

        def work(task: Task) -> Result:
            return self._compared(
                comparing.measure_speeds(self.project, trial, task.supervisor, task.progress)
            )

        if comparing.unmeasured(self.project, trial):
            self._timing.start("Measuring speed", work, self._show)

    def _show(self, result: Result) -> None:
        trial, self.comparison = result
        comparison = self.comparison
        for each in (self._figures, self.basis):
            each.setVisible(comparison is not None)
        for control in (self.tabs, self.report_button):
            control.setEnabled(comparison is not None)
        if comparison is None:
            self.verdict.setText(trial.basis if trial.entries else "Tick the runs to compare.")
            return
        self.verdict.setText(comparison.verdict)
        self.basis.setText(" ".join(comparison.remarks))
        self._tabulate()
        self.table.setFixedHeight(self.table.height_for(min(len(comparison.runs), 4)))
        self.table.selectRow(min(max(self.table.currentRow(), 0), len(comparison.runs) - 1))
        self._turn_to_run()
        self._fill()

    def _tabulate(self) -> None:
        from workbench.reports.comparison_tables import overview

        if self.comparison is not None:
            self.table.present("Overview", overview(self.comparison, self.thresholds))

    @property
    def _run(self) -> int:
        return min(max(self.table.currentRow(), 0), len(self.thresholds) - 1)

    def _turn_to_run(self) -> None:
        if self.comparison is not None:
            self.confidence.blockSignals(True)
            self.confidence.setValue(round(100 * self.thresholds[self._run]))
            self.confidence.blockSignals(False)
            self._explain()
            if self.tabs.currentWidget() is self.evidence["Confusion"]:
                self._fill()

    def _slide(self) -> None:
        if self.comparison is not None:
            self._thresholds[self.comparison.runs[self._run].id] = self.confidence.value() / 100
            self._tabulate()
            self._explain()
            if any(self.tabs.currentWidget() is self._parts[name] for name in _BY_THRESHOLD):
                self._fill()

    def _explain(self) -> None:
        if self.comparison is not None:
            run, at = self.comparison.runs[self._run], self.thresholds[self._run]
            precision, recall = run.score.at(at)
            own = (
                "its own threshold"
                if abs(at - run.threshold) < 0.005
                else f"its own is {run.threshold:.0%}"
            )
            self.plain.setText(
                f"From {at:.0%} sure ({own}), run {run.id} finds {100 * recall:.0f} of 100 "
                f"objects, and {100 * precision:.0f} of 100 finds are right."
            )

    def _fill(self) -> None:
        name = list(self._parts)[self.tabs.currentIndex()]
        if name == "Studies":
            self.studies.refresh()
        elif self.comparison is not None and name == "Photos":
            self.photos.present(self.comparison, self.thresholds)
        elif self.comparison is not None:
            self.evidence[name].offer(self._makers(self.comparison, name))

    def _makers(self, comparison: "Comparison", name: str) -> dict[str, Callable[[], "ReportItem"]]:
        from workbench.reports import comparison_items

        if name == "Curves":
            classes = [
                ("All classes", None),
                *((f" {c}", n) for n, c in enumerate(comparison.classes)),
            ]
            classes = classes[:1] if len(classes) == 2 else classes
            return {
                title: partial(comparison_items.pr_curves, comparison, n) for title, n in classes
            }
        if name == "Sizes and places":
            return comparison_items.breakdowns(comparison)
        at = self.thresholds
        makers: dict[str, Callable[[], ReportItem]] = {
            "Confidence": partial(comparison_items.f1_curves, comparison, at),
            "Classes": partial(comparison_items.by_class, comparison),
            "Errors": partial(comparison_items.errors, comparison, at),
            "Confusion": partial(comparison_items.confusion, comparison, self._run, at[self._run]),
            "Per photo": partial(comparison_items.whole_photos, comparison, at),
            "Learning": partial(comparison_items.learning, comparison),
        }
        return {name: makers[name]}

    def _look_at(self, positions: list[int]) -> None:
        self.tabs.setCurrentWidget(self.photos)
        self.photos.narrow(positions)
        self.photos.setFocus()

    def _report(self) -> None:
        from workbench.reports.comparison_report import write_report

        name, comparison = self.project.folder.name, self.comparison
        suggested = self.project.folder / f"{name} comparison.html"
        if comparison and (target := dialogs.new_file(self, "Report", suggested, "HTML (*.html)")):
            self.errand.start(
                "Writing the report",
                lambda _: DRAWING.submit(write_report, comparison, name, target).result(),
                lambda _: self.workspace.said.emit(f"Wrote {target}."),
            )
