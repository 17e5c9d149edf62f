"""The ticked runs on the same photos: the verdict first, and then the evidence."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.agronomy.organs import measured_classes
from workbench.domain.detections import Threshold
from workbench.domain.i18n import tr
from workbench.project.assist import assessing
from workbench.project.train import runs, scoring
from workbench.project.train.scoring import Evaluation
from workbench.reports.report_item import LazyItem
from workbench.ui import dialogs
from workbench.ui.chart import CHART_THREAD
from workbench.ui.pages.compare.run_list import RunList
from workbench.ui.pages.compare.severity import SeverityView
from workbench.ui.pages.compare.side_by_side import SideBySide
from workbench.ui.pages.compare.studies import StudiesView
from workbench.ui.pages.page import Page
from workbench.ui.pages.train import assessment_view
from workbench.ui.pages.train.assessment_view import AssessmentView
from workbench.ui.report_panel import ReportPanel
from workbench.ui.report_table import ReportTable
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import (
    Tab,
    Tabs,
    button,
    card,
    column,
    empty_state,
    label,
    panel,
    row,
    slider,
)
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from workbench.evaluation.comparison import ComparedRun, Comparison

Result = tuple[Evaluation, "Comparison | None"]
_PANEL_TITLES = {
    "pr_curves": tr("Curves"),
    "f1_curves": tr("Confidence"),
    "classes": tr("Classes"),
    "sizes_and_places": tr("Sizes and places"),
    "errors": tr("Errors"),
    "confusion": tr("Confusion"),
    "per_photo": tr("Per photo"),
    "learning": tr("Learning"),
}
"""By tab id. `_offered` says what each of these tabs shows."""
_FOLLOW_THRESHOLD = ("f1_curves", "errors", "confusion", "per_photo", "photos")


class ComparePage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.changed, workspace.runs_changed)
        self.comparison: Comparison | None = None
        self._evaluation: Evaluation | None = None
        self._thresholds: dict[int, float] = {}
        """Those that the user has moved, by run. They are for looking, and are never saved."""
        self.runs = RunList(workspace)
        self.runs.ticks_changed.connect(self._score)
        self.verdict = label(style="heading", wrap=True)
        self.basis = label(style="muted", wrap=True)
        self.table, self.bar, self._speed_bar, self.report_bar = (
            ReportTable(),
            TaskBar(),
            TaskBar(),
            TaskBar(),
        )
        self.table.itemSelectionChanged.connect(self._on_run_selected)
        self.confidence = slider(tr("Least confidence"), 1, 99, self._on_threshold_moved)
        self.confidence.setFixedWidth(200)
        self.threshold_text = label()
        self.threshold_text.setMinimumWidth(1)
        self.panels = {tab: ReportPanel() for tab in _PANEL_TITLES}
        self.photos, self.studies = SideBySide(workspace), StudiesView(workspace, self.runs.ticked)
        self.assessment, self.severity = AssessmentView(workspace), SeverityView(workspace)
        self.tabs = Tabs(
            [
                Tab("assessment", assessment_view.TITLE, self.assessment),
                Tab("severity", tr("Severity"), self.severity),
                *(Tab(tab, title, self.panels[tab]) for tab, title in _PANEL_TITLES.items()),
                Tab("photos", tr("Photos"), self.photos),
                Tab("studies", tr("Studies"), self.studies),
            ]
        )
        self.tabs.currentChanged.connect(self._fill)
        self.studies.runs_wanted.connect(self._compare_only)
        for each in self.panels.values():
            each.picked.connect(self._show_photos)
        self.report_button = button(tr("Write a report…"), self._write_report)
        go = button(tr("Go on to Deploy"), partial(workspace.page_wanted.emit, "deploy"), "primary")
        self._overview = panel(
            column(self.table, row(self.confidence, (self.threshold_text, 1)), spacing=4)
        )
        top = card(self.verdict, self.basis, self.bar, self._overview, self._speed_bar)
        left = card((self.runs, 1), self.report_bar, self.report_button, go, width=220)
        right = column(top, row(self.tabs.button_row, None), (card(self.tabs), 1), spacing=6)
        self._content = panel(row(left, (right, 1), margin=10))
        self._empty = empty_state(
            tr("No runs to compare yet"),
            tr("Train first. Runs are then scored here, on photos that they have never seen."),
            button(tr("Go to Train"), partial(workspace.page_wanted.emit, "train"), "primary"),
        )

    @property
    def thresholds(self) -> list[Threshold]:
        shown = self.comparison.runs if self.comparison else ()
        return [self._thresholds.get(run.id, run.own_threshold) for run in shown]

    def refresh(self) -> None:
        listed = [run for run in runs.listed(self.project) if run.comparable][::-1]
        self.display(self._content if listed else self._empty)
        has_severity = bool(measured_classes([each.role for each in self.workspace.classes]))
        self.tabs.buttons["severity"].setVisible(has_severity)
        if self.tabs.current_id == "severity" and not has_severity:
            self.tabs.show_tab("assessment")
        self.runs.offer(listed)
        self._score()

    def _score(self) -> None:
        ticked = self.runs.ticked()
        self._speed_bar.abandon()

        def work(task: Task) -> Result:
            return self._compare(
                task, scoring.score_runs(self.project, ticked, task.supervisor, task.progress)
            )

        self.bar.restart(tr("Scoring"), work, self._show_and_measure_speed)

    def _compare(self, task: Task, evaluation: Evaluation) -> Result:
        """In a task's thread, which also pays for the imports and the resampling."""
        from workbench.project.compare import comparing
        from workbench.reports import comparison_breakdowns, comparison_items  # noqa: F401

        assessments = assessing.assess(self.project, evaluation, task.supervisor, task.progress)
        comparison = comparing.comparison(self.project, evaluation, assessments)
        if comparison is not None:
            _ = comparison.verdict, comparison.outcomes
        return evaluation, comparison

    def _show_and_measure_speed(self, result: Result) -> None:
        from workbench.project.compare import comparing

        self._show(result)
        evaluation = result[0]

        def work(task: Task) -> Result:
            return self._compare(
                task,
                comparing.measure_speeds(self.project, evaluation, task.supervisor, task.progress),
            )

        if comparing.runs_without_speed(self.project, evaluation):
            self._speed_bar.start(tr("Measuring speed"), work, self._show)

    def _show(self, result: Result) -> None:
        evaluation, self.comparison = result
        self._evaluation, comparison = result
        for each in (self._overview, self.basis):
            each.setVisible(comparison is not None)
        for control in (self.tabs, self.report_button):
            control.setEnabled(comparison is not None)
        if comparison is None:
            self.assessment.present(None)
            self.verdict.setText(
                evaluation.basis if evaluation.entries else tr("Tick the runs to compare.")
            )
            return
        self.verdict.setText(comparison.verdict)
        self.basis.setText(" ".join(comparison.remarks))
        self._fill_overview()
        self.table.setFixedHeight(self.table.height_for(min(len(comparison.runs), 4)))
        if (selected := self.table.currentRow()) < 0:
            scores = [run.score.map50 or 0 for run in comparison.runs]
            selected = scores.index(max(scores))
        self.table.selectRow(min(selected, len(comparison.runs) - 1))
        self._on_run_selected()
        self._fill()

    def _fill_overview(self) -> None:
        from workbench.reports.comparison_tables import overview

        if self.comparison is not None:
            self.table.present(tr("Overview"), overview(self.comparison, self.thresholds))

    @property
    def _run_index(self) -> int:
        return min(max(self.table.currentRow(), 0), len(self.thresholds) - 1)

    def _on_run_selected(self) -> None:
        if self.comparison is not None:
            run = self.comparison.runs[self._run_index]
            self.confidence.blockSignals(True)
            self.confidence.setValue(round(100 * self._thresholds.get(run.id, run.threshold)))
            self.confidence.blockSignals(False)
            self._explain()
            if self.tabs.current_id in ("assessment", "confusion"):
                self._fill()

    def _on_threshold_moved(self) -> None:
        if self.comparison is not None:
            run = self.comparison.runs[self._run_index]
            self._thresholds[run.id] = self.confidence.value() / 100
            if self.confidence.value() == round(100 * run.threshold):
                del self._thresholds[run.id]
            self._fill_overview()
            self._explain()
            if self.tabs.current_id in _FOLLOW_THRESHOLD:
                self._fill()

    def _explain(self) -> None:
        if self.comparison is not None:
            run, threshold = self.comparison.runs[self._run_index], self.thresholds[self._run_index]
            self.threshold_text.setText(_describe_threshold(run, threshold))

    def _fill(self) -> None:
        tab = self.tabs.current_id
        if tab == "studies":
            self.studies.refresh()
        elif self._evaluation is not None and tab == "severity":
            self.severity.present(self._evaluation)
        elif self.comparison is not None and tab == "assessment":
            self.assessment.present(self.comparison.runs[self._run_index].assessment)
        elif self.comparison is not None and tab == "photos":
            self.photos.present(self.comparison, self.thresholds)
        elif self.comparison is not None:
            self.panels[tab].offer(self._offered(self.comparison, tab))

    def _offered(self, comparison: Comparison, tab: str) -> list[LazyItem]:
        from workbench.reports import comparison_breakdowns, comparison_items

        if tab == "pr_curves":
            curves = partial(comparison_items.pr_curves, comparison)
            offered = [LazyItem("all", tr("All classes"), curves)]
            if len(comparison.classes) > 1:
                offered += [
                    LazyItem(f"class_{n}", name, partial(curves, n))
                    for n, name in enumerate(comparison.classes)
                ]
            return offered
        if tab == "sizes_and_places":
            return comparison_breakdowns.by_size_and_place(comparison)
        thresholds, run = self.thresholds, self._run_index
        makers = {
            "f1_curves": partial(comparison_items.f1_curves, comparison, thresholds),
            "classes": partial(comparison_breakdowns.by_class, comparison),
            "errors": partial(comparison_items.errors, comparison, thresholds),
            "confusion": partial(comparison_items.confusion, comparison, run, thresholds[run]),
            "per_photo": partial(comparison_items.whole_photos, comparison, thresholds),
            "learning": partial(comparison_items.learning, comparison),
        }
        return [LazyItem(tab, _PANEL_TITLES[tab], makers[tab])]

    def _compare_only(self, runs: list[int]) -> None:
        self.runs.tick_only(runs)
        self.tabs.show_tab(next(iter(_PANEL_TITLES)))

    def _show_photos(self, positions: list[int]) -> None:
        self.tabs.show_tab("photos")
        self.photos.filter(positions)
        self.photos.setFocus()

    def _write_report(self) -> None:
        name, comparison, evaluation = self.project.folder.name, self.comparison, self._evaluation
        if comparison is None or evaluation is None:
            return

        def write(target: Path, task: Task) -> None:
            from workbench.project.compare.severity import check_severity
            from workbench.reports.comparison_report import write_report

            check = check_severity(self.project, evaluation, task.supervisor, task.progress)
            CHART_THREAD.submit(write_report, comparison, name, target, check).result()

        suggested = self.project.folder / f"{name} comparison.html"
        if target := dialogs.new_file(self, tr("Report"), suggested, tr("HTML (*.html)")):
            self.report_bar.start(
                tr("Writing the report"),
                partial(write, target),
                lambda _: self.workspace.status_message.emit(tr("Wrote {file}.", file=target)),
            )


def _describe_threshold(run: ComparedRun, threshold: Threshold) -> str:
    precision, recall = run.score.at(threshold)
    values = {"run": run.id, "recall": f"{100 * recall:.0f}", "precision": f"{100 * precision:.0f}"}
    if isinstance(threshold, Sequence):
        return tr(
            "At its own threshold for each class, run {run} finds {recall} of 100 objects, "
            "and {precision} of 100 finds are right.",
            **values,
        )
    if threshold == run.threshold:
        return tr(
            "From {confidence} sure (its own threshold), run {run} finds {recall} of 100 objects, "
            "and {precision} of 100 finds are right.",
            confidence=f"{threshold:.0%}",
            **values,
        )
    return tr(
        "From {confidence} sure (its own is {own}), run {run} finds {recall} of 100 objects, "
        "and {precision} of 100 finds are right.",
        confidence=f"{threshold:.0%}",
        own=f"{run.threshold:.0%}",
        **values,
    )
