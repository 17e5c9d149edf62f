"""The queue of likely label mistakes: finding them by cross-validation, and fixing them.

Test photos take no part: labels that a model has corrected would favour models like it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from sqlalchemy import Connection, select

from workbench.api import discovery
from workbench.api.detector import Role
from workbench.dataset.stretches import fold_units
from workbench.domain import codec
from workbench.domain.boxes import Boxes, iou
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.files import replacing
from workbench.domain.i18n import tr, tr_n
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress
from workbench.evaluation.label_errors import LabelErrorKind, find_label_errors
from workbench.jobs import events
from workbench.jobs.job import CrossValidationJob, TrainJob, without_outlines
from workbench.jobs.supervisor import Supervisor
from workbench.project.assist import background_jobs, suggestions
from workbench.project.dataset import relations, snapshots
from workbench.project.labels import box_sources, boxes, classes
from workbench.project.labels.boxes import Box
from workbench.project.store.folder import Project
from workbench.project.store.undo import History, among
from workbench.project.train import pretrained
from workbench_db import tables

MIN_PHOTOS = 12
_MAX_ISSUES = 500
_PHOTOS_PER_WRITE = 50
_PREDICTIONS = "cross-validation.bin"


@dataclass(frozen=True, eq=False)
class LabelIssue:
    kind: LabelErrorKind
    suspicion: float
    photo: Photo
    box: Box | None
    """None for one that is missed."""
    better: Box
    """What the model would have there."""
    text: str

    @property
    def key(self) -> tuple[LabelErrorKind, int, tuple[float, ...]]:
        """The same in every reading, while its suspicion may change."""
        return self.kind, self.photo.id, (self.box or self.better).corners


@dataclass(frozen=True)
class Review:
    issues: Sequence[LabelIssue]
    """The most suspect first."""
    checked: int
    """Of `photos`, which are those that a search would look at today."""
    photos: int

    @property
    def summary(self) -> str:
        if self.checked == self.photos:
            return tr_n(
                "{count} likely mistake, the most suspect first.",
                "{count} likely mistakes, the most suspect first.",
                len(self.issues),
            )
        return tr_n(
            "{count} likely mistake so far, with {checked:,} of {photos:,} photos checked.",
            "{count} likely mistakes so far, with {checked:,} of {photos:,} photos checked.",
            len(self.issues),
            checked=self.checked,
            photos=self.photos,
        )


@dataclass(frozen=True)
class _Predictions:
    """Out-of-fold detections, as they are kept in the cache."""

    class_ids: tuple[int, ...]
    by_photo: dict[int, Boxes]


def cross_validate(
    project: Project,
    supervisor: Supervisor,
    progress: Progress,
    on_stored: Callable[[], object] = lambda: None,
) -> None:
    """Train two models, each without half of the photos, and keep what they see in those.

    That is stored as it arrives, so a stop loses none of it. `on_stored` hears of it while the
    work goes on. Photos that have not had their turn keep what an earlier search saw.
    """
    current = snapshots.by_class_id(snapshots.split_and_read(project, progress))
    with project.reading() as db:
        excluded = _excluded_photos(db)
        rows, neighbours = relations.read(db)
    usable = [photo for photo in current.photos if photo.id not in excluded]
    if len({photo.group for photo in usable if len(photo.boxes.objects)}) < MIN_PHOTOS:
        raise UserError(
            tr_n(
                "Looking for mistakes takes {count} done photo with boxes besides the test "
                "photos; label more.",
                "Looking for mistakes takes {count} different done photos with boxes besides the "
                "test photos; label more.",
                MIN_PHOTOS,
            )
        )
    place = {row.id: position for position, row in enumerate(rows)}
    units = fold_units(neighbours, {place[photo.id] for photo in usable})
    current = replace(
        current, photos=tuple(replace(photo, group=units[place[photo.id]]) for photo in usable)
    )
    detector = discovery.detector_for(Role.SUGGESTS)
    start, recipe = background_jobs.plan_cross_validation(detector, current)
    files = {each.source: pretrained.fetch(each, progress) for each in start.weights}
    job = CrossValidationJob(
        TrainJob(detector.module, recipe, without_outlines(current), project.cache, start=files)
    )
    class_ids = tuple(map(int, current.classes))
    by_photo, unchecked = _read_predictions(project, class_ids) or {}, {p.id for p in usable}
    unsaved = 0
    try:
        with closing(supervisor.run_job(job)) as stream:
            for event, fold_ended in _with_fold_ends(stream):
                if isinstance(event, events.Detected):
                    by_photo[event.photo] = event.boxes
                    unchecked.discard(event.photo)
                    unsaved += 1
                if unchecked and unsaved and (fold_ended or unsaved >= _PHOTOS_PER_WRITE):
                    _write_predictions(project, _Predictions(class_ids, by_photo))
                    unsaved = 0
                    on_stored()
                if isinstance(event, events.Progressed):
                    progress(event.share, event.text)
    finally:
        if unsaved:
            _write_predictions(project, _Predictions(class_ids, by_photo))
    if unchecked:
        raise Cancelled


def _with_fold_ends(stream: Iterable[events.Event]) -> Iterator[tuple[events.Event, bool]]:
    """Two reports of progress with no photo between them mean that the next model is training."""
    previous = None
    for event in stream:
        yield event, all(isinstance(each, events.Progressed) for each in (previous, event))
        previous = event


def _write_predictions(project: Project, predictions: _Predictions) -> None:
    project.cache.mkdir(exist_ok=True)
    with replacing(project.cache / _PREDICTIONS) as scratch:
        scratch.write_bytes(codec.pack(predictions))


def _read_predictions(project: Project, class_ids: Sequence[int]) -> dict[int, Boxes] | None:
    """By photo, with classes as positions in `class_ids`. None if no search has stored any."""
    stored = None
    with suppress(OSError, ValueError):
        stored = codec.unpack((project.cache / _PREDICTIONS).read_bytes(), _Predictions)
    if not isinstance(stored, _Predictions):
        return None
    with project.reading() as db:
        positions = classes.positions(db, stored.class_ids, class_ids)
    return {photo: found.renumbered(positions) for photo, found in stored.by_photo.items()}


def _excluded_photos(db: Connection) -> set[int]:
    """The test photos, and those that show some of the same scene."""
    photos = tables.photos
    test = db.scalars(select(photos.c.id).where(photos.c.split == Split.TEST, ~photos.c.removed))
    return relations.related_to(db, test.all())


def was_searched(project: Project) -> bool:
    return (project.cache / _PREDICTIONS).is_file()


def read_review(project: Project) -> Review | None:
    """Today's labels against the cross-validation's detections. None if there are none."""
    if not was_searched(project):
        return None
    current = snapshots.split_and_read(project)
    if (by_photo := _read_predictions(project, current.class_ids)) is None:
        return None
    with project.reading() as db:
        excluded = _excluded_photos(db)
    usable = [photo for photo in current.snapshot.photos if photo.id not in excluded]
    checked = [photo for photo in usable if photo.id in by_photo]
    issues = _find_issues(project, current, checked, [by_photo[photo.id] for photo in checked])
    return Review(issues, checked=len(checked), photos=len(usable))


def _find_issues(
    project: Project,
    current: snapshots.ProjectSnapshot,
    checked: Sequence[Photo],
    detections: Sequence[Boxes],
) -> list[LabelIssue]:
    with project.reading() as db:
        confirmed = set(db.scalars(select(tables.boxes.c.id).where(tables.boxes.c.confirmed)))
    names, issues = current.snapshot.classes, []
    decided = cache(partial(suggestions.decided_corners, project))
    present = cache(partial(boxes.on_photo, project))
    for each in find_label_errors([photo.boxes for photo in checked], detections, len(names))[
        :_MAX_ISSUES
    ]:
        photo, name = checked[each.photo], names[each.class_index]
        better = Box(
            each.corners,
            current.class_ids[each.class_index],
            photo=photo.id,
            model=box_sources.CROSS_VALIDATION,
        )
        if each.box is None:
            if iou(np.array([each.corners]), decided(photo.id)).max(initial=0) <= 0.5:
                text = tr("Missed {name}?", name=name)
                issues.append(
                    LabelIssue(each.kind, each.suspicion, photo, box=None, better=better, text=text)
                )
            continue
        corners = tuple(photo.boxes.xyxy[each.box].tolist())
        box = next((b for b in present(photo.id) if b.corners == corners), None)
        if box is not None and box.id not in confirmed:
            labelled = names[photo.boxes.classes[each.box]]
            if each.kind == LabelErrorKind.LOOSE:
                text = tr("Loose box of {name}?", name=name)
            else:
                text = tr("{name}, not {labelled}?", name=name, labelled=labelled)
            issues.append(
                LabelIssue(each.kind, each.suspicion, photo, box=box, better=better, text=text)
            )
    return issues


def apply_fixes(history: History, issues: list[LabelIssue]) -> None:
    with history.editing(tr("mend labels")) as editor:
        photos, ids = tables.photos, [issue.photo.id for issue in issues]
        tested = select(photos.c.name).where(among(photos.c.id, ids), photos.c.split == Split.TEST)
        if name := editor.db.scalar(tested):
            raise UserError(
                tr(
                    "{photo} has become a test photo, and no model may change its labels; "
                    "judge it yourself on Label.",
                    photo=name,
                )
            )
        for issue in issues:
            if issue.box is None:
                suggestions.accept(history, [issue.better])
            elif issue.kind == LabelErrorKind.LOOSE:
                boxes.move(history, issue.photo.id, {issue.box.id: issue.better.corners})
            else:
                boxes.reclassify(history, [issue.box.id], issue.better.class_id)


def dismiss(history: History, issues: list[LabelIssue]) -> None:
    with history.editing(tr("confirm labels")) as editor:
        ids = [issue.box.id for issue in issues if issue.box is not None]
        editor.update(tables.boxes, among(tables.boxes.c.id, ids), confirmed=True)
        if missed := [issue.better for issue in issues if issue.box is None]:
            suggestions.reject(history, missed)
