"""One Stop for work that takes several workers in turn."""

import shutil
import tempfile
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path

from workbench.domain.errors import UserError
from workbench.jobs.events import Event
from workbench.jobs.job import Job, Message
from workbench.jobs.process import Worker


class Supervisor:
    """`stop` and `kill` may be called from any thread, before, during or after a job."""

    def __init__(self) -> None:
        self.stopping = self._killed = False
        self._worker: Worker | None = None

    def run_job(self, job: Job, job_file: Path | None = None) -> Generator[Event]:
        """Without a `job_file` the job gets a folder of its own, outside the project.

        So two windows never share one, and a read-only project can still be scored and exported.
        """
        with ExitStack() as cleanup:
            if job_file is None:
                job_file = Path(tempfile.mkdtemp(prefix="orchard-"), "job.json")
                cleanup.callback(shutil.rmtree, job_file.parent, ignore_errors=True)
            with Worker(job, job_file) as self._worker:
                if self._killed:
                    self._worker.kill()
                elif self.stopping:
                    self._worker.stop()
                try:
                    yield from self._worker.events()
                except UserError:
                    if not self._killed:
                        cleanup.pop_all()  # The message may send the user to the log.
                    raise

    def send(self, request: Message) -> None:
        """For a worker that stays, once it has said that it has started."""
        if self._worker is not None:
            self._worker.send(request)

    def stop(self) -> None:
        self.stopping = True
        if self._worker is not None:
            self._worker.stop()

    def kill(self) -> None:
        self.stopping = self._killed = True
        if self._worker is not None:
            self._worker.kill()
