"""What earlier versions stored opens whole. The files in `stored/` are never made again.

`0002` holds 16 small leaves of the drawn sample, a run of the example plugin's detector, a rival, a
survey and a model file. `expected.json` is what the version that made them read from them.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
import torch
from making import contents, orchard

from workbench.api import discovery
from workbench.inference.model_file import ModelFile
from workbench.nn.network import build_network
from workbench.project import boxes, runs, snapshots, suggestions, surveys
from workbench.project.folder import Project

STORED = Path(__file__).parent / "stored"


def everything_in(folder):
    project, model = folder / "project", ModelFile(folder / "model.onnx")
    with Project(project) as opened:
        survey, (first, *_) = surveys.load(opened, 1), runs.listed(opened)
        read = {
            "photos": contents(project),
            "runs": [[r.name, r.state, r.recipe.size, r.threshold] for r in runs.listed(opened)],
            "epochs": runs.curve(opened, 1),
            "weights": runs.weights(opened, first).stat().st_size,
            "snapshot": [
                [p.split, len(p.boxes)] for p in snapshots.load(opened, 1).snapshot.photos
            ],
            "accepted": [[box.model, box.run] for box in boxes.on_photo(opened, 1)],
            "decided": suggestions.decided(opened, 1).tolist(),
            "survey": [[p.name, p.block, p.trained, p.counts] for p in survey.summary.examined],
            "card": [model.card.classes, model.card.tested.photos, len(model.card.trained_on)],
        }
    scores = [run["map50"] for run in orchard("compare", project, 1, 2)["runs"]]
    found = model.detect(min((project / "photos").iterdir()), 0.1)[:3].rows().ravel().tolist()
    return json.loads(json.dumps(read)), [*scores, *found]


def layout_of(detector, switches):
    """A digest of its tensors' names and shapes, which a run's weights must fit."""
    with torch.device("meta"):
        network = build_network(discovery.detectors().named(detector).module, 3, switches)
    shapes = sorted((name, tuple(each.shape)) for name, each in network.state_dict().items())
    return hashlib.sha256(repr(shapes).encode()).hexdigest()[:16]


@pytest.mark.parametrize("version", sorted(path.name for path in STORED.iterdir()))
def test_a_stored_project_and_model_file_open_whole(version, tmp_path):
    expected = json.loads((STORED / version / "expected.json").read_text(encoding="utf-8"))
    read, figures = everything_in(shutil.copytree(STORED / version, tmp_path / "copy"))
    assert read == expected["read"]
    assert figures == pytest.approx(expected["figures"], abs=0.05)
    for detector, switches, layout in expected["layouts"]:
        assert layout_of(detector, switches) == layout
