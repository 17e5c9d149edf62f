import filecmp
from contextlib import closing
from dataclasses import asdict
from itertools import islice
from threading import Event

import numpy as np
import onnx
import pytest
from support.painted_photos import (
    CLASSES,
    FTR,
    GFCD,
    assert_close,
    only,
    paint,
    run_in_worker,
    to_overfit,
    train_job,
)

from workbench.dataset.loader import load_batches
from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.photo import Split
from workbench.domain.recipe import Recipe
from workbench.evaluation.score import score
from workbench.inference.card import ModelCard
from workbench.inference.model_file import ModelFile
from workbench.jobs.events import Detected, EpochEnded, Exported, Finished, Noted, WeightsSaved
from workbench.jobs.job import WEIGHTS, ExportJob, PredictJob
from workbench.worker import export as exporting
from workbench.worker.hardware import choose_hardware
from workbench.worker.predict import predict
from workbench.worker.train import schedule as scheduling
from workbench.worker.train import thread_tuner
from workbench.worker.train.loop import train
from workbench.worker.train.schedule import Schedule


def here(work, job):
    """The events of a job that is done in this process."""
    events = []
    work(job, events.append, Event())
    return events


@pytest.fixture(scope="module", params=[FTR, GFCD], ids=lambda detector: detector.name)
def overfitted(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    epochs = 60 if request.param is FTR else 100
    job = train_job(request.param, to_overfit(folder), folder, epochs=epochs)
    return job, run_in_worker(job, folder)


def predicted(job, photos):
    events = here(
        predict, PredictJob(job.module, job.recipe, CLASSES, job.folder / WEIGHTS, photos)
    )
    found = {event.photo: event.boxes for event in only(Detected, events)}
    return [found[photo.id] for photo in photos]


def export_job(job, photos, target):
    recipe = job.recipe
    card = ModelCard(CLASSES, recipe.detector, recipe.size, 0.25, recipe.nms_iou, recipe.tile)
    return ExportJob(
        job.module, job.recipe, job.folder / WEIGHTS, card.to_metadata(), photos, target
    )


@pytest.mark.slow
def test_each_detector_overfits_a_few_photos(overfitted):
    job, events = overfitted
    assert only(WeightsSaved, events)[-1].map50 >= 0.9
    assert [event.epoch for event in only(EpochEnded, events)] == [*range(1, job.recipe.epochs + 1)]
    assert events[-1] == Finished(stopped=False)


@pytest.mark.slow
def test_the_saved_weights_are_the_best_and_give_the_reported_score(overfitted):
    job, events = overfitted
    saved, photos = only(WeightsSaved, events)[-1], job.snapshot.split(Split.VAL)
    validated = [event for event in only(EpochEnded, events) if event.map is not None]
    assert saved.map50 + saved.map == max(event.map50 + event.map for event in validated)
    again = score([photo.boxes for photo in photos], predicted(job, photos), len(CLASSES))
    assert (again.map, again.threshold) == pytest.approx((saved.map, saved.threshold), abs=1e-4)


@pytest.mark.slow
def test_the_model_file_gives_torchs_boxes_on_photos_that_are_not_square(overfitted, tmp_path):
    job, _ = overfitted
    sizes = [(192, 128), (130, 301), (300, 100), (45, 50)]
    photos = tuple(paint(tmp_path, number, size) for number, size in enumerate(sizes))
    target = tmp_path / "out" / "model.onnx"
    assert only(Exported, run_in_worker(export_job(job, photos, target), tmp_path))[0].photos == 4
    assert list(target.parent.iterdir()) == [target]
    onnx.checker.check_model(target)

    model = ModelFile(target)
    assert model.card.classes == CLASSES
    assert len(model.detect(photos[0].path))
    for photo, expected in zip(photos, predicted(job, photos), strict=True):
        expected = expected[expected.scores >= 0.05]
        assert_close(model.detect(photo.path, 0.05), expected, 0.01)


@pytest.mark.slow
def test_a_tiled_run_and_its_model_file_find_the_same(tmp_path):
    settings = {"size": 128, "tile": 96, "window": 96, "epochs": 40}
    job = train_job(GFCD, to_overfit(tmp_path), tmp_path, **settings)
    here(train, job)
    photos = job.snapshot.photos[:1]
    here(exporting.export, export_job(job, photos, tmp_path / "m.onnx"))
    model, (expected,) = ModelFile(tmp_path / "m.onnx"), predicted(job, photos)
    found = model.detect(photos[0].path, 0.001)
    assert model.card.tile == 96
    assert len(found)
    assert_close(found[:3], expected[:3], 0.05)


@pytest.mark.slow
def test_a_model_file_that_differs_is_not_written(tmp_path, monkeypatch):
    job = train_job(GFCD, [paint(tmp_path, 0)], tmp_path, epochs=1, switches={"attention": "ca"})
    here(train, job)
    target = tmp_path / "out" / "model.onnx"
    here(exporting.export, export_job(job, (), target))
    earlier, honest = target.read_bytes(), ModelFile.raw_outputs
    monkeypatch.setattr(
        ModelFile, "raw_outputs", lambda *given: [part + 1 for part in honest(*given)]
    )
    with pytest.raises(UserError, match="not written"):
        here(exporting.export, export_job(job, (), target))
    assert list(target.parent.iterdir()) == [target]
    assert target.read_bytes() == earlier


@pytest.mark.slow
def test_five_photos_train_without_validation_and_the_test_photos_stay_unread(tmp_path):
    photos = [paint(tmp_path, number, healthy=number > 0) for number in range(4)]
    photos.append(paint(tmp_path, 4, split=Split.TEST))
    photos[-1].path.unlink()
    events = here(train, train_job(GFCD, photos, tmp_path, batch=1))
    assert only(WeightsSaved, events)[-1] == WeightsSaved(2, 0.25, None, None)
    assert all(np.isfinite(event.loss) for event in only(EpochEnded, events))
    assert "last weights" in only(Noted, events)[0].text


@pytest.mark.slow
def test_the_same_seed_gives_the_same_weights(tmp_path):
    if choose_hardware().device.type != "cpu":
        pytest.skip("only the CPU repeats a run exactly")
    photos, published = to_overfit(tmp_path), asdict(GFCD.published)
    settings = {name: published[name] for name in ("optimizer", "mixing_ends")}
    settings |= {"augmentation": GFCD.published.augmentation, "batch": 2}
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        here(train, train_job(GFCD, photos, tmp_path / name, seed=seed, **settings))
    first, again, other = (tmp_path / name / WEIGHTS for name in ("first", "again", "other"))
    assert filecmp.cmp(first, again, shallow=False)
    assert not filecmp.cmp(first, other, shallow=False)


@pytest.mark.slow
def test_a_stop_before_any_validation_leaves_usable_weights(tmp_path):
    job, events, stop = train_job(GFCD, to_overfit(tmp_path), tmp_path), [], Event()
    stop.set()
    with pytest.raises(Cancelled):
        train(job, events.append, stop)
    assert only(WeightsSaved, events) == [WeightsSaved(1, 0.25, None, None)]
    assert len(predicted(job, job.snapshot.photos[:1])) == 1


@pytest.mark.slow
def test_a_run_whose_time_is_already_up_gives_weights_scored_on_a_sample(tmp_path):
    job = train_job(GFCD, to_overfit(tmp_path), tmp_path, epochs=99, batch=2, minutes=1e-9)
    events = here(train, job)
    assert len(only(EpochEnded, events)) == 1
    assert only(WeightsSaved, events)[0].map50 is not None
    assert "2 of the 4" in only(Noted, events)[0].text


@pytest.mark.slow
def test_what_is_missing_is_said(tmp_path):
    healthy, gone = paint(tmp_path, 0, healthy=True), paint(tmp_path, 1)
    gone.path.unlink()
    for photos, words in ([], "no training photos"), ([healthy], "has a box"), ([gone], "1 é.png"):
        with pytest.raises(UserError, match=words):
            here(train, train_job(GFCD, photos, tmp_path))
    with pytest.raises(UserError, match="multiple of 32"):
        here(train, train_job(GFCD, [gone], tmp_path, size=100))
    with pytest.raises(UserError, match="missing or cannot be read"):
        predicted(train_job(GFCD, [], tmp_path), ())


def test_photos_of_one_aspect_share_a_rectangular_canvas(tmp_path):
    photos = [paint(tmp_path, n, (200, 100) if n % 2 else (100, 200)) for n in range(8)]
    recipe = Recipe("any", size=128, batch=4)
    with closing(load_batches(photos, recipe, PhotoCache(128))) as stream:
        shapes = {(len(batch), *one.pixels.shape) for batch in islice(stream, 6) for one in batch}
    assert shapes == {(4, 64, 128, 3), (4, 128, 64, 3)}


def test_the_cache_keeps_what_fits_and_reads_the_rest_again(tmp_path):
    first, second = paint(tmp_path, 0), paint(tmp_path, 1)
    cache = PhotoCache(96, limit=96 * 64 * 3)
    assert cache.get(first) is cache.get(first)
    assert cache.get(second) is not cache.get(second)


class Clock:
    now = 0.0

    def time(self):
        return self.now


@pytest.mark.parametrize("steps_per_epoch", [3, 40, 490, 5000])
def test_a_timed_schedule_ends_in_time_and_validates_sparingly(steps_per_epoch, monkeypatch):
    """On a pretended clock: 20 s of start-up, steps of 0.2 s and validations of 3 s."""
    clock = Clock()
    monkeypatch.setattr(scheduling, "working_seconds", clock.time)
    clock.now = 20.0
    schedule = Schedule(Recipe("any", minutes=2), 0.0, steps_per_epoch, validation_cost=15)
    rates, validations = [], 0
    while schedule.share < 1:
        rates.append(schedule.learning_rate())
        clock.now += 0.2
        schedule.record_step()
        epoch, within = divmod(schedule.step, steps_per_epoch)
        if (not within or schedule.share >= 1) and schedule.validation_due(epoch):
            clock.now += 3
            schedule.record_validation(3)
            validations += 1
    assert 115 < clock.now <= 120
    assert 1 <= validations <= 4
    assert max(rates) > 0.0009
    assert max(rates[0], rates[-1]) < 0.00002


def test_a_timed_run_gives_up_a_thread_while_another_program_has_a_core(monkeypatch):
    """On a pretended clock: beside that program, two threads are four times slower than alone."""
    threads, clock = [2], Clock()
    clock.used, clock.process_time = 0.0, lambda: clock.used
    monkeypatch.setattr(thread_tuner, "time", clock)
    monkeypatch.setattr(thread_tuner, "working_seconds", clock.time)
    monkeypatch.setattr(thread_tuner.torch, "get_num_threads", lambda: threads[-1])
    monkeypatch.setattr(thread_tuner.torch, "set_num_threads", threads.append)
    watcher = thread_tuner.ThreadTuner(adapt=True)

    def steps_in(seconds, busy):
        end, count = clock.now + seconds, 0
        while clock.now < end:
            took, share = {1: (0.2, 1), 2: (0.4, 1.35) if busy else (0.1, 2)}[threads[-1]]
            clock.now, clock.used, count = clock.now + took, clock.used + took * share, count + 1
            watcher.record_step()
        return count

    assert steps_in(100, busy=True) > 450
    assert steps_in(100, busy=False) > 850
    assert threads[-1] == 2
