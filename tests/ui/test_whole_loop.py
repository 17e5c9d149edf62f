import csv

import numpy as np
import psutil
import pytest
from support.factories import contents, orchard, write_spotted_photos, yolo_set

from workbench.domain.boxes import iou
from workbench.project.train import runs


@pytest.mark.slow
def test_from_an_empty_project_to_a_detection_by_clicks_and_keys(user, tmp_path, start_weights):
    spots = write_spotted_photos(tmp_path / "card", 12)
    with user.answering(user.filling("Vines", tmp_path, press="Create")):
        user.click("New project")
    with user.answering(tmp_path / "card"):
        user.click("Add a folder")
    user.finish_import()

    user.click(user.window.bench.page("photos").label_button)
    user.see_photo()
    with user.answering(user.filling("black rot", press="Add")):
        user.drag(*spots[0])
    for spot in spots[1:]:
        user.press("Space")
        user.see_photo()
        user.drag(*spot)
    user.press("Space")
    assert [status for status, _ in contents(tmp_path / "Vines").values()] == ["done"] * 12

    user.go("dataset")
    user.wait(lambda: "8 photos train" in user.visible_text())

    train = user.go("train")
    user.click("More")
    user.pick(train.options.size_choice, "256")
    user.type(50, train.options.numbers["epochs"])  # By the clock, a slow machine would learn less.
    user.click(train.train_button)
    user.wait(lambda: not train.bar.busy, 180)
    (run,) = runs.listed(user.workspace.project)
    assert run.state == "finished"
    assert run.test_map50 > 0.9

    user.go("compare")
    user.wait(lambda: "2 test photos" in user.visible_text())

    deploy = user.go("deploy")
    with user.answering(tmp_path / "vines.onnx"):
        user.click("Write a model file")
    user.wait(lambda: not deploy.exporter.bar.busy, 120)
    user.click("Go to Survey")
    survey = user.window.bench.page("survey")
    with user.answering(tmp_path / "card"):
        user.click(survey.starter.folder_button)
    user.wait(lambda: "the model trained on it" in survey.left_out.text.text(), 60)
    assert len(survey.model.stored.season.surveys[0].photos) == 12
    (table,) = (tmp_path / "Vines").rglob("detections.csv")
    with table.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {row["class"] for row in rows} == {"black rot"}
    assert sorted(row["photo"] for row in rows) == sorted(f"vine {n}.png" for n in range(12))
    found = {row["photo"]: [float(row[key]) for key in ("x1", "y1", "x2", "y2")] for row in rows}
    in_order = np.array([found[f"vine {n}.png"] for n in range(12)])
    assert iou(in_order, np.array(spots, float)).diagonal().min() > 0.7


@pytest.mark.slow
def test_a_killed_worker_gives_a_message_and_loses_no_label(user, tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 12))
    before = contents(tmp_path / "p")
    user.open(tmp_path / "p")
    train = user.go("train")
    user.click(train.train_button)
    user.wait(lambda: any(run.device for run in runs.listed(user.workspace.project)), 90)
    for child in psutil.Process().children():
        child.kill()
    assert "ended before it was done" in user.warning()
    assert [run.state for run in runs.listed(user.workspace.project)] == ["failed"]
    assert contents(tmp_path / "p") == before
    assert train.train_button.isEnabled()


@pytest.mark.slow
def test_labelling_goes_on_during_training_and_stop_keeps_the_weights(user, tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 12))
    user.open(tmp_path / "p")
    train = user.go("train")
    user.click(train.train_button)
    user.wait(lambda: runs.epochs(user.workspace.project, 1), 120)
    user.go("label")
    user.drag(5, 5, 40, 20)
    assert len(contents(tmp_path / "p")["IMG_0.jpg"][1]) == 2
    user.go("train")
    user.click("Stop")
    user.wait(lambda: not train.bar.busy, 90)
    (run,) = runs.listed(user.workspace.project)
    assert run.state == "stopped"
    assert runs.require_weights(user.workspace.project, run).is_file()

    user.click("Resume")
    user.wait(lambda: runs.get(user.workspace.project, 1).seconds > run.seconds, 90)
    user.click("Stop")
    user.wait(lambda: not train.bar.busy, 90)


@pytest.mark.slow
def test_an_expert_queues_two_recipes_and_the_second_goes_on_from_the_first(user, tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 4))
    user.open(tmp_path / "p")
    train = user.go("train")
    user.click("More")
    user.click(train.options.detectors["gfcd-yoloxs"])
    user.click(train.options.published)
    user.pick(train.options.size_choice, "256")
    user.type(1, train.options.numbers["epochs"])
    user.click(train.train_button)
    user.type(7, train.options.seed)
    user.click("Queue another")
    user.wait(lambda: not train.bar.busy, 120)
    user.pick(train.options.earlier, "Run 1")
    user.click(train.train_button)
    user.wait(lambda: not train.bar.busy, 120)
    made = runs.listed(user.workspace.project)
    assert [(run.recipe.seed, run.start.run) for run in made] == [(0, None), (7, None), (7, 1)]
    assert {(run.title, run.recipe.size, run.state) for run in made} == {
        ("GFCD-YOLOXS (as published)", 256, "finished")
    }


def test_the_sample_opens_and_is_among_the_recent_projects(user, tmp_path):
    with user.answering(user.filling("Sample", tmp_path, press="Create")):
        user.click("Try a sample")
    user.wait(lambda: user.window.bench, 60)
    assert "drawn-leaf-01.jpg" in user.visible_text()
    user.press("Ctrl+W")
    user.click("Sample")
    assert user.workspace.project.folder == (tmp_path / "Sample").resolve()


def test_cancelling_a_new_project_makes_nothing(user, tmp_path):
    with user.answering(user.filling("Vines", tmp_path, press="Cancel")):
        user.click("New project")
    assert user.window.bench is None
    assert not (tmp_path / "Vines").exists()


@pytest.mark.slow
def test_a_run_is_packed_and_brought_back_and_a_wrong_folder_is_refused(user, trained, tmp_path):
    user.open(trained)
    train = user.go("train")
    user.click("More")
    user.click(train.options.detectors["gfcd-yoloxs"])
    user.click(train.options.published)
    with user.answering(tmp_path):
        user.click("Pack for")
    user.wait(lambda: train.table.rowCount() == 2 and not train.file_bar.busy)
    for action, cause in (("Bring a packed", "not been trained"), ("Weights from", "p training")):
        with user.answering(tmp_path / "p training"):
            user.click(action)
        assert cause in user.warning()
