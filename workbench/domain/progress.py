"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Takes the share that is done, from 0 to 1, and what is going on. It may raise `Cancelled`."""


def no_progress(share: float, text: str) -> None:
    """The `Progress` of work that nobody is waiting for."""
