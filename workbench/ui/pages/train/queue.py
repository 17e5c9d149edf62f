"""Trainings, one after the other on each GPU, each followed by its test score."""

from collections import deque
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal

from workbench.domain.clock import working_seconds
from workbench.domain.i18n import tr, tr_n
from workbench.jobs import events
from workbench.project.compare import recommending, studies
from workbench.project.compare.recommending import Recommendation
from workbench.project.compare.studies import Study
from workbench.project.train import scoring, training
from workbench.project.train.planning import Request
from workbench.project.train.runs import Run
from workbench.project.train.training import Listener
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import column
from workbench.ui.workspace import Workspace

Work = Callable[[Task, Listener], list[Run]]


class TrainingQueue(TaskBar):
    event_received = Signal(int, object)
    """A run's id, and one of its events."""
    trained = Signal(object)
    """The `Recommendation` after one request, or None if it made no usable run."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(tr("Stop"), ask_before_closing=True)
        self._workspace, self._project = workspace, workspace.project
        self.waiting: deque[tuple[Work, bool]] = deque()
        """Each with whether it takes all GPUs, as a study does."""
        self.further_bars = column()
        """For the page to show: one for each GPU but the first, once a run has told of them."""
        self._bars: list[TaskBar] = [self]
        self._all_taken = False
        self.ended.connect(self._start_next)
        workspace.study_wanted.connect(self._add_study)

    def add(self, request: Request) -> None:
        def work(task: Task, listen: Listener) -> list[Run]:
            started = working_seconds()
            informed = recommending.with_winner(self._project, request)
            return training.train(
                self._project, informed, task.supervisor, listen, started, task.progress
            )

        self._append(work)

    def _add_study(self, study: Study) -> None:
        self._append(
            lambda task, listen: studies.train_study(
                self._project, study, task.supervisor, listen, task.progress
            ),
            takes_all=True,
        )

    def resume(self, run: int) -> None:
        self._append(
            lambda task, listen: [training.resume(self._project, run, task.supervisor, listen)]
        )

    @property
    def any_busy(self) -> bool:
        return any(bar.busy for bar in self._bars)

    def stop(self) -> None:
        self.waiting.clear()
        super().stop()

    def _append(self, work: Work, *, takes_all: bool = False) -> None:
        self.waiting.append((work, takes_all))
        self._start_next()

    def _start_next(self) -> None:
        for bar in (bar for bar in self._bars if not bar.busy):
            if not self.waiting or (self.any_busy and (self._all_taken or self.waiting[0][1])):
                break
            work, self._all_taken = self.waiting.popleft()
            bar.start(
                tr("Getting ready"),
                partial(self._train_and_score, work),
                self.trained.emit,
                partial(self._relay, bar),
            )
        self._workspace.runs_changed.emit()

    def _add_bar(self) -> None:
        bar = TaskBar(tr("Stop"), ask_before_closing=True)
        bar.stop_button.clicked.connect(lambda: self.waiting.clear())
        bar.ended.connect(self._start_next)
        self._bars.append(bar)
        self.further_bars.addWidget(bar)
        self._start_next()

    def _train_and_score(self, work: Work, task: Task) -> Recommendation | None:
        new_runs = work(task, lambda run, event: task.message_sent.emit((run, event)))
        for run in new_runs:
            if run.usable and not task.supervisor.stopping:
                scoring.evaluate(self._project, run.id, task.supervisor, task.progress)
        return recommending.recommend(self._project, new_runs)

    def _relay(self, bar: TaskBar, message: tuple[int, events.Event]) -> None:
        run, event = message
        while isinstance(event, events.Started) and len(self._bars) < len(event.gpus):
            self._add_bar()
        if isinstance(event, events.Progressed):
            bar.show_progress(event.share, self._progress_text(run, event.text))
        else:
            self.event_received.emit(run, event)

    def _progress_text(self, run: int, progress: str) -> str:
        if not self.waiting:
            return tr("Run {run}: {progress}", run=run, progress=progress)
        return tr_n(
            "Run {run} ({count} more waiting): {progress}",
            "Run {run} ({count} more waiting): {progress}",
            len(self.waiting),
            run=run,
            progress=progress,
        )
