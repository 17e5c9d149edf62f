"""The window is closed in the middle of each kind of job."""

import time
from threading import Event

import psutil
import pytest
from support.colour_model import CARD, write_model
from support.factories import contents, orchard, photo

from workbench.jobs.process import Worker
from workbench.ui.tasks import Task


def importing(user, field, out):
    user.drop(field)


def exporting_labels(user, field, out):
    user.go("photos")
    with user.answering("Choose where", out):
        user.click("Export labels")


def looking_for_mistakes(user, field, out):
    user.go("dataset")
    user.click("Mistakes")
    user.click("Look for mistakes")


def training(user, field, out):
    user.click(user.go("train").train_button)


def packing(user, field, out):
    user.go("train")
    user.click("More")
    with user.answering(out):
        user.click("Pack for")


def scoring(user, field, out):
    user.go("compare")


def writing_a_model_file(user, field, out):
    user.go("deploy")
    with user.answering(out / "vines.onnx"):
        user.click("Write a model file")


def surveying(user, field, out):
    page = user.go("survey")
    user.wait(lambda: page.loaded)
    with user.answering(write_model(field / "vines.onnx", CARD.to_metadata())):
        user.click("I have a model file")
    with user.answering(field):
        user.click(page.starter.folder_button)


@pytest.fixture
def half_way(monkeypatch):
    """Set once a job that the test names is under way. It stays there until it is told to end."""
    reached, report, listen = Event(), Task.progress, Worker.events

    def progress(task, share, text):
        if reached.at and text.startswith(reached.at) and share > 0:
            reached.set()
            while not task.supervisor.stopping:
                time.sleep(0.01)
        report(task, share, text)

    def events(worker):
        for event in listen(worker):
            yield event
            if type(event).__name__ == reached.at:
                reached.set()

    def started(worker):
        if reached.at == "Worker":
            reached.set()
        return events(worker)

    monkeypatch.setattr(Task, "progress", progress)
    monkeypatch.setattr(Worker, "events", started)
    return reached


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "moment"),
    [
        (importing, "Importing"),
        (exporting_labels, "Writing photos"),
        (looking_for_mistakes, "Worker"),
        (training, "Progressed"),
        (packing, "Copying photos"),
        (scoring, "Worker"),
        (writing_a_model_file, "Worker"),
        (surveying, "Looking"),
    ],
)
def test_closing_leaves_the_labels_and_neither_half_a_result_nor_a_worker(
    user, trained, tmp_path, half_way, start_weights, job, moment
):
    half_way.at, before, out = moment, contents(trained), tmp_path / "out"
    out.mkdir()
    for n in range(100, 106):
        photo(tmp_path / "field" / f"{n}.jpg", n)
    user.open(trained)
    job(user, tmp_path / "field", out)
    user.wait(half_way.is_set, 90)
    if job is not scoring:  # Nobody asked for that.
        with user.answering("Cancel"):
            user.press("Ctrl+W")
        assert user.window.bench.is_working()
    with user.answering(*["Stop and close"] * (job is not scoring)):
        user.press("Ctrl+W")
    assert user.window.bench is None
    assert psutil.Process().children() == []
    assert before.items() <= contents(trained).items()
    assert [each for each in out.rglob("*") if each.is_file()] == []
    states = [run["state"] for run in orchard("runs", trained)["runs"]]
    assert states == (["finished", "stopped"] if job is training else ["finished"])
