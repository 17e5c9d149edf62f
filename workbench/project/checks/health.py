"""What is amiss with the photos and labels, each finding with its photos and its remedy.

No remedy changes the boxes of a validation or test photo, or takes one out. A score must count the
hard cases too, as the field has them.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from itertools import combinations
from pathlib import Path

import numpy as np
from sqlalchemy import select

from workbench.dataset import balance, conflicts, health, related
from workbench.dataset.neighbours import Link
from workbench.domain.errors import UserError
from workbench.domain.parallel import prefetch
from workbench.domain.photo import Photo, Split, Status
from workbench.domain.progress import Progress, no_progress
from workbench.domain.words import counted
from workbench.evaluation.matching import Flags
from workbench.imaging import fingerprints
from workbench.imaging.thumbnails import thumbnail
from workbench.project.dataset import snapshots
from workbench.project.dataset.snapshots import ProjectSnapshot
from workbench.project.labels import boxes, classes, photos
from workbench.project.labels.photos import Details
from workbench.project.store.folder import Project
from workbench.project.store.undo import History, among
from workbench.project.train import planning
from workbench_db import tables

KEEP = "Keep them"
"""In place of a remedy, where every photo that it would change is a validation or test photo."""
_SCORED = (Split.VAL, Split.TEST)


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    photos: Sequence[int] = ()
    remedy: str = "Label more photos"
    apply_fix: Callable[[History], object] | None = None
    """An edit that can be undone. Without one, the remedy is to go on labelling, or `KEEP`."""


Change = Callable[[History, list[int]], object]
"""An edit of these photos."""


def check(project: Project, progress: Progress = no_progress) -> list[Finding]:
    now = snapshots.split_and_read(project, progress)
    every = photos.details(project, photos.matching(project))
    done = [photo for photo in now.snapshot.photos if photo.id in every]
    return [
        *_duplicates(project, every, done, progress),
        *_names(now),
        *_boxes(project, every, done, planning.default_recipe(now.snapshot).size),
        *_examples(now),
        *_pictures(project, every, progress),
    ]


def _sparing_scored(
    every: dict[int, Details], finding: Finding, change: Change, ids: Sequence[int] | None = None
) -> Finding:
    """The remedy is `change`, of the unscored ones among `ids`, or else the finding's photos."""
    wanted = finding.photos if ids is None else ids

    def mend(history: History) -> None:
        with history.editing("") as editor:  # A photo's side may have changed since the check.
            table = tables.photos
            spared = select(table.c.id).where(among(table.c.id, wanted), table.c.split.in_(_SCORED))
            if chosen := sorted(set(wanted) - set(editor.db.scalars(spared))):
                change(history, chosen)

    scored = {photo for photo in finding.photos if every[photo].split in _SCORED}
    if scored:
        note = (
            "To keep scores fair, the remedy leaves alone the "
            f"{counted(len(scored), 'validation or test photo')} among them."
        )
        finding = replace(finding, text=f"{finding.text} {note}")
    return (
        replace(finding, apply_fix=mend) if set(wanted) - scored else replace(finding, remedy=KEEP)
    )


def _duplicates(
    project: Project, every: dict[int, Details], done: Sequence[Photo], progress: Progress
) -> Iterator[Finding]:
    with project.reading() as db:
        pairs = db.execute(select(tables.links)).all()
        disputed = db.scalars(select(tables.photos.c.id).where(tables.photos.c.disputed)).all()
    sets: dict[int, list[int]] = defaultdict(list)
    for photo, leader in related.copy_sets([Link(*pair) for pair in pairs]).items():
        if photo in every:
            sets[leader].append(photo)
    labelled = {photo.id: photo for photo in done}
    conflicting = [photo for photo in disputed if photo in every and photo not in labelled]
    agreeing: list[int] = []
    extra: list[int] = []

    def worth(photo: int) -> tuple[int, ...]:
        about = every[photo]
        return about.split in _SCORED, photo in labelled, about.boxes, about.width * about.height

    for members in filter(lambda members: len(members) > 1, sets.values()):
        progress(0, "Comparing the labels of copies")
        if _in_conflict(project, [labelled[photo] for photo in members if photo in labelled]):
            conflicting += members
        elif all(every[photo].status != Status.IN_PROGRESS for photo in members):
            agreeing += members
            extra += sorted(members, key=worth, reverse=True)[1:]
    if conflicting:
        text = "have a copy with other labels, so at least one set of labels is wrong"
        finding = Finding(
            "conflicting-duplicates", _about(conflicting, text), conflicting, "Reopen them"
        )
        yield _sparing_scored(every, finding, photos.reopen_in_doubt)
    if agreeing:
        text = "are copies or crops of one another, and add little"
        finding = Finding("duplicates", _about(agreeing, text), agreeing, "Keep one of each")
        yield _sparing_scored(every, finding, photos.remove, extra)


def _in_conflict(project: Project, copies: Sequence[Photo]) -> bool:
    counts = {photo.id: Counter(photo.boxes.objects.classes.tolist()) for photo in copies}
    print_of = cache(partial(fingerprints.cached, project.cache))
    return any(
        conflicts.disagree(first, print_of(first.path), second, print_of(second.path))
        for first, second in combinations(copies, 2)
        if counts[first.id] != counts[second.id]
    )


def _names(now: ProjectSnapshot) -> Iterator[Finding]:
    names = now.snapshot.classes
    counts = balance.box_counts(now.snapshot.photos, len(now.class_ids))
    for pair in health.look_alike(names):
        common, rare = sorted(pair, key=lambda n: -counts[:, n].sum())
        showing = [now.snapshot.photos[n].id for n in np.flatnonzero(counts[:, rare]).tolist()]
        merge = partial(classes.merge, source=now.class_ids[rare], target=now.class_ids[common])
        text = f"The class “{names[rare]}” looks like a misspelling of “{names[common]}”."
        yield Finding("similar-class-names", text, showing, "Merge them", merge)


def _boxes(
    project: Project, every: dict[int, Details], done: Sequence[Photo], size: int
) -> Iterator[Finding]:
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

        def delete(history: History, ids: list[int]) -> None:
            boxes.delete(history, [box for photo in ids for box in same[photo]])

        text = "have one object boxed twice, which teaches the model to count it twice"
        finding = Finding("doubled-boxes", _about(same, text), list(same), "Delete the doubles")
        yield _sparing_scored(every, finding, delete)
    if mixed := [photo for photo, (_, flags) in pairs.items() if flags.any()]:
        text = "have one object boxed as two classes"
        finding = Finding("doubled-boxes", _about(mixed, text), mixed, "Reopen them")
        yield _sparing_scored(every, finding, photos.reopen_in_doubt)
    scales = {photo.id: size / max(photo.width, photo.height) for photo in done}
    if small := picked(
        {photo.id: health.too_small(photo.boxes, scales[photo.id]) for photo in done}
    ):

        def mark_unsure(history: History, ids: list[int]) -> None:
            boxes.mark_unsure(history, [box for photo in ids for box in small[photo]], unsure=True)

        text = (
            f"have boxes under {health.SMALLEST_SIDE} pixels at the training size, too small "
            "to learn"
        )
        finding = Finding("small-boxes", _about(small, text), list(small), "Mark those unsure")
        yield _sparing_scored(every, finding, mark_unsure)


def _examples(now: ProjectSnapshot) -> Iterator[Finding]:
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
    with closing(prefetch(judge, every.values())) as flaws:
        for done, (photo, flaw) in enumerate(zip(every, flaws, strict=True)):
            progress(done / len(every), "Looking at the photos")
            flawed[flaw].append(photo)
    if ids := flawed["missing"]:  # These cannot be scored, whatever their side.
        text = _about(ids, "have no file. Importing it again mends that, and keeps the labels")
        yield Finding("missing", text, ids, "Remove them", partial(photos.remove, ids=ids))
    for kind, text in (
        ("blurred", "look blurred"),
        ("badly-exposed", "are very dark or very bright"),
    ):
        if ids := flawed[kind]:
            finding = Finding(kind, _about(ids, text), ids, "Remove them")
            yield _sparing_scored(every, finding, photos.remove)


@lru_cache(100_000)
def _flaw(folder: Path, photo: Path) -> str | None:
    """A photo's file never changes, and the window checks again after each remedy."""
    return health.flaw(thumbnail(folder, photo))


def _about(ids: Sized, text: str) -> str:
    """`text` begins with a verb in the plural."""
    verb, _, rest = text.partition(" ")
    singular = {"are": "is", "have": "has"}.get(verb, f"{verb}s")
    return f"{counted(len(ids), 'photo')} {singular if len(ids) == 1 else verb} {rest}."
