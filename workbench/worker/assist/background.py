"""The worker that stays beside the labeller: it suggests, learns and ranks, in that order."""

from collections.abc import Callable, Generator
from pathlib import Path

import numpy as np
import torch

from workbench.jobs.events import Emit, Learned, Progressed, Ranked, Started, Suggested
from workbench.jobs.job import WEIGHTS, Message, Pause, PredictJob, Rank, TrainJob
from workbench.nn.network import Network
from workbench.worker.assist.active_learning import PhotoEmbeddings, most_useful
from workbench.worker.assist.background_trainer import BackgroundTrainer
from workbench.worker.weights import load_network, save_weights

Requests = Callable[[bool], list[Message]]
"""Those that have come. Takes whether to wait for one, and raises `Cancelled` at a stop."""
Work = Generator[object]

DRAFT_STEPS = (60, 120, 240, 480)
"""A first lesson takes minutes on a modest computer, but its boxes help long before it ends."""
_URGENCY = (PredictJob, TrainJob, Rank)


def serve(requests: Requests, emit: Emit) -> None:
    """Work is done in small pieces, so a request never waits for more than one of them."""
    doing = _Doing(emit)
    work: dict[type, Work] = {}
    paused = False
    emit(Started(doing.hardware.name, doing.hardware.precision, 0))
    while True:
        for request in requests(paused or not work):
            match request:
                case Pause():
                    paused = request.paused
                    torch.cuda.empty_cache()
                case PredictJob():
                    work[PredictJob] = doing.suggest(request)
                case TrainJob():
                    work[TrainJob] = doing.learn(request)
                case Rank():
                    work[Rank] = doing.rank(request)
        if work and not paused:
            kind = min(work, key=_URGENCY.index)
            if next(work[kind], work) is work:
                del work[kind]


class _Doing:
    def __init__(self, emit: Emit) -> None:
        self._emit, self._apprentice = emit, BackgroundTrainer()
        self.hardware = self._apprentice.hardware
        self._loaded: tuple[Path, Network[object]] | None = None
        self._likeness: PhotoEmbeddings | None = None

    def suggest(self, job: PredictJob) -> Work:
        for photo in job.photos:
            found = self._apprentice.detect(self._network(job), job.recipe, photo)
            self._emit(Suggested(job.weights.parent.name, photo.id, found.rows().tolist()))
            yield None

    def learn(self, job: TrainJob) -> Work:
        told = -1.0
        for step, (share, network) in enumerate(self._apprentice.learn(job), 1):
            if share >= 1 or (job.earlier is None and step in DRAFT_STEPS):
                save_weights(network, job.folder / WEIGHTS, 0.0)
                self._loaded = job.folder / WEIGHTS, network
                self._emit(Learned(job.folder.name, finished=share >= 1))
            elif share >= told + 0.02:
                told = share
                self._emit(Progressed(share, "Learning"))
            yield None

    def rank(self, job: Rank) -> Work:
        self._likeness = self._likeness or PhotoEmbeddings(job.dino, self.hardware)
        pool, network, found, looks = job.pool, self._network(job.pool), [], []
        for photo in pool.photos:
            found.append(self._apprentice.detect(network, pool.recipe, photo))
            yield None
        for photo in (*pool.photos, *job.done):
            looks.append(self._likeness.of(photo))
            yield None
        order = most_useful(found, np.array(looks), [photo.boxes for photo in job.done])
        self._emit(Ranked([pool.photos[n].id for n in order]))

    def _network(self, job: PredictJob) -> Network[object]:
        if self._loaded is None or self._loaded[0] != job.weights:
            network = load_network(job.module, job.recipe, len(job.classes), job.weights)
            self._loaded = job.weights, self.hardware.place(network)
        return self._loaded[1]
