"""Proposes outlines for as long as the window is open, first on the photos that she is at."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from workbench.domain.errors import Cancelled
from workbench.domain.i18n import tr, tr_n
from workbench.domain.progress import Progress
from workbench.jobs.supervisor import Supervisor
from workbench.project.labels import outlines
from workbench.project.store.folder import NotSaved, Project
from workbench.project.train import outlining, runs

_POLL_SECONDS = 0.2
_RECHECK_SECONDS = 3
_IDLE_SECONDS = 180
"""The worker then ends and frees its memory. It takes some seconds to start again."""


@dataclass(frozen=True)
class Update:
    text: str
    """Empty when there is nothing to do."""
    share: float = 0.0
    photo: int | None = None
    """One that has just got proposals."""


class BackgroundOutlining:
    """`serve` runs in a thread of its own, and any thread may call `wake`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._first: Sequence[int] = ()
        self._woken = threading.Event()
        self._report = outlining.Report()

    def wake(self, first: Sequence[int] | None = None) -> None:
        """The labels have changed, or these photos should come `first`."""
        self._first = self._first if first is None else first
        self._woken.set()

    def serve(
        self, supervisor: Supervisor, progress: Progress, send: Callable[[Update], object]
    ) -> None:
        """Until the supervisor stops."""
        while True:
            try:
                self._outline_while_there_is_work(supervisor, progress, send)
            except NotSaved as error:
                send(Update(str(error)))
                self._sleep(supervisor, _IDLE_SECONDS, until_woken=False)

    def _outline_while_there_is_work(
        self, supervisor: Supervisor, progress: Progress, send: Callable[[Update], object]
    ) -> None:
        outliner, photo, done = None, None, 0
        with ExitStack() as worker:
            while True:
                self._woken.clear()
                missing = self._missing()
                left = sum(missing.values())
                if not left:
                    send(Update(self._idle_text(), photo=photo))
                    photo, done = None, 0
                    if not self._sleep(supervisor, _IDLE_SECONDS):
                        return
                elif runs.any_training(self._project):
                    worker.close()
                    send(Update(tr("Waiting for the training to end."), photo=photo))
                    self._sleep(supervisor, _RECHECK_SECONDS)
                    return
                elif outliner is None:
                    outliner = worker.enter_context(
                        outlining.start_outliner(
                            self._project, supervisor, progress, self._report, background=True
                        )
                    )
                else:
                    send(Update(outlining.progress_text(left), done / (done + left), photo))
                    photo = next(each for each in (*self._first, *missing) if each in missing)
                    done += outliner.outline_next_boxes(photo)

    def _missing(self) -> dict[int, int]:
        counts = outlines.count_missing(self._project).items()
        return {photo: count for photo, count in counts if photo not in self._report.unreadable}

    def _idle_text(self) -> str:
        if not self._report.unreadable:
            return ""
        return tr_n(
            "{count} photo could not be read, and got no outlines.",
            "{count} photos could not be read, and got no outlines.",
            len(self._report.unreadable),
        )

    def _sleep(self, supervisor: Supervisor, seconds: float, *, until_woken: bool = True) -> bool:
        """Whether it was woken."""
        signal = self._woken if until_woken else threading.Event()
        end = time.monotonic() + seconds
        while not supervisor.stopping:
            if signal.wait(_POLL_SECONDS) or time.monotonic() >= end:
                return signal.is_set()
        raise Cancelled
