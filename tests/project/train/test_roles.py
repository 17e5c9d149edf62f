"""The core works with whatever detectors are installed."""

from dataclasses import replace

import pytest
from support.factories import orchard, yolo_set

from workbench.api import discovery
from workbench.api.detector import Detector, Start
from workbench.api.pretrained import RESNET50
from workbench.domain.errors import UserError
from workbench.domain.recipe import Recipe
from workbench.project.assist import suggester
from workbench.project.store.folder import Project
from workbench.project.train import runs, training
from workbench.project.train.machine import Machine
from workbench.project.train.planning import Request

PLAIN = Detector("plain", "Plain", "orchard_example.network", (), Recipe("plain"))
GPU = Machine("RTX 3060", "bf16")


@pytest.fixture
def project(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 4))
    with Project(tmp_path / "p") as opened:
        yield opened


@pytest.fixture
def install_only(monkeypatch):
    def install(*detectors):
        plugins = discovery.Plugins("detector", {each.name: each for each in detectors}, ())
        monkeypatch.setattr(discovery, "detectors", lambda: plugins)

    return install


def one_click(project, **options):
    created = training.create_runs(project, Request(**options), 0, machine=GPU)
    return [runs.get(project, run).title for run, _ in created]


def test_a_plugin_without_a_role_serves_for_all_of_them(project, install_only):
    install_only(PLAIN)
    orchard("check", project.folder)
    assert one_click(project) == ["Plain"]
    assert suggester.required_weights(None, ranking=False) == ()
    with pytest.raises(UserError, match="Plain has no published recipe"):
        one_click(project, as_published=True)
    install_only(replace(PLAIN, published=PLAIN.recipe))
    assert one_click(project, as_published=True) == ["Plain (as published)"]


def test_the_only_detector_does_not_stand_in_for_itself_without_its_weights(
    project, install_only, tmp_path, monkeypatch
):
    for name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE"):
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", str(tmp_path / name))
    install_only(replace(PLAIN, starts=(Start("ImageNet", (RESNET50,)),)))
    with pytest.raises(UserError, match="ResNet-50 weights could not be downloaded"):
        one_click(project)


def test_without_any_detector_labels_are_checked_and_training_says_why_not(project, install_only):
    install_only()
    orchard("check", project.folder)
    assert suggester.required_weights(None, ranking=False) == ()
    with pytest.raises(UserError, match="No detector is installed"):
        one_click(project)
