"""These need a card, but no Qt, database or installed package.

`benchmarks/gpu.py` runs them from a bare checkout. With REHEARSE_CUDA_TESTS they run on the CPU, as
far as they can, so that a fault in a test does not wait for a card to be found.
"""

import os
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from support.painted_photos import (
    CLASSES,
    FTR,
    GFCD,
    QUICK,
    assert_close,
    only,
    paint,
    run_in_worker,
    to_overfit,
    train_job,
)
from support.spotted_leaves import WIDTH, spotted_leaf

from workbench.dataset.warp import Sample
from workbench.domain.boxes import Boxes
from workbench.domain.photo import Split
from workbench.inference.card import ModelCard
from workbench.inference.model_file import ModelFile
from workbench.jobs.events import Detected, Started, WeightsSaved
from workbench.jobs.job import WEIGHTS, CrossValidationJob, ExportJob, PredictJob, Region
from workbench.nn.network import build_network
from workbench.worker.assist.cross_validation import cross_validate
from workbench.worker.hardware import choose_hardware
from workbench.worker.predict import Predictor, raw_outputs
from workbench.worker.train.batch import collate
from workbench.worker.train.loop import train
from workbench.worker.train.trainer import Trainer
from workbench_plugins.detectors.baselines import FASTER_RCNN, RETINANET, SSD

CARD = torch.cuda.is_available()
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (CARD or "REHEARSE_CUDA_TESTS" in os.environ), reason="no CUDA card"),
]
on_a_card = pytest.mark.skipif(not CARD, reason="no CUDA card")


def variants(detector, switch, values):
    """Named, for pytest."""
    return [
        pytest.param(
            replace(detector, recipe=replace(detector.recipe, switches={switch: value})),
            id=f"{detector.name}-{value}",
        )
        for value in values
    ]


DENSE = [
    *variants(QUICK, "trunk", ["two-views", "fused", "dino", "mobilenet", "resnet"]),
    *variants(FTR, "backbone", ["own", "resnet18", "dino", "mobilenet-16", "two-views"]),
    *variants(GFCD, "backbone", ["own", "resnet18", "dino", "mobilenet-16", "two-views"]),
]
BASELINES = [pytest.param(each, id=each.name) for each in (FASTER_RCNN, RETINANET, SSD)]
papers = pytest.mark.parametrize("detector", [GFCD, FTR][: 1 + CARD], ids=lambda each: each.name)
dense = pytest.mark.parametrize("detector", DENSE)
every = pytest.mark.parametrize("detector", [*DENSE, *BASELINES])


def batch_of(images, side, count):
    rng = np.random.default_rng(0)
    low = rng.uniform(0, side - 40, (count, 2))
    corners = np.hstack([low, low + rng.uniform(12, 40, (count, 2))])
    boxes = Boxes.of(corners, np.arange(count) % 2, ignore=np.arange(count) == 0)
    return collate(
        [Sample(rng.integers(0, 256, (side, side, 3), np.uint8), boxes)] * images,
        choose_hardware(),
    )


def trainer_on(hardware, detector):
    torch.manual_seed(0)
    network = build_network(detector.module, 2, detector.recipe.switches)
    return Trainer(network, detector.recipe, hardware, print)


@pytest.fixture
def overfitted(detector, tmp_path):
    job = train_job(detector, to_overfit(tmp_path), tmp_path, epochs=120 if CARD else 100)
    return job, run_in_worker(job, tmp_path)


@papers
def test_a_worker_learns_on_the_card(overfitted):
    _, events = overfitted
    assert only(Started, events)[0].device == choose_hardware().name
    assert only(WeightsSaved, events)[-1].map50 >= 0.9


@papers
def test_the_model_file_gives_the_cards_boxes(overfitted, tmp_path):
    pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    from workbench.worker.export import export

    job, _ = overfitted
    recipe, photos, weights = job.recipe, job.snapshot.photos[:1], tmp_path / WEIGHTS
    card = ModelCard(CLASSES, recipe.detector, recipe.size, 0.25, recipe.nms_iou).to_metadata()
    target = tmp_path / "model.onnx"
    export(ExportJob(job.module, recipe, weights, card, photos, target), print, Event())
    events = run_in_worker(PredictJob(job.module, recipe, CLASSES, weights, photos), tmp_path)
    expected = only(Detected, events)[0].boxes
    found = ModelFile(target).detect(photos[0].path)
    assert len(found)
    assert_close(found, expected[expected.scores >= 0.25], 0.01)


@pytest.mark.parametrize(
    "dtype", [torch.float32, torch.float16, torch.bfloat16][: 3 if CARD else 1]
)
@every
def test_every_precision_learns(detector, dtype):
    trainer, batch = (
        trainer_on(replace(choose_hardware(), dtype=dtype), detector),
        batch_of(2, 96, 4),
    )
    losses = torch.stack([trainer.step(batch, 0.0005, 0.5) for _ in range(60 if CARD else 2)])
    assert losses.isfinite().all()
    assert losses[-1] < 0.8 * losses.max() or not CARD


@on_a_card
@dense
def test_a_step_never_waits_for_the_card(detector):
    trainer, batch = trainer_on(choose_hardware(), detector), batch_of(4, 128, 10)
    trainer.step(batch, 0.0001, 0.5)
    torch.cuda.set_sync_debug_mode("error")
    try:
        trainer.step(batch, 0.0001, 0.5)
    finally:
        torch.cuda.set_sync_debug_mode("default")


@dense
def test_a_recorded_graph_gives_the_same_boxes(detector):
    hardware, rng = choose_hardware(), np.random.default_rng(0)
    network = trainer_on(hardware, detector).ema
    predictor = Predictor(network, hardware)
    for _ in range(6 if CARD else 1):
        pixels = rng.integers(0, 256, (2, 96, 128, 3), np.uint8)
        assert predictor(pixels)[0] == pytest.approx(
            raw_outputs(network, hardware, pixels)[0], abs=1e-3
        )
    assert (predictor._captured is not None) == CARD


@on_a_card
@papers
def test_300_boxes_a_photo_need_little_more_memory_than_three(detector):
    trainer, peaks = trainer_on(choose_hardware(), detector), []
    for count in (3, 3, 300):
        torch.cuda.reset_peak_memory_stats()
        assert trainer.step(batch_of(8, 640, count), 0.0001, 0.5).isfinite()
        peaks.append(torch.cuda.max_memory_allocated())
    assert peaks[2] - peaks[1] < 500e6


@every
def test_the_whole_loop_runs_with_its_validation_and_checkpoint(detector, tmp_path):
    events = []
    train(train_job(detector, to_overfit(tmp_path), tmp_path), events.append, Event())
    assert only(Started, events)[0].precision == choose_hardware().precision
    assert only(WeightsSaved, events)[-1].map50 is not None


def test_severity_is_learned_and_predicted(tmp_path):
    photos = [spotted_leaf(tmp_path, n, Split.TRAIN if n < 4 else Split.VAL) for n in range(5)]
    settings = {"size": WIDTH, "window": 96, "epochs": 4, "organs": (0,), "lesions": (1,)}
    job = train_job(QUICK, photos, tmp_path, switches={"trunk": "two-views"}, **settings)
    train(job, lambda _: None, Event())
    asked = PredictJob(job.module, job.recipe, CLASSES, tmp_path / WEIGHTS, tuple(photos[4:]))
    assert only(Detected, run_in_worker(asked, tmp_path))[0].masks is not None


@pytest.mark.parametrize("trunk", ["dino", "mobilenet", "two-views"])
def test_the_background_model_trains_and_detects(trunk, tmp_path):
    photos = [replace(paint(tmp_path, n), group=n) for n in range(4)]
    job, events = train_job(QUICK, photos, tmp_path, switches={"trunk": trunk}, epochs=1), []
    cross_validate(CrossValidationJob(job), events.append, Event())
    assert sorted(each.photo for each in only(Detected, events)) == [0, 1, 2, 3]


def test_sam_answers_a_click_and_a_box(tmp_path):
    transformers = pytest.importorskip("transformers")
    from workbench.worker.assist.sam import Sam

    tensors = transformers.Sam2Model(transformers.Sam2Config()).state_dict()
    save_file({name: each.clone() for name, each in tensors.items()}, tmp_path / "sam.safetensors")
    sam, region = (
        Sam(tmp_path / "sam.safetensors"),
        Region(paint(tmp_path, 0).path, (0, 0, 192, 128)),
    )
    clicked = sam.outlines(region, sam.encode(region), [(50, 50, True)], (40, 40))
    assert np.isfinite(clicked.scores).all()
    logits, ious = sam.box_logits(
        np.zeros((224, 224, 3), np.uint8), np.array([[0.3] * 2, [0.7] * 2])
    )
    assert len(ious) == 3 and np.isfinite(logits).all()
