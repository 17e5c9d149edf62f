"""Has outlines proposed for the boxes that lack one, so that a training can learn their pixels."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeVar

from workbench.api import discovery
from workbench.api.detector import Role
from workbench.api.pretrained import SAM
from workbench.domain.classes import ClassKind
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.i18n import tr, tr_n
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress, no_progress
from workbench.jobs import events
from workbench.jobs.job import OutlineJob, Propose
from workbench.jobs.notes import Note, NoteId
from workbench.jobs.supervisor import Supervisor
from workbench.project.dataset import snapshots
from workbench.project.labels import classes, outlines, photos
from workbench.project.store.folder import Project
from workbench.project.train import pretrained, runs
from workbench.project.train.planning import Request

TRAINING_PHOTOS = 40
_MIN_PHOTOS = 4
"""Of each lesion class."""
_CHECKED_WORTH = 4
"""A photo whose outlines a person has drawn or accepted counts for so many with proposals."""
_HEALTHY_SHARE = 0.15
_NO_LESION = -1
_BOXES_AT_ONCE = 8
"""A second or two of work, after which a more urgent photo may come first."""

Answer = TypeVar("Answer")


@dataclass
class Report:
    outlines: int = 0
    photos: set[int] = field(default_factory=set)
    """Those that got some."""
    unreadable: set[int] = field(default_factory=set)


class Outliner:
    """A worker with SAM, which has started."""

    def __init__(
        self,
        project: Project,
        supervisor: Supervisor,
        stream: Iterator[events.Event],
        report: Report,
    ) -> None:
        self._project, self._supervisor, self._stream = project, supervisor, stream
        self._report = report
        self._wait_for(events.Started)

    def outline_next_boxes(self, photo: int) -> int:
        """Store proposals for some of the photo's boxes. Gives how many; 0 at the end."""
        wanted = outlines.boxes_without_outline(self._project, photo)[:_BOXES_AT_ONCE]
        details = photos.details(self._project, [photo]).get(photo)
        if not wanted or details is None or photo in self._report.unreadable:
            return 0
        kinds = {each.id: each.kind for each in classes.listed(self._project)}
        are_lesions = tuple(kinds.get(box.class_id) == ClassKind.LESION for box in wanted)
        corners = tuple(box.corners for box in wanted)
        self._supervisor.send(Propose(photo, details.path, corners, are_lesions))
        proposed = self._wait_for(events.Outlined).boxes.outlines
        if proposed is None:
            self._report.unreadable.add(photo)
            return 0
        outlined = [replace(box, outline=new) for box, new in zip(wanted, proposed, strict=True)]
        if stored := outlines.store_proposals(self._project, outlined):
            self._report.outlines += stored
            self._report.photos.add(photo)
        return len(wanted)

    def _wait_for(self, kind: type[Answer]) -> Answer:
        try:
            for event in self._stream:
                if isinstance(event, kind):
                    return event
        except UserError:
            if not self._supervisor.stopping:
                raise
        raise Cancelled


@contextmanager
def start_outliner(
    project: Project,
    supervisor: Supervisor,
    progress: Progress,
    report: Report,
    *,
    background: bool = False,
) -> Iterator[Outliner]:
    """Downloads SAM if need be. What the outliner does is added to `report`."""
    job = OutlineJob(pretrained.fetch(SAM, progress), background)
    progress(0, tr("Starting to propose outlines"))
    with closing(supervisor.run_job(job)) as stream:
        yield Outliner(project, supervisor, stream, report)


def progress_text(boxes_left: int) -> str:
    return tr_n("Outlining {count} more box", "Outlining {count} more boxes", boxes_left)


def outline_photos(
    project: Project, ids: Sequence[int], supervisor: Supervisor, progress: Progress = no_progress
) -> Report:
    """A stop raises `Cancelled`, and what was proposed until then stays."""
    missing, report = outlines.count_missing(project), Report()
    total, done = sum(missing.get(photo, 0) for photo in ids), 0
    if total:
        with start_outliner(project, supervisor, progress, report) as outliner:
            for photo in ids:
                while tried := outliner.outline_next_boxes(photo):
                    done = min(done + tried, total)
                    progress(done / total, progress_text(total - done))
    return report


def outline_for_training(
    project: Project, request: Request, supervisor: Supervisor, progress: Progress = no_progress
) -> tuple[Note, ...]:
    """See to it that enough training photos are fully outlined to learn severity from.

    It starts no worker if they are, or if this run would learn no severity. Without SAM the boxes
    can still be learned, and the notes say why severity may not be.
    """
    kinds = (each.kind for each in classes.listed(project))
    if not has_organs_and_lesions(kinds) or not _learns_severity(project, request):
        return ()
    chosen = choose_training_photos(project, TRAINING_PHOTOS, progress)
    try:
        outline_photos(project, chosen, supervisor, progress)
    except pretrained.Unavailable as error:
        return Note(NoteId.OUTLINES_NOT_PROPOSED), error.note
    return ()


def _learns_severity(project: Project, request: Request) -> bool:
    if request.snapshot is not None or request.as_published:
        return False
    if request.earlier is not None:
        return bool(runs.get(project, request.earlier).recipe.lesions)
    named = [discovery.detectors().named(name) for name in request.detectors]
    return not named or any(Role.FAST_START in each.roles for each in named)


def has_organs_and_lesions(kinds: Iterable[ClassKind]) -> bool:
    present = set(kinds) - {ClassKind.OBJECT}
    return ClassKind.LESION in present and len(present) > 1


def choose_training_photos(
    project: Project, count: int, progress: Progress = no_progress
) -> list[int]:
    """Those to outline, the most needed first, for `count` fully outlined ones in all.

    Each next one shows the lesion class that has the fewest so far, or is healthy. A class with
    hardly any gets some even beyond `count`.
    """
    labelled = snapshots.split_and_read(project, progress)
    kinds = [role.kind for role in labelled.roles]
    missing = outlines.count_missing(project)
    training = list(labelled.snapshot.split(Split.TRAIN))
    training.sort(key=lambda photo: random.Random(photo.id).random())
    shows = {photo.id: shown for photo in training if (shown := _lesion_classes(photo, kinds))}
    waiting = {photo: shown for photo, shown in shows.items() if photo in missing}
    unchecked = outlines.photos_with_proposals(project)
    worth = {p: 1 if p in unchecked else _CHECKED_WORTH for p in shows if p not in waiting}
    covered = Counter(each for p in worth for each in [*shows[p]] * worth[p])
    lesion_classes = max(len(set().union(*shows.values()) - {_NO_LESION}), 1)

    def coverage(lesion_class: int) -> tuple[float, int]:
        share = _HEALTHY_SHARE if lesion_class == _NO_LESION else 1 / lesion_classes
        return covered[lesion_class] / share, -lesion_class

    chosen = list[int]()
    while waiting:
        offered = set().union(*waiting.values())
        if sum(worth.values()) + len(chosen) >= count:
            offered = {each for each in offered - {_NO_LESION} if covered[each] < _MIN_PHOTOS}
        if not offered:
            break
        needed = min(offered, key=coverage)
        chosen.append(next(photo for photo, shown in waiting.items() if needed in shown))
        covered.update(waiting.pop(chosen[-1]))
    return chosen


def _lesion_classes(photo: Photo, kinds: Sequence[ClassKind]) -> set[int]:
    """Empty for a photo that has no organ, or a diseased one whose spots have no boxes."""
    present = set(photo.boxes.objects.classes.tolist())
    if lesions := {each for each in present if kinds[each] == ClassKind.LESION}:
        return lesions
    organs = {kinds[each] for each in present} - {ClassKind.OBJECT}
    return {_NO_LESION} if organs and ClassKind.DISEASED not in organs else set()
