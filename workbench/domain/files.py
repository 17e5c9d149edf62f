"""Writing a file so that a kill or a full disk leaves the old one or the new, never a part."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path


@contextmanager
def replacing(target: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `target` if the block ends well.

    Only a cache can do without `durable`, which waits for the bytes to reach the disk.
    """
    scratch = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        if durable:
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_cached(target: Path, content: bytes) -> None:
    """Write to `cache/KIND/NAME`. A project on a full or read-only disk does without."""
    with suppress(OSError):
        for folder in (target.parent.parent, target.parent):  # Never a project that has moved away.
            folder.mkdir(exist_ok=True)
        with replacing(target, durable=False) as scratch:
            scratch.write_bytes(content)


def unused(path: Path) -> Path:
    """`path`, or the same with a number after it if that is taken."""
    numbered = (path.with_name(f"{path.name} {number}") for number in count(2))
    return next(each for each in chain([path], numbered) if not each.exists())


def sync_folder(folder: Path) -> None:
    """Make new names in `folder` outlast a power cut. Windows journals them by itself."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
