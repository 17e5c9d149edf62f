"""What is amiss with the photos and labels, each finding with its photos and its remedy."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from sqlalchemy import select

from workbench.dataset import balance, health, related
from workbench.dataset.copies import Link
from workbench.domain.errors import UserError
from workbench.domain.parallel import ahead
from workbench.domain.photo import Photo, Split, Status
from workbench.domain.progress import Progress, unwatched
from workbench.domain.words import counted
from workbench.evaluation.matching import Flags
from workbench.imaging.thumbnails import thumbnail
from workbench.project import boxes, classes, photos, planning, snapshots
from workbench.project.changes import History
from workbench.project.folder import Project
from workbench.project.photos import Details
from workbench.project.snapshots import Labelled
from workbench_db import tables


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    photos: Sequence[int] = ()
    remedy: str = "Label more photos"
    mend: Callable[[History], object] | None = None
    """An edit that can be undone. Without one, the remedy is to go on labelling."""


def check(project: Project, progress: Progress = unwatched) -> list[Finding]:
    now = snapshots.current(project, progress)
    every = photos.details(project, photos.matching(project))
    return [
        *_duplicates(project, every, now.snapshot.photos),
        *_names(now),
        *_boxes(project, now.snapshot.photos, planning.usual(now.snapshot).size),
        *_examples(now),
        *_pictures(project, every, progress),
    ]


def _duplicates(
    project: Project, every: dict[int, Details], done: Sequence[Photo]
) -> Iterator[Finding]:
    with project.reading() as db:
        pairs = db.execute(select(tables.links)).all()
        disputed = db.scalars(select(tables.photos.c.id).where(tables.photos.c.disputed)).all()
    sets: dict[int, list[int]] = defaultdict(list)
    for photo, leader in related.copy_sets([Link(*pair) for pair in pairs]).items():
        if photo in every:
            sets[leader].append(photo)
    labels = {
        photo.id: frozenset(Counter(photo.boxes.objects.classes.tolist()).items()) for photo in done
    }
    conflicting = [photo for photo in disputed if photo in every and photo not in labels]
    agreeing: list[int] = []
    extra: list[int] = []
    for members in filter(lambda members: len(members) > 1, sets.values()):
        if len({labels[photo] for photo in members if photo in labels}) > 1:
            conflicting += members
        elif all(every[photo].status != Status.IN_PROGRESS for photo in members):
            agreeing += members
            worth = {
                p: (p in labels, every[p].boxes, every[p].width * every[p].height) for p in members
            }
            extra += sorted(members, key=worth.__getitem__, reverse=True)[1:]
    if conflicting:
        text = "have a copy with other labels, so at least one set of labels is wrong"
        reopen = partial(photos.mark, ids=conflicting, status=Status.IN_PROGRESS)
        yield Finding(
            "conflicting-duplicates", _about(conflicting, text), conflicting, "Reopen them", reopen
        )
    if agreeing:
        text = "are copies or crops of one another. They stay on one side, but add little"
        yield Finding(
            "duplicates",
            _about(agreeing, text),
            agreeing,
            "Keep one of each",
            partial(photos.remove, ids=extra),
        )


def _names(now: Labelled) -> Iterator[Finding]:
    names = now.snapshot.classes
    counts = balance.box_counts(now.snapshot.photos, len(now.class_ids))
    for pair in health.look_alike(names):
        common, rare = sorted(pair, key=lambda n: -counts[:, n].sum())
        showing = [now.snapshot.photos[n].id for n in np.flatnonzero(counts[:, rare]).tolist()]
        merge = partial(classes.merge, source=now.class_ids[rare], target=now.class_ids[common])
        text = f"The class “{names[rare]}” looks like a misspelling of “{names[common]}”."
        yield Finding("similar-class-names", text, showing, "Merge them", merge)


def _boxes(project: Project, done: Sequence[Photo], size: int) -> Iterator[Finding]:
    def picked(chosen: dict[int, Flags]) -> dict[int, list[int]]:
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

    pairs = {photo.id: health.doubled(photo.boxes) for photo in done if len(photo.boxes) > 1}
    if same := picked({photo: flags for photo, (flags, _) in pairs.items()}):
        delete = partial(boxes.delete, ids=[box for ids in same.values() for box in ids])
        text = "have one object boxed twice, which teaches the model to count it twice"
        yield Finding("doubled-boxes", _about(same, text), list(same), "Delete the doubles", delete)
    if mixed := [photo for photo, (_, flags) in pairs.items() if flags.any()]:
        reopen = partial(photos.mark, ids=mixed, status=Status.IN_PROGRESS)
        text = "have one object boxed as two classes"
        yield Finding("doubled-boxes", _about(mixed, text), mixed, "Reopen them", reopen)
    scales = {photo.id: size / max(photo.width, photo.height) for photo in done}
    if small := picked(
        {photo.id: health.too_small(photo.boxes, scales[photo.id]) for photo in done}
    ):
        unsure = partial(
            boxes.mark_unsure, ids=[box for ids in small.values() for box in ids], unsure=True
        )
        text = (
            f"have boxes under {health.SMALLEST_SIDE} pixels at the training size, too small "
            "to learn"
        )
        yield Finding("small-boxes", _about(small, text), list(small), "Mark those unsure", unsure)


def _examples(now: Labelled) -> Iterator[Finding]:
    snapshot = now.snapshot
    counts = balance.box_counts(snapshot.photos, len(snapshot.classes))
    sides = np.array([photo.split for photo in snapshot.photos])
    for n, name in enumerate(snapshot.classes):
        showing = [snapshot.photos[at].id for at in np.flatnonzero(counts[:, n]).tolist()]
        training, test = (int(counts[sides == side, n].sum()) for side in (Split.TRAIN, Split.TEST))
        if training < health.FEWEST_TO_TRAIN:
            text = f"“{name}” has {counted(training, 'training box')}, too few to learn it from."
            yield Finding("too-few-to-train", text, showing)
        elif test < health.FEWEST_TO_SCORE:
            text = f"“{name}” has {counted(test, 'test box')}, too few to trust its score."
            yield Finding("too-few-to-score", text, showing)
    sick = counts[:, [not healthy for healthy in now.healthy]]
    if len(sick) and sick.any(axis=1).all():
        yield Finding(
            "no-healthy-examples",
            "Every done photo has a finding. Without healthy ones the model cannot learn to "
            "stay quiet, and its false alarms cannot be measured.",
        )


def _pictures(project: Project, every: dict[int, Details], progress: Progress) -> Iterator[Finding]:
    def judge(photo: Details) -> str | None:
        with suppress(UserError):
            return _flaw(project.cache, photo.path) if photo.path.is_file() else "missing"
        return "missing"

    flawed: dict[str | None, list[int]] = defaultdict(list)
    with closing(ahead(judge, every.values())) as flaws:
        for done, (photo, flaw) in enumerate(zip(every, flaws, strict=True)):
            progress(done / len(every), "Looking at the photos")
            flawed[flaw].append(photo)
    for kind, text in (
        ("missing", "have no file. Importing it again mends that, and keeps the labels"),
        ("blurred", "look blurred"),
        ("badly-exposed", "are very dark or very bright"),
    ):
        if ids := flawed[kind]:
            yield Finding(
                kind, _about(ids, text), ids, "Remove them", partial(photos.remove, ids=ids)
            )


@lru_cache(100_000)
def _flaw(cache: Path, photo: Path) -> str | None:
    """A photo's file never changes, and the window checks again after each remedy."""
    return health.flaw(thumbnail(cache, photo))


def _about(ids: Sized, text: str) -> str:
    """`text` begins with a verb in the plural."""
    verb, _, rest = text.partition(" ")
    singular = {"are": "is", "have": "has"}.get(verb, f"{verb}s")
    return f"{counted(len(ids), 'photo')} {singular if len(ids) == 1 else verb} {rest}."
