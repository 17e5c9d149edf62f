"""A detector that is no dense head trains, predicts and exports through the contract alone."""

from dataclasses import replace
from threading import Event

import numpy as np
import pytest
import torch
from support.painted_photos import CLASSES, assert_close, only, paint, to_overfit, train_job
from torch import nn
from torch.nn import functional
from torchvision.ops import batched_nms

from workbench.api.detector import Detector
from workbench.api.model import DetectionModel, Detections
from workbench.domain.recipe import Recipe
from workbench.inference.card import ModelCard
from workbench.inference.model_file import ModelFile
from workbench.jobs.events import Detected, WeightsSaved
from workbench.jobs.job import WEIGHTS, ExportJob, PredictJob
from workbench.worker.export import export
from workbench.worker.export_check import unordered_difference
from workbench.worker.predict import predict
from workbench.worker.train.loop import train


class ColourBoxes(nn.Module):
    """Like torchvision's: lists of images and targets in; a dict of losses, or detections, out.

    It learns each class's colour. Where pixels have it, their extent is the one box of that class.
    """

    def __init__(self, classes):
        super().__init__()
        self.segment = nn.Conv2d(3, classes, 1)

    def forward(self, images, targets=None):
        maps = [self.segment(8 * (image[None] - 0.45))[0].float() for image in images]
        if targets is None:
            return [self._detect(logits) for logits in maps]
        return {"masks": torch.stack(list(map(self._loss, maps, targets))).mean()}

    def _loss(self, logits, target):
        masks = torch.zeros_like(logits)
        for box, label in zip(target["boxes"], target["labels"], strict=True):
            x1, y1, x2, y2 = box.round().int().tolist()
            masks[label, y1:y2, x1:x2] = 1
        return functional.binary_cross_entropy_with_logits(logits, masks)

    def _detect(self, logits):
        x1, x2 = self._extent(logits.amax(1) > 0)
        y1, y2 = self._extent(logits.amax(2) > 0)
        scores = logits.amax((1, 2)).sigmoid()
        (labels,) = torch.where(scores > 0.5)
        boxes, scores = torch.stack([x1, y1, x2, y2], 1)[labels], scores[labels]
        kept = batched_nms(boxes, scores, labels, 0.5)
        return {"boxes": boxes[kept], "scores": scores[kept], "labels": labels[kept]}

    def _extent(self, present):
        positions = torch.arange(present.shape[1], device=present.device).float()
        return (
            torch.where(present, positions, 1e4).amin(1),
            torch.where(present, positions + 1, 0.0).amax(1),
        )


class Adapter(DetectionModel):
    def __init__(self, classes):
        super().__init__()
        self.model, self.classes = ColourBoxes(classes), classes

    def training_loss(self, images, targets):
        listed = [{"boxes": boxes, "labels": classes} for boxes, classes in targets.unpadded()]
        return sum(self.model(images.unbind(), listed).values())

    def detections(self, images):
        one_hot = torch.eye(self.classes, device=images.device)
        return [
            Detections(each["boxes"], one_hot[each["labels"]] * each["scores"][:, None])
            for each in self.model(images.unbind())
        ]


def build(classes, switches):
    return Adapter(classes)


def events_of(work, job):
    events = []
    work(job, events.append, Event())
    return events


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::FutureWarning")
def test_a_torchvision_style_detector_trains_predicts_and_exports(tmp_path):
    detector = Detector("colours", "Colours", __name__, (), Recipe("colours", learning_rate=0.2))
    healthy = paint(tmp_path, 9, healthy=True)
    job = train_job(detector, [healthy, *to_overfit(tmp_path)], tmp_path, epochs=20)
    assert only(WeightsSaved, events_of(train, job))[-1].map50 >= 0.9

    photos = (healthy, paint(tmp_path, 10), paint(tmp_path, 11, (130, 301)))
    recipe, weights = replace(job.recipe, batch=8), tmp_path / WEIGHTS
    events = events_of(predict, PredictJob(job.module, recipe, CLASSES, weights, photos))
    detected = {event.photo: event.boxes for event in only(Detected, events)}
    assert [len(detected[photo.id]) for photo in photos] == [0, 2, 2]

    card = ModelCard(CLASSES, recipe.detector, recipe.size, 0.25, recipe.nms_iou).to_metadata()
    events_of(export, ExportJob(job.module, recipe, weights, card, photos, tmp_path / "m.onnx"))
    for photo in photos:
        assert_close(ModelFile(tmp_path / "m.onnx").detect(photo.path), detected[photo.id], 0.01)


@pytest.mark.parametrize(
    ("change", "matters"),
    [
        pytest.param(lambda b, s: (b[::-1], s[::-1]), False, id="another order"),
        pytest.param(lambda b, s: (b[1:], s[1:]), False, id="one lost to a tie"),
        pytest.param(lambda b, s: (b[:20], s[:20]), True, id="half lost"),
        pytest.param(lambda b, s: (b[:0], s[:0]), True, id="all lost"),
        pytest.param(lambda b, s: (b + 0.3, s), True, id="shifted"),
        pytest.param(lambda b, s: (b, s[:, ::-1]), True, id="classes swapped"),
        pytest.param(lambda b, s: (b, s * np.nan), True, id="no numbers"),
    ],
)
def test_export_matches_candidates_that_come_in_no_fixed_order(change, matters):
    rng = np.random.default_rng(0)
    low = rng.uniform(0, 200, (40, 2))
    expected = np.hstack([low, low + 50]), rng.uniform(size=(40, 2))
    result = unordered_difference(expected, change(*expected), width=256, height=256)
    assert result.matters == matters
