"""One object gets one answer, in the product and in the script of the docs."""

import runpy
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.colour_model import CARD, write_model, write_photo
from support.factories import orchard
from support.paths import ROOT

from workbench.domain.boxes import iou
from workbench.domain.detections import DEMOTED_BELOW
from workbench.domain.errors import UserError
from workbench.inference import tiling
from workbench.inference.model_file import ModelFile
from workbench.inference.nms import nms
from workbench.project.store.folder import Project
from workbench.project.survey import seasons

RULES = replace(CARD, thresholds=(0.7, 0.3, 0.2), competing=((0, 1),))


@given(st.integers(0, 2**32), st.sampled_from([0, 1, 20, 200]))
def test_a_loser_is_only_demoted_and_no_reported_object_has_two_competing_classes(seed, cells):
    rng = np.random.default_rng(seed)
    origins = rng.uniform(0, 40, (cells, 2))
    boxes = np.hstack([origins, origins + rng.uniform(10, 30, (cells, 2))])
    scores = rng.random((cells, 3)) ** 2
    plain = nms(boxes, scores, confidence=0.001, iou=0.5)
    every, shown = (
        nms(boxes, scores, confidence=least, iou=0.5, competing=((0, 1),))
        for least in (0.001, DEMOTED_BELOW)
    )
    assert sorted(every.xyxy.tolist()) == sorted(plain.xyxy.tolist())
    assert every[every.classes == 2] == plain[plain.classes == 2]
    assert shown == every[: len(shown)] == every[every.scores >= DEMOTED_BELOW]
    first, second = (shown.xyxy[shown.classes == index] for index in (0, 1))
    assert (iou(first, second) <= 0.5).all()
    seen = plain.xyxy[plain.scores >= DEMOTED_BELOW]
    assert (iou(seen, shown.xyxy).max(axis=1, initial=0) > 0.5).all()


def test_classes_compete_across_tiles():
    tiles = tiling.cut_tiles(np.zeros((64, 96, 3), np.uint8), 64)
    outputs = [
        (np.array([[40 - tile.left, 10, 56 - tile.left, 30]]), np.array([scores]))
        for tile, scores in zip(tiles, ([0.6, 0.0], [0.0, 0.8]), strict=True)
    ]
    assert tiling.merge_tiles(tiles, outputs, 0.25, 0.5, ((0, 1),)).classes.tolist() == [1]


@pytest.mark.parametrize(
    ("colour", "expected"),
    [((200, 150, 60), [0, 2]), ((150, 200, 40), [1]), ((0, 90, 0), [1]), ((150, 0, 0), [])],
)
def test_a_model_file_follows_its_thresholds_and_pairs(
    tmp_path, monkeypatch, capsys, colour, expected
):
    file = write_model(tmp_path / "m.onnx", RULES.to_metadata())
    photo = write_photo(tmp_path / "a.png", colour)
    assert ModelFile(file).detect(photo).classes.tolist() == expected
    monkeypatch.setattr(sys, "argv", ["script", str(file), str(photo)])
    runpy.run_path(str(ROOT / "docs" / "use_model_file.py"))
    printed = [line.split("\t")[0] for line in capsys.readouterr().out.splitlines()]
    assert printed == [RULES.classes[index] for index in expected]


def test_a_survey_remembers_whether_one_confidence_replaced_the_classes_own(tmp_path):
    file = write_model(tmp_path / "m.onnx", RULES.to_metadata())
    photo = write_photo(tmp_path / "in" / "a.png", (0, 90, 0))
    orchard("import", tmp_path / "p", photo)
    command = "detect", file, photo, "--project", tmp_path / "p", "--out"
    assert orchard(*command, tmp_path / "own", "--report")["detections"] == 1
    assert orchard(*command, tmp_path / "one", "--confidence", RULES.threshold)["detections"] == 0
    assert "20% to 70% (by class)" in (tmp_path / "own" / "report.html").read_text("utf-8")
    with Project(tmp_path / "p") as project:
        held = [each.thresholds for each in seasons.load(project).surveys]
    assert held == [RULES.thresholds, (0.5, 0.5, 0.5)]


@pytest.mark.parametrize(
    "damage", [{"thresholds": "[0.5]"}, {"thresholds": "[0, 1, 2]"}, {"competing": "[[0, 3]]"}]
)
def test_rules_that_do_not_fit_the_classes_are_refused(tmp_path, damage):
    with pytest.raises(UserError, match="damaged"):
        ModelFile(write_model(tmp_path / "m.onnx", RULES.to_metadata() | damage))
