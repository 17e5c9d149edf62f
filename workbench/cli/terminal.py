"""Printing that outlasts a closed or full stream, progress, and Ctrl+C as a graceful stop."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from workbench.domain.i18n import tr
from workbench.domain.progress import Progress

CommandOutput = tuple[str, dict[str, Any]]
"""What a command prints: for people, and with `--json`."""


def open_closed_streams() -> None:
    """Open the null device for each standard stream that was closed when Python started.

    Otherwise the next file to be opened would get its descriptor, and what native code prints.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)  # The lowest that is free.
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, encoding="utf-8", closefd=False))


def write(stream: TextIO, text: str) -> OSError | None:
    """Write and flush. A stream that fails is sent to the null device, and the error returned."""
    encoding = stream.encoding or "utf-8"  # A Windows pipe lacks most letters.
    try:
        if text:
            stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except OSError as error:
        null = os.open(os.devnull, os.O_WRONLY)
        os.dup2(null, stream.fileno())
        os.close(null)
        return error
    return None


def print_to_stderr(text: str) -> None:
    write(sys.stderr, f"\r\033[K{text}\n" if sys.stderr.isatty() else f"{text}\n")


@contextmanager
def progress_line() -> Iterator[Progress]:
    """One line that rewrites itself on a terminal; a line every few seconds in a log."""
    live = sys.stderr.isatty()
    due = 0.0

    def show(share: float, text: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + (0.1 if live else 5)
            line = f"{share:4.0%} {text}"
            write(sys.stderr, f"\r\033[K{line}" if live else f"{line}\n")

    try:
        yield show
    finally:
        if live:
            write(sys.stderr, "\r\033[K")


@contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    """A plain `kill` interrupts as Ctrl+C does, so that unfinished files are cleared away."""
    if threading.current_thread() is not threading.main_thread():  # It alone may handle signals.
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def stop_on_first_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl+C calls `stop`, and the second ends the command at once."""

    def interrupted(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        print_to_stderr(
            tr("Stopping, and keeping the best weights. Press Ctrl+C again to quit at once.")
        )
        stop()

    before = signal.signal(signal.SIGINT, interrupted)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
