"""The precision and the thresholds of a model file. A network without training stands in."""

import shutil

import pytest
from support.colour_model import export_colour_model, write_model
from support.factories import orchard, split_set, yolo_set
from support.fake_runs import add_run, project_with_timid_class

from workbench.domain.recipe import Recipe
from workbench.inference.model_file import ModelFile
from workbench.project.dataset import snapshots
from workbench.project.deploy import cards
from workbench.project.store.folder import Project
from workbench.project.train import predictions, runs

ON_TARGET, OFF_TARGET = "16, 8, 48, 24", "0, 0, 4, 4"


@pytest.fixture(scope="module")
def _made_once(tmp_path_factory):
    """Its run has the detections of the colour model whose box is on every target."""
    folder = tmp_path_factory.mktemp("choices")
    orchard("import", folder / "p", split_set(folder / "in", ("a", "b", "c"), 3, val=30, test=3))
    with Project(folder / "p") as project:
        runs.update(project, add_run(project, own=0.5), recipe=Recipe("gfcd-yoloxs", size=64))
        card, _ = cards.card_of(project, runs.get(project, 1))
        model = ModelFile(write_model(folder / "m.onnx", card.to_metadata(), ON_TARGET))
        photos = snapshots.split_and_read(project).snapshot.photos
        found = {photo.id: model.detect(photo.path, 0.001) for photo in photos}
        predictions.store_if_current(project, 1, found, predictions.weights_digest(project, 1))
    return folder / "p"


@pytest.fixture
def export(_made_once, tmp_path, monkeypatch):
    """Gives the file's precision, and what INT8 loses."""
    project = shutil.copytree(_made_once, tmp_path / "p")

    def run(*options, box=ON_TARGET):
        export_colour_model(monkeypatch, box)
        result = orchard("export", project, 1, tmp_path / "m.onnx", *options)
        card = ModelFile(tmp_path / "m.onnx").card
        assert (card.precision, card.tested.photos) == (result["precision"], 3)
        return result["precision"], result["int8_loss"]

    return run


def test_int8_is_the_default_only_where_it_loses_under_a_point(export):
    assert export() == ("int8", 0)
    assert export("--full-precision") == ("fp32", None)
    precision, loss = export(box=OFF_TARGET)
    assert (precision, loss > 0.01) == ("fp32", True)


def test_a_conversion_that_fails_leaves_full_precision(export, monkeypatch):
    monkeypatch.setattr("workbench.inference.quantising.quantise", lambda *_: 1 / 0)
    assert export() == ("fp32", None)


def test_the_trade_off_goes_into_the_file_and_few_boxes_choose_no_int8(tmp_path, monkeypatch):
    command = "export", project_with_timid_class(tmp_path), 1, tmp_path / "m.onnx"
    export_colour_model(monkeypatch)
    for options, rot in ([], 0.5), (["--prefer", "fewest-misses"], 0.15):
        result = orchard(*command, *options)
        card = ModelFile(tmp_path / "m.onnx").card
        assert (card.precision, card.competing) == ("fp32", ((0, 1),))
        assert card.thresholds == tuple(result["thresholds"].values())
        assert card.thresholds[0] == pytest.approx(rot)
        assert card.tested.classes[1].boxes_missed == 0
    assert "give one" in orchard(*command, "--int8", "--full-precision", status=2)["error"]


def test_no_trade_off_is_made_without_validation_photos(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 2))
    with Project(tmp_path / "p") as project:
        add_run(project, lambda _: True, own=0.5)
    command = "export", tmp_path / "p", 1, tmp_path / "m.onnx", "--prefer", "fewer-misses"
    assert "no validation photos" in orchard(*command, status=2)["error"]
