"""Writes the project's photos and labels in another tool's format. It overwrites nothing."""

import glob
import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from sqlalchemy import select

from workbench.api import discovery
from workbench.api.discovery import Plugins
from workbench.api.format import Format, Outgoing
from workbench.domain.errors import UserError
from workbench.domain.files import STAGING, file_name, unused_path
from workbench.domain.i18n import tr, tr_n
from workbench.domain.parallel import prefetch
from workbench.domain.photo import Split, Status
from workbench.domain.progress import Progress, no_progress
from workbench.domain.staging import recover, staged
from workbench.imaging.portable import portable_bytes, portable_name
from workbench.project.dataset import relations
from workbench.project.dataset.snapshots import boxes_by_photo
from workbench.project.dataset.splitting import assign_splits
from workbench.project.exchange.importing.imported_split import UNFINISHED
from workbench.project.exchange.importing.report import count_photos
from workbench.project.labels import classes
from workbench.project.store.folder import Project
from workbench_db.tables import photos


@dataclass(frozen=True)
class Report:
    photos: int
    boxes: int
    folder: str
    problems: Sequence[str] = ()
    left_out: int = 0
    """Done photos that are in no split, being related to validation or test photos."""
    proposals: int = 0
    """Proposed outlines that were left out, since a label file could not mark them as such."""

    @property
    def summary(self) -> str:
        text = tr(
            "Wrote {photos} and {boxes} to {folder}.",
            photos=count_photos(self.photos),
            boxes=tr_n("{count} box", "{count} boxes", self.boxes),
            folder=self.folder,
        )
        if self.left_out:
            text += " " + tr(
                "Kept out of the training part, being related to validation or test photos: "
                "{photos}.",
                photos=count_photos(self.left_out),
            )
        if self.proposals:
            text += " " + tr_n(
                "{count} box went without its proposed outline, as nobody has looked at that yet.",
                "{count} boxes went without their proposed outlines, as nobody has looked at "
                "those yet.",
                self.proposals,
            )
        return text


def formats() -> Plugins[Format]:
    """Those that can write."""
    plugins = discovery.formats()
    return replace(
        plugins, loaded={name: each for name, each in plugins.loaded.items() if each.write}
    )


def prepare_folder(wanted: Path) -> Path:
    """`wanted`, or a numbered name like it. What a killed export left under one is cleared."""
    for earlier in wanted.parent.glob(f"{glob.escape(wanted.name)}*/{STAGING}"):
        with suppress(OSError, UserError):  # It holds other files, or a job is writing to it.
            recover(earlier.parent)
            earlier.parent.rmdir()
    return unused_path(wanted)


def export(project: Project, out: Path, format: str, progress: Progress = no_progress) -> Report:
    formats().named(format)
    assign_splits(project, progress)
    with project.reading() as db:
        listed = classes.read(db)
        rows = db.execute(select(photos).where(~photos.c.removed).order_by(photos.c.sort_key)).all()
        photo_boxes = boxes_by_photo(db, [row.id for row in rows], [each.id for each in listed])
        left_out = relations.left_out(*relations.read(db))
    outgoing, files, problems, proposals = [], {}, [], 0
    unique = unique_names([PurePosixPath(row.name) for row in rows])
    for row, boxes, (name, path) in zip(rows, photo_boxes, unique, strict=True):
        files[name] = project.photos / row.file
        if not files[name].is_file():
            problems.append(
                tr("{photo} is missing from the project; import it again.", photo=row.name)
            )
            continue
        proposals += sum(outline.proposed for outline in boxes.each_outline if outline)
        status = Status(row.status)
        if status == Status.IN_PROGRESS and not len(boxes):
            status = Status.UNLABELLED  # An empty label file would call it healthy.
        assigned = row.split or (Split.TRAIN if status == Status.DONE else None)
        split = None if assigned is None or row.id in left_out else Split(assigned)
        outgoing.append(
            Outgoing(
                name,
                path,
                width=row.width,
                height=row.height,
                boxes=boxes.without_proposals(),
                status=status,
                split=split,
            )
        )
    if not outgoing:
        raise UserError(tr("The project has no photos to export; import some first."))

    def content(photo: Outgoing) -> bytes:
        return portable_bytes(files[photo.name], photo.name)

    report = write(
        out,
        format,
        outgoing,
        names=[each.name for each in listed],
        content=content,
        progress=progress,
    )
    without_split = sum(photo.status == Status.DONE and photo.split is None for photo in outgoing)
    return replace(report, problems=problems, left_out=without_split, proposals=proposals)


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

    def refuse_to_overwrite() -> None:
        for path in files:
            if os.path.lexists(out / path):
                raise UserError(
                    tr("{path} is already there; export to a new folder.", path=out / path)
                )
        for folder in {out / each for path in files for each in PurePosixPath(path).parents}:
            if os.path.lexists(folder) and not folder.is_dir():
                raise UserError(tr("{path} is already there; export to a new folder.", path=folder))

    def encode(each: str | Outgoing) -> bytes:
        return each.encode() if isinstance(each, str) else content(each)

    recover(out)
    refuse_to_overwrite()
    with staged(out) as staging, closing(prefetch(encode, files.values())) as contents:
        for done, (path, data) in enumerate(zip(files, contents, strict=True)):
            progress(done / len(files), tr("Writing photos and labels"))
            (staging / path).parent.mkdir(parents=True, exist_ok=True)
            (staging / path).write_bytes(data)
        refuse_to_overwrite()  # Writing may have taken minutes.
    return Report(len(outgoing), sum(len(photo.boxes.objects) for photo in outgoing), str(out))


def unique_names(names: Sequence[PurePosixPath]) -> list[tuple[PurePosixPath, PurePosixPath]]:
    """A flat name and a path for each photo. Label files go by the stem, in either letter case."""
    paths = [portable_name(PurePosixPath(*map(file_name, name.parts))) for name in names]
    stems = Counter(path.stem.casefold() for path in paths)
    flat = [
        PurePosixPath(path.name if stems[path.stem.casefold()] == 1 else "_".join(path.parts))
        for path in paths
    ]
    return list(zip(_number_duplicates(flat), _number_duplicates(paths), strict=True))


def _number_duplicates(paths: Sequence[PurePosixPath]) -> list[PurePosixPath]:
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
