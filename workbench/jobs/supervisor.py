"""One Stop for work that takes several workers in turn."""

from collections.abc import Generator
from pathlib import Path

from workbench.jobs.events import Event
from workbench.jobs.job import Job, Message
from workbench.jobs.process import Worker


class Supervisor:
    """`stop` and `kill` may be called from any thread, before, during or after a job."""

    def __init__(self) -> None:
        self.stopping = self._killed = False
        self._worker: Worker | None = None

    def events(self, job: Job, job_file: Path) -> Generator[Event]:
        with Worker(job, job_file) as self._worker:
            if self._killed:
                self._worker.kill()
            elif self.stopping:
                self._worker.stop()
            yield from self._worker.events()

    def ask(self, request: Message) -> None:
        """For a worker that stays, once it has said that it has started."""
        if self._worker is not None:
            self._worker.ask(request)

    def stop(self) -> None:
        self.stopping = True
        if self._worker is not None:
            self._worker.stop()

    def kill(self) -> None:
        self.stopping = self._killed = True
        if self._worker is not None:
            self._worker.kill()
