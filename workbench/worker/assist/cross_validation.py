"""Detections on each done photo by a network that never learned from it or from a relative."""

from dataclasses import replace
from threading import Event

from workbench.domain.errors import Cancelled
from workbench.domain.photo import Photo
from workbench.jobs.events import Detected, Emit, Progressed
from workbench.jobs.job import CrossValidationJob
from workbench.worker.assist.background_trainer import BackgroundTrainer

FOLDS = 3
_LEARNING = 0.85


def cross_validate(job: CrossValidationJob, emit: Emit, stop: Event) -> None:
    lesson, apprentice = job.lesson, BackgroundTrainer()
    photos = lesson.snapshot.photos
    fold_of = {group: n % FOLDS for n, group in enumerate(sorted({p.group for p in photos}))}

    def report(fold: int, share: float) -> None:
        if stop.is_set():
            raise Cancelled
        emit(Progressed((fold + share) / FOLDS, f"Training model {fold + 1} of {FOLDS}"))

    for fold in range(FOLDS):
        sides: tuple[list[Photo], list[Photo]] = [], []
        for photo in photos:
            sides[fold_of[photo.group] == fold].append(photo)
        taught, judged = sides
        part = replace(lesson, snapshot=replace(lesson.snapshot, photos=tuple(taught)))
        for share, network in apprentice.learn(part):  # noqa: B007
            report(fold, _LEARNING * share)
        for n, photo in enumerate(judged):
            report(fold, _LEARNING + (1 - _LEARNING) * n / len(judged))
            emit(
                Detected(photo.id, apprentice.detect(network, lesson.recipe, photo).rows().tolist())
            )
