"""An INT8 model file, and the evidence on whether it is worth having."""

import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median

from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError
from workbench.domain.files import replacing
from workbench.domain.i18n import tr
from workbench.domain.parallel import prefetch
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress
from workbench.domain.words import format_score
from workbench.evaluation.score import MIN_CONFIDENCE, Score, score
from workbench.imaging.decode import Pixels
from workbench.imaging.letterbox import load
from workbench.inference import tiling
from workbench.inference.model_checksum import serialise_model
from workbench.inference.model_file import ModelFile
from workbench.project.dataset import snapshots
from workbench.project.deploy import cards
from workbench.project.store.folder import Project
from workbench.project.train import scoring
from workbench.project.train.runs import Run
from workbench.project.train.scoring import Evaluation

_CALIBRATION_PHOTOS, _VALIDATION_PHOTOS, _TIMINGS = 24, 150, 7
"""The most photos of each split that are used, and the repeats of a timing."""
_TOLERATED_LOSS, _REFUSED_LOSS = 0.01, 0.15
"""Of mAP50 lost."""
_MAX_TIME_RATIO = 0.9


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

    @property
    def loss(self) -> float | None:
        """Of mAP50 on validation photos. Test photos choose nothing, or their score flatters."""
        if self.fp32.val_map50 is None or self.int8.val_map50 is None:
            return None
        return self.fp32.val_map50 - self.int8.val_map50

    @property
    def recommended(self) -> bool:
        faster = self.int8.milliseconds < _MAX_TIME_RATIO * self.fp32.milliseconds
        return faster and self.loss is not None and self.loss < _TOLERATED_LOSS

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
        return tr("Use full precision: INT8 is hardly faster on this computer.")


def write_int8_file(
    project: Project, run: Run, evaluation: Evaluation, full: Path, target: Path, progress: Progress
) -> Int8Comparison:
    """The new file gets a threshold and test scores of its own."""
    import onnx

    from workbench.inference.quantising import quantise

    card, positions = cards.card_of(project, run)
    snapshot = snapshots.load(project, run.snapshot_id).snapshot
    sample = _sample(snapshot.split(Split.TRAIN), _CALIBRATION_PHOTOS)

    def calibration_images() -> Iterator[Pixels]:
        for n, photo in enumerate(sample):
            progress(n / len(sample), tr("Calibrating INT8"))
            tiles = tiling.cut_tiles(load(photo.path, card.size, photo.name).pixels, card.tile)
            yield tiles[n % len(tiles)].pixels

    def detect(model: ModelFile, photo: Photo) -> Boxes:
        return model.detect_loaded(load(photo.path, card.size, photo.name), MIN_CONFIDENCE)

    def score_model(model: ModelFile, photos: Sequence[Photo], mapping: Sequence[int]) -> Score:
        detections: list[Boxes] = []
        for boxes in prefetch(partial(detect, model), photos):
            progress(len(detections) / len(photos), tr("Scoring INT8 against full precision"))
            detections.append(scoring.in_current_classes(boxes, mapping, card.nms_iou))
        count = max(len(card.classes), len(evaluation.classes))
        return score([photo.boxes for photo in photos], detections, count)

    def figures(model: ModelFile, val: Score, test: Score) -> FileMetrics:
        times, photo = [], load(sample[0].path, card.size)
        for _ in range(_TIMINGS):
            began = time.perf_counter()
            model.detect_loaded(photo)
            times.append(1000 * (time.perf_counter() - began))
        on_test = (test.map50, test.map) if evaluation.split == Split.TEST else (None, None)
        return FileMetrics(val.map50, *on_test, median(times), model.path.stat().st_size / 1e6)

    small = full.with_name("int8.onnx")
    quantise(full, small, calibration_images())
    small.write_bytes(serialise_model(onnx.load(small), card.to_metadata()))
    before, after = (ModelFile(each, one_core_per_photo=True) for each in (full, small))
    own = range(len(card.classes))
    validation = _sample(snapshot.split(Split.VAL), _VALIDATION_PHOTOS)
    val_before, val = (score_model(model, validation, own) for model in (before, after))
    test = score_model(after, evaluation.photos, positions)
    result = Int8Comparison(
        figures(before, val_before, evaluation.entries[0].score), figures(after, val, test)
    )
    if (result.loss or 0) > _REFUSED_LOSS:
        raise UserError(
            tr(
                "The INT8 file was not written, as it loses {points} points of mAP50 "
                "on validation photos; write this run in full precision.",
                points=format_score(result.loss),
            )
        )
    threshold = val.threshold if val.examples else card.threshold
    test_scores = cards.model_scores(evaluation.split, test, threshold, positions)
    card = replace(card, precision="int8", threshold=threshold, tested=test_scores)
    with replacing(target) as scratch:
        scratch.write_bytes(serialise_model(onnx.load(small), card.to_metadata()))
    return result


def _sample(photos: Sequence[Photo], most: int) -> list[Photo]:
    return random.Random(0).sample(photos, min(len(photos), most))
