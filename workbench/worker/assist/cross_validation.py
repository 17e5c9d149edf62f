"""Detections on each done photo by a model that never trained on it or on a related photo."""

from dataclasses import replace
from threading import Event

from workbench.domain.errors import Cancelled
from workbench.domain.i18n import tr
from workbench.jobs.events import Detected, Emit, Progressed
from workbench.jobs.job import CrossValidationJob
from workbench.worker.assist.background_trainer import BackgroundTrainer

FOLDS = 2
"""Steps limit these short trainings more than photos do, so few folds give the best models."""
_TRAINING_SHARE = 0.85
"""Of a fold's time; the rest goes on prediction."""


def cross_validate(job: CrossValidationJob, emit: Emit, stop: Event) -> None:
    snapshot, trainer = job.training.snapshot, BackgroundTrainer()
    groups = sorted({photo.group for photo in snapshot.photos})
    fold_of = {group: n % FOLDS for n, group in enumerate(groups)}

    def report(fold: int, share: float) -> None:
        if stop.is_set():
            raise Cancelled
        text = tr("Training model {number} of {total}", number=fold + 1, total=FOLDS)
        emit(Progressed((fold + share) / FOLDS, text))

    for fold in range(FOLDS):
        held_out = [photo for photo in snapshot.photos if fold_of[photo.group] == fold]
        others = tuple(photo for photo in snapshot.photos if fold_of[photo.group] != fold)
        # The recipe's epochs are for all of the photos, and a fold gets as many steps.
        epochs = round(job.training.recipe.epochs * len(snapshot.photos) / max(len(others), 1))
        recipe = replace(job.training.recipe, epochs=epochs)
        fold_job = replace(job.training, recipe=recipe, snapshot=replace(snapshot, photos=others))
        for share, model in trainer.learn(fold_job):  # noqa: B007
            report(fold, _TRAINING_SHARE * share)
        for n, photo in enumerate(held_out):
            report(fold, _TRAINING_SHARE + (1 - _TRAINING_SHARE) * n / len(held_out))
            emit(Detected(photo.id, trainer.detect(model, recipe, photo)))
