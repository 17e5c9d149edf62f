import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.factories import orchard, photo, write, yolo_set
from support.paths import ROOT

from workbench.project.dataset import splitting
from workbench.project.labels import classes
from workbench.project.store.folder import Project
from workbench.project.store.undo import History

MAIN = ROOT / "main.py"
QUICKLY = ("--detector", "gfcd-yoloxs", "--switch=backbone=own", "--size", 64, "--epochs", 2)


def command(*words, env=None):
    given = [sys.executable, "-X", "importtime", MAIN, *map(str, words)]
    return subprocess.run(given, capture_output=True, text=True, env=env, check=False)


@pytest.mark.slow
def test_the_whole_loop_on_the_sample(tmp_path):
    project, model = tmp_path / "p", tmp_path / "m.onnx"
    assert orchard("sample", project)["photos"] == 80
    run = orchard("train", project, *QUICKLY)["run"]
    scored = orchard("evaluate", project, run)
    assert scored["split"] == "test"
    assert 0 <= scored["map"] <= scored["map50"] <= 1
    with Project(project) as opened:
        classes.merge(History(opened), 1, 2)
    assert len(orchard("compare", project, run)["runs"][0]["classes"]) == 3
    orchard("export", project, run, model)

    photo(tmp_path / "field" / "east" / "a.jpg")
    done = command(
        "detect", model, tmp_path / "field", "--out", tmp_path, "--confidence", 0, "--json"
    )
    assert "torch" not in {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    with (tmp_path / "detections.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert json.loads(done.stdout)["detections"] == len(rows) > 0
    assert {row["photo"] for row in rows} == {"east/a.jpg"}
    assert "black rot" in {row["class"] for row in rows}


@pytest.mark.slow
def test_five_photos_all_train_and_the_score_is_not_measured(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 5))
    scored = orchard("evaluate", tmp_path / "p", orchard("train", tmp_path / "p", *QUICKLY)["run"])
    assert scored["map50"] is None
    assert "not measured" in scored["note"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["train", "empty"], "no photos"),
        (["train", "bare"], "No photo has boxes"),
        (["train", "nowhere"], "not a project"),
        (["train", "bare", "--detector", "yolo"], "gfcd-yoloxs"),
        (["train", "bare", "--size", "100"], "multiple of 32"),
        (["train", "bare", "--minutes", "nan"], "above 0"),
        (["train", "bare", "--minutes", "soon"], "--minutes"),
        (["evaluate", "bare", "7"], "no run 7"),
        (["import", "new", "nowhere"], "does not exist"),
        (["import", "bare", "notes"], "no photos"),
        (["detect", "notes/b.txt", "a.jpg", "--out", "o"], "not a model file"),
    ],
)
def test_a_mistake_ends_in_one_sentence_and_status_2(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    Project.create(Path("empty")).close()
    orchard("import", "bare", photo(Path("a.jpg")))
    write(Path("notes/b.txt"), "words")
    assert cause in orchard(*words, status=2)["error"]
    assert cause in capsys.readouterr().err.splitlines()[-1]
    assert not Path("new").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_commands_are_shown():
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    done = command(env={key: value for key, value in os.environ.items() if key not in screens})
    assert "no display" in done.stdout
    assert "uv run main.py sample" in done.stdout


@pytest.mark.slow
def test_a_run_is_never_scored_on_photos_that_its_parent_trained_on(tmp_path):
    project = tmp_path / "p"
    orchard("import", project, yolo_set(tmp_path / "in" / "train", 14).parent)
    orchard("train", project, *QUICKLY)
    with Project(project) as opened:
        splitting.split_again(History(opened), splitting.Scheme())
    child = orchard("train", project, *QUICKLY, "--start-from", 1)["run"]
    assert orchard("evaluate", project, child)["map50"] is None
