"""The health check: what is amiss with the photos and labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from workbench.dataset import balance, health
from workbench.domain.classes import ClassKind
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr, tr_n
from workbench.domain.parallel import prefetch
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress, no_progress
from workbench.evaluation.matching import Flags
from workbench.imaging.thumbnails import thumbnail
from workbench.project.checks.duplicates import duplicate_findings
from workbench.project.checks.finding import Finding as Finding
from workbench.project.checks.finding import with_fix_for_training_photos
from workbench.project.dataset import snapshots
from workbench.project.dataset.snapshots import ProjectSnapshot
from workbench.project.labels import boxes, classes, photos
from workbench.project.labels.photos import Details
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench.project.train import planning


def check(project: Project, progress: Progress = no_progress) -> list[Finding]:
    now = snapshots.split_and_read(project, progress)
    details_by_id = photos.details(project, photos.matching(project))
    done = [photo for photo in now.snapshot.photos if photo.id in details_by_id]
    return [
        *duplicate_findings(project, details_by_id, done, progress),
        *_name_findings(now),
        *_box_findings(project, details_by_id, done, planning.default_recipe(now.snapshot).size),
        *_count_findings(now),
        *_image_findings(project, details_by_id, progress),
    ]


def _name_findings(now: ProjectSnapshot) -> Iterator[Finding]:
    names = now.snapshot.classes
    counts = balance.box_counts(now.snapshot.photos, len(now.class_ids))
    for pair in health.similar_names(names):
        common, rare = sorted(pair, key=lambda n: -counts[:, n].sum())
        showing = [now.snapshot.photos[n].id for n in np.flatnonzero(counts[:, rare]).tolist()]
        merge = partial(classes.merge, source=now.class_ids[rare], target=now.class_ids[common])
        text = tr(
            "The class “{name}” looks like a misspelling of “{other}”.",
            name=names[rare],
            other=names[common],
        )
        yield Finding(
            "similar-class-names", text, showing, remedy=tr("Merge them"), apply_fix=merge
        )


def _box_findings(
    project: Project, details_by_id: dict[int, Details], done: Sequence[Photo], size: int
) -> Iterator[Finding]:
    def flagged_ids(chosen: dict[int, Flags]) -> dict[int, list[int]]:
        """The flagged boxes' ids. A snapshot has a photo's boxes in the order of their ids."""
        return {
            photo: [
                box.id
                for box, flag in zip(boxes.on_photo(project, photo), flags, strict=False)
                if flag
            ]
            for photo, flags in chosen.items()
            if flags.any()
        }

    pairs = {
        photo.id: health.duplicate_boxes(photo.boxes) for photo in done if len(photo.boxes) > 1
    }
    if same := flagged_ids({photo: flags for photo, (flags, _) in pairs.items()}):

        def delete(history: History, ids: list[int]) -> None:
            boxes.delete(history, [box for photo in ids for box in same[photo]])

        text = tr_n(
            "{count} photo has one object boxed twice, which teaches the model to count it twice.",
            "{count} photos have one object boxed twice, which teaches the model to count it "
            "twice.",
            len(same),
        )
        finding = Finding("doubled-boxes", text, list(same), tr("Delete the doubles"))
        yield with_fix_for_training_photos(details_by_id, finding, delete)
    if mixed := [photo for photo, (_, flags) in pairs.items() if flags.any()]:
        text = tr_n(
            "{count} photo has one object boxed as two classes.",
            "{count} photos have one object boxed as two classes.",
            len(mixed),
        )
        finding = Finding("doubled-boxes", text, mixed, tr("Reopen them"))
        yield with_fix_for_training_photos(details_by_id, finding, photos.reopen_for_recheck)
    scales = {photo.id: size / max(photo.width, photo.height) for photo in done}
    if small := flagged_ids(
        {photo.id: health.too_small(photo.boxes, scales[photo.id]) for photo in done}
    ):

        def mark_unsure(history: History, ids: list[int]) -> None:
            boxes.mark_unsure(history, [box for photo in ids for box in small[photo]], unsure=True)

        text = tr_n(
            "{count} photo has boxes under {pixels} pixels at the training size, too small to "
            "learn.",
            "{count} photos have boxes under {pixels} pixels at the training size, too small to "
            "learn.",
            len(small),
            pixels=health.MIN_BOX_EDGE,
        )
        finding = Finding("small-boxes", text, list(small), tr("Mark those unsure"))
        yield with_fix_for_training_photos(details_by_id, finding, mark_unsure)


def _count_findings(now: ProjectSnapshot) -> Iterator[Finding]:
    snapshot = now.snapshot
    counts = balance.box_counts(snapshot.photos, len(snapshot.classes))
    splits = np.array([photo.split for photo in snapshot.photos])
    for n, name in enumerate(snapshot.classes):
        showing = [snapshot.photos[at].id for at in np.flatnonzero(counts[:, n]).tolist()]
        training, test = (
            int(counts[splits == split, n].sum()) for split in (Split.TRAIN, Split.TEST)
        )
        if training < health.MIN_TRAINING_BOXES:
            text = tr_n(
                "“{name}” has {count} training box, too few to learn it from.",
                "“{name}” has {count} training boxes, too few to learn it from.",
                training,
                name=name,
            )
            yield Finding("too-few-to-train", text, showing)
        elif test < health.MIN_TEST_BOXES:
            text = tr_n(
                "“{name}” has {count} test box, too few to trust its score.",
                "“{name}” has {count} test boxes, too few to trust its score.",
                test,
                name=name,
            )
            yield Finding("too-few-to-score", text, showing)
    no_finding = ClassKind.HEALTHY, ClassKind.ORGAN
    findings = counts[:, [role.kind not in no_finding for role in now.roles]]
    if len(findings) and findings.any(axis=1).all():
        yield Finding(
            "no-healthy-examples",
            tr(
                "Every done photo has a finding. Without healthy ones the model cannot learn to "
                "stay quiet, and its false alarms cannot be measured."
            ),
        )


def _image_findings(
    project: Project, details_by_id: dict[int, Details], progress: Progress
) -> Iterator[Finding]:
    def flaw_of(photo: Details) -> str | None:
        with suppress(UserError):
            return _flaw(project.cache, photo.path) if photo.path.is_file() else "missing"
        return "missing"

    flawed: dict[str | None, list[int]] = defaultdict(list)
    with closing(prefetch(flaw_of, details_by_id.values())) as flaws:
        for done, (photo, flaw) in enumerate(zip(details_by_id, flaws, strict=True)):
            progress(done / len(details_by_id), tr("Looking at the photos"))
            flawed[flaw].append(photo)
    remedy = tr("Remove them")
    if ids := flawed["missing"]:  # These cannot be scored, whatever their split.
        text = tr_n(
            "{count} photo has no file. Importing it again mends that, and keeps the labels.",
            "{count} photos have no file. Importing them again mends that, and keeps the labels.",
            len(ids),
        )
        yield Finding("missing", text, ids, remedy, apply_fix=partial(photos.remove, ids=ids))
    if ids := flawed["blurred"]:
        text = tr_n("{count} photo looks blurred.", "{count} photos look blurred.", len(ids))
        yield with_fix_for_training_photos(
            details_by_id, Finding("blurred", text, ids, remedy), photos.remove
        )
    if ids := flawed["badly-exposed"]:
        text = tr_n(
            "{count} photo is very dark or very bright.",
            "{count} photos are very dark or very bright.",
            len(ids),
        )
        yield with_fix_for_training_photos(
            details_by_id, Finding("badly-exposed", text, ids, remedy), photos.remove
        )


@lru_cache(100_000)
def _flaw(folder: Path, photo: Path) -> str | None:
    """A photo's file never changes, and the window checks again after each remedy."""
    return health.image_flaw(thumbnail(folder, photo))
