"""Stops, kills, a full disk, too little memory and a loss that is no number."""

import errno
import io
import os
import subprocess
import sys
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from support.factories import orchard, yolo_set
from support.painted_photos import GFCD, QUICK, only, quick_job, to_overfit, train_job

from workbench.dataset.warp import Sample
from workbench.domain.boxes import Boxes
from workbench.domain.checksums import check_weights
from workbench.domain.errors import Cancelled, UserError
from workbench.jobs.events import EpochEnded, Noted, WeightsSaved
from workbench.jobs.job import CHECKPOINT, WEIGHTS
from workbench.jobs.process import Worker
from workbench.nn.network import build_network
from workbench.worker.hardware import Hardware
from workbench.worker.train import loop
from workbench.worker.train.batch import collate
from workbench.worker.train.checkpoint import Checkpoint
from workbench.worker.train.feature_batches import FeatureCache
from workbench.worker.train.trainer import Trainer
from workbench_plugins.detectors.quick.one_view import OneView

pytestmark = pytest.mark.slow


def trained(job, stop_after=None, events=None):
    events, stop = [] if events is None else events, Event()

    def hear(event):
        events.append(event)
        if isinstance(event, EpochEnded) and event.epoch == stop_after:
            stop.set()

    loop.train(job, hear, stop)
    return events


@pytest.fixture
def quick(start_weights, tmp_path):
    """Makes a job for the default detector on four photos, which are also validated."""
    photos = to_overfit(tmp_path)

    def job(backbone="resnet", folder=tmp_path, **settings):
        return quick_job(backbone, start_weights, photos, folder, **settings)

    return job


def on_the_cpu(monkeypatch, dtype):
    monkeypatch.setattr(loop, "choose_hardware", lambda _: Hardware(torch.device("cpu"), dtype))


def assert_finite(job):
    assert all(each.isfinite().all() for each in load_file(job.folder / WEIGHTS).values())


def test_a_resumed_run_ends_exactly_as_an_unbroken_one(quick, tmp_path, monkeypatch):
    on_the_cpu(monkeypatch, torch.float32)  # Only the CPU repeats a run exactly.
    settings = {"epochs": 5, "batch": 2, "augmentation": QUICK.recipe.augmentation}
    whole, broken = (quick(folder=tmp_path / name, **settings) for name in "ab")
    trained(whole)
    with pytest.raises(Cancelled):
        trained(broken, stop_after=2)
    assert [event.epoch for event in only(EpochEnded, trained(broken))] == [3, 4, 5]
    assert (whole.folder / WEIGHTS).read_bytes() == (broken.folder / WEIGHTS).read_bytes()
    assert not (broken.folder / CHECKPOINT).exists()


def test_a_run_on_stored_features_resumes_with_what_it_had_learned(quick):
    job, before = quick("dino", epochs=30), []
    with pytest.raises(Cancelled):
        trained(job, stop_after=26, events=before)
    (job.folder / WEIGHTS).write_bytes((job.folder / WEIGHTS).read_bytes()[:-512] + bytes(512))
    after, first = trained(job), only(EpochEnded, before)[0]
    assert [event.epoch for event in only(EpochEnded, after)] == [28, 29, 30]
    assert only(EpochEnded, after)[0].loss < 0.7 * first.loss
    assert only(WeightsSaved, after)[-1].map50 >= 0.8
    check_weights(job.folder / WEIGHTS)  # The damaged ones did not stay as the best.


def test_a_killed_worker_resumes(quick, tmp_path):
    job = quick(epochs=12)
    with Worker(job, tmp_path / "job.json") as worker:
        next(event for event in worker.events() if isinstance(event, EpochEnded))
    assert only(EpochEnded, trained(job))[0].epoch > 1


@pytest.mark.parametrize(
    ("number", "cause"), [(errno.ENOSPC, "disk is full"), (errno.EIO, "cannot be used")]
)
def test_a_checkpoint_that_fails_leaves_the_previous_and_names_its_cause(
    tmp_path, monkeypatch, number, cause
):
    class Failing(io.BytesIO):
        def write(self, content):
            if self.tell() > 1000:
                raise OSError(number, os.strerror(number))
            return super().write(content)

    events, honest = [], torch.save
    kept = Checkpoint(tmp_path / CHECKPOINT, events.append)
    kept.save({"step": 1})
    monkeypatch.setattr(torch, "save", lambda state, _: honest(state, Failing()))
    kept.save({"step": 2, "weights": [torch.ones(1000), torch.ones(1000)]})
    assert kept.load() == {"step": 1}
    assert [cause in event.text for event in events] == [True]


@pytest.mark.parametrize("backbone", ["dino", "resnet"])
def test_the_batch_shrinks_when_memory_runs_out_late_and_in_validation(
    quick, monkeypatch, backbone
):
    calls = []

    def cramp(name, size):
        honest = getattr(OneView, name)

        def cramped(network, given):
            calls.append(name)
            if calls.count("head") > 2 and size(given) > 1:
                raise torch.OutOfMemoryError("CUDA out of memory")
            return honest(network, given)

        monkeypatch.setattr(OneView, name, cramped)

    cramp("features", len)
    cramp("head", lambda features: len(features[0]))
    events = trained(quick(backbone, epochs=6))
    assert "1 at a time" in only(Noted, events)[-1].text
    assert only(EpochEnded, events)[-1].map50 is not None


def test_stored_features_give_way_when_not_even_one_image_fits(quick, monkeypatch):
    sizes, honest_add, honest_features = [0], FeatureCache.add, OneView.features

    def add(store, view):
        honest_add(store, view)
        sizes.append(len(store))

    def features(network, images):
        if sizes[-1] >= 9 and len(failures) < 2:  # With three images, and then with one.
            failures.append(len(images))
            raise torch.OutOfMemoryError("CUDA out of memory")
        return honest_features(network, images)

    failures = []
    on_the_cpu(monkeypatch, torch.float32)
    monkeypatch.setattr(FeatureCache, "add", add)
    monkeypatch.setattr(OneView, "features", features)
    assert only(EpochEnded, trained(quick("dino", epochs=6, reuse=1)))[-1].epoch == 6
    assert failures == [3, 1]
    assert sizes[-1] < 9


@pytest.mark.parametrize("backbone", ["dino", "resnet"])
def test_a_backbone_that_overflows_in_half_precision_goes_on_in_full(quick, monkeypatch, backbone):
    honest = OneView.features

    def overflowing(network, images):
        half = images.dtype != torch.float32 or torch.is_autocast_enabled("cpu")
        return honest(network, images * (torch.nan if half else 1))

    on_the_cpu(monkeypatch, torch.bfloat16)
    monkeypatch.setattr(OneView, "features", overflowing)
    job, events = quick(backbone, epochs=16), []
    with pytest.raises(Cancelled):
        trained(job, stop_after=3, events=events)
    events += trained(job)  # A resumed run stays in full precision.
    assert ["full precision" in event.text for event in only(Noted, events)] == [True]
    assert only(EpochEnded, events)[-1].map50 > 0.3
    assert_finite(job)


def test_one_overflow_that_the_scaler_skips_does_not_spoil_batch_norm_unseen():
    network = build_network(QUICK.module, 2, {"trunk": "resnet"})
    trainer = Trainer(network, QUICK.recipe, Hardware(torch.device("cpu")), print)
    trainer._scaler = torch.amp.GradScaler("cpu", init_scale=1.0)
    image = Sample(np.full((32, 32, 3), 90, np.uint8), Boxes.of([(4, 4, 28, 28)], [0]))
    batch = collate([image] * 2, trainer.hardware)
    with network.top.from_tokens.conv.register_forward_hook(lambda _, x, y: y * torch.inf):
        trainer.step(batch, 0.001, 0.5)
    assert all(each.isfinite().all() for each in network.parameters())
    assert not trainer.step(batch, 0.001, 0.5).isfinite()


def test_a_loss_that_is_no_number_in_full_precision_ends_with_the_weights_so_far(
    quick, monkeypatch
):
    calls, honest = [], OneView.loss

    def failing(network, output, targets):
        calls.append(1)
        return honest(network, output, targets) * (torch.nan if len(calls) == 3 else 1)

    on_the_cpu(monkeypatch, torch.float32)
    monkeypatch.setattr(OneView, "loss", failing)
    with pytest.raises(UserError, match="lower learning rate"):
        trained(job := quick(epochs=6))
    assert_finite(job)


def test_a_run_starts_from_an_earlier_one_with_other_classes(tmp_path):
    first = train_job(GFCD, to_overfit(tmp_path), tmp_path / "a", epochs=4)
    assert only(WeightsSaved, trained(first))
    snapshot = replace(first.snapshot, classes=("mildew", "new", "Rust"))
    earlier = {"earlier": first.folder / WEIGHTS, "earlier_classes": first.snapshot.classes}
    now = loop.initialise_network(replace(first, snapshot=snapshot, **earlier)).state_dict()
    was, rows = load_file(first.folder / WEIGHTS), "head.levels.0.classes.weight"
    assert torch.equal(now[rows][[2, 0]], was[rows])
    assert torch.equal(now["neck.t5.conv.weight"], was["neck.t5.conv.weight"])


def test_a_packed_run_trains_elsewhere_by_the_worker_alone_and_comes_back(tmp_path):
    project = tmp_path / "p"
    orchard("import", project, yolo_set(tmp_path / "in", 14))
    options = "--detector", "gfcd-yoloxs", "--switch=backbone=own", "--size", 64, "--epochs", 2
    assert orchard("pack", project, tmp_path / "pack", *options)["state"] == "packed"
    assert "not been trained" in orchard("unpack", project, tmp_path / "pack", status=2)["error"]
    away, hidden = (tmp_path / "pack").rename(tmp_path / "far away"), project.rename(tmp_path / "h")
    assert len(list((away / "photos").iterdir())) == 12
    command = [sys.executable, "-m", "workbench.worker", "job.json", "--alone"]
    subprocess.run(command, cwd=away, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    assert orchard("unpack", hidden, away)["state"] == "finished"
    assert orchard("evaluate", hidden, 1)["photos"] == 2
    orchard("import", tmp_path / "other", tmp_path / "in")
    assert "another project" in orchard("unpack", tmp_path / "other", away, status=2)["error"]
