"""An INT8 model file, and the evidence on whether it is worth having."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, median

from workbench.domain.boxes import Boxes
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.i18n import tr
from workbench.domain.parallel import prefetch
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress
from workbench.domain.words import format_score
from workbench.evaluation.score import MIN_CONFIDENCE, Score, score
from workbench.imaging.decode import Pixels
from workbench.imaging.letterbox import load
from workbench.inference import tiling
from workbench.inference.card import ModelCard
from workbench.inference.model_checksum import write_with_card
from workbench.inference.model_file import ModelFile
from workbench.project.dataset import snapshots
from workbench.project.deploy.rehearsal import sample
from workbench.project.store.folder import Project
from workbench.project.train import scoring
from workbench.project.train.scoring import Evaluation, RunScore

_log = logging.getLogger(__name__)

_CALIBRATION_PHOTOS, _VALIDATION_PHOTOS, _TIMINGS = 24, 150, 7
"""The most photos of each split that are used, and the repeats of a timing."""
_MIN_PHOTOS, _MIN_BOXES = 10, 30
"""Of the validation photos. On fewer, the loss that is measured is mostly luck."""
_TOLERATED_LOSS, _REFUSED_LOSS = 0.01, 0.15
"""Of mAP50 lost."""
_MAX_TIME_RATIO = 0.9
_SEVERITY_PHOTOS = 12
_TOLERATED_DRIFT, _TOLERATED_RELATIVE_DRIFT = 0.05, 0.03
"""Of a photo's severity, on average: so many points, and this share of its value."""


@dataclass(frozen=True)
class FileMetrics:
    val_map50: float | None
    test_map50: float | None
    test_map: float | None
    milliseconds: float
    """For the network on one photo, with one core."""
    megabytes: float


@dataclass(frozen=True)
class Int8Comparison:
    fp32: FileMetrics
    int8: FileMetrics
    moves_severity: bool = False

    @property
    def loss(self) -> float | None:
        """Of mAP50 on validation photos. Test photos choose nothing, or their score flatters."""
        return _loss(self.fp32.val_map50, self.int8.val_map50)

    @property
    def recommended(self) -> bool:
        faster = self.int8.milliseconds < _MAX_TIME_RATIO * self.fp32.milliseconds
        as_good = self.loss is not None and self.loss < _TOLERATED_LOSS
        return faster and as_good and not self.moves_severity

    def __str__(self) -> str:
        lines = [
            tr(
                "{precision}: mAP50 {validation} on validation and {test} on test photos, "
                "{milliseconds:.0f} ms a photo, {megabytes:.1f} MB.",
                precision=title,
                validation=format_score(each.val_map50),
                test=format_score(each.test_map50),
                milliseconds=each.milliseconds,
                megabytes=each.megabytes,
            )
            for title, each in ((tr("Full precision"), self.fp32), ("INT8", self.int8))
        ]
        return "\n".join([*lines, self._advice])

    @property
    def _advice(self) -> str:
        if self.recommended:
            return tr("INT8 is recommended: it is faster, and loses under one point in validation.")
        if self.loss is None:
            return tr("Use full precision: there are no validation photos to check INT8 on.")
        if self.loss >= _TOLERATED_LOSS:
            return tr(
                "Use full precision: INT8 loses {points} points in validation.",
                points=format_score(self.loss),
            )
        if self.moves_severity:
            return tr("Use full precision: INT8 changes the severities.")
        return tr("Use full precision: INT8 is hardly faster on this computer.")


@dataclass(frozen=True)
class Int8File:
    """One whose card is still that of the file in full precision."""

    path: Path
    validation: RunScore
    """To choose its thresholds from: the run's own, unless INT8 loses a point or more."""
    tested: Score | None = None
    """Its own score on the test photos. Without one, the run's holds for it."""


@dataclass(frozen=True)
class Int8Outcome:
    file: Int8File | None = None
    """None where full precision is to be written."""
    loss: float | None = None
    reason: str = ""
    comparison: Int8Comparison | None = None


def make_if_as_good(
    project: Project, validation: Evaluation, card: ModelCard, *, full: Path, progress: Progress
) -> Int8Outcome:
    """An INT8 file beside `full`, if it loses under a point. The cheapest checks come first."""
    (entry,) = validation.entries
    photos = sample(validation.photos, _VALIDATION_PHOTOS)
    if len(photos) < _MIN_PHOTOS or sum(len(each.boxes.objects) for each in photos) < _MIN_BOXES:
        return Int8Outcome(
            reason=tr("It is in full precision: too few validation photos can check INT8.")
        )
    try:
        model = _convert(project, entry, card, full, progress)
        before, after = _validate(model, validation, progress)
    except Cancelled:
        raise
    except Exception:  # The quantiser's errors share no narrower base class.
        _log.info("No INT8 file could be made", exc_info=True)
        return Int8Outcome(reason=tr("It is in full precision: no INT8 file could be made of it."))
    loss = _loss(before.map50, after.map50) or 0.0
    if loss >= _TOLERATED_LOSS:
        reason = tr(
            "It is in full precision: INT8 loses {points} points of mAP50 in validation.",
            points=format_score(loss),
        )
        return Int8Outcome(loss=loss, reason=reason)
    if _moves_severity(model, full, photos, progress):
        reason = tr("It is in full precision: INT8 changes the severities.")
        return Int8Outcome(loss=loss, reason=reason)
    reason = tr(
        "It is in INT8, which scores {int8} mAP50 in validation, and full precision {full}.",
        int8=format_score(after.map50),
        full=format_score(before.map50),
    )
    return Int8Outcome(Int8File(model.path, entry), loss, reason)


def make_and_compare(
    project: Project,
    validation: Evaluation,
    card: ModelCard,
    *,
    evaluation: Evaluation,
    full: Path,
    progress: Progress,
) -> Int8Outcome:
    """An INT8 file beside `full`, with both files' scores and times. `evaluation` is the run's."""
    (entry,) = validation.entries
    model = _convert(project, entry, card, full, progress)
    before, after = _validate(model, validation, progress)
    loss = _loss(before.map50, after.map50)
    if (loss or 0) > _REFUSED_LOSS:
        raise UserError(
            tr(
                "The INT8 file was not written, as it loses {points} points of mAP50 "
                "on validation photos; write this run in full precision.",
                points=format_score(loss),
            )
        )
    if (loss or 0) >= _TOLERATED_LOSS:  # Its confidences have moved too.
        entry = replace(entry, run=replace(entry.run, threshold=after.threshold), validation=after)
    tested = _score(model, entry, evaluation.photos, progress)
    photo = load(_calibration_photos(project, entry)[0].path, card.size)

    def figures(file: ModelFile, val: Score, test: Score) -> FileMetrics:
        times = []
        for _ in range(_TIMINGS):
            began = time.perf_counter()
            file.detect_loaded(photo)
            times.append(1000 * (time.perf_counter() - began))
        on_test = (test.map50, test.map) if evaluation.split == Split.TEST else (None, None)
        return FileMetrics(val.map50, *on_test, median(times), file.path.stat().st_size / 1e6)

    comparison = Int8Comparison(
        figures(ModelFile(full, one_core_per_photo=True), before, evaluation.entries[0].score),
        figures(model, after, tested),
        _moves_severity(model, full, validation.photos, progress),
    )
    file = Int8File(model.path, entry, tested)
    return Int8Outcome(file, loss, str(comparison), comparison)


def _convert(
    project: Project, entry: RunScore, card: ModelCard, full: Path, progress: Progress
) -> ModelFile:
    from workbench.inference.quantising import quantise

    def calibration_images() -> Iterator[Pixels]:
        photos = _calibration_photos(project, entry)
        for n, photo in enumerate(photos):
            progress(n / len(photos), tr("Calibrating INT8"))
            tiles = tiling.cut_tiles(load(photo.path, card.size, photo.name).pixels, card.tile)
            yield tiles[n % len(tiles)].pixels

    progress(0, tr("Converting to INT8"))
    small = full.with_name("int8.onnx")
    quantise(full, small, calibration_images())
    write_with_card(small, small, card.to_metadata())
    return ModelFile(small, one_core_per_photo=True)


def _validate(model: ModelFile, validation: Evaluation, progress: Progress) -> tuple[Score, Score]:
    """The run's score, from its stored detections, and the file's on the same photos."""
    (entry,) = validation.entries
    photos = sample(validation.photos, _VALIDATION_PHOTOS)
    stored = dict(zip((photo.id for photo in validation.photos), entry.detections, strict=True))
    before = score(
        [photo.boxes for photo in photos],
        [stored[photo.id] for photo in photos],
        len(validation.classes),
    )
    return before, _score(model, entry, photos, progress)


def _score(model: ModelFile, entry: RunScore, photos: Sequence[Photo], progress: Progress) -> Score:
    def detect(photo: Photo) -> Boxes:
        return model.detect_loaded(load(photo.path, model.card.size, photo.name), MIN_CONFIDENCE)

    detections: list[Boxes] = []
    for boxes in prefetch(detect, photos):
        progress(len(detections) / len(photos), tr("Scoring the INT8 file"))
        detections.append(scoring.in_current_classes(boxes, entry.positions, model.card.nms_iou))
    return score([photo.boxes for photo in photos], detections, len(entry.score.classes))


def _moves_severity(
    model: ModelFile, full: Path, photos: Sequence[Photo], progress: Progress
) -> bool:
    if not model.card.segmented or not photos:
        return False
    files = ModelFile(full, one_core_per_photo=True), model

    def measure(photo: Photo) -> list[float]:
        loaded = load(photo.path, model.card.size, photo.name)
        severities = (file.examine(loaded).severity for file in files)
        return [(each and each.percent) or 0.0 for each in severities]

    pairs, chosen = list[list[float]](), sample(photos, _SEVERITY_PHOTOS)
    for pair in prefetch(measure, chosen):
        progress(len(pairs) / len(chosen), tr("Checking the INT8 file's severities"))
        pairs.append(pair)
    allowed = _TOLERATED_DRIFT + _TOLERATED_RELATIVE_DRIFT * fmean(before for before, _ in pairs)
    return fmean(abs(after - before) for before, after in pairs) > allowed


def _calibration_photos(project: Project, entry: RunScore) -> list[Photo]:
    snapshot = snapshots.load(project, entry.run.snapshot_id).snapshot
    return sample(snapshot.split(Split.TRAIN), _CALIBRATION_PHOTOS)


def _loss(before: float | None, after: float | None) -> float | None:
    return None if before is None or after is None else before - after
