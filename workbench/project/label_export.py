"""Writes the project's photos and labels in another tool's format. It overwrites nothing."""

import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from sqlalchemy import select

from workbench.api import discovery
from workbench.api.discovery import Plugins
from workbench.api.format import Format, Outgoing
from workbench.domain.errors import UserError
from workbench.domain.files import file_name
from workbench.domain.parallel import ahead
from workbench.domain.photo import Split, Status
from workbench.domain.progress import Progress, unwatched
from workbench.domain.words import counted
from workbench.imaging.portable import portable, portable_name
from workbench.project import classes
from workbench.project.folder import Project
from workbench.project.importing.sides import UNFINISHED
from workbench.project.snapshots import boxes_by_photo
from workbench.project.splitting import DONE, LEFT_OUT, settle
from workbench_db.tables import photos


@dataclass(frozen=True)
class Report:
    photos: int
    boxes: int
    folder: str
    problems: Sequence[str] = ()

    @property
    def summary(self) -> str:
        written = f"{counted(self.photos, 'photo')} and {counted(self.boxes, 'box')}"
        return f"Wrote {written} to {self.folder}."


def formats() -> Plugins[Format]:
    """Those that can write."""
    found = discovery.formats()
    return replace(found, loaded={name: each for name, each in found.loaded.items() if each.write})


def export(project: Project, out: Path, format: str, progress: Progress = unwatched) -> Report:
    formats().named(format)
    settle(project)
    with project.reading() as db:
        listed = classes.read(db)
        rows = db.execute(select(photos).where(~photos.c.removed).order_by(photos.c.sort_key)).all()
        drawn = boxes_by_photo(db, [row.id for row in rows], [each.id for each in listed])
        leaking = db.scalars(select(photos.c.name).where(DONE, LEFT_OUT)).all()
    outgoing, files = [], {}
    problems = [
        f"{name} is related to a validation or test photo. It is left out of training here, but "
        "exported on its side; remove it before training elsewhere."
        for name in leaking
    ]
    unique = unique_names([PurePosixPath(row.name) for row in rows])
    for row, boxes, (name, path) in zip(rows, drawn, unique, strict=True):
        files[name] = project.photos / row.file
        if not files[name].is_file():
            problems.append(f"{row.name} is missing from the project; import it again.")
            continue
        status = Status(row.status)
        if status == Status.IN_PROGRESS and not len(boxes):
            status = Status.UNLABELLED  # An empty label file would call it healthy.
        side = row.split or (Split.TRAIN if status == Status.DONE else None)
        outgoing.append(
            Outgoing(name, path, row.width, row.height, boxes, status, side and Split(side))
        )
    if not outgoing:
        raise UserError("The project has no photos to export; import some first.")

    def content(photo: Outgoing) -> bytes:
        return portable(files[photo.name], photo.name)

    report = write(out, format, outgoing, [each.name for each in listed], content, progress)
    return replace(report, problems=problems)


def write(
    out: Path,
    format: str,
    outgoing: Sequence[Outgoing],
    names: Sequence[str],
    content: Callable[[Outgoing], bytes],
    progress: Progress,
) -> Report:
    """All of the files, or none: half a set of labels would make sick photos look healthy."""
    writer = formats().named(format).write
    assert writer is not None
    files = dict(writer(outgoing, names))
    files["classes.txt"] = "".join(f"{name}\n" for name in names)
    unfinished = [
        path
        for path, each in files.items()
        if isinstance(each, Outgoing) and each.status == Status.IN_PROGRESS
    ]
    if unfinished:
        files[UNFINISHED] = "".join(f"{path}\n" for path in unfinished)
    if taken := next((path for path in files if (out / path).exists()), None):
        raise UserError(f"{out / taken} is already there; export to a new folder.")

    def encoded(each: str | Outgoing) -> bytes:
        return each.encode() if isinstance(each, str) else content(each)

    out.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix=".", dir=out) as hidden,
        closing(ahead(encoded, files.values())) as contents,
    ):
        for done, data in enumerate(contents):
            progress(done / len(files), "Writing photos and labels")
            Path(hidden, str(done)).write_bytes(data)
        for folder in {(out / path).parent for path in files}:
            folder.mkdir(parents=True, exist_ok=True)
        for done, path in enumerate(files):
            Path(hidden, str(done)).rename(out / path)
    return Report(len(outgoing), sum(len(photo.boxes.objects) for photo in outgoing), str(out))


def unique_names(names: Sequence[PurePosixPath]) -> list[tuple[PurePosixPath, PurePosixPath]]:
    """A flat name and a path for each photo. Label files go by the stem, in either letter case."""
    paths = [portable_name(PurePosixPath(*map(file_name, name.parts))) for name in names]
    stems = Counter(path.stem.casefold() for path in paths)
    flat = [
        PurePosixPath(path.name if stems[path.stem.casefold()] == 1 else "_".join(path.parts))
        for path in paths
    ]
    return list(zip(_numbered(flat), _numbered(paths), strict=True))


def _numbered(paths: Sequence[PurePosixPath]) -> list[PurePosixPath]:
    def key(path: PurePosixPath) -> str:
        return str(path.with_suffix("")).casefold()

    wanted = set(map(key, paths))
    numbers: Counter[str] = Counter()
    result = []
    for path in paths:
        numbers[key(path)] += 1
        given = path
        while numbers[key(path)] > 1 and key(given) in wanted:
            given = path.with_stem(f"{path.stem}_{numbers[key(path)]}")
            numbers[key(path)] += key(given) in wanted
        wanted.add(key(given))
        result.append(given)
    return result
