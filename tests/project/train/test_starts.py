"""Pretrained weights, and what the one click chooses."""

import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from support.factories import orchard, write, yolo_set
from support.painted_photos import (
    CLASSES,
    FTR,
    GFCD,
    only,
    paint,
    quick_job,
    run_in_worker,
    to_overfit,
)
from support.yolox_s import YoloxS

from workbench.api import discovery
from workbench.api.detector import DatasetStatistics, Start
from workbench.api.pretrained import RESNET18
from workbench.inference.card import ModelCard
from workbench.jobs.events import Exported, WeightsSaved
from workbench.jobs.job import WEIGHTS, ExportJob
from workbench.project.train import planning, pretrained
from workbench.project.train.planning import Machine, Request
from workbench_plugins.detectors.gfcd_yoloxs import YOLOX_S


@pytest.fixture
def new_computer(tmp_path, monkeypatch):
    for name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE"):
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", str(tmp_path / name))


@pytest.fixture
def served(tmp_path, new_computer, monkeypatch):
    """A stand-in for Megvii's checkpoint on a server of our own, and the tensors that it holds."""
    tensors = YoloxS().tensors
    file = tmp_path / "site" / "yolox_s.pth"
    file.parent.mkdir()
    torch.save({"model": tensors}, file)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=file.parent)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        digest = hashlib.sha256(file.read_bytes()).hexdigest()
        address = f"http://127.0.0.1:{server.server_port}/yolox_s.pth"
        yield (
            replace(YOLOX_S, source=address, sha256=digest, size=file.stat().st_size),
            tensors,
            file,
        )
        server.shutdown()


@pytest.mark.slow
def test_weights_download_once_with_progress_and_only_if_whole(served, monkeypatch):
    weights, _, file = served
    shares = []
    with pytest.raises(pretrained.Unavailable, match="damaged"):
        pretrained.fetch(replace(weights, sha256="0" * 64))
    here = pretrained.fetch(weights, lambda share, _: shares.append(share))
    assert shares == sorted(shares) and shares[-1] == 1
    file.unlink()
    assert pretrained.fetch(weights) == here
    assert [each for each in here.parent.iterdir() if each.suffix != ".lock"] == [here]
    write(here, b"rotted")
    monkeypatch.setattr("workbench.project.train.download._TIMEOUT_SECONDS", 0)
    with pytest.raises(pretrained.Unavailable, match="could not be downloaded"):
        pretrained.fetch(weights)


@pytest.mark.slow
def test_as_published_it_trains_frozen_first_and_says_what_it_started_from(
    served, tmp_path, monkeypatch
):
    weights, before, _ = served
    frozen = replace(
        GFCD,
        starts=(Start("COCO YOLOX-s", (weights,)),),
        prefer=lambda _: None,
        published=replace(GFCD.published, frozen=2),
    )
    monkeypatch.setitem(discovery.detectors().loaded, GFCD.name, frozen)
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 4))
    made = orchard(
        "train",
        tmp_path / "p",
        "--detector",
        GFCD.name,
        "--as-published",
        "--size",
        64,
        "--epochs",
        3,
    )
    assert made["start"] == "COCO YOLOX-s"
    after = load_file(tmp_path / "p" / "runs" / "1" / WEIGHTS)
    assert torch.equal(after["neck.t5.conv.weight"], before["backbone.lateral_conv0.conv.weight"])
    assert not torch.equal(
        after["head.levels.0.stem.conv.weight"], before["head.stems.0.conv.weight"]
    )


@pytest.mark.slow
def test_without_a_network_the_one_click_says_what_is_missing_and_goes_on(tmp_path, new_computer):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 4))
    made = orchard("train", tmp_path / "p", "--size", 64, "--epochs", 1)
    assert (made["title"], made["start"], made["state"]) == (
        "GFCD-YOLOXS",
        "random weights",
        "finished",
    )
    assert "dinov2-small" in made["message"] and "--weights" in made["message"]
    assert "GFCD-YOLOXS trains in its place" in made["message"]


@pytest.mark.slow
def test_weights_come_from_a_folder_under_any_name(tmp_path, start_weights, new_computer):
    write(tmp_path / "stick" / "download (1)", start_weights[RESNET18.source].read_bytes())
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 4))
    options = "--detector", FTR.name, "--size", 64, "--epochs", 1, "--weights"
    assert (
        orchard("train", tmp_path / "p", *options, tmp_path / "stick")["title"]
        == "FTR-YOLO (ResNet-18)"
    )
    assert (
        "No known weights"
        in orchard("train", tmp_path / "p", *options, tmp_path / "in", status=2)["error"]
    )


@pytest.mark.slow
@pytest.mark.parametrize("trunk", ["dino", "fused"])
def test_quick_learns_and_exports(tmp_path, start_weights, trunk):
    settings = {"epochs": 40, "size": 96, "window": 64}
    job = quick_job(trunk, start_weights, to_overfit(tmp_path), tmp_path, **settings)
    assert only(WeightsSaved, run_in_worker(job, tmp_path))[-1].map50 >= 0.9
    card = ModelCard(CLASSES, "quick", 96, 0.25, 0.5).to_metadata()
    photos = paint(tmp_path, 7, (100, 300)), paint(tmp_path, 8)
    export = ExportJob(
        job.module, job.recipe, tmp_path / WEIGHTS, card, photos, tmp_path / "m.onnx"
    )
    assert only(Exported, run_in_worker(export, tmp_path))[0].box_difference < 0.1


def test_a_card_that_torch_cannot_use_is_pointed_out(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("sys.platform", "win32")
    assert "--torch-backend=auto" in Machine("CPU", "fp32").advice
    assert not Machine("RTX 3060", "bf16").advice


@given(
    st.integers(1, 5000),
    st.integers(1, 20),
    st.integers(40, 9000),
    st.floats(0.003, 0.9),
    st.floats(0.05, 5000),
)
def test_any_photos_and_time_give_a_recipe_that_can_run(photos, classes, longest, typical, work):
    facts = DatasetStatistics(
        photos, classes, longest, typical / 2, typical, min(2 * typical, 1), work
    )
    for detector in discovery.detectors().loaded.values():
        recipe = planning.recipe(detector, detector.starts[-1].switches, Request(), facts)
        assert (recipe.tile or recipe.size) <= 1280
        assert (recipe.window or 0) <= (recipe.tile or recipe.size)
