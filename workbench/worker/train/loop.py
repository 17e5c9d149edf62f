"""The one training loop, for every detector."""

import math
from collections.abc import Iterator
from contextlib import closing
from threading import Event

import torch

from workbench.dataset.loader import steps_per_epoch
from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.clock import working_seconds
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.photo import Split
from workbench.jobs.events import Emit, EpochEnded, Noted, Progressed, Started
from workbench.jobs.job import CHECKPOINT, TrainJob
from workbench.nn.network import count_parameters
from workbench.worker.hardware import choose_hardware
from workbench.worker.train.batches import Batch, batches
from workbench.worker.train.checkpoint import Checkpoint
from workbench.worker.train.initial_weights import initialise_network
from workbench.worker.train.schedule import Schedule
from workbench.worker.train.thread_tuner import ThreadTuner
from workbench.worker.train.trainer import Trainer
from workbench.worker.train.validator import Validator

_STEPS_BETWEEN_CHECKS = 50


def train(job: TrainJob, emit: Emit, stop: Event) -> None:
    """Train until the schedule ends. A stop raises `Cancelled`, once there are weights on disk."""
    _check(job)
    run = _Run(job, emit, stop)
    photos = job.snapshot.split(Split.TRAIN)
    stream = batches(run.learner.trunk, run.learner.hardware, photos, run.cache, run.schedule)
    try:
        with closing(stream):
            while run.schedule.share < 1:
                run.conclude(run.learn(stream))
    except Cancelled:
        run.best.offer(run.epoch, None)
        run.keep_checkpoint()
        run.best.report_detections()
        raise
    run.best.report_detections()
    run.checkpoint.discard()
    emit(Progressed(1.0, "Trained"))


class _Run:
    def __init__(self, job: TrainJob, emit: Emit, stop: Event) -> None:
        self.recipe, self.emit, self.stop = job.recipe, emit, stop
        asked = working_seconds() - job.spent
        hardware = choose_hardware()
        self.learner = Trainer(initialise_network(job), job.recipe, hardware, emit)
        parameters = count_parameters(self.learner.network)
        emit(Started(hardware.name, hardware.precision, parameters, note=hardware.note))
        self.cache = PhotoCache(job.recipe.size, folder=job.cache)
        self.best = Validator(job, self.learner, self.cache, emit, stop)
        self.steps = steps_per_epoch(len(job.snapshot.split(Split.TRAIN)), job.recipe)
        self.schedule = Schedule(job.recipe, asked, self.steps, self.best.cost)
        self.checkpoint = Checkpoint(job.folder / CHECKPOINT, emit)
        if stored := self.checkpoint.load():
            self.learner.restore(stored["learner"])
            self.schedule.resume(stored["schedule"])
            self.best.resume(stored["best"])
        elif not self.best.photos:
            emit(
                Noted(
                    "No validation photo has a box, so the last weights are kept, without a score."
                )
            )
        # The number of threads changes the rounding, so a run that must repeat keeps its own.
        self.cores = ThreadTuner(adapt=bool(job.recipe.minutes) and hardware.device.type == "cpu")
        self.epoch, self.progress_due, self.epoch_due = 1, 0.0, 0.0

    def learn(self, stream: Iterator[Batch]) -> float:
        """The rest of the epoch. Gives its mean loss."""
        schedule, losses, ending = self.schedule, [], False
        self.epoch = schedule.step // self.steps + 1
        while not ending:
            batch = next(stream)
            self.learner.freeze_pretrained(schedule.share < self.recipe.frozen)
            losses.append(self.learner.step(batch, schedule.learning_rate(), schedule.ema_decay()))
            schedule.stepped()
            self.cores.stepped()
            stopping = self.stop.is_set()
            ending = stopping or schedule.share >= 1 or schedule.step % self.steps == 0
            # Reading a loss waits for the card, so most steps go unread.
            if ending or self.checkpoint.due or len(losses) % _STEPS_BETWEEN_CHECKS == 0:
                if not math.isfinite(losses[-1].item()):
                    self.learner.recover()
                elif self.checkpoint.due:
                    self.keep_checkpoint()
            if schedule.seconds >= self.progress_due:
                self.progress_due = schedule.seconds + 0.5
                self.emit(Progressed(schedule.share, f"Epoch {self.epoch}"))
            if stopping:
                raise Cancelled
        return torch.stack(losses).nan_to_num(math.nan, math.nan).nanmean().item()

    def conclude(self, loss: float) -> None:
        """Validate the epoch if that is due, and report it."""
        schedule, result = self.schedule, None
        if schedule.validation_due(self.epoch):
            result = self.best.validate(schedule.validation_limit)
            self.best.offer(self.epoch, result)
            schedule.validated(self.best.seconds)
            self.cores.restart()
        # Ten photos make many epochs a second, and a timed run reports only some.
        skipped = self.recipe.minutes and schedule.seconds < self.epoch_due and schedule.share < 1
        if result or not skipped:
            self.epoch_due = schedule.seconds + 1
            scores = (result.map50, result.map) if result else (None, None)
            self.emit(EpochEnded(self.epoch, schedule.seconds, loss, *scores))

    def keep_checkpoint(self) -> None:
        if self.schedule.share < 1:  # Else going on from it would skip the last validation.
            state = {"schedule": self.schedule.state(), "best": self.best.state()}
            self.checkpoint.save({"learner": self.learner.state(), **state})


def _check(job: TrainJob) -> None:
    photos = job.snapshot.split(Split.TRAIN)
    if not photos:
        raise UserError("There are no training photos; label some photos and mark them done.")
    if not any(len(photo.boxes.objects) for photo in photos):
        raise UserError("No training photo has a box; draw boxes around what should be found.")
