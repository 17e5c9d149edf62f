"""Validates a run's weights, and keeps the best of them on disk."""

import math
from base64 import b64encode
from collections.abc import Hashable, Mapping, Sequence
from contextlib import closing
from threading import Event
from typing import Any

import numpy as np

from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.boxes import Boxes
from workbench.domain.clock import working_seconds
from workbench.domain.errors import Cancelled
from workbench.domain.photo import Photo, Split
from workbench.evaluation.score import DEFAULT_THRESHOLD, Score, score
from workbench.imaging.decode import Pixels
from workbench.jobs.events import Detected, Emit, Noted, Validated, WeightsSaved
from workbench.jobs.job import WEIGHTS, TrainJob
from workbench.nn.network import FrozenBackboneNetwork
from workbench.worker.predict import Outputs, detections, raw_outputs
from workbench.worker.train.frozen_backbone import ValidationFeatureCache
from workbench.worker.train.trainer import Trainer
from workbench.worker.weights import fitness_of, save_weights

_SHOWN = 4
"""Photos whose detections are sent along, for the user to watch."""


class Validator:
    """Without validation photos that have boxes, the latest weights count as the best."""

    def __init__(
        self, job: TrainJob, learner: Trainer, cache: PhotoCache, emit: Emit, stop: Event
    ) -> None:
        self._job, self._learner, self._cache = job, learner, cache
        self._emit, self._stop = emit, stop
        photos = job.snapshot.split(Split.VAL)
        if not any(len(photo.boxes.objects) for photo in photos):
            photos = ()
        # Shuffled, so that the first few are a fair sample if there is no time for all.
        order = np.random.default_rng(job.recipe.seed).permutation(len(photos))
        self.photos = [photos[index] for index in order]
        self._settled = False
        self._fitness = -math.inf
        self._features = ValidationFeatureCache()
        self._latest: dict[int, Boxes] = {}
        self._of_best: dict[int, Boxes] = {}
        self.seconds = 0.0
        """How long the next validation should take."""

    @property
    def cost(self) -> float:
        """A guess at one validation, in steps. A batch costs half of one, and saving a few."""
        recipe = self._job.recipe
        larger = (recipe.size / (recipe.window or recipe.size)) ** 2
        return 0.5 * larger * len(self.photos) / recipe.batch + 3

    def state(self) -> dict[str, Any]:
        return {"photos": len(self.photos), "settled": self._settled}

    def resume(self, state: Mapping[str, Any]) -> None:
        """The weights on disk may be newer than the checkpoint, so they carry their own fitness."""
        self.photos, self._settled = self.photos[: state["photos"]], state["settled"]
        self._fitness = fitness_of(self._job.folder / WEIGHTS)

    def validate(self, seconds: float) -> Score | None:
        """Score the averaged weights. The first call settles how many photos `seconds` allow."""
        if not self.photos:
            return None
        began, making = working_seconds(), self._features.seconds
        deadline = math.inf if self._settled else working_seconds() + seconds
        part = self._job.recipe.batch
        found: dict[int, Boxes] = {}
        for start in range(0, len(self.photos), part):
            found |= self._detect(self.photos[start : start + part])
            done = self.photos[: start + part]
            if working_seconds() > deadline and any(len(photo.boxes.objects) for photo in done):
                break
        if len(done) < len(self.photos):
            self._emit(
                Noted(
                    f"To end on time, this run is validated on {len(done)} of the "
                    f"{len(self.photos)} validation photos."
                )
            )
        self.photos, self._settled, self._latest = done, True, found
        truths = [photo.boxes for photo in done]
        result = score(truths, [found[photo.id] for photo in done], len(self._job.snapshot.classes))
        for photo in done[:_SHOWN]:
            boxes = found[photo.id]
            self._emit(Detected(photo.id, boxes[boxes.scores >= result.threshold].rows().tolist()))
        self.seconds = working_seconds() - began - (self._features.seconds - making)
        return result

    def offer(self, epoch: int, result: Score | None) -> None:
        """Save the averaged weights, unless better ones are saved. A tie goes to the later."""
        if result is None:
            saved = WeightsSaved(epoch, DEFAULT_THRESHOLD, None, None)
        else:
            saved = WeightsSaved(epoch, result.threshold, result.map50, result.map)
        if saved.fitness >= self._fitness:
            began = working_seconds()
            save_weights(self._learner.ema, self._job.folder / WEIGHTS, saved.fitness)
            self.seconds = (self.seconds if result else 0) + working_seconds() - began
            self._fitness, self._of_best = saved.fitness, self._latest if result else {}
            self._emit(saved)

    def report_detections(self) -> None:
        """With them, the project can rank this run without running it again."""
        for photo, boxes in self._of_best.items():
            self._emit(Validated(photo, b64encode(boxes.rows().astype("<f8").tobytes()).decode()))

    def _detect(self, photos: list[Photo]) -> dict[int, Boxes]:
        found = {}
        stream = detections(self._look, self._job.recipe, photos, self._cache)
        with closing(stream):
            for photo, boxes in stream:
                if self._stop.is_set():
                    raise Cancelled
                found[photo.id] = boxes
        return found

    def _look(self, pixels: Pixels, names: Sequence[Hashable]) -> Outputs:
        """A frozen trunk sees each picture once, in the precision that it trains in."""
        network, trunk = self._learner.ema, self._learner.trunk
        if trunk is None or not isinstance(network, FrozenBackboneNetwork):
            return raw_outputs(network, self._learner.hardware, pixels)
        return self._features.look(network, trunk, pixels, names)
