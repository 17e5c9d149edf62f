"""Validates a run's weights, and keeps the best of them on disk."""

import math
from collections.abc import Hashable, Mapping, Sequence
from contextlib import closing
from threading import Event
from typing import Any

import numpy as np

from workbench.api.model import FrozenBackboneModel, TwoViewModel
from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.boxes import Boxes
from workbench.domain.clock import working_seconds
from workbench.domain.errors import Cancelled
from workbench.domain.photo import Photo, Split
from workbench.evaluation.score import DEFAULT_THRESHOLD, Score, score
from workbench.imaging.decode import Pixels
from workbench.jobs.events import Detected, Emit, Noted, Validated, WeightsSaved
from workbench.jobs.job import WEIGHTS, TrainJob
from workbench.jobs.notes import Note, NoteId
from workbench.worker.predict import Outputs, detections, raw_outputs
from workbench.worker.train.frozen_backbone import ValidationFeatureCache
from workbench.worker.train.trainer import Trainer
from workbench.worker.weights import fitness_of, save_weights

_PREVIEWS = 4
"""Photos whose detections are sent along, for the user to watch."""


class Validator:
    """Without validation photos that have boxes, the latest weights count as the best."""

    def __init__(
        self, job: TrainJob, trainer: Trainer, cache: PhotoCache, *, emit: Emit, stop: Event
    ) -> None:
        self._job, self._trainer, self._cache = job, trainer, cache
        self._emit, self._stop = emit, stop
        photos = job.snapshot.split(Split.VAL)
        if not any(len(photo.boxes.objects) for photo in photos):
            photos = ()
        # Shuffled, so that the first few are a fair sample if there is no time for all.
        order = np.random.default_rng(job.recipe.seed).permutation(len(photos))
        self.photos = [photos[index] for index in order]
        self._photos_settled = False
        self._best_fitness = -math.inf
        self._features = ValidationFeatureCache()
        self._latest_detections: dict[int, Boxes] = {}
        self._best_detections: dict[int, Boxes] = {}
        self.seconds = 0.0
        """How long the next validation should take."""

    @property
    def cost(self) -> float:
        """A guess at one validation, in steps. A batch costs half of one, and saving a few."""
        recipe = self._job.recipe
        area_ratio = (recipe.size / (recipe.window or recipe.size)) ** 2
        batch_cost = 0.5
        if isinstance(self._trainer.model, FrozenBackboneModel):
            batch_cost += 0.5 * recipe.reuse  # Half of a step goes on features, which steps share.
        return batch_cost * area_ratio * len(self.photos) / recipe.batch + 3

    def state(self) -> dict[str, Any]:
        return {"photos": len(self.photos), "settled": self._photos_settled}

    def resume(self, state: Mapping[str, Any]) -> None:
        """The weights on disk may be newer than the checkpoint, so they carry their own fitness."""
        self.photos, self._photos_settled = self.photos[: state["photos"]], state["settled"]
        self._best_fitness = fitness_of(self._job.folder / WEIGHTS)

    def validate(self, seconds: float) -> Score | None:
        """Score the EMA weights. The first call settles how many photos `seconds` allow."""
        if not self.photos:
            return None
        began, feature_seconds = working_seconds(), self._features.seconds
        deadline = math.inf if self._photos_settled else began + seconds
        batch_size = self._job.recipe.batch
        detected: dict[int, Boxes] = {}
        for start in range(0, len(self.photos), batch_size):
            detected |= self._detect(self.photos[start : start + batch_size])
            done = self.photos[: start + batch_size]
            if working_seconds() > deadline and any(len(photo.boxes.objects) for photo in done):
                break
        if len(done) < len(self.photos):
            counts = {"used": len(done), "total": len(self.photos)}
            self._emit(Noted(Note(NoteId.VALIDATION_SHORTENED, counts)))
        self.photos, self._photos_settled, self._latest_detections = done, True, detected
        result = score(
            [photo.boxes for photo in done],
            [detected[photo.id] for photo in done],
            len(self._job.snapshot.classes),
        )
        for photo in done[:_PREVIEWS]:
            boxes = detected[photo.id]
            self._emit(Detected(photo.id, boxes[boxes.scores >= result.threshold]))
        self.seconds = working_seconds() - began - (self._features.seconds - feature_seconds)
        return result

    def save_if_best(self, epoch: int, result: Score | None) -> None:
        """Save the EMA weights, unless better ones are saved. A tie goes to the later."""
        if result is None:
            saved = WeightsSaved(epoch, DEFAULT_THRESHOLD, None, None)
        else:
            saved = WeightsSaved(epoch, result.threshold, result.map50, result.map)
        if saved.fitness >= self._best_fitness:
            began = working_seconds()
            save_weights(self._trainer.ema, self._job.folder / WEIGHTS, saved.fitness)
            self.seconds = (self.seconds if result else 0) + working_seconds() - began
            self._best_fitness = saved.fitness
            self._best_detections = self._latest_detections if result else {}
            self._emit(saved)

    def report_detections(self) -> None:
        """With them, the project can rank this run without running it again."""
        for photo_id, boxes in self._best_detections.items():
            self._emit(Validated(photo_id, boxes))

    def _detect(self, photos: list[Photo]) -> dict[int, Boxes]:
        detected = {}
        with closing(detections(self._predict, self._job.recipe, photos, self._cache)) as stream:
            for photo, boxes in stream:
                if self._stop.is_set():
                    raise Cancelled
                detected[photo.id] = boxes
        return detected

    def _predict(self, pixels: Pixels, keys: Sequence[Hashable]) -> Outputs:
        """A frozen backbone sees each image once, in the precision that it trains in."""
        model, extractor = self._trainer.ema, self._trainer.extractor
        if extractor is None or not isinstance(model, FrozenBackboneModel | TwoViewModel):
            return raw_outputs(model, self._trainer.hardware, pixels)
        return self._features.predict(model, extractor, pixels, keys)
