"""These need a card, but no Qt, database or installed package.

From a bare checkout:
PYTHONPATH=.:plugins:resources:tests python -m pytest --noconftest tests/worker/test_cuda.py
"""

from dataclasses import replace
from threading import Event

import numpy as np
import pytest
import torch
from support.painted_photos import (
    CLASSES,
    FTR,
    GFCD,
    QUICK,
    assert_close,
    only,
    run_in_worker,
    to_overfit,
    train_job,
)

from workbench.dataset.warp import Sample
from workbench.domain.boxes import Boxes
from workbench.inference.card import ModelCard
from workbench.inference.model_file import ModelFile
from workbench.jobs.events import Detected, Started, WeightsSaved
from workbench.jobs.job import WEIGHTS, ExportJob, PredictJob
from workbench.nn.network import build_network
from workbench.worker.hardware import Hardware, choose_hardware
from workbench.worker.predict import Predictor, raw_outputs
from workbench.worker.train.batch import collate
from workbench.worker.train.trainer import Trainer

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA card"),
]
papers = pytest.mark.parametrize("detector", [FTR, GFCD], ids=lambda detector: detector.name)
_QUICKS = {
    trunk: replace(QUICK, recipe=replace(QUICK.recipe, switches={"trunk": trunk, "severity": True}))
    for trunk in ("two-views", "fused", "dino", "mobilenet", "resnet")
}
every = pytest.mark.parametrize(
    "detector", [FTR, GFCD, *_QUICKS.values()], ids=[FTR.name, GFCD.name, *_QUICKS]
)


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
    job = train_job(detector, to_overfit(tmp_path), tmp_path, epochs=120)
    return job, run_in_worker(job, tmp_path)


@papers
def test_a_worker_learns_on_the_card(overfitted):
    _, events = overfitted
    assert only(Started, events)[0].device == torch.cuda.get_device_name()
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


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
@every
def test_the_precisions_of_older_cards_learn(detector, dtype):
    trainer, batch = trainer_on(Hardware(torch.device("cuda"), dtype), detector), batch_of(2, 96, 4)
    losses = torch.stack([trainer.step(batch, 0.0005, 0.5) for _ in range(60)])
    assert losses.isfinite().all()
    assert losses[-1] < 0.8 * losses.max()


@every
def test_a_step_never_waits_for_the_card(detector):
    trainer, batch = trainer_on(choose_hardware(), detector), batch_of(4, 128, 10)
    trainer.step(batch, 0.0001, 0.5)
    torch.cuda.set_sync_debug_mode("error")
    try:
        trainer.step(batch, 0.0001, 0.5)
    finally:
        torch.cuda.set_sync_debug_mode("default")


@every
def test_a_recorded_graph_gives_the_same_boxes(detector):
    hardware, rng = choose_hardware(), np.random.default_rng(0)
    network = trainer_on(hardware, detector).ema
    predictor = Predictor(network, hardware)
    for _ in range(6):
        pixels = rng.integers(0, 256, (2, 96, 128, 3), np.uint8)
        assert predictor(pixels)[0] == pytest.approx(
            raw_outputs(network, hardware, pixels)[0], abs=1e-3
        )
    assert predictor._captured is not None


@papers
def test_300_boxes_a_photo_need_little_more_memory_than_three(detector):
    trainer, peaks = trainer_on(choose_hardware(), detector), []
    for count in (3, 3, 300):
        torch.cuda.reset_peak_memory_stats()
        assert trainer.step(batch_of(8, 640, count), 0.0001, 0.5).isfinite()
        peaks.append(torch.cuda.max_memory_allocated())
    assert peaks[2] - peaks[1] < 500e6
