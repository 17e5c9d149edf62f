"""The one training loop, for every detector."""

import math
from contextlib import closing
from itertools import islice
from threading import Event

import torch

from workbench.dataset.drawing import steps_per_epoch
from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.photo import Split
from workbench.jobs.events import Emit, EpochEnded, Noted, Progressed, Started
from workbench.jobs.job import CHECKPOINT, TrainJob
from workbench.nn.network import count_parameters
from workbench.training.batches import batches
from workbench.training.best import Best
from workbench.training.checkpoint import Checkpoint
from workbench.training.hardware import choose_hardware
from workbench.training.learner import Learner
from workbench.training.schedule import Schedule
from workbench.training.starting import started_network

_STEPS_BETWEEN_CHECKS = 50


def train(job: TrainJob, emit: Emit, stop: Event) -> None:
    """Train until the schedule ends. A stop raises `Cancelled`, once there are weights on disk."""
    _check(job)
    recipe, photos = job.recipe, job.snapshot.side(Split.TRAIN)
    learner = Learner(started_network(job), recipe, choose_hardware(), emit)
    emit(
        Started(
            learner.hardware.name, learner.hardware.precision, count_parameters(learner.network)
        )
    )

    cache = PhotoCache(recipe.size, folder=job.cache)
    best = Best(job, learner, cache, emit, stop)
    steps = steps_per_epoch(len(photos), recipe)
    schedule = Schedule(recipe, job.started, steps, best.cost)
    checkpoint = Checkpoint(job.folder / CHECKPOINT, emit)
    if stored := checkpoint.load():
        learner.restore(stored["learner"])
        schedule.resume(stored["schedule"])
        best.resume(stored["best"])
    elif not best.photos:
        emit(Noted("No validation photo has a box, so the last weights are kept, without a score."))

    def keep_checkpoint() -> None:
        checkpoint.save(
            {"learner": learner.state(), "schedule": schedule.state(), "best": best.state()}
        )

    epoch, progress_due, epoch_due = 1, 0.0, 0.0
    try:
        with closing(batches(learner.trunk, learner.hardware, photos, cache, schedule)) as stream:
            while schedule.share < 1:
                epoch, losses = schedule.step // steps + 1, []
                for batch in islice(stream, steps - schedule.step % steps):
                    learner.freeze_pretrained(schedule.share < recipe.frozen)
                    losses.append(
                        learner.step(batch, schedule.learning_rate(), schedule.ema_decay())
                    )
                    schedule.stepped()
                    ending = schedule.share >= 1 or stop.is_set() or schedule.step % steps == 0
                    # Reading a loss waits for the card, so most steps go unread.
                    if ending or checkpoint.due or len(losses) % _STEPS_BETWEEN_CHECKS == 0:
                        if not math.isfinite(losses[-1].item()):
                            learner.recover()
                        elif checkpoint.due:
                            keep_checkpoint()
                    if schedule.seconds >= progress_due:
                        progress_due = schedule.seconds + 0.5
                        emit(Progressed(schedule.share, f"Epoch {epoch}"))
                    if stop.is_set():
                        raise Cancelled
                    if ending:
                        break

                result = None
                if schedule.validation_due(epoch):
                    result = best.validate(schedule.validation_limit)
                    best.offer(epoch, result)
                    schedule.validated(best.seconds)
                if (
                    result
                    or recipe.minutes is None
                    or schedule.seconds >= epoch_due
                    or schedule.share >= 1
                ):
                    epoch_due = schedule.seconds + 1  # Ten photos make many epochs a second.
                    loss = torch.stack(losses).nan_to_num(math.nan, math.nan).nanmean().item()
                    scores = (result.map50, result.map) if result else (None, None)
                    emit(EpochEnded(epoch, schedule.seconds, loss, *scores))
    except Cancelled:
        best.offer(epoch, None)
        if schedule.share < 1:
            keep_checkpoint()
        raise
    checkpoint.discard()
    emit(Progressed(1.0, "Trained"))


def _check(job: TrainJob) -> None:
    photos = job.snapshot.side(Split.TRAIN)
    if not photos:
        raise UserError("There are no training photos; label some photos and mark them done.")
    if not any(len(photo.boxes.objects) for photo in photos):
        raise UserError("No training photo has a box; draw boxes around what should be found.")
