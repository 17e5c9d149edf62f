"""Findings on photos that are copies of one another."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import combinations

from sqlalchemy import select

from workbench.dataset import conflicts, related
from workbench.dataset.neighbours import Link
from workbench.domain.i18n import tr, tr_n
from workbench.domain.photo import Photo, Status
from workbench.domain.progress import Progress
from workbench.imaging import fingerprints
from workbench.project.checks.finding import SCORED, Finding, with_fix_for_training_photos
from workbench.project.labels import photos
from workbench.project.labels.photos import Details
from workbench.project.store.folder import Project
from workbench_db import tables


def duplicate_findings(
    project: Project, details_by_id: dict[int, Details], done: Sequence[Photo], progress: Progress
) -> Iterator[Finding]:
    with project.reading() as db:
        pairs = db.execute(select(tables.links)).all()
        disputed = db.scalars(select(tables.photos.c.id).where(tables.photos.c.disputed)).all()
    sets: dict[int, list[int]] = defaultdict(list)
    for photo, representative in related.copy_sets([Link(*pair) for pair in pairs]).items():
        if photo in details_by_id:
            sets[representative].append(photo)
    labelled = {photo.id: photo for photo in done}
    conflicting = [photo for photo in disputed if photo in details_by_id and photo not in labelled]
    agreeing: list[int] = []
    extra: list[int] = []

    def priority(photo: int) -> tuple[int, ...]:
        details = details_by_id[photo]
        return (
            details.split in SCORED,
            photo in labelled,
            details.boxes,
            details.width * details.height,
        )

    for members in filter(lambda members: len(members) > 1, sets.values()):
        progress(0, tr("Comparing the labels of copies"))
        if _in_conflict(project, [labelled[photo] for photo in members if photo in labelled]):
            conflicting += members
        elif all(details_by_id[photo].status != Status.IN_PROGRESS for photo in members):
            agreeing += members
            extra += sorted(members, key=priority, reverse=True)[1:]
    if conflicting:
        text = tr_n(
            "{count} photo has a copy with other labels, so at least one set of labels is wrong.",
            "{count} photos have a copy with other labels, so at least one set of labels is wrong.",
            len(conflicting),
        )
        finding = Finding("conflicting-duplicates", text, conflicting, tr("Reopen them"))
        yield with_fix_for_training_photos(details_by_id, finding, photos.reopen_for_recheck)
    if agreeing:
        text = tr_n(
            "{count} photo is a copy or crop of another, and adds little.",
            "{count} photos are copies or crops of one another, and add little.",
            len(agreeing),
        )
        finding = Finding("duplicates", text, agreeing, tr("Keep one of each"))
        yield with_fix_for_training_photos(details_by_id, finding, photos.remove, extra)


def _in_conflict(project: Project, copies: Sequence[Photo]) -> bool:
    counts = {photo.id: Counter(photo.boxes.objects.classes.tolist()) for photo in copies}
    fingerprint_of = cache(partial(fingerprints.load_or_compute, project.cache))
    return any(
        conflicts.disagree(first, fingerprint_of(first.path), second, fingerprint_of(second.path))
        for first, second in combinations(copies, 2)
        if counts[first.id] != counts[second.id]
    )
