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
from workbench.domain.parallel import prefetch
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress
from workbench.domain.words import points
from workbench.evaluation.score import MIN_CONFIDENCE, Score, score
from workbench.imaging.decode import Pixels
from workbench.imaging.letterbox import load
from workbench.inference import tiling
from workbench.inference.model_checksum import serialised
from workbench.inference.model_file import ModelFile
from workbench.project.dataset import snapshots
from workbench.project.deploy import cards
from workbench.project.store.folder import Project
from workbench.project.train import scoring
from workbench.project.train.runs import Run
from workbench.project.train.scoring import Evaluation

_CALIBRATION, _VALIDATION, _TIMINGS = 24, 150, 7
"""The most photos of each side that are used, and the repeats of a timing."""
_TOLERATED, _BROKEN = 0.01, 0.15
"""Of mAP50 lost."""
_FASTER = 0.9


@dataclass(frozen=True)
class Figures:
    val_map50: float | None
    test_map50: float | None
    test_map: float | None
    milliseconds: float
    """For the network on one photo, with one core."""
    megabytes: float


@dataclass(frozen=True)
class Int8Comparison:
    fp32: Figures
    int8: Figures

    @property
    def loss(self) -> float | None:
        """Of mAP50 on validation photos. Test photos choose nothing, or their score flatters."""
        if self.fp32.val_map50 is None or self.int8.val_map50 is None:
            return None
        return self.fp32.val_map50 - self.int8.val_map50

    @property
    def recommended(self) -> bool:
        faster = self.int8.milliseconds < _FASTER * self.fp32.milliseconds
        return faster and self.loss is not None and self.loss < _TOLERATED

    def __str__(self) -> str:
        lines = [
            f"{title}: mAP50 {points(each.val_map50)} on validation and {points(each.test_map50)} "
            f"on test photos, {each.milliseconds:.0f} ms a photo, {each.megabytes:.1f} MB."
            for title, each in (("Full precision", self.fp32), ("INT8", self.int8))
        ]
        if self.recommended:
            advice = "INT8 is recommended: it is faster, and loses under one point in validation."
        elif self.loss is None:
            advice = "Use full precision: there are no validation photos to check INT8 on."
        elif self.loss >= _TOLERATED:
            advice = f"Use full precision: INT8 loses {points(self.loss)} points in validation."
        else:
            advice = "Use full precision: INT8 is hardly faster on this computer."
        return "\n".join([*lines, advice])


def convert(
    project: Project, run: Run, trial: Evaluation, full: Path, target: Path, progress: Progress
) -> Int8Comparison:
    """The new file gets a threshold and test scores of its own."""
    import onnx

    from workbench.inference.quantising import quantise

    card, positions = cards.card_of(project, run)
    then = snapshots.load(project, run.snapshot_id).snapshot
    sample = _some(then.split(Split.TRAIN), _CALIBRATION)

    def pictures() -> Iterator[Pixels]:
        for n, photo in enumerate(sample):
            progress(n / len(sample), "Calibrating INT8")
            parts = tiling.cut_tiles(load(photo.path, card.size, photo.name).pixels, card.tile)
            yield parts[n % len(parts)].pixels

    def detected(model: ModelFile, photo: Photo) -> Boxes:
        return model.detect_loaded(load(photo.path, card.size, photo.name), MIN_CONFIDENCE)

    def scored(model: ModelFile, photos: Sequence[Photo], mapping: Sequence[int]) -> Score:
        found: list[Boxes] = []
        for boxes in prefetch(partial(detected, model), photos):
            progress(len(found) / len(photos), "Scoring INT8 against full precision")
            found.append(scoring.in_current_classes(boxes, mapping, card.nms_iou))
        count = max(len(card.classes), len(trial.classes))
        return score([photo.boxes for photo in photos], found, count)

    def figures(model: ModelFile, val: Score, test: Score) -> Figures:
        times, photo = [], load(sample[0].path, card.size)
        for _ in range(_TIMINGS):
            began = time.perf_counter()
            model.detect_loaded(photo)
            times.append(1000 * (time.perf_counter() - began))
        on_test = (test.map50, test.map) if trial.split == Split.TEST else (None, None)
        return Figures(val.map50, *on_test, median(times), model.path.stat().st_size / 1e6)

    small = full.with_name("int8.onnx")
    quantise(full, small, pictures())
    small.write_bytes(serialised(onnx.load(small), card.to_metadata()))
    before, after = (ModelFile(each, side_by_side=True) for each in (full, small))
    own = range(len(card.classes))
    validation = _some(then.split(Split.VAL), _VALIDATION)
    val_before, val = (scored(model, validation, own) for model in (before, after))
    test = scored(after, trial.photos, positions)
    result = Int8Comparison(
        figures(before, val_before, trial.entries[0].score), figures(after, val, test)
    )
    if (result.loss or 0) > _BROKEN:
        raise UserError(
            f"The INT8 file was not written, as it loses {points(result.loss)} points of mAP50 "
            "on validation photos; write this run in full precision."
        )
    threshold = val.threshold if val.examples else card.threshold
    record = cards.tested(trial.split, test, threshold, positions)
    card = replace(card, precision="int8", threshold=threshold, tested=record)
    with replacing(target) as scratch:
        scratch.write_bytes(serialised(onnx.load(small), card.to_metadata()))
    return result


def _some(photos: Sequence[Photo], most: int) -> list[Photo]:
    return random.Random(0).sample(photos, min(len(photos), most))
