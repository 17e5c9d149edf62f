"""Keeps a background model up with the labels, and its suggestions ahead of the labeller."""

import random
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from queue import Empty, SimpleQueue

from workbench.api import discovery
from workbench.api.detector import Weights
from workbench.api.pretrained import DINOV2, RESNET18
from workbench.domain.boxes import Boxes
from workbench.domain.errors import Cancelled
from workbench.domain.photo import Photo
from workbench.domain.progress import Progress
from workbench.domain.snapshot import Snapshot
from workbench.domain.words import counted
from workbench.evaluation.suggestions import FIRST_THRESHOLD, best_threshold
from workbench.jobs import events
from workbench.jobs.job import WEIGHTS, Pause, PredictJob, Rank, SuggestJob, TrainJob
from workbench.jobs.supervisor import Supervisor
from workbench.project.assist import background_jobs
from workbench.project.assist.model_cache import ModelCache
from workbench.project.assist.suggestions import BACKGROUND, REMEMBERED, PhotoSuggestions
from workbench.project.dataset import snapshots
from workbench.project.labels import classes, photos
from workbench.project.store.folder import Project
from workbench.project.train import planning, pretrained, runs, scoring

_QUIET_SECONDS = 1.0
_POOL = 200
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
    title: str
    run: int | None
    job: PredictJob
    """Its classes are ids, written as text."""


def needed(run: int | None, ranking: bool) -> tuple[Weights, ...]:
    return (DINOV2, RESNET18) if run is None else (DINOV2,) * ranking


class Suggester:
    """`serve` works in one thread; any other may call `want` and `labels_changed`."""

    def __init__(
        self, project: Project, run: int | None, ranking: bool, tell: Callable[[Update], object]
    ) -> None:
        """The suggestions are the `run`'s, or without one the background model's."""
        self._project, self._run, self._ranking, self._tell = project, run, ranking, tell
        self._inbox: SimpleQueue[events.Event | Exception | None] = SimpleQueue()
        self._wanted: Sequence[int] = ()
        self._changed_at: float | None = 0.0
        self._asked: Sequence[int] = ()
        self._answered: deque[int] = deque(maxlen=REMEMBERED)
        self._offered: dict[int, Boxes] = {}
        self._tried: dict[int, Boxes] = {}
        self._threshold = FIRST_THRESHOLD
        self._model: _Model | None = None
        self._lesson: TrainJob | None = None
        self._now = Snapshot((), ())
        self._share = 0.0
        self._paused = self._ranked = False
        self._standing: ModelStatus | None = None

    def want(self, ids: Sequence[int]) -> None:
        self._wanted = ids
        self._inbox.put(None)

    def labels_changed(self) -> None:
        self._changed_at = time.monotonic()

    def serve(self, supervisor: Supervisor, progress: Progress, *, once: bool = False) -> None:
        """Until the supervisor stops, or with `once` until there is nothing left to do."""
        self._ask = supervisor.ask
        self._files = {
            each.source: pretrained.fetch(each, progress)
            for each in needed(self._run, self._ranking)
        }
        with tempfile.TemporaryDirectory(prefix="orchard-") as scratch:
            self._kept = ModelCache(self._project, Path(scratch))
            listener = threading.Thread(target=self._listen, args=(supervisor,))
            listener.start()
            try:
                while not isinstance(self._take(None), events.Started):
                    progress(0, "Starting")
                self._begin()
                while not supervisor.stopping:
                    self._steer()
                    if once and not self._busy and set(self._asked) <= set(self._answered):
                        break
                    self._hear(self._take(_QUIET_SECONDS / 2))
            finally:
                supervisor.kill()
                listener.join()

    @property
    def _busy(self) -> bool:
        return bool(self._lesson or (self._ranking and self._model and not self._ranked))

    def _listen(self, supervisor: Supervisor) -> None:
        try:
            with closing(supervisor.events(SuggestJob())) as stream:
                for event in stream:
                    self._inbox.put(event)
        except Exception as error:
            self._inbox.put(Cancelled() if supervisor.stopping else error)
        else:
            self._inbox.put(Cancelled())

    def _take(self, seconds: float | None) -> events.Event | None:
        with suppress(Empty):
            if isinstance(item := self._inbox.get(timeout=seconds), Exception):
                raise item
            return item
        return None

    def _begin(self) -> None:
        self._now = snapshots.by_class_id(snapshots.split_and_read(self._project))
        if self._run is not None:
            run = runs.get(self._project, self._run)
            kinds = snapshots.by_class_id(snapshots.load(self._project, run.snapshot_id)).classes
            job = replace(scoring.predict_job(self._project, run, ()), classes=kinds)
            self._threshold = run.confidence
            self._use(_Model(run.name, run.id, job))
        elif self._kept.lesson is not None:
            self._use_lesson(self._kept.lesson)

    def _use_lesson(self, lesson: TrainJob) -> None:
        title = f"{BACKGROUND} of {counted(len(lesson.snapshot.photos), 'photo')}"
        kinds, weights = lesson.snapshot.classes, lesson.folder / WEIGHTS
        self._use(_Model(title, None, PredictJob(lesson.module, lesson.recipe, kinds, weights, ())))

    def _use(self, model: _Model) -> None:
        self._model, self._asked, self._ranked = model, (), False
        self._answered.clear()
        if self._ranking:
            waiting = photos.not_done(self._project)
            pool = random.Random(len(waiting)).sample(waiting, min(len(waiting), _POOL))
            job = replace(model.job, photos=self._photos(pool))
            self._ask(Rank(job, self._now.photos[-2 * _POOL :], self._files[DINOV2.source]))

    def _steer(self) -> None:
        training = runs.any_training(self._project)
        if training != self._paused:
            self._paused = training
            self._ask(Pause(training))
        changed_at = self._changed_at
        settled = changed_at is not None and time.monotonic() - changed_at > _QUIET_SECONDS
        if settled and self._run is None and self._lesson is None:
            self._changed_at = None
            self._teach()
        missing = [photo for photo in self._wanted if photo not in self._answered]
        if self._model and missing != [each for each in self._asked if each not in self._answered]:
            self._asked = missing
            self._ask(replace(self._model.job, photos=self._photos(missing)))
        standing = ModelStatus(self._in_words(), self._threshold, self._lesson is not None)
        if standing != self._standing:
            self._standing = standing
            self._tell(standing)

    def _teach(self) -> None:
        self._now = snapshots.by_class_id(snapshots.split_and_read(self._project))
        done = {photo.id: photo.boxes for photo in self._now.photos}
        self._tried |= {id_: self._offered.pop(id_) for id_ in self._offered.keys() & done.keys()}
        ids = list(map(int, self._now.classes))
        self._threshold = best_threshold(
            [
                (done[photo].renumbered(ids), found)
                for photo, found in self._tried.items()
                if photo in done
            ]
        )
        quick = discovery.detectors().named(planning.QUICK)
        self._share = 0.0
        self._lesson = background_jobs.next_job(
            quick, self._now, self._kept.lesson, self._files, self._kept.new_folder()
        )
        if self._lesson is not None:
            self._ask(self._lesson)

    def _hear(self, event: events.Event | None) -> None:
        model = self._model
        match event:
            case events.Progressed(share):
                self._share = share
            case events.Learned(finished=False) if self._lesson and self._kept.lesson is None:
                self._use_lesson(self._lesson)
            case events.Learned(finished=True) if self._lesson is not None:
                self._kept.keep(self._lesson)
                self._use_lesson(self._lesson)
                self._lesson = None
            case events.Ranked(order):
                self._ranked = True
                self._tell(Order(order))
            case events.Suggested(name, photo, boxes) if (
                model and name == model.job.weights.parent.name
            ):
                self._answered.append(photo)
                with self._project.reading() as db:
                    today = classes.successors(db)
                ids = [today.get(int(each)) or -1 for each in model.job.classes]
                found = boxes.renumbered(ids)
                # A draft is less sure of itself, and would pull the threshold down.
                drafted = model.run is None and self._kept.lesson is None
                if not drafted and all(photo != each.id for each in self._now.photos):
                    self._offered[photo] = found
                self._tell(PhotoSuggestions(photo, found, model.title, model.run))

    def _photos(self, ids: Sequence[int]) -> tuple[Photo, ...]:
        found = photos.details(self._project, ids)
        return tuple(
            Photo(id_, found[id_].path, found[id_].width, found[id_].height, Boxes.of())
            for id_ in ids
        )

    def _in_words(self) -> str:
        if self._paused:
            return "Waiting for the training to end."
        if self._lesson is not None:
            count = counted(len(self._lesson.snapshot.photos), "photo")
            return f"Learning from {count}: {self._share:.0%}"
        if self._model is None:
            return f"They begin once {background_jobs.FEWEST_PHOTOS} photos with boxes are done."
        return "Ready." if self._run else f"{self._model.title}."
