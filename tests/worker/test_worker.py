import errno
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest
from support.painted_photos import CLASSES, GFCD, only, paint, run_in_worker, to_overfit, train_job

from workbench.domain.errors import UserError
from workbench.jobs import events as reports
from workbench.jobs.events import Detected, Finished, Started, WeightsSaved, from_line, to_line
from workbench.jobs.job import WEIGHTS, ExportJob, PredictJob
from workbench.jobs.process import Worker
from workbench.jobs.wire import read_job, write_job
from workbench.worker.__main__ import _failure_message
from workbench.worker.weights import load_network

NOISY_PLUGIN = """
import os, sys
from workbench_plugins.detectors.gfcd_yoloxs.network import build

print("chatter from Python")
os.write(1, b"chatter from C, without an end of line")
"""


@pytest.fixture
def endless(tmp_path):
    return train_job(GFCD, to_overfit(tmp_path), tmp_path, epochs=100_000)


def until(kind, events):
    return next(event for event in events if isinstance(event, kind))


def weights_load(job):
    return load_network(job.module, job.recipe, len(CLASSES), job.folder / WEIGHTS)


def test_jobs_survive_their_file_and_move_with_their_folder(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    photos = paint(old, 0), paint(old, 1, split=None, healthy=True)
    training = replace(train_job(GFCD, photos, old / "run"), recipe=GFCD.published)
    common, weights = (GFCD.module, GFCD.recipe), old / "run" / WEIGHTS
    jobs = [
        training,
        PredictJob(*common, CLASSES, weights, photos),
        ExportJob(*common, weights, {"size": "64"}, photos, old / "model.onnx"),
    ]
    for number, job in enumerate(jobs):
        write_job(job, old / "run" / f"{number}.json")
        assert read_job(old / "run" / f"{number}.json") == job
    shutil.move(old, new)
    moved = read_job(new / "run" / "0.json")
    assert moved.folder == new / "run"
    assert all(photo.path.is_file() for photo in moved.snapshot.photos)


def test_events_survive_a_line_and_other_lines_are_no_events():
    for event in (reports.Failed("two\nlines é"), reports.EpochEnded(1, 2.0, 3.0, None, None)):
        assert to_line(event).count("\n") == 1
        assert from_line(to_line(event)) == event
    for line in (b'{"event": "Fini', b"3", b"[]", b"\xff", b'{"event": "Unknown"}'):
        assert from_line(line) is None


@pytest.mark.slow
def test_stop_keeps_the_best_weights_and_they_predict(endless, tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("raise SystemExit('the current folder was imported')")
    paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, paths)))
    monkeypatch.chdir(tmp_path)
    with Worker(endless, tmp_path / "job.json") as worker:
        events = worker.events()
        until(WeightsSaved, events)
        worker.stop()
        rest = list(events)
    worker.stop()
    assert rest[-1] == Finished(stopped=True)
    assert all(event.map50 is not None for event in only(WeightsSaved, rest))

    photos = endless.snapshot.photos
    job = PredictJob(endless.module, endless.recipe, CLASSES, tmp_path / WEIGHTS, photos)
    detected = only(Detected, run_in_worker(job, tmp_path))
    assert sorted(event.photo for event in detected) == [photo.id for photo in photos]


@pytest.mark.slow
def test_a_killed_worker_is_reported_and_its_weights_are_kept(endless, tmp_path):
    with Worker(endless, tmp_path / "job.json") as worker:
        events = worker.events()
        until(WeightsSaved, events)
        worker.kill()
        with pytest.raises(UserError, match=r"killed.*job\.log"):
            list(events)
    assert weights_load(endless)


@pytest.mark.slow
def test_leaving_the_block_leaves_no_process(endless, tmp_path):
    with pytest.raises(KeyboardInterrupt), Worker(endless, tmp_path / "job.json") as worker:
        raise KeyboardInterrupt
    assert not psutil.pid_exists(worker.pid)


@pytest.mark.slow
def test_a_damaged_photo_is_named(endless, tmp_path):
    photo = endless.snapshot.photos[2].path
    photo.write_bytes(photo.read_bytes()[:200])
    with pytest.raises(UserError, match=r"2 é\.png is damaged"):
        run_in_worker(endless, tmp_path)


@pytest.mark.slow
def test_by_hand_it_prints_only_events_and_ends_when_stdin_closes(endless, tmp_path):
    (tmp_path / "noisy_plugin.py").write_text(NOISY_PLUGIN)
    write_job(replace(endless, module="noisy_plugin"), tmp_path / "job.json")
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-X", "importtime", "-m", "workbench.worker", tmp_path / "job.json"]
    with (
        (tmp_path / "log").open("wb") as log,
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=os.environ | {"PYTHONPATH": paths},
        ) as process,
    ):
        assert isinstance(from_line(process.stdout.readline()), Started)
        process.stdin.close()
        assert all(from_line(line) for line in process.stdout)
    printed = (tmp_path / "log").read_text()
    assert "chatter from Python" in printed and "chatter from C" in printed
    assert not any(name in printed for name in ("PySide6", "sqlalchemy", "pillow_heif"))


def test_a_full_disk_and_a_lack_of_memory_are_explained(tmp_path):
    assert "disk is full" in _failure_message(
        OSError(errno.ENOSPC, "No space left on device"), tmp_path
    )
    assert "smaller size or batch" in _failure_message(
        RuntimeError("CUDA out of memory. Tried"), tmp_path
    )
    assert "ZeroDivisionError: no" in _failure_message(ZeroDivisionError("no"), tmp_path)
