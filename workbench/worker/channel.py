"""The worker's ends of the pipes: events out, requests in."""

import os
import signal
import sys
import threading
import time
from pathlib import Path
from queue import SimpleQueue

from workbench.jobs.events import STOP, Detected, Event, Progressed, Validated, to_line

_GRACE_SECONDS = 5


class Channel:
    """Takes stdin and stdout for itself, so make it before any library is loaded."""

    def __init__(self, events_file: Path | None = None, *, silent: bool = False) -> None:
        """With an `events_file` there is no parent: events are also kept there; Ctrl+C stops.

        A `silent` one leaves the reporting to another process.
        """
        self.stop = threading.Event()
        self.lines: SimpleQueue[bytes] = SimpleQueue()
        """The other requests. A stop puts an empty one here, to wake whoever waits."""
        self._events_file, self._silent = events_file, silent
        # Native code prints to descriptor 1 directly, so replacing sys.stdout would not do.
        self._events = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        if events_file is not None:
            signal.signal(signal.SIGINT, lambda *_: self.stop.set())
            return
        # On Windows, loading a library hangs while another thread waits on descriptor 0.
        self._requests = os.fdopen(os.dup(0), "rb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        threading.Thread(target=self._listen, daemon=True).start()

    def emit(self, event: Event) -> None:
        if self._silent:
            return
        if self._events_file is not None and isinstance(event, Validated):
            return  # There is no project here to store it.
        if self._events_file is not None and not isinstance(event, Progressed | Detected):
            with self._events_file.open("a", encoding="utf-8") as file:
                file.write(to_line(event))
        try:
            self._events.write(to_line(event).encode())
            self._events.flush()
        except OSError:
            if self._events_file is None:
                self.stop.set()  # Nobody is listening any more.

    def _listen(self) -> None:
        for line in self._requests:
            if line.strip() == STOP.encode():
                self.stop.set()
                line = b""
            self.lines.put(line)
        # The parent is gone. Give the job a moment to save what it has, but never outlive that.
        self.stop.set()
        self.lines.put(b"")
        time.sleep(_GRACE_SECONDS)
        os._exit(1)
