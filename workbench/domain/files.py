"""Writing a file so that a kill or a full disk leaves the old one or the new, never a part."""

import os
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import TextIO

DATABASE = "project.db"
"""What makes a folder a project."""


@contextmanager
def replacing(target: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `target` if the block ends well.

    Only a cache can do without `durable`, which waits for the bytes to reach the disk.
    """
    scratch = target.with_name(f".{uuid.uuid4().hex}.part{target.suffix}")
    try:
        yield scratch
        if durable:
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def sweep(folder: Path) -> None:
    """Remove what a killed `replacing` has left here. One that is still at work is not so old."""
    with suppress(OSError):
        for scratch in folder.glob(".*.part*"):
            if time.time() - scratch.stat().st_mtime > 3600:
                scratch.unlink()


@contextmanager
def text_file(target: Path) -> Iterator[TextIO]:
    """Like `replacing`, opened for UTF-8. A name on Linux may hold bytes that are no text."""
    with (
        replacing(target) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


def write_cached(target: Path, content: bytes) -> None:
    """Write to `cache/KIND/NAME`. A project on a full or read-only disk does without."""
    with suppress(OSError):
        for folder in (target.parent.parent, target.parent):  # Never a project that has moved away.
            folder.mkdir(exist_ok=True)
        with replacing(target, durable=False) as scratch:
            scratch.write_bytes(content)


def file_name(text: str) -> str:
    """A user's text without what some system forbids in a file's name."""
    return re.sub(r'[\x00-\x1f<>:"|?*\\/]', "_", text).strip()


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
