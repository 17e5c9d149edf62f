"""Stops, kills, a full disk, too little memory and a loss that is no number."""

import errno
import subprocess
import sys
from dataclasses import replace
from threading import Event

import pytest
import torch
from making import orchard, yolo_set
from painted import GFCD, only, run, to_overfit, train_job
from safetensors.torch import load_file

from workbench.domain.errors import Cancelled, UserError
from workbench.jobs.events import EpochEnded, Finished, Noted, WeightsSaved
from workbench.jobs.job import CHECKPOINT, WEIGHTS
from workbench.jobs.process import Worker
from workbench.training import checkpoint, loop
from workbench.training.hardware import Hardware, choose_hardware
from workbench_plugins.detectors.gfcd_yoloxs.network import GfcdYoloxs


def trained(job, stop_after=None):
    events, stop = [], Event()

    def hear(event):
        events.append(event)
        if isinstance(event, EpochEnded) and event.epoch == stop_after:
            stop.set()

    loop.train(job, hear, stop)
    return events


def test_a_resumed_run_ends_exactly_as_an_unbroken_one(tmp_path):
    if choose_hardware().device.type != "cpu":
        pytest.skip("only the CPU repeats a run exactly")
    photos = to_overfit(tmp_path)[:4]
    settings = {"epochs": 5, "batch": 2, "augmentation": GFCD.published.augmentation}
    whole, broken = (train_job(GFCD, photos, tmp_path / name, **settings) for name in "ab")
    trained(whole)
    with pytest.raises(Cancelled):
        trained(broken, stop_after=2)
    assert [event.epoch for event in only(EpochEnded, trained(broken))] == [3, 4, 5]
    first, second = (load_file(job.folder / WEIGHTS) for job in (whole, broken))
    assert all(torch.equal(first[name], second[name]) for name in first)
    assert not (broken.folder / CHECKPOINT).exists()


def test_a_killed_worker_resumes(tmp_path):
    job = train_job(GFCD, to_overfit(tmp_path), tmp_path, epochs=12)
    with Worker(job, tmp_path / "job.json") as worker:
        next(event for event in worker.events() if isinstance(event, EpochEnded))
    events = run(job, tmp_path)
    assert only(EpochEnded, events)[0].epoch > 1
    assert events[-1] == Finished(stopped=False)


def test_a_full_disk_leaves_the_previous_checkpoint_to_resume(tmp_path, monkeypatch):
    def full(state, file):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    job = train_job(GFCD, to_overfit(tmp_path), tmp_path, epochs=6)
    with pytest.raises(Cancelled):
        trained(job, stop_after=1)
    with monkeypatch.context() as patch, pytest.raises(Cancelled):
        patch.setattr(checkpoint.torch, "save", full)
        trained(job, stop_after=4)
    assert only(EpochEnded, trained(job))[0].epoch == 3


def test_the_batch_shrinks_when_memory_runs_out_late_and_in_validation(tmp_path, monkeypatch):
    calls, honest = [], GfcdYoloxs.forward

    def cramped(network, images):
        calls.append(len(images))
        if len(calls) > 3 and len(images) > 1:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return honest(network, images)

    monkeypatch.setattr(GfcdYoloxs, "forward", cramped)
    events = trained(train_job(GFCD, to_overfit(tmp_path), tmp_path, epochs=5))
    assert "1 at a time" in only(Noted, events)[-1].text
    assert only(EpochEnded, events)[-1].map50 is not None


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_a_loss_that_is_no_number_goes_on_in_full_precision_or_says_so(
    tmp_path, monkeypatch, dtype
):
    calls, honest = [], GfcdYoloxs.forward

    def overflowing(network, images):
        calls.append(torch.is_autocast_enabled("cpu"))
        return honest(network, images * (torch.nan if len(calls) == 4 else 1))

    monkeypatch.setattr(loop, "choose_hardware", lambda: Hardware(torch.device("cpu"), dtype))
    monkeypatch.setattr(GfcdYoloxs, "forward", overflowing)
    job = train_job(GFCD, to_overfit(tmp_path)[:4], tmp_path, epochs=6)
    if dtype == torch.float32:
        with pytest.raises(UserError, match="lower learning rate"):
            trained(job)
    else:
        assert "full precision" in only(Noted, trained(job))[-1].text
        assert calls == [True] * 4 + [False] * 2
    assert all(each.isfinite().all() for each in load_file(tmp_path / WEIGHTS).values())


def test_a_run_starts_from_an_earlier_one_with_other_classes(tmp_path):
    first = train_job(GFCD, to_overfit(tmp_path), tmp_path / "a", epochs=4)
    assert only(WeightsSaved, trained(first))
    snapshot = replace(first.snapshot, classes=("mildew", "new", "Rust"))
    earlier = {"earlier": first.folder / WEIGHTS, "earlier_classes": first.snapshot.classes}
    now = loop.started_network(replace(first, snapshot=snapshot, **earlier)).state_dict()
    was, rows = load_file(first.folder / WEIGHTS), "head.levels.0.classes.weight"
    assert torch.equal(now[rows][[2, 0]], was[rows])
    assert torch.equal(now["neck.t5.conv.weight"], was["neck.t5.conv.weight"])


def test_a_packed_run_trains_elsewhere_by_the_worker_alone_and_comes_back(tmp_path):
    project = tmp_path / "p"
    orchard("import", project, yolo_set(tmp_path / "in", 14))
    options = "--detector", "gfcd-yoloxs", "--size", 64, "--epochs", 2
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
