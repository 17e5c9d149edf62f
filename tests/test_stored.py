"""What earlier versions stored opens whole. The files in `stored/` are never made again.

Each `expected.json` is what the version that made the files read from them.

- `0002`: 16 small leaves of the drawn sample, a run of the example plugin's detector, a rival, a
  survey and a model file.
- `0002-unfinished`: merged classes, a block that is held out, a stopped run with its checkpoint,
  a trained pack without its code and photos, a backup and an INT8 model file.
- `networks.json`: what each detector and backbone computed from `seeded_weights`.
- `plugin`: the example plugin, as it was released.
"""

import hashlib
import json
import os
import shutil
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
import torch
from support.factories import contents, details, orchard
from support.paths import STORED
from support.seeded_weights import seeded_pixels, write_seeded_weights

from workbench.agronomy.survey import Flag
from workbench.api import discovery
from workbench.inference.model_file import ModelFile
from workbench.nn.network import build_network
from workbench.project.assist import suggestions
from workbench.project.dataset import snapshots
from workbench.project.labels import boxes, classes
from workbench.project.store.folder import Project
from workbench.project.survey import seasons
from workbench.project.train import runs
from workbench.worker.hardware import Hardware
from workbench.worker.predict import raw_outputs
from workbench.worker.weights import load_network


def flattened(boxes):
    """As `expected.json` has them."""
    return np.column_stack([boxes.xyxy, boxes.classes, boxes.scores, boxes.ignore]).ravel().tolist()


def everything_in(folder):
    project, model = folder / "project", ModelFile(folder / "model.onnx")
    with Project(project) as opened:
        survey, (first, *_) = seasons.load(opened).season.surveys[0], runs.listed(opened)
        read = {
            "photos": contents(project),
            "runs": [[r.name, r.state, r.recipe.size, r.threshold] for r in runs.listed(opened)],
            "epochs": runs.learning_curve(opened, 1),
            "weights": runs.require_weights(opened, first).stat().st_size,
            "snapshot": [
                [p.split, len(p.boxes)] for p in snapshots.load(opened, 1).snapshot.photos
            ],
            "accepted": [
                [suggestions.source_title(opened, box), box.run]
                for box in boxes.on_photo(opened, 1)
            ],
            "decided": suggestions.decided_corners(opened, 1).tolist(),
            "survey": [
                [p.name, p.block, Flag.TRAINED_ON in Flag(p.flags), survey.groups.counts(p.tallies)]
                for p in survey.photos.listed
            ],
            "card": [model.card.classes, model.card.tested.photos, len(model.card.trained_on)],
        }
    scores = [run["map50"] for run in orchard("compare", project, 1, 2)["runs"]]
    detections = model.detect(min((project / "photos").iterdir()), 0.1)
    return json.loads(json.dumps(read)), [*scores, *flattened(detections[:3])]


def layout_of(detector, switches):
    """A digest of its tensors' names and shapes, which a run's weights must fit."""
    with torch.device("meta"):
        network = build_network(discovery.detectors().named(detector).module, 3, switches)
    shapes = sorted((name, tuple(each.shape)) for name, each in network.state_dict().items())
    return hashlib.sha256(repr(shapes).encode()).hexdigest()[:16]


def test_a_stored_project_and_model_file_open_whole(tmp_path):
    expected = json.loads((STORED / "0002" / "expected.json").read_bytes())
    read, figures = everything_in(shutil.copytree(STORED / "0002", tmp_path / "copy"))
    assert read == expected["read"]
    assert figures == pytest.approx(expected["figures"], abs=0.05)
    for detector, switches, layout in expected["layouts"]:
        assert layout_of(detector, switches) == layout


@pytest.fixture
def unfinished(tmp_path, monkeypatch):
    """A copy of `0002-unfinished`, with the plugin that made its runs, and what is expected."""
    monkeypatch.syspath_prepend(STORED / "plugin")
    monkeypatch.setenv("PYTHONPATH", str(STORED / "plugin"), prepend=os.pathsep)
    tiny = import_module("orchard_example").DETECTOR
    monkeypatch.setitem(discovery.detectors().loaded, tiny.name, tiny)
    folder = shutil.copytree(STORED / "0002-unfinished", tmp_path / "copy")
    return folder, json.loads((folder / "expected.json").read_bytes())


def test_stored_labels_splits_and_an_int8_file_are_as_they_were(unfinished):
    folder, expected = unfinished
    project = folder / "project"
    assert json.loads(json.dumps(contents(project))) == expected["photos"]
    orchard("check", project)
    assert {name: each.split for name, each in details(project).items()} == expected["splits"]
    with Project(project) as opened:
        assert [[c.name, c.healthy] for c in classes.listed(opened)] == expected["classes"]
        assert [run.state for run in runs.listed(opened)] == expected["states"]
    detections = ModelFile(folder / "int8.onnx").detect(min((project / "photos").iterdir()), 0.1)
    assert flattened(detections[:1]) == pytest.approx(expected["int8"], abs=0.5)


@pytest.mark.slow
def test_a_stored_checkpoint_resumes_and_a_stored_pack_comes_back(unfinished):
    folder, expected = unfinished
    project = folder / "project"
    assert orchard("resume", project, 1)["state"] == "finished"
    assert orchard("unpack", project, folder / "pack")["state"] == "finished"
    assert orchard("evaluate", project, 2)["map50"] == expected["unpacked_map50"]


def test_a_stored_backup_is_restored(unfinished):
    folder, expected = unfinished
    (folder / "project" / "project.db").unlink()
    orchard("restore", folder / "project")
    assert json.loads(json.dumps(contents(folder / "project"))) == expected["photos"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "stored",
    json.loads((STORED / "networks.json").read_bytes()),
    ids=lambda stored: f"{stored['detector']}-{next(iter(stored['switches'].values()))}",
)
def test_stored_weights_give_the_same_boxes_in_every_network(stored, tmp_path):
    detector = discovery.detectors().named(stored["detector"])
    recipe = replace(detector.recipe, switches=stored["switches"])
    with torch.device("meta"):
        empty = build_network(detector.module, 3, recipe.switches)
    weights = write_seeded_weights(empty, tmp_path / "best.safetensors")
    network = load_network(detector.module, recipe, 3, weights)
    boxes, scores = raw_outputs(network, Hardware(torch.device("cpu")), seeded_pixels())
    assert boxes[0, stored["cells"]] == pytest.approx(np.array(stored["boxes"]), abs=0.02)
    assert scores[0, stored["cells"]] == pytest.approx(np.array(stored["scores"]), abs=1e-4)
