"""The one training loop, for every detector."""

import math
import time
from contextlib import closing
from itertools import count, islice
from threading import Event

import torch

from workbench.dataset.drawing import drawn, steps_per_epoch
from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.photo import Split
from workbench.imaging.letterbox import STRIDE
from workbench.jobs.events import Emit, EpochEnded, Noted, Progressed, Started
from workbench.jobs.job import TrainJob
from workbench.nn.network import build_network, count_parameters
from workbench.training.batches import collate
from workbench.training.best import Best
from workbench.training.hardware import choose_hardware
from workbench.training.learner import Learner
from workbench.training.schedule import Schedule

_SECONDS_BETWEEN_REPORTS = 0.5


def train(job: TrainJob, emit: Emit, stop: Event) -> None:
    """Train until the schedule ends. A stop raises `Cancelled`, once there are weights on disk."""
    _check(job)
    recipe, photos = job.recipe, job.snapshot.side(Split.TRAIN)
    hardware = choose_hardware()
    torch.manual_seed(recipe.seed)
    network = build_network(job.module, len(job.snapshot.classes), recipe.switches)
    learner = Learner(network, recipe, hardware)
    emit(Started(hardware.name, hardware.precision, count_parameters(network)))

    cache = PhotoCache(recipe.size)
    best = Best(job, learner, cache, emit, stop)
    if not best.photos:
        emit(Noted("No validation photo has a box, so the last weights are kept, without a score."))
    steps = steps_per_epoch(len(photos), recipe)
    # Predicting a batch costs up to half a step, and writing the weights a few.
    cost = 0.5 * len(best.photos) / recipe.batch + 3
    schedule = Schedule(recipe, job.started, steps, cost)

    epoch, reported = 1, -math.inf
    try:
        with closing(drawn(photos, recipe, cache, lambda: schedule.share)) as stream:
            for epoch in count(1):
                losses = []
                for batch in islice(stream, steps):
                    losses.append(
                        learner.step(collate(batch), schedule.learning_rate(), schedule.ema_decay())
                    )
                    schedule.stepped()
                    if schedule.seconds - reported > _SECONDS_BETWEEN_REPORTS:
                        reported = schedule.seconds
                        emit(Progressed(schedule.share, f"Epoch {epoch}"))
                    if schedule.share >= 1 or stop.is_set():
                        break
                loss = _mean(losses)
                if stop.is_set():
                    raise Cancelled

                result = None
                if schedule.validation_due(epoch):
                    began = time.monotonic()
                    result = best.validate(schedule.validation_limit)
                    best.offer(epoch, result)
                    schedule.validated(time.monotonic() - began)
                scores = (result.map50, result.map) if result else (None, None)
                emit(EpochEnded(epoch, schedule.seconds, loss, *scores))
                if schedule.share >= 1:
                    break
    except Cancelled:
        best.offer(epoch, None)
        raise
    emit(Progressed(1.0, "Trained"))


def _mean(losses: list[torch.Tensor]) -> float:
    loss = torch.stack(losses).mean().item()
    if not math.isfinite(loss):
        raise UserError(
            "The loss stopped being a number, so training ended with the weights saved so far; "
            "train again with a lower learning rate."
        )
    return loss


def _check(job: TrainJob) -> None:
    recipe, photos = job.recipe, job.snapshot.side(Split.TRAIN)
    if not photos:
        raise UserError("There are no training photos; label some photos and mark them done.")
    if not any(len(photo.boxes.objects) for photo in photos):
        raise UserError("No training photo has a box; draw boxes around what should be found.")
    if recipe.size < STRIDE or recipe.size % STRIDE:
        raise UserError(f"A size of {recipe.size} is not possible; give a multiple of {STRIDE}.")
    if min(recipe.epochs, recipe.batch) < 1:
        raise UserError("The recipe has no epochs or an empty batch; set both to 1 or more.")
    if recipe.seed < 0:
        raise UserError(f"A seed of {recipe.seed} is not possible; give 0 or more.")
