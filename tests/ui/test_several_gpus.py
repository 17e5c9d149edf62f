"""With two cards, a study and the queue train two runs at once. The workers use the CPU."""

import threading
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QPushButton
from support.factories import orchard

from workbench.jobs import events
from workbench.jobs.job import TrainJob
from workbench.jobs.supervisor import Supervisor
from workbench.project.store.folder import Project
from workbench.project.train import planning, runs
from workbench.project.train.machine import Machine

pytestmark = pytest.mark.slow


@pytest.fixture
def cards_taken(monkeypatch, tmp_path):
    """Each training says that it has started, and then waits until a second one has."""
    monkeypatch.setattr(planning, "probe_machine", lambda: Machine("RTX", "bf16", gpus=(0, 2)))
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path / "cache")
    taken, both, run_job = [], threading.Barrier(2, timeout=60), Supervisor.run_job

    def on_two_cards(self, job, job_file=None):
        if isinstance(job, TrainJob):
            taken.append(job.gpu)
            yield events.Started("RTX", "bf16", 0, gpus=(0, 2))
            both.wait()
        yield from run_job(self, job, job_file)

    monkeypatch.setattr(Supervisor, "run_job", on_two_cards)
    return taken


def test_a_study_of_seeds_gives_each_card_a_run(trained, cards_taken, tmp_path):
    study = orchard("study", trained, 1, "--seeds", 2, "--csv", tmp_path / "t.csv")
    assert sorted(cards_taken) == [0, 2]
    assert (study["study"], study["variants"][0]["Seeds"]) == (1, 2)
    assert "Welch" in (tmp_path / "t.csv").read_text(encoding="utf-8")
    with Project(trained) as project:
        first, *repeated = (run.recipe for run in runs.listed(project))
    assert repeated == [first, replace(first, seed=1)]


def test_the_queue_starts_the_next_run_on_the_free_card(trained, cards_taken, user):
    user.open(trained)
    page = user.go("train")
    request = planning.Request(
        ("gfcd-yoloxs",), as_published=True, settings={"size": 64, "epochs": 1}
    )
    page.bar.add(request)
    page.bar.add(request)
    user.wait(lambda: len(cards_taken) == 2)
    assert sorted(cards_taken) == [0, 2]
    stops = [each for each in page.findChildren(QPushButton) if each.text() == "Stop"]
    user.wait(lambda: sum(each.isVisible() for each in stops) == 2)
    for each in stops:
        user.click(each)
    user.wait(lambda: not page.bar.any_busy, 90)
    assert [run.state for run in runs.listed(user.workspace.project)[1:]] == ["stopped"] * 2
