"""Short trainings and single detections that share their decoded photos and features."""

from collections.abc import Generator, Hashable, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from workbench.api.model import DetectionModel, FrozenBackboneModel, TwoViewModel
from workbench.dataset.loader import steps_per_epoch
from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.boxes import Boxes
from workbench.domain.clock import working_seconds
from workbench.domain.photo import Photo
from workbench.domain.recipe import Recipe
from workbench.imaging.decode import Pixels, UnreadablePhoto
from workbench.jobs.job import TrainJob
from workbench.worker.hardware import choose_hardware
from workbench.worker.predict import Outputs, detections, raw_outputs
from workbench.worker.train.feature_batches import FeatureCache
from workbench.worker.train.frozen_backbone import FeatureExtractor, ValidationFeatureCache
from workbench.worker.train.initial_weights import initialise_network
from workbench.worker.train.loop import training_steps
from workbench.worker.train.schedule import Schedule
from workbench.worker.train.trainer import Trainer

_CACHE_BYTES = 300_000_000
"""For each of the caches; the window and a real training need memory too."""
_MIN_CONFIDENCE = 0.02


class BackgroundTrainer:
    def __init__(self) -> None:
        self.hardware = choose_hardware()
        self._cache_key: Hashable = None
        self._extractor: FeatureExtractor | None = None

    def learn(self, job: TrainJob) -> Generator[tuple[float, DetectionModel]]:
        """Train on all of the job's photos. Each step yields the share done, and the EMA model."""
        recipe, photos = job.recipe, job.snapshot.photos
        model = initialise_network(job)
        self._reset_stale_caches(model, recipe)
        trainer = Trainer(model, recipe, self.hardware, emit=lambda _: None)
        epoch_steps = steps_per_epoch(len(photos), recipe)
        schedule = Schedule(recipe, working_seconds(), epoch_steps, validation_cost=0)
        steps = training_steps(
            trainer, schedule, photos, self._photo_cache, feature_cache=self._training_features
        )
        with closing(steps):
            for _ in steps:
                yield schedule.share, trainer.ema

    def detect(self, model: DetectionModel, recipe: Recipe, photo: Photo) -> Boxes:
        """In the fast precision, as these are never scored. An unreadable photo shows nothing."""
        self._reset_stale_caches(model, recipe)

        def predict(pixels: Pixels, keys: Sequence[Hashable]) -> Outputs:
            if isinstance(model, FrozenBackboneModel | TwoViewModel):
                self._extractor = self._extractor or FeatureExtractor(model, self.hardware)
                boxes, scores = self._photo_features.predict(model, self._extractor, pixels, keys)
            else:
                with self.hardware.autocast():
                    boxes, scores = raw_outputs(model, self.hardware, pixels)
            scores[scores < _MIN_CONFIDENCE] = 0
            return boxes, scores

        with suppress(UnreadablePhoto):
            ((_, boxes),) = detections(predict, recipe, [photo], self._photo_cache)
            return replace(boxes, xyxy=boxes.xyxy.round(1), scores=boxes.scores.round(3))
        return Boxes.of()

    def _reset_stale_caches(self, model: DetectionModel, recipe: Recipe) -> None:
        backbone = model.feature_key if isinstance(model, FrozenBackboneModel) else None
        overview_size = model.overview_size if isinstance(model, TwoViewModel) else None
        key = type(model), backbone, overview_size, recipe.size, recipe.tile
        if key != self._cache_key:
            self._cache_key, self._extractor = key, None
            self._photo_cache = PhotoCache(recipe.size, _CACHE_BYTES)
            self._training_features = FeatureCache(2 * _CACHE_BYTES)
            self._photo_features = ValidationFeatureCache(_CACHE_BYTES)
