"""One button, and the curves as they grow."""

import time
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox

from workbench.api import discovery
from workbench.domain.palette import run_colour
from workbench.domain.photo import Status
from workbench.domain.words import counted, duration, points
from workbench.jobs import events
from workbench.project import photos, runs, scoring, training
from workbench.project.runs import Run
from workbench.ui.chart import Chart
from workbench.ui.pages.page import Page
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import Notice, Table, button, card, column, label, panel, row
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.reports.look import Look


class TrainPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.changed, workspace.runs_changed)
        self.minutes = QDoubleSpinBox(minimum=0.1, maximum=10_000, decimals=1, suffix=" minutes")
        self.minutes.setValue(training.DEFAULT_MINUTES)
        self.train_button = button("Train", self._train, "primary")
        self.detectors = {
            name: QCheckBox(d.title) for name, d in discovery.detectors().loaded.items()
        }
        for box in self.detectors.values():
            box.setChecked(True)
        self.waiting = Notice(button("Mark them done", self._include_waiting))
        self.bar = TaskBar("Stop", precious=True)
        self.bar.ended.connect(workspace.runs_changed)
        self.chart, self.table = Chart("Learning curves"), Table()
        top = card(
            row(
                label("I can wait"), self.minutes, self.train_button, None, *self.detectors.values()
            ),
            self.bar,
        )
        self.display(
            panel(
                column(top, self.waiting, (card(self.chart), 3), (card(self.table), 2), margin=12)
            )
        )

    def refresh(self) -> None:
        waiting = len(photos.boxed_but_not_done(self.project))
        self.waiting.say(
            f"Left out, having boxes but not being done: {counted(waiting, 'photo')}."
            * bool(waiting)
        )
        self.train_button.setEnabled(not self.bar.busy)
        listed = runs.listed(self.project)[::-1]
        self.table.fill(
            ["Run", "State", "Time", "Validation mAP50", "Test mAP50"],
            [
                [
                    r.name,
                    r.state,
                    duration(r.seconds or 0),
                    points(r.val_map50),
                    points(r.test_map50),
                ]
                for r in listed
            ],
            [run_colour(run.id) for run in listed],
        )
        self.chart.plot(partial(self._draw, listed[:4]))

    def _draw(self, shown: list[Run], figure: "Figure", look: "Look") -> None:
        from workbench.reports.charts import Curve, draw_learning

        curves = []
        for run in shown:
            done = runs.epochs(self.project, run.id)
            series = [e.epoch for e in done], [e.loss for e in done], [e.map50 for e in done]
            curves.append(Curve(run.name, run_colour(run.id), *series))
        draw_learning(figure, curves, look)

    def _include_waiting(self) -> None:
        self.workspace.edit(photos.mark, photos.boxed_but_not_done(self.project), Status.DONE)

    def _train(self) -> None:
        ticked = tuple(name for name, box in self.detectors.items() if box.isChecked())
        request, started = training.Request(ticked, self.minutes.value()), time.time()

        def work(task: Task) -> None:
            made = training.train(
                self.project, request, task.supervisor, lambda _, e: task.told.emit(e), started
            )
            for run in made:
                if run.usable and not task.supervisor.stopping:
                    scoring.evaluate(self.project, run.id, task.supervisor, task.progress)

        self.bar.start("Getting ready", work, heard=self._hear)
        self.refresh()

    def _hear(self, event: events.Event) -> None:
        if isinstance(event, events.Progressed):
            self.bar.show_progress(event.share, event.text)
        else:
            self.workspace.runs_changed.emit()
