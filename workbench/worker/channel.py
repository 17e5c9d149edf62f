"""The worker's ends of the pipes: events out, requests in."""

import os
import sys
import threading
import time

from workbench.jobs.events import STOP, Event, to_line

_GRACE_SECONDS = 5


class Channel:
    """Takes stdin and stdout for itself, so make it before any library is loaded."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        # Native code prints to descriptor 1 directly, so replacing sys.stdout would not do.
        self._events = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        # On Windows, loading a library hangs while another thread waits on descriptor 0.
        self._requests = os.fdopen(os.dup(0), "rb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        threading.Thread(target=self._listen, daemon=True).start()

    def emit(self, event: Event) -> None:
        try:
            self._events.write(to_line(event).encode())
            self._events.flush()
        except OSError:
            self.stop.set()  # Nobody is listening any more.

    def _listen(self) -> None:
        for line in self._requests:
            if line.strip() == STOP.encode():
                self.stop.set()
        # The parent is gone. Give the job a moment to save what it has, but never outlive that.
        self.stop.set()
        time.sleep(_GRACE_SECONDS)
        os._exit(1)
