"""The worker that stays beside the labeller: it suggests, trains and ranks, in that order."""

from collections.abc import Callable, Generator
from pathlib import Path

import numpy as np
import torch

from workbench.api.model import DetectionModel
from workbench.domain.i18n import tr
from workbench.jobs.events import Emit, Learned, Progressed, Ranked, Started, Suggested
from workbench.jobs.job import WEIGHTS, Message, Pause, PredictJob, Rank, TrainJob
from workbench.worker.assist.active_learning import PhotoEmbeddings, rank_by_usefulness
from workbench.worker.assist.background_trainer import BackgroundTrainer
from workbench.worker.weights import load_network, save_weights

Requests = Callable[[bool], list[Message]]
"""Those that have come. Takes whether to wait for one, and raises `Cancelled` at a stop."""
Task = Generator[None]
"""Yields after each small piece of its work."""

DRAFT_STEPS = (60, 120, 240, 480)
"""A first training takes minutes on a modest computer, but its boxes help long before it ends."""
_PRIORITY = (PredictJob, TrainJob, Rank)


def serve(requests: Requests, emit: Emit) -> None:
    """Work is done in small pieces, so a request never waits for more than one of them."""
    background = _BackgroundTasks(emit)
    tasks: dict[type, Task] = {}
    paused = False
    emit(Started(background.hardware.name, background.hardware.precision, 0))
    while True:
        for request in requests(paused or not tasks):
            match request:
                case Pause():
                    paused = request.paused
                    torch.cuda.empty_cache()
                case PredictJob():
                    tasks[PredictJob] = background.suggest(request)
                case TrainJob():
                    tasks[TrainJob] = background.train(request)
                case Rank():
                    tasks[Rank] = background.rank(request)
        if tasks and not paused:
            most_urgent = min(tasks, key=_PRIORITY.index)
            try:
                next(tasks[most_urgent])
            except StopIteration:
                del tasks[most_urgent]


class _BackgroundTasks:
    def __init__(self, emit: Emit) -> None:
        self._emit, self._trainer = emit, BackgroundTrainer()
        self.hardware = self._trainer.hardware
        self._loaded: tuple[Path, DetectionModel] | None = None
        self._embeddings: PhotoEmbeddings | None = None

    def suggest(self, job: PredictJob) -> Task:
        for photo in job.photos:
            boxes = self._trainer.detect(self._load_model(job), job.recipe, photo)
            self._emit(Suggested(job.weights.parent.name, photo.id, boxes))
            yield

    def train(self, job: TrainJob) -> Task:
        reported = -1.0
        for step, (share, model) in enumerate(self._trainer.learn(job), 1):
            if share >= 1 or (job.earlier is None and step in DRAFT_STEPS):
                save_weights(model, job.folder / WEIGHTS, fitness=0.0)
                self._loaded = job.folder / WEIGHTS, model
                self._emit(Learned(job.folder.name, finished=share >= 1))
            elif share >= reported + 0.02:
                reported = share
                self._emit(Progressed(share, tr("Learning")))
            yield

    def rank(self, job: Rank) -> Task:
        self._embeddings = self._embeddings or PhotoEmbeddings(job.embedder_weights, self.hardware)
        pool, model = job.pool, self._load_model(job.pool)
        detections, embeddings = [], []
        for photo in pool.photos:
            detections.append(self._trainer.detect(model, pool.recipe, photo))
            yield
        for photo in (*pool.photos, *job.done):
            embeddings.append(self._embeddings.of(photo))
            yield
        order = rank_by_usefulness(
            detections, np.array(embeddings), [photo.boxes for photo in job.done]
        )
        self._emit(Ranked([pool.photos[n].id for n in order]))

    def _load_model(self, job: PredictJob) -> DetectionModel:
        if self._loaded is None or self._loaded[0] != job.weights:
            model = load_network(job.module, job.recipe, len(job.classes), job.weights)
            self._loaded = job.weights, self.hardware.place(model)
        return self._loaded[1]
