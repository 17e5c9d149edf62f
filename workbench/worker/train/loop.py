"""The one training loop, for every detector, and the run that is built round it."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from threading import Event

import torch
from torch import Tensor

from workbench.dataset.loader import steps_per_epoch
from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.clock import working_seconds
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.i18n import tr
from workbench.domain.photo import Photo, Split
from workbench.jobs.events import Emit, EpochEnded, Noted, Progressed, Started
from workbench.jobs.job import CHECKPOINT, TrainJob
from workbench.jobs.notes import Note, NoteId
from workbench.nn.network import count_parameters
from workbench.worker.distributed import Processes
from workbench.worker.hardware import choose_hardware
from workbench.worker.train.batches import batches
from workbench.worker.train.checkpoint import Checkpoint
from workbench.worker.train.feature_batches import FeatureCache
from workbench.worker.train.initial_weights import initialise_network
from workbench.worker.train.schedule import Schedule
from workbench.worker.train.thread_tuner import ThreadTuner
from workbench.worker.train.trainer import Trainer
from workbench.worker.train.validator import Validator

_STEPS_BETWEEN_CHECKS = 50
"""Checking for divergence waits for a GPU, so most steps go unchecked."""
_PROGRESS_SECONDS, _EPOCH_REPORT_SECONDS = 0.5, 1.0


def training_steps(
    trainer: Trainer,
    schedule: Schedule,
    photos: Sequence[Photo],
    photo_cache: PhotoCache,
    feature_cache: FeatureCache | None = None,
) -> Generator[Tensor]:
    """Train until the schedule ends, and yield each step's loss.

    Between two steps the caller may validate, save or answer a request. Closing stops the loader.
    """
    stream = batches(
        photos,
        schedule,
        hardware=trainer.hardware,
        photo_cache=photo_cache,
        extractor=trainer.extractor,
        feature_cache=feature_cache,
        recipe=trainer.processes.own_part(schedule.recipe),
    )
    with closing(stream):
        while not schedule.finished:
            batch = next(stream)
            trainer.freeze_pretrained(schedule.share < schedule.recipe.frozen)
            loss = trainer.step(batch, schedule.learning_rate(), schedule.ema_decay())
            schedule.record_step()
            schedule.follow(trainer.processes.from_first(schedule.share))
            if schedule.finished or schedule.step % _STEPS_BETWEEN_CHECKS == 0:
                trainer.recover_if_diverged()
            yield loss


def train(job: TrainJob, emit: Emit, stop: Event, processes: Processes | None = None) -> None:
    """A run: the loop with validation, checkpoints and reports.

    A stop raises `Cancelled`, once there are weights on disk. Of several `processes`, the first
    keeps the time, validates and saves.
    """
    recipe, photos = job.recipe, job.snapshot.split(Split.TRAIN)
    _require_boxes(photos)
    requested_at = working_seconds() - job.spent

    hardware, processes = choose_hardware(job.gpu), processes or Processes()
    leads = processes.rank == 0
    trainer = Trainer(initialise_network(job), recipe, hardware, emit, processes)
    parameters = count_parameters(trainer.model)
    emit(
        Started(
            hardware.name, hardware.precision, parameters, note=hardware.note, gpus=hardware.gpus
        )
    )
    photo_cache = PhotoCache(recipe.size, folder=job.cache)
    # Several processes can stop only together, at a step.
    validation_stop = stop if processes.count == 1 else Event()
    validator = Validator(job, trainer, photo_cache, emit=emit, stop=validation_stop)
    epoch_steps = steps_per_epoch(len(photos), recipe)
    schedule = Schedule(recipe, requested_at, epoch_steps, validation_cost=validator.cost)
    # The number of threads changes the rounding, so a run that must repeat keeps its own.
    thread_tuner = ThreadTuner(adapt=bool(recipe.minutes) and hardware.device.type == "cpu")

    checkpoint = Checkpoint(job.folder / CHECKPOINT, emit)
    if stored := processes.from_first(checkpoint.load() if leads else None):
        trainer.restore(stored["learner"])
        schedule.resume(stored["schedule"])
        validator.resume(stored["best"])
    elif not validator.photos:
        emit(Noted(Note(NoteId.NO_VALIDATION_BOXES)))

    def save_checkpoint() -> None:
        if schedule.finished:  # Going on from it would skip the last validation.
            return
        learner = trainer.state()  # Every process needs it, as the state to recover to.
        if leads:
            checkpoint.save(
                {"learner": learner, "schedule": schedule.state(), "best": validator.state()}
            )

    epoch, losses = 1, list[Tensor]()
    progress_due = report_due = 0.0
    try:
        with closing(training_steps(trainer, schedule, photos, photo_cache)) as steps:
            for loss in steps:
                losses.append(loss)
                thread_tuner.record_step()
                epoch = math.ceil(schedule.step / epoch_steps)
                epoch_ended = schedule.finished or schedule.step % epoch_steps == 0
                stopping = processes.any(stop.is_set())
                checkpoint_due = processes.from_first(checkpoint.due)

                if epoch_ended or stopping or checkpoint_due:
                    trainer.recover_if_diverged()  # Nothing that has diverged may be saved.
                if checkpoint_due:
                    save_checkpoint()
                if schedule.seconds >= progress_due:
                    progress_due = schedule.seconds + _PROGRESS_SECONDS
                    emit(Progressed(schedule.share, tr("Epoch {epoch}", epoch=epoch)))
                if stopping:
                    raise Cancelled
                if not epoch_ended:
                    continue

                score = None
                if leads and schedule.validation_due(epoch):
                    score = validator.validate(schedule.validation_limit)
                    validator.save_if_best(epoch, score)
                    schedule.record_validation(validator.seconds)
                    thread_tuner.restart()
                # Ten photos make many epochs a second, and a timed run reports only some.
                too_soon = recipe.minutes is not None and schedule.seconds < report_due
                if score or schedule.finished or not too_soon:
                    report_due = schedule.seconds + _EPOCH_REPORT_SECONDS
                    scores = (score.map50, score.map) if score else (None, None)
                    emit(EpochEnded(epoch, schedule.seconds, _finite_mean(losses), *scores))
                losses.clear()
    except Cancelled:
        if leads:
            validator.save_if_best(epoch, None)
        save_checkpoint()
        validator.report_detections()
        raise
    validator.report_detections()
    if leads:
        checkpoint.discard()
    emit(Progressed(1.0, tr("Trained")))


def _finite_mean(losses: list[Tensor]) -> float:
    return torch.stack(losses).nan_to_num(nan=math.nan, posinf=math.nan).nanmean().item()


def _require_boxes(photos: Sequence[Photo]) -> None:
    if not photos:
        raise UserError(tr("There are no training photos; label some photos and mark them done."))
    if not any(len(photo.boxes.objects) for photo in photos):
        raise UserError(tr("No training photo has a box; draw boxes around what should be found."))
