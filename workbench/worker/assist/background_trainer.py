"""Short trainings and single detections that share their decoded photos and features."""

import math
from collections.abc import Generator, Hashable, Sequence
from contextlib import closing, suppress
from dataclasses import replace

import torch

from workbench.dataset.loader import steps_per_epoch
from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.boxes import Boxes
from workbench.domain.clock import working_seconds
from workbench.domain.photo import Photo
from workbench.domain.recipe import Recipe
from workbench.imaging.decode import Pixels, UnreadablePhoto
from workbench.jobs.job import TrainJob
from workbench.nn.network import FrozenBackboneNetwork, Network
from workbench.worker.hardware import choose_hardware
from workbench.worker.predict import Outputs, detections
from workbench.worker.train.batches import FeatureCache, batches
from workbench.worker.train.frozen_backbone import FeatureExtractor, ValidationFeatureCache
from workbench.worker.train.initial_weights import initialise_network
from workbench.worker.train.schedule import Schedule
from workbench.worker.train.trainer import Trainer

_BYTES = 300_000_000
"""For each of the stores; the window and a real training need memory too."""
_FAINTEST = 0.02


class BackgroundTrainer:
    def __init__(self) -> None:
        self.hardware = choose_hardware()
        self._sight: Hashable = None
        self._trunk: FeatureExtractor | None = None

    def learn(self, job: TrainJob) -> Generator[tuple[float, Network[object]]]:
        """Learn from all of the job's photos. Each step yields the share done, and the network."""
        self._adjust(job.recipe)
        photos = job.snapshot.photos
        learner = Trainer(initialise_network(job), job.recipe, self.hardware, lambda _: None)
        steps = steps_per_epoch(len(photos), job.recipe)
        schedule = Schedule(job.recipe, working_seconds(), steps, 0)
        stream = batches(learner.trunk, self.hardware, photos, self._cache, schedule, self._views)
        with closing(stream):
            while schedule.share < 1:
                loss = learner.step(next(stream), schedule.learning_rate(), schedule.ema_decay())
                schedule.stepped()
                if (schedule.step % 50 == 0 or schedule.share >= 1) and not math.isfinite(loss):
                    learner.recover()
                yield schedule.share, learner.ema

    def detect(self, network: Network[object], recipe: Recipe, photo: Photo) -> Boxes:
        """In the fast precision, as these are never scored. An unreadable photo shows nothing."""
        self._adjust(recipe)

        @torch.inference_mode()
        def look(pixels: Pixels, names: Sequence[Hashable]) -> Outputs:
            if isinstance(network, FrozenBackboneNetwork):
                self._trunk = self._trunk or FeatureExtractor(network, self.hardware)
                boxes, scores = self._features.look(network, self._trunk, pixels, names)
            else:
                with self.hardware.autocast():
                    output = network(self.hardware.images(self.hardware.tensor(pixels)))
                boxes, scores = (each.float().cpu().numpy() for each in network.decode(output))
            return boxes, scores * (scores >= _FAINTEST)

        with suppress(UnreadablePhoto):
            ((_, found),) = detections(look, recipe, [photo], self._cache)
            return replace(found, xyxy=found.xyxy.round(1), scores=found.scores.round(3))
        return Boxes.of()

    def _adjust(self, recipe: Recipe) -> None:
        sight = recipe.detector, recipe.switches.get("trunk"), recipe.size, recipe.tile
        if sight != self._sight:
            self._sight, self._trunk = sight, None
            self._cache = PhotoCache(recipe.size, _BYTES)
            self._views, self._features = FeatureCache(2 * _BYTES), ValidationFeatureCache(_BYTES)
