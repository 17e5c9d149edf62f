import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from support.colour_model import export_colour_model
from support.factories import orchard, split_set
from support.fake_runs import project_with_timid_class

from workbench.inference.model_file import ModelFile
from workbench.project.train import runs


def test_she_trades_false_alarms_for_fewer_misses_and_the_file_follows(user, tmp_path, monkeypatch):
    export_colour_model(monkeypatch)
    user.open(project_with_timid_class(tmp_path))
    exporter = user.go("deploy").exporter
    table = exporter.trade_off.table
    user.wait(table.isVisible)
    assert [row[:3] for row in table.content.rows] == [
        ["rot", "finds 7 of 10", "no find is wrong"],
        ["mildew", "finds all", "no find is wrong"],
    ]
    QTest.keyClick(exporter.trade_off.slider, Qt.Key.Key_End)
    assert table.content.rows[0] == ["rot", "finds all", "2 finds in 10 are wrong", 10, "15% sure"]
    with user.answering(tmp_path / "m.onnx"):
        user.click("Write a model file")
    user.wait(lambda: "too few validation photos" in exporter.status.text())
    assert ModelFile(tmp_path / "m.onnx").card.thresholds[0] == pytest.approx(0.15)
    QTest.keyClick(exporter.trade_off.slider, Qt.Key.Key_Home)
    assert "Write the model file again" in exporter.status.text()


@pytest.mark.slow
def test_one_action_trains_a_field_model_and_writes_it(user, tmp_path, monkeypatch, start_weights):
    export_colour_model(monkeypatch)
    monkeypatch.setattr("workbench.project.deploy.field_model.MINUTES", 0.1)
    orchard("import", tmp_path / "p", split_set(tmp_path / "in", train=4, val=2, test=2))
    switch = "--switch", "trunk=mobilenet", "--switch", "mirror=true"
    orchard("train", tmp_path / "p", *switch, "--size", 256, "--epochs", 1)
    user.open(tmp_path / "p")
    exporter = user.go("deploy").exporter
    with user.answering(tmp_path / "field.onnx"):
        user.click("Make a field model")
    user.wait(lambda: "Wrote field.onnx" in exporter.status.text(), 120)
    assert re.match(r"Run 2 is \d+\.\d times as fast as run 1, and scores", exporter.status.text())
    assert ModelFile(tmp_path / "field.onnx").card.size == 192
    made = runs.get(user.workspace.project, 2)
    assert (made.title, made.recipe.switches["mirror"]) == ("Quick, field model", False)
    user.wait(lambda: exporter.runs.count() == 2)
