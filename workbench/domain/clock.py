"""Time that the computer spends awake, and keeping it awake.

No system clock gives that everywhere: Windows' monotonic clock counts sleep, and its Modern Standby
suspends programs while every clock runs on. So a heartbeat thread adds up the time between its
beats, and leaves out the gaps.
"""

import ctypes
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_BEAT_SECONDS = 0.25
_SUSPENDED_SECONDS = 3.0
"""A longer gap between two beats means that the process did not run."""


class _Heartbeat:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last = time.monotonic()
        self._seconds = 0.0
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()

    def read(self) -> float:
        with self._lock:
            now = time.monotonic()
            gap, self._last = now - self._last, now
            self._seconds += gap if 0 <= gap < _SUSPENDED_SECONDS else _BEAT_SECONDS
            return self._seconds

    def _beat(self) -> None:
        never = threading.Event()
        while not never.wait(_BEAT_SECONDS):
            self.read()


_HEARTBEAT = _Heartbeat()


def working_seconds() -> float:
    """Since this module was imported, without sleep and suspension."""
    return _HEARTBEAT.read()


@contextmanager
def staying_awake() -> Iterator[None]:
    """An idle computer does not go to sleep during this block. Its screen may still go dark."""
    if sys.platform == "win32":
        continuous, system_required = 0x80000000, 0x1
        set_state = ctypes.windll.kernel32.SetThreadExecutionState
        before = set_state(ctypes.c_uint(continuous | system_required))
        try:
            yield
        finally:
            set_state(ctypes.c_uint(continuous | before))
        return
    # Either program holds its lock while `cat` runs, which ends with the block or with our death.
    command = ["caffeinate", "-i", "cat"]
    if sys.platform != "darwin":
        command = ["systemd-inhibit", "--what=idle", "--who=Orchard Workbench", "cat"]
    if shutil.which(command[0]) is None:
        yield
        return
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet):
        yield
