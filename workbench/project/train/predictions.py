"""Has a run's detections and masks made, and keeps them for as long as its weights hold."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path

from sqlalchemy import Connection, select

from workbench.api import discovery
from workbench.domain import codec
from workbench.domain.boxes import Boxes
from workbench.domain.detections import with_area
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.i18n import tr
from workbench.domain.masks import PackedMasks
from workbench.domain.photo import Photo
from workbench.domain.progress import Progress
from workbench.jobs import events
from workbench.jobs.job import WEIGHTS, PredictJob
from workbench.jobs.supervisor import Supervisor
from workbench.project.dataset import snapshots
from workbench.project.store.folder import NotSaved, Project
from workbench.project.store.undo import among
from workbench.project.train import runs
from workbench.project.train.runs import Run
from workbench_db import tables


def predict_job(project: Project, run: Run, photos: tuple[Photo, ...]) -> PredictJob:
    weights = runs.require_weights(project, run)
    module = discovery.detectors().named(run.recipe.detector).module
    names = snapshots.load(project, run.snapshot_id).snapshot.classes
    return PredictJob(module, run.recipe, names, weights, photos)


def store_detections(
    db: Connection,
    run: int,
    by_photo: Mapping[int, Boxes],
    masks: Mapping[int, PackedMasks] | None = None,
) -> None:
    packed = {photo: codec.pack(each) for photo, each in (masks or {}).items()}
    rows = [
        {"photo_id": photo, "boxes": codec.pack(boxes), "masks": packed.get(photo)}
        for photo, boxes in by_photo.items()
    ]
    db.execute(tables.detections.insert().prefix_with("OR REPLACE").values(run_id=run), rows)


def store_if_current(
    project: Project,
    run: int,
    by_photo: Mapping[int, Boxes],
    digest: str | None,
    masks: Mapping[int, PackedMasks] | None = None,
) -> None:
    """Store what the weights with this digest have found, if they are still the run's."""
    with suppress(NotSaved), project.writing() as db:  # They can be made again.
        if not by_photo or not is_current(project, run, digest):
            return
        if _scored_weights(db, run) != digest:
            db.execute(tables.detections.delete().where(tables.detections.c.run_id == run))
            own_row = tables.runs.update().where(tables.runs.c.id == run)
            db.execute(own_row.values(scored_weights=digest))
        store_detections(db, run, by_photo, masks)


def _scored_weights(db: Connection, run: int) -> str | None:
    """The digest of the weights that made the run's stored detections."""
    digest: str | None = db.scalar(
        select(tables.runs.c.scored_weights).where(tables.runs.c.id == run)
    )
    return digest


def stored_detections(project: Project, run: Run, photos: Sequence[Photo]) -> dict[int, Boxes]:
    """By photo. Those that other weights have made are left out."""
    stored = _stored(project, run, photos, "boxes")
    return {photo: with_area(codec.unpack(content, Boxes)) for photo, content in stored.items()}


def _stored(project: Project, run: Run, photos: Sequence[Photo], column: str) -> dict[int, bytes]:
    table = tables.detections
    wanted = (table.c.run_id == run.id) & among(table.c.photo_id, [photo.id for photo in photos])
    with project.reading() as db:
        rows = db.execute(select(*table.c["photo_id", column]).where(wanted)).all()
        made_by = _scored_weights(db, run.id)
    # Without a digest they are of unknown weights, and serve only if they cannot be made again.
    irreplaceable = made_by is None and run.recipe.detector not in discovery.detectors().loaded
    if rows and not irreplaceable and weights_digest(project, run.id) not in (made_by, None):
        return {}
    return {photo: content for photo, content in rows if content is not None}


def ensure_detections(
    project: Project,
    run: Run,
    photos: Sequence[Photo],
    supervisor: Supervisor,
    progress: Progress,
) -> dict[int, Boxes]:
    """Like `stored_detections`, once a worker has made those that are not there yet."""
    digest = weights_digest(project, run.id)
    by_photo = stored_detections(project, run, photos)
    missing = tuple(photo for photo in photos if photo.id not in by_photo)
    found, masks = _predict(project, run, missing, supervisor, progress, digest)
    if found:
        store_if_current(project, run.id, found, digest, masks)
    return by_photo | found


def ensure_masks(
    project: Project,
    run: Run,
    photos: Sequence[Photo],
    supervisor: Supervisor,
    progress: Progress,
) -> dict[int, tuple[Boxes, PackedMasks]]:
    """Each photo's detections and masks, as far as they are stored or can be made.

    Detections that a training has stored without masks stay, so that no threshold moves.
    """
    digest = weights_digest(project, run.id)
    by_photo = stored_detections(project, run, photos)
    stored = _stored(project, run, photos, "masks")
    masks = {photo: codec.unpack(content, PackedMasks) for photo, content in stored.items()}
    if digest is not None and run.detector:
        missing = tuple(each for each in photos if each.id not in masks and each.path.is_file())
        found, made = _predict(project, run, missing, supervisor, progress, digest)
        by_photo, masks = found | by_photo, masks | made
        if made:
            store_if_current(project, run.id, {each: by_photo[each] for each in made}, digest, made)
    return {photo: (boxes, masks[photo]) for photo, boxes in by_photo.items() if photo in masks}


def _predict(
    project: Project,
    run: Run,
    photos: tuple[Photo, ...],
    supervisor: Supervisor,
    progress: Progress,
    digest: str | None,
) -> tuple[dict[int, Boxes], dict[int, PackedMasks]]:
    """Starts a worker, if there are photos. `digest` is of the weights that it is to use."""
    found: dict[int, Boxes] = {}
    masks: dict[int, PackedMasks] = {}
    if not photos:
        return found, masks
    job = predict_job(project, run, photos)
    progress(0, tr("Scoring run {run}", run=run.id))
    with closing(supervisor.run_job(job)) as stream:
        for event in stream:
            if isinstance(event, events.Detected):
                found[event.photo] = event.boxes
                if event.masks is not None:
                    masks[event.photo] = event.masks
                progress(len(found) / len(photos), tr("Scoring run {run}", run=run.id))
    if len(found) < len(photos):
        raise Cancelled
    if weights_digest(project, run.id) != digest:
        raise UserError(tr("Run {run} trained further while it was scored; try again.", run=run.id))
    return found, masks


def weights_digest(project: Project, run: int) -> str | None:
    """The SHA-256 of the run's weights as they are now; None if it has none."""
    file = project.run_folder(run) / WEIGHTS
    try:
        status = file.stat()
        return _sha256(file, status.st_ino, status.st_size, status.st_mtime_ns)
    except FileNotFoundError:
        return None


@lru_cache(maxsize=256)
def _sha256(file: Path, *version: int) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def is_current(project: Project, run: int, digest: str | None) -> bool:
    """Ask inside the transaction that writes: a training that begins after it deletes all that."""
    return not runs.is_locked(project, run) and weights_digest(project, run) == digest
