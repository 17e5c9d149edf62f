"""Validates a run's weights, and keeps the best of them on disk."""

import math
import time
from contextlib import closing
from threading import Event

import numpy as np

from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.boxes import Boxes
from workbench.domain.errors import Cancelled
from workbench.domain.photo import Photo, Split
from workbench.evaluation.score import DEFAULT_THRESHOLD, Score, score
from workbench.jobs.events import Emit, Noted, WeightsSaved
from workbench.jobs.job import WEIGHTS, TrainJob
from workbench.training.learner import Learner
from workbench.training.predict import detections
from workbench.training.weights import save_weights


class Best:
    """Without validation photos that have boxes, the latest weights count as the best."""

    def __init__(
        self, job: TrainJob, learner: Learner, cache: PhotoCache, emit: Emit, stop: Event
    ) -> None:
        self._job, self._learner, self._cache = job, learner, cache
        self._emit, self._stop = emit, stop
        photos = job.snapshot.side(Split.VAL)
        if not any(len(photo.boxes.objects) for photo in photos):
            photos = ()
        # Shuffled, so that the first few are a fair sample if there is no time for all.
        order = np.random.default_rng(job.recipe.seed).permutation(len(photos))
        self.photos = [photos[index] for index in order]
        self._settled = False
        self._fitness = -math.inf

    def validate(self, seconds: float) -> Score | None:
        """Score the averaged weights. The first call settles how many photos `seconds` allow."""
        if not self.photos:
            return None
        deadline = math.inf if self._settled else time.monotonic() + seconds
        part = len(self.photos) if deadline == math.inf else self._job.recipe.batch
        found: dict[int, Boxes] = {}
        for start in range(0, len(self.photos), part):
            found |= self._detect(self.photos[start : start + part])
            done = self.photos[: start + part]
            if time.monotonic() > deadline and any(len(photo.boxes.objects) for photo in done):
                break
        if len(done) < len(self.photos):
            self._emit(
                Noted(
                    f"To end on time, this run is validated on {len(done)} of the "
                    f"{len(self.photos)} validation photos."
                )
            )
        self.photos, self._settled = done, True
        truths = [photo.boxes for photo in done]
        return score(truths, [found[photo.id] for photo in done], len(self._job.snapshot.classes))

    def offer(self, epoch: int, result: Score | None) -> None:
        """Save the averaged weights, unless better ones are saved. A tie goes to the later."""
        if result is None:
            saved, fitness = WeightsSaved(epoch, DEFAULT_THRESHOLD, None, None), -math.inf
        else:
            saved = WeightsSaved(epoch, result.threshold, result.map50, result.map)
            # On few photos each of the two is noisy, and their sum is steadier.
            fitness = (result.map50 or 0.0) + (result.map or 0.0)
        if fitness >= self._fitness:
            save_weights(self._learner.average, self._job.folder / WEIGHTS)
            self._fitness = fitness
            self._emit(saved)

    def _detect(self, photos: list[Photo]) -> dict[int, Boxes]:
        learner, found = self._learner, {}
        stream = detections(
            learner.average, learner.hardware, self._job.recipe, photos, self._cache
        )
        with closing(stream):
            for photo, boxes in stream:
                if self._stop.is_set():
                    raise Cancelled
                found[photo.id] = boxes
        return found
