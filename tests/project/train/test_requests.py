"""What is asked for is what trains, for the minutes that were asked."""

import signal
import sys
import time
from dataclasses import replace

import psutil
import pytest
from support.factories import orchard, yolo_set
from support.painted_photos import GFCD, to_overfit, train_job

from workbench.domain.clock import working_seconds
from workbench.jobs.events import EpochEnded
from workbench.jobs.job import WEIGHTS
from workbench.jobs.process import Worker
from workbench.project.store.folder import Project
from workbench.project.train import runs, training
from workbench.project.train.planning import Machine, Request
from workbench.worker.train.initial_weights import initialise_network
from workbench.worker.weights import save_weights

CPU = Machine("CPU", "fp32")


@pytest.fixture
def project(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 4))
    with Project(tmp_path / "p") as opened:
        yield opened


def planned(project, request):
    made = training.create_runs(project, request, working_seconds(), machine=CPU)
    return [runs.get(project, run) for run, _ in made]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGSTOP")
def test_the_time_for_which_a_worker_is_suspended_does_not_count(tmp_path):
    job = train_job(GFCD, to_overfit(tmp_path), tmp_path, epochs=100_000, minutes=10)
    with Worker(job, tmp_path / "job.json") as worker:
        ended = (event for event in worker.events() if isinstance(event, EpochEnded))
        first, began = next(ended), time.monotonic()
        psutil.Process(worker.pid).send_signal(signal.SIGSTOP)
        time.sleep(4)
        psutil.Process(worker.pid).send_signal(signal.SIGCONT)
        _, later = next(ended), next(ended)
        assert later.seconds - first.seconds < time.monotonic() - began - 2


def test_queued_detectors_share_what_the_earlier_ones_have_worked(project, monkeypatch):
    """The first works for a minute, and is suspended for an hour."""
    now = [0.0]
    monkeypatch.setattr(training, "working_seconds", lambda: now[0])
    request = Request(("gfcd-yoloxs", "ftr-yolo"), minutes=10, switches={"backbone": "own"})
    turns = training.create_runs(project, request, 0, machine=CPU)
    runs.update(project, next(turns)[0], seconds=60)
    now[0] += 3660
    assert runs.get(project, next(turns)[0]).recipe.minutes == pytest.approx(9, abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("detector", ["gfcd-yoloxs", "ftr-yolo", "quick"])
def test_a_run_from_an_earlier_one_protects_the_same_layers(project, start_weights, detector):
    def protection(run):
        network = initialise_network(training.prepare_job(project, run))
        old = set(map(id, network.pretrained()))
        layers = [(name, p.requires_grad, id(p) in old) for name, p in network.named_parameters()]
        return network, (layers, run.recipe.frozen, run.recipe.pretrained_rate)

    resnet = {"trunk": "resnet"} if detector == "quick" else {"backbone": "resnet18"}
    (first,) = planned(project, Request((detector,), switches=resnet))
    network, expected = protection(first)
    save_weights(network, project.run_folder(first.id) / WEIGHTS, 0)
    runs.update(project, first.id, best_epoch=1, state="finished")
    (second,) = planned(project, Request(earlier=first.id))
    assert protection(second)[1] == expected


@pytest.mark.slow
def test_switches_are_honoured_or_refused_with_an_earlier_run(trained):
    options = "train", trained, "--start-from", 1, "--switch"
    assert "do not fit" in orchard(*options, "backbone=resnet18", status=2)["error"]
    assert "no switch" in orchard(*options, "trunk=dino", status=2)["error"]
    with Project(trained) as project:
        (run,) = planned(project, Request(earlier=1, switches={"attention": "se"}))
        assert run.recipe.switches == runs.get(project, 1).recipe.switches | {"attention": "se"}


def test_each_detector_gets_its_own_switches(project, start_weights):
    own = {"ftr-yolo": {"backbone": "resnet18"}}
    request = Request(("gfcd-yoloxs", "ftr-yolo"), switches={"backbone": "own"}, own_switches=own)
    assert [r.recipe.switches["backbone"] for r in planned(project, request)] == ["own", "resnet18"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train --detector quick", "--weights"),
        ("train --detector ftr-yolo --detector quick", "--weights"),
        ("train --detector ftr-yolo --switch backbone=resnet50", "ResNet-50"),
        ("train --switch trunk=dino", "DINOv2"),
        ("train --detector ftr-yolo --detector quick --as-published", "no published recipe"),
        ("train --detector ftr-yolo --detector gfcd-yoloxs --switch attention=x", "cannot be x"),
        ("train --detector ftr-yolo --switch neck=c3 --switch neck=osa", "two values"),
        ("train --detector ftr-yolo --switch quick:trunk=dino", "not trained"),
        ("study --ablation gfcd-yoloxs/edges --switch backbone=resnet18", "ResNet-18"),
    ],
)
def test_what_cannot_be_had_is_refused_before_anything_trains(
    project, tmp_path, monkeypatch, words, cause
):
    for name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE"):
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", str(tmp_path / name))
    command, *options = words.split()
    assert cause in orchard(command, project.folder, *options, "--epochs", 1, status=2)["error"]
    assert runs.listed(project) == []


def test_the_reason_why_a_card_goes_unused_replaces_the_advice_to_reinstall(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert replace(CPU, note="This card is too old.").advice == "This card is too old."
