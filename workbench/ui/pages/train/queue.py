"""Trainings, one after the other, each followed by its test score."""

from collections import deque
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal

from workbench.domain.clock import working_seconds
from workbench.jobs import events
from workbench.project.compare import ranking, studies
from workbench.project.compare.studies import Study
from workbench.project.train import scoring, training
from workbench.project.train.planning import Request
from workbench.project.train.runs import Run
from workbench.project.train.training import Listener
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.workspace import Workspace

Work = Callable[[Task, Listener], list[Run]]


class Queue(TaskBar):
    heard = Signal(int, object)
    """A run's id, and one of its events."""
    trained = Signal(object)
    """The usable runs that one request made, the recommended one first."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Stop", precious=True)
        self._workspace, self._project = workspace, workspace.project
        self.waiting: deque[Work] = deque()
        self.ended.connect(self._next)
        workspace.study_wanted.connect(self._add_study)

    def add(self, request: Request) -> None:
        def work(task: Task, listen: Listener) -> list[Run]:
            return training.train(
                self._project, request, task.supervisor, listen, working_seconds(), task.progress
            )

        self._append(work)

    def _add_study(self, study: Study) -> None:
        self._append(
            lambda task, listen: studies.train_study(
                self._project, study, task.supervisor, listen, task.progress
            )
        )

    def resume(self, run: int) -> None:
        self._append(
            lambda task, listen: [training.resume(self._project, run, task.supervisor, listen)]
        )

    def stop(self) -> None:
        self.waiting.clear()
        super().stop()

    def _append(self, work: Work) -> None:
        self.waiting.append(work)
        self._next()

    def _next(self) -> None:
        if self.waiting and not self.busy:
            self.start(
                "Getting ready",
                partial(self._do, self.waiting.popleft()),
                self.trained.emit,
                self._relay,
            )
        self._workspace.runs_changed.emit()

    def _do(self, work: Work, task: Task) -> list[Run]:
        made = work(task, lambda run, event: task.told.emit((run, event)))
        for run in made:
            if run.usable and not task.supervisor.stopping:
                scoring.evaluate(self._project, run.id, task.supervisor, task.progress)
        return list(ranking.rank(self._project, made).runs) if made[1:] else made

    def _relay(self, news: tuple[int, events.Event]) -> None:
        run, event = news
        if isinstance(event, events.Progressed):
            after = f" ({len(self.waiting)} more waiting)" if self.waiting else ""
            self.show_progress(event.share, f"Run {run}{after}: {event.text.lower()}")
        else:
            self.heard.emit(run, event)
