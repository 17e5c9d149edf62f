"""Carries out a plan. Photos arrive in small batches, each whole with its boxes."""

import time
from collections.abc import Callable
from typing import Any

from sqlalchemy import select

from workbench.domain.files import remove, sync_folder
from workbench.domain.i18n import tr
from workbench.domain.parallel import prefetch
from workbench.domain.progress import Progress, no_progress
from workbench.imaging.decode import UnreadablePhoto
from workbench.project.dataset.splitting import assign_splits
from workbench.project.exchange.importing.choices import Choices as Choices
from workbench.project.exchange.importing.copying import copy_in
from workbench.project.exchange.importing.plan import Plan, PlannedPhoto
from workbench.project.exchange.importing.report import Report as Report
from workbench.project.exchange.importing.writing import Writer
from workbench.project.store import backups
from workbench.project.store.folder import Project
from workbench.project.store.undo import Edit
from workbench_db.tables import photos

_BATCH_SECONDS = 0.3


def store(
    project: Project,
    plan: Plan,
    choices: Choices | None = None,
    progress: Progress = no_progress,
    on_batch: Callable[[], None] = lambda: None,
    *,
    edit: Edit | None = None,
) -> Report:
    """What changes on the photos that the project had is noted in `edit`, however this ends.

    Such changes have a backup before them. New photos are no part of the edit: they take
    nothing away, and there may be very many.
    """
    with project.reading() as db:
        files = dict(db.execute(select(photos.c.hash, photos.c.file)).all())
    brings_labels = plan.classes or any(
        planned_photo.matches for planned_photo in plan.planned_photos
    )
    backup = project.back_up(backups.BEFORE_IMPORT) if files and brings_labels else None
    writer = Writer(project, plan, choices or Choices(), known_hashes=files.keys(), edit=edit)
    try:
        writer.add_classes()
        _copy_and_write(project, plan, writer, files=files, progress=progress, on_batch=on_batch)
    finally:
        writer.complete_edit()
        if backup is not None and writer.changed:
            writer.report.backup = backup.name
            backups.prune(project, backups.BEFORE_IMPORT)
        elif backup is not None:
            remove(backup)
    assign_splits(project, progress)
    return writer.finish()


def _copy_and_write(
    project: Project,
    plan: Plan,
    writer: Writer,
    *,
    files: dict[str, str],
    progress: Progress,
    on_batch: Callable[[], None],
) -> None:
    project.photos.mkdir(exist_ok=True)

    def prepare(planned_photo: PlannedPhoto) -> dict[str, Any] | UnreadablePhoto:
        if planned_photo.known_hash:
            return {"hash": planned_photo.known_hash}
        try:
            return copy_in(
                project, planned_photo.name, plan.source.contents[planned_photo.name], files
            )
        except UnreadablePhoto as error:
            return error

    batch: list[tuple[PlannedPhoto, dict[str, Any]]] = []
    due = 0.0
    total = len(plan.planned_photos)
    prepared = zip(plan.planned_photos, prefetch(prepare, plan.planned_photos), strict=True)
    for done, (planned_photo, row) in enumerate(prepared, 1):
        if isinstance(row, UnreadablePhoto):
            writer.report.problems.append(str(row))
        else:
            batch.append((planned_photo, row))
        if time.monotonic() >= due or len(batch) == 100 or done == total:
            sync_folder(project.photos)
            writer.write_batch(batch)
            batch.clear()
            due = time.monotonic() + _BATCH_SECONDS
            on_batch()
            progress(
                done / total, tr("Importing photo {done:,} of {total:,}", done=done, total=total)
            )
