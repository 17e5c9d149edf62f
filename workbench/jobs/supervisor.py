"""One Stop for work that takes several workers, in turn or at once."""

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
        self._workers: list[Worker] = []

    def run_job(self, job: Job, job_file: Path | None = None) -> Generator[Event]:
        """Without a `job_file` the job gets a folder of its own, outside the project.

        So two windows never share one, and a read-only project can still be scored and exported.
        """
        with ExitStack() as cleanup:
            if job_file is None:
                job_file = Path(tempfile.mkdtemp(prefix="orchard-"), "job.json")
                cleanup.callback(shutil.rmtree, job_file.parent, ignore_errors=True)
            with Worker(job, job_file) as worker:
                self._workers.append(worker)
                if self._killed:
                    worker.kill()
                elif self.stopping:
                    worker.stop()
                try:
                    yield from worker.events()
                except UserError:
                    if not self._killed:
                        cleanup.pop_all()  # The message may send the user to the log.
                    raise
                finally:
                    self._workers.remove(worker)

    def send(self, request: Message) -> None:
        """For a worker that stays, once it has said that it has started."""
        for worker in self._workers.copy():
            worker.send(request)

    def stop(self) -> None:
        self.stopping = True
        for worker in self._workers.copy():
            worker.stop()

    def kill(self) -> None:
        self.stopping = self._killed = True
        for worker in self._workers.copy():
            worker.kill()
