"""The selected run: whether it is good enough, and how it learned."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QImage, QShowEvent
from PySide6.QtWidgets import QWidget

from workbench.domain.i18n import tr
from workbench.domain.palette import run_colour
from workbench.evaluation.assessment import Assessment
from workbench.imaging.marking import mark
from workbench.imaging.thumbnails import thumbnail
from workbench.jobs import events
from workbench.project.assist import assessing
from workbench.project.labels import photos
from workbench.project.train import runs
from workbench.project.train.runs import Run
from workbench.ui.chart import Chart
from workbench.ui.contact_sheet import ContactSheet
from workbench.ui.image_cache import to_qt
from workbench.ui.pages.train import assessment_view
from workbench.ui.pages.train.assessment_view import AssessmentView
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import Tab, Tabs, card, column, label, panel, row
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.reports.style import ChartStyle


class RunDetails(QWidget):
    def __init__(self, workspace: Workspace, is_training: Callable[[], bool]) -> None:
        super().__init__()
        self._project, self._is_training = workspace.project, is_training
        self._run: Run | None = None
        self._previewed: int | None = None
        self._previews: dict[int, QImage] = {}
        self._colours: list[str] = []
        self.view, self.bar = AssessmentView(workspace), TaskBar()
        self.chart = Chart(tr("Learning curves"), 180)
        self.sheet = ContactSheet(tr("Validation photos"))
        self.plan = label(style="muted", wrap=True)
        self._preview_card = card(
            label(tr("What it finds on validation photos"), "muted"), (self.sheet, 1)
        )
        self._preview_card.hide()
        learning = row((card((self.chart, 1), self.plan), 2), (self._preview_card, 1))
        self.tabs = Tabs(
            [
                Tab("assessment", assessment_view.TITLE, card((self.view, 1), self.bar)),
                Tab("learning", tr("Learning"), panel(learning)),
            ]
        )
        self.setLayout(column(row(self.tabs.button_row, None), (self.tabs, 1), spacing=6))
        for signal in (workspace.changed, workspace.runs_changed):
            signal.connect(self._assess)

    def show_run(self, run: Run) -> None:
        before, self._run = self._run, run
        self.plan.setText(run.plan)
        self.chart.plot(partial(self._draw, run))
        self.tabs.buttons["assessment"].setEnabled(run.comparable)
        if not run.comparable:
            self.tabs.show_tab("learning")
        if before is None or (before.id, before.state) != (run.id, run.state):
            self.view.present(None)
            self._assess()

    def start_previews(self, run: int) -> None:
        self._previews.clear()
        self._previewed = run
        self._colours = runs.class_colours(self._project, runs.get(self._project, run))

    def show_preview(self, run: int, event: events.Detected) -> None:
        if run != self._previewed:  # Of several that train at once, the newest is shown.
            return
        details = photos.details(self._project, [event.photo])[event.photo]
        image = thumbnail(self._project.cache, details.path)
        scale = image.width / details.width
        boxes = event.boxes.scaled(scale, scale)
        self._previews[event.photo] = to_qt(mark(image, boxes, self._colours))
        self.sheet.show_images(list(self._previews.values()))
        self._preview_card.show()

    def showEvent(self, event: QShowEvent) -> None:
        self._assess()  # Labels may have changed, and mistakes been found.

    def _assess(self) -> None:
        shown, may_detect = self._run, not self._is_training()
        if shown is None or not self.isVisible():
            return

        def work(task: Task) -> Assessment | None:
            run = next((run for run in runs.listed(self._project) if run.id == shown.id), None)
            if run is None or not run.comparable:
                return None
            supervisor = task.supervisor if may_detect else None
            return assessing.assess_run(self._project, run, supervisor, task.progress)

        self.bar.restart(tr("Scoring"), work, self.view.present)

    def _draw(self, run: Run, figure: Figure, style: ChartStyle) -> None:
        from workbench.reports.charts import Curve, draw_learning

        curve = Curve(run.name, run_colour(run.id), runs.learning_curve(self._project, run.id))
        draw_learning([curve], figure, style)
