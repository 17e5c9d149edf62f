"""Keeps a background model up with the labels, and its suggestions ahead of the labeller."""

import random
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from queue import Empty, SimpleQueue

from workbench.api import discovery
from workbench.api.detector import Role, Weights
from workbench.api.pretrained import PHOTO_EMBEDDER
from workbench.domain.boxes import Boxes
from workbench.domain.errors import Cancelled
from workbench.domain.i18n import tr, tr_n
from workbench.domain.photo import Photo
from workbench.domain.progress import Progress
from workbench.domain.snapshot import Snapshot
from workbench.evaluation.suggestions import FIRST_THRESHOLD, best_threshold
from workbench.jobs import events
from workbench.jobs.job import WEIGHTS, Pause, PredictJob, Rank, SuggestJob, TrainJob
from workbench.jobs.supervisor import Supervisor
from workbench.project.assist import background_jobs
from workbench.project.assist.model_cache import ModelCache
from workbench.project.assist.suggestions import REMEMBERED, PhotoSuggestions, background_title
from workbench.project.dataset import snapshots
from workbench.project.labels import box_sources, classes, photos
from workbench.project.store.folder import Project
from workbench.project.train import predictions, pretrained, runs

_DEBOUNCE_SECONDS = 1.0
_POOL_SIZE = 200
"""The photos that one ranking weighs."""


@dataclass(frozen=True)
class ModelStatus:
    """How the model is doing."""

    text: str
    threshold: float
    working: bool


@dataclass(frozen=True)
class Order:
    photos: Sequence[int]


Update = PhotoSuggestions | ModelStatus | Order


@dataclass(frozen=True)
class _Model:
    source: str
    """An id from `box_sources`."""
    run: int | None
    job: PredictJob
    """Its classes are ids, written as text."""


def required_weights(run: int | None, ranking: bool) -> tuple[Weights, ...]:
    """The weights to download first. There is no telling yet which start the photos will suit."""
    wanted = [PHOTO_EMBEDDER] if ranking else []
    if run is None and discovery.detectors().loaded:
        detector = discovery.detector_for(Role.SUGGESTS)
        # A detector that only stands in may have many large starts, of which it takes the first.
        starts = detector.starts if Role.SUGGESTS in detector.roles else detector.starts[:1]
        wanted += [weights for start in starts for weights in start.weights]
    return tuple(dict.fromkeys(wanted))


class Suggester:
    """`serve` works in one thread; any other may call `want` and `labels_changed`."""

    def __init__(
        self, project: Project, run: int | None, ranking: bool, report: Callable[[Update], object]
    ) -> None:
        """The suggestions are the `run`'s, or without one the background model's."""
        self._project, self._run, self._ranking, self._report = project, run, ranking, report
        self._inbox: SimpleQueue[events.Event | Exception | None] = SimpleQueue()
        self._wanted: Sequence[int] = ()
        self._changed_at: float | None = 0.0
        self._asked: Sequence[int] = ()
        self._answered: deque[int] = deque(maxlen=REMEMBERED)
        self._offered: dict[int, Boxes] = {}
        self._reviewed: dict[int, Boxes] = {}
        """What was suggested on photos that are done since. The threshold is tuned on it."""
        self._threshold = FIRST_THRESHOLD
        self._model: _Model | None = None
        self._training: TrainJob | None = None
        self._labels = Snapshot((), ())
        self._share = 0.0
        self._paused = self._ranked = False
        self._status: ModelStatus | None = None

    def want(self, ids: Sequence[int]) -> None:
        self._wanted = ids
        self._inbox.put(None)

    def labels_changed(self) -> None:
        self._changed_at = time.monotonic()

    def serve(self, supervisor: Supervisor, progress: Progress, *, once: bool = False) -> None:
        """Until the supervisor stops, or with `once` until there is nothing left to do."""
        self._send = supervisor.send
        if self._run is None:
            self._detector = discovery.detector_for(Role.SUGGESTS)
        self._fetch = cache(partial(pretrained.fetch, progress=progress))
        for weights in required_weights(self._run, self._ranking):
            self._fetch(weights)
        with tempfile.TemporaryDirectory(prefix="orchard-") as scratch:
            self._cache = ModelCache(self._project, Path(scratch))
            listener = threading.Thread(target=self._listen, args=(supervisor,))
            listener.start()
            try:
                while not isinstance(self._next_event(None), events.Started):
                    progress(0, tr("Starting"))
                self._load_first_model()
                while not supervisor.stopping:
                    self._send_requests()
                    if once and not self._busy and set(self._asked) <= set(self._answered):
                        break
                    self._handle_event(self._next_event(_DEBOUNCE_SECONDS / 2))
            finally:
                supervisor.kill()
                listener.join()

    @property
    def _busy(self) -> bool:
        return bool(self._training or (self._ranking and self._model and not self._ranked))

    def _listen(self, supervisor: Supervisor) -> None:
        try:
            with closing(supervisor.run_job(SuggestJob())) as stream:
                for event in stream:
                    self._inbox.put(event)
        except Exception as error:
            self._inbox.put(Cancelled() if supervisor.stopping else error)
        else:
            self._inbox.put(Cancelled())

    def _next_event(self, seconds: float | None) -> events.Event | None:
        with suppress(Empty):
            if isinstance(item := self._inbox.get(timeout=seconds), Exception):
                raise item
            return item
        return None

    def _load_first_model(self) -> None:
        self._labels = snapshots.by_class_id(snapshots.split_and_read(self._project))
        if self._run is not None:
            run = runs.get(self._project, self._run)
            class_ids = snapshots.by_class_id(
                snapshots.load(self._project, run.snapshot_id)
            ).classes
            job = replace(predictions.predict_job(self._project, run, ()), classes=class_ids)
            self._threshold = run.confidence
            self._use_model(_Model(box_sources.RUN, run.id, job))
        elif self._cache.job is not None:
            if self._cache.job.recipe.detector == self._detector.name:
                self._use_weights_of(self._cache.job)
            else:  # Another detector suggests now, and cannot go on from these weights.
                self._cache.job = None

    def _use_weights_of(self, training: TrainJob) -> None:
        source = box_sources.background(len(training.snapshot.photos))
        class_ids, weights = training.snapshot.classes, training.folder / WEIGHTS
        job = PredictJob(training.module, training.recipe, class_ids, weights, photos=())
        self._use_model(_Model(source, None, job))

    def _use_model(self, model: _Model) -> None:
        self._model, self._asked, self._ranked = model, (), False
        self._answered.clear()
        if self._ranking:
            waiting = photos.not_done(self._project)
            pool = random.Random(len(waiting)).sample(waiting, min(len(waiting), _POOL_SIZE))
            job = replace(model.job, photos=self._photos(pool))
            self._send(
                Rank(job, self._labels.photos[-2 * _POOL_SIZE :], self._fetch(PHOTO_EMBEDDER))
            )

    def _send_requests(self) -> None:
        training = runs.any_training(self._project)
        if training != self._paused:
            self._paused = training
            self._send(Pause(training))
        changed_at = self._changed_at
        settled = changed_at is not None and time.monotonic() - changed_at > _DEBOUNCE_SECONDS
        if settled and self._run is None and self._training is None:
            self._changed_at = None
            self._start_training_if_due()
        missing = [photo for photo in self._wanted if photo not in self._answered]
        if self._model and missing != [each for each in self._asked if each not in self._answered]:
            self._asked = missing
            self._send(replace(self._model.job, photos=self._photos(missing)))
        status = ModelStatus(self._status_text(), self._threshold, self._training is not None)
        if status != self._status:
            self._status = status
            self._report(status)

    def _start_training_if_due(self) -> None:
        self._labels = snapshots.by_class_id(snapshots.split_and_read(self._project))
        done = {photo.id: photo.boxes for photo in self._labels.photos}
        self._reviewed |= {
            id_: self._offered.pop(id_) for id_ in self._offered.keys() & done.keys()
        }
        ids = list(map(int, self._labels.classes))
        self._threshold = best_threshold(
            [
                (done[photo].renumbered(ids), detections)
                for photo, detections in self._reviewed.items()
                if photo in done
            ]
        )
        self._share = 0.0
        self._training = background_jobs.next_job(
            self._detector,
            self._labels,
            self._cache.job,
            fetch=self._fetch,
            folder=self._cache.new_folder(),
        )
        if self._training is not None:
            self._send(self._training)

    def _handle_event(self, event: events.Event | None) -> None:
        model = self._model
        match event:
            case events.Progressed(share):
                self._share = share
            case events.Learned(finished=False) if self._training and self._cache.job is None:
                self._use_weights_of(self._training)
            case events.Learned(finished=True) if self._training is not None:
                self._cache.save(self._training)
                self._use_weights_of(self._training)
                self._training = None
            case events.Ranked(order):
                self._ranked = True
                self._report(Order(order))
            case events.Suggested(name, photo, boxes) if (
                model and name == model.job.weights.parent.name
            ):
                self._answered.append(photo)
                with self._project.reading() as db:
                    successors = classes.successors(db)
                ids = [successors.get(int(each)) or -1 for each in model.job.classes]
                detections = boxes.renumbered(ids)
                # A draft has lower confidences, and would pull the threshold down.
                drafted = model.run is None and self._cache.job is None
                if not drafted and all(photo != each.id for each in self._labels.photos):
                    self._offered[photo] = detections
                self._report(PhotoSuggestions(photo, detections, model.source, model.run))

    def _photos(self, ids: Sequence[int]) -> tuple[Photo, ...]:
        details = photos.details(self._project, ids)
        return tuple(
            Photo(id_, details[id_].path, details[id_].width, details[id_].height, Boxes.of())
            for id_ in ids
        )

    def _status_text(self) -> str:
        if self._paused:
            return tr("Waiting for the training to end.")
        if self._training is not None:
            return tr_n(
                "Learning from {count} photo: {share:.0%}",
                "Learning from {count} photos: {share:.0%}",
                len(self._training.snapshot.photos),
                share=self._share,
            )
        if self._model is None:
            return tr_n(
                "They begin once {count} photo with boxes is done.",
                "They begin once {count} photos with boxes are done.",
                background_jobs.MIN_PHOTOS,
            )
        if self._cache.job is None or self._run is not None:
            return tr("Ready.")
        return tr("{model}.", model=background_title(len(self._cache.job.snapshot.photos)))
