"""Writing many files to a user's folder, so that all of them arrive or none."""

import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from workbench.domain.errors import UserError
from workbench.domain.files import STAGING, remove, rename, replacing
from workbench.domain.i18n import tr

_NEW, _OLD, _JOURNAL, _LOCK = "new", "old", "journal.json", "lock"


@contextmanager
def staged(out: Path, *, obsolete: Collection[str] = ()) -> Iterator[Path]:
    """Yield an empty folder, whose contents join those of `out` if the block ends well.

    Its files take the places of those with the same paths, and the `obsolete` files below `out`
    go. If anything fails, `out` stays as it was. After a kill, `recover` makes it so.
    """
    created = [folder for folder in (out, *out.parents) if not folder.exists()]
    try:
        with _locked(out) as staging:
            (staging / _NEW).mkdir()
            yield staging / _NEW
            _commit(out, obsolete)
    except BaseException:
        with suppress(OSError):  # Only an empty folder can be removed.
            for folder in created:
                folder.rmdir()
        raise


def recover(out: Path) -> None:
    """Take back what a killed `staged` left in `out`."""
    if (out / STAGING).is_dir():
        with _locked(out):
            pass


@contextmanager
def _locked(out: Path) -> Iterator[Path]:
    """The staging folder, empty and for this process alone. It is removed afterwards."""
    staging = out / STAGING
    staging.mkdir(parents=True, exist_ok=True)
    lock = FileLock(staging / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise UserError(
            tr("Another job is writing to {folder}; wait for it to end.", folder=out)
        ) from None
    try:
        _roll_back(out)
        try:
            yield staging
        finally:
            _roll_back(out)
    finally:
        lock.release()
        with suppress(OSError):  # If the roll-back failed, the folder holds the user's old files.
            remove(staging / _LOCK)
            staging.rmdir()


def _commit(out: Path, obsolete: Collection[str]) -> None:
    """The journal lists the moves before any is made. Its removal makes them final."""
    staging = out / STAGING
    arriving = [path.as_posix() for path in _arrivals(staging / _NEW, out, Path())]
    leaving = [name for name in dict.fromkeys([*obsolete, *arriving]) if (out / name).is_file()]
    with replacing(staging / _JOURNAL) as scratch:
        scratch.write_text(json.dumps([leaving, arriving]), encoding="utf-8")
    (staging / _OLD).mkdir()
    for number, name in enumerate(leaving):
        rename(out / name, staging / _OLD / str(number))
    for name in arriving:
        rename(staging / _NEW / name, out / name)
    remove(staging / _JOURNAL)


def _arrivals(new: Path, out: Path, below: Path) -> Iterator[Path]:
    """The fewest moves: a folder that `out` lacks goes in one piece."""
    for entry in sorted((new / below).iterdir()):
        if entry.is_dir() and (out / below / entry.name).is_dir():
            yield from _arrivals(new, out, below / entry.name)
        else:
            yield below / entry.name


def _roll_back(out: Path) -> None:
    """Undo the moves of an unfinished commit, and empty the staging folder."""
    staging = out / STAGING
    if (staging / _JOURNAL).exists():
        leaving, arriving = json.loads((staging / _JOURNAL).read_bytes())
        for name in arriving:
            if (out / name).exists() and not (staging / _NEW / name).exists():
                rename(out / name, staging / _NEW / name)
        for number, name in enumerate(leaving):
            if (staging / _OLD / str(number)).exists():
                rename(staging / _OLD / str(number), out / name)
        remove(staging / _JOURNAL)
    for entry in staging.iterdir():
        if entry.is_dir():
            shutil.rmtree(entry)
        elif entry.name != _LOCK:
            remove(entry)
