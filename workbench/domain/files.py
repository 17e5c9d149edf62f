"""Writing a file so that a kill or a full disk leaves the old one or the new, never a part."""

import os
import re
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path, PurePath
from typing import TextIO

DATABASE = "project.db"
"""What makes a folder a project."""
STAGING = ".orchard-staging"
"""The folder in which `staging.staged` writes."""

_RETRY_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.0, 1.0, 1.5)
_MAX_NAME_BYTES = 200
"""File systems allow 255. The rest is room for a number or another suffix."""
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)", re.I)


def rename(source: Path, target: Path) -> None:
    """Move a file or folder, in place of a file at `target`."""
    _retry(lambda: source.replace(target))


def remove(path: Path) -> None:
    """Delete a file, if it is there."""
    _retry(lambda: path.unlink(missing_ok=True))


def _retry(action: Callable[[], object]) -> None:
    """On Windows, a virus scanner or OneDrive holds a new file for a moment."""
    for seconds in _RETRY_SECONDS:
        with suppress(PermissionError):
            action()
            return
        time.sleep(seconds)
    action()


@contextmanager
def replacing(target: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `target` if the block ends well.

    Only a cache can do without `durable`, which waits for the bytes to reach the disk.
    """
    scratch = target.with_name(f".{uuid.uuid4().hex}.part{target.suffix}")
    try:
        yield scratch
        if durable:
            _retry(lambda: _sync_file(scratch))
        rename(scratch, target)
    except BaseException:
        with suppress(OSError):  # The first error is the one to tell.
            remove(scratch)
        raise


def _sync_file(path: Path) -> None:
    with path.open("r+b") as written:
        os.fsync(written.fileno())


def is_scratch(name: str) -> bool:
    """Whether this file or folder holds work that is not yet in its place."""
    return name == STAGING or (name.startswith(".") and ".part" in name)


def remove_stale_scratch(folder: Path) -> None:
    """Remove what a killed `replacing` has left here. One that is still at work is not so old."""
    with suppress(OSError):
        for scratch in folder.glob(".*.part*"):
            if time.time() - scratch.stat().st_mtime > 3600:
                scratch.unlink()


@contextmanager
def writing_text(target: Path) -> Iterator[TextIO]:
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
    """A user's text as a name that every system allows for a file or folder."""
    name = re.sub(r'[\x00-\x1f<>:"|?*\\/\ud800-\udfff]', "_", text).strip()
    if _DEVICE_NAME.match(name):
        name = f"_{name}"
    if len(name.encode()) > _MAX_NAME_BYTES:
        suffix = PurePath(name).suffix[:10]
        room = _MAX_NAME_BYTES - len(suffix.encode())
        name = name.encode()[:room].decode(errors="ignore") + suffix
    return name.rstrip(". ") or "_"


def unused_path(path: Path) -> Path:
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
