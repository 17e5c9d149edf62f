"""Progress on stderr, and Ctrl+C as a polite stop."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from workbench.domain.progress import Progress

Outcome = tuple[str, dict[str, Any]]
"""What a command prints: for people, and with `--json`."""


def say(text: str) -> None:
    print(f"\r\033[K{text}" if sys.stderr.isatty() else text, file=sys.stderr, flush=True)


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
            print(
                f"\r\033[K{line}" if live else line,
                end="" if live else "\n",
                file=sys.stderr,
                flush=True,
            )

    try:
        yield show
    finally:
        if live:
            print("\r\033[K", end="", file=sys.stderr, flush=True)


@contextmanager
def stopping_politely(stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl+C calls `stop`, and the second ends the command at once."""

    def interrupted(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        say("Stopping, and keeping the best weights. Press Ctrl+C again to quit at once.")
        stop()

    before = signal.signal(signal.SIGINT, interrupted)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
