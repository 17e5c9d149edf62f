"""Starts a worker, reads its events, and makes sure that it ends."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.jobs.events import STOP, Event, Failed, Finished, from_line
from workbench.jobs.job import Job, Message
from workbench.jobs.wire import encode_message, write_job

# The terminal's Ctrl+C must reach only the parent, which turns it into a graceful stop.
_OWN_PROCESS_GROUP: dict[str, Any]
if sys.platform == "win32":
    _OWN_PROCESS_GROUP = {
        "creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    }
else:
    # In a session of its own, Linux would ignore its low priority.
    _OWN_PROCESS_GROUP = {"process_group": 0}


class Worker:
    """A child process at work on one job. Use it in a `with` block."""

    def __init__(self, job: Job, job_file: Path) -> None:
        self.log = job_file.with_suffix(".log")
        self._folder = job_file.parent
        self._writing = threading.Lock()
        write_job(job, job_file)
        with self.log.open("wb") as log:
            # Without -P, a torch.py or a workbench/ in the user's folder would be imported.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "workbench.worker", str(job_file.resolve())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                **_OWN_PROCESS_GROUP,
            )
        assert self._process.stdin and self._process.stdout
        self._requests, self._lines = self._process.stdin, self._process.stdout

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        # A worker writes its files atomically, so there is nothing to wait for.
        self.kill()
        with self._writing, suppress(OSError):
            self._requests.close()
        self._process.wait()
        self._lines.close()

    @property
    def pid(self) -> int:
        return self._process.pid

    def events(self) -> Iterator[Event]:
        """Each event as it comes, `Finished` last. A failure or a death raises `UserError`."""
        for line in self._lines:
            event = from_line(line)
            if isinstance(event, Failed):
                raise UserError(event.message)
            if event is not None:
                yield event
            if isinstance(event, Finished):
                return
        raise UserError(
            tr(
                "The worker ended before it was done (exit status {status}): it was killed, "
                "crashed or ran out of memory; what it had saved is kept, so see {log} and "
                "try again.",
                status=self._process.wait(),
                log=self.log,
            )
        )

    def stop(self) -> None:
        """Ask the worker to keep what it has and finish. Any thread may call this, at any time."""
        self._write_line(STOP)

    def send(self, request: Message) -> None:
        self._write_line(encode_message(request, self._folder))

    def _write_line(self, line: str) -> None:
        with self._writing, suppress(OSError, ValueError):  # It may have ended already.
            self._requests.write(f"{line}\n".encode())
            self._requests.flush()

    def kill(self) -> None:
        self._process.kill()
