"""Gives each training a GPU of its own, where a computer has several."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from filelock import FileLock

from workbench.project.train import pretrained


@contextmanager
def claim(gpus: Sequence[int]) -> Iterator[int]:
    """The first that no training of this user has, in any window or command; else the first."""
    with ExitStack() as held:
        for gpu in gpus if len(gpus) > 1 else ():
            try:
                held.enter_context(
                    FileLock(pretrained.cache_folder() / f"gpu {gpu}.lock", timeout=0)
                )
            except OSError:  # A timeout is one too.
                continue
            yield gpu
            return
        yield 0
