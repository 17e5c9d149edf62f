"""Which of the files that a user points at are worth a look."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path, PurePath, PurePosixPath

from workbench.domain.files import DATABASE
from workbench.imaging.decode import SUFFIXES
from workbench.imaging.problems import FileProblem, Reason

_CLUTTER = frozenset(  # not translated
    {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}
    | {"system volume information", "lost+found"}
)
_MADE_BY_A_PROJECT = frozenset({"backups", "cache", "runs", "surveys"})
_YOLO_TASK = re.compile(r"detect|segment|obb|pose|classify|(train|val|test|predict)(-seg|-cls)?")
_YOLO_CHART = re.compile(
    r"(train|val|test)_batch\d+(_labels|_pred)?\.jpg|labels_correlogram\.jpg"
    r"|confusion_matrix(_normalized)?\.png|(Box|Mask|Pose)?(F1|P|R|PR)_curve\.png"
)
_YOLO_SETTINGS = frozenset({"args.yaml", "opt.yaml"})
_YOLO_RESULTS = frozenset({"results.csv", "results.txt", "results.png", "labels.jpg"})


def is_clutter(name: str) -> bool:
    """Whether a file or folder of this name was left by an operating system."""
    return name.startswith(".") or name.lower() in _CLUTTER


def is_photo(path: PurePath) -> bool:
    return path.suffix.lower() in SUFFIXES


def walk(
    folder: Path, *, on_problem: Callable[[FileProblem], None] = lambda _: None
) -> Iterator[Path]:
    """Every file below `folder` in name order, but clutter and what programs have made.

    `on_problem` is told of each folder or link whose files are out of reach.
    """
    entered = set()

    def report(error: OSError) -> None:
        on_problem(FileProblem(str(error.filename), Reason.CANNOT_LIST, detail=str(error.strerror)))

    for parent, folders, files in os.walk(folder, onerror=report, followlinks=True):
        real = os.path.realpath(parent)
        if real in entered:  # A link has led back to a folder that was already walked.
            folders.clear()
            continue
        entered.add(real)
        here = Path(parent)
        made = _program_output(here.name, {*folders, *files}, chosen=here == folder)
        folders[:] = sorted(name for name in set(folders) - made if not is_clutter(name))
        for name in sorted(name for name in set(files) - made if not is_clutter(name)):
            try:
                (here / name).stat()
            except OSError as error:
                report(error)
            else:
                yield here / name


def without_program_output(paths: Collection[PurePosixPath]) -> set[PurePosixPath]:
    """Those of an archive's files that `walk` would give, once it was unpacked."""
    entries: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for path in paths:
        for depth, name in enumerate(path.parts):
            entries[path.parts[:depth]].add(name)
    # A zip of one folder stands for that folder.
    chosen = {(), tuple(entries[()])} if len(entries[()]) == 1 else {()}
    made = {
        folder: _program_output(folder[-1] if folder else "", names, chosen=folder in chosen)
        for folder, names in entries.items()
    }
    return {
        path
        for path in paths
        if not any(name in made[path.parts[:depth]] for depth, name in enumerate(path.parts))
    }


def _program_output(folder: str, entries: set[str], *, chosen: bool) -> set[str]:
    """Which of a folder's entries a project, `detect` or a YOLO training has made.

    Whoever has `chosen` a project itself means its photos, and likewise YOLO's `runs`.
    """
    made = set(filter(_YOLO_CHART.fullmatch, entries))
    if made or entries & _YOLO_SETTINGS:
        made |= _YOLO_SETTINGS | _YOLO_RESULTS
    if folder == "runs" and not chosen:  # Its predictions are photos with boxes painted on.
        made |= set(filter(_YOLO_TASK.fullmatch, entries))
    if "detections.csv" in entries:
        made.add("marked")
    if DATABASE in entries:
        made |= _MADE_BY_A_PROJECT if chosen else _MADE_BY_A_PROJECT | {"photos"}
    return made
