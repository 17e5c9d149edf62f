import shlex

from support.factories import orchard, split_set, yolo_set
from support.fake_runs import add_run, project_with_timid_class

from workbench.project.assist import assessing
from workbench.project.store.folder import Project
from workbench.project.train import runs


def test_the_figures_are_of_test_photos_and_the_advice_never_is(tmp_path):
    folder = tmp_path / "my project"
    orchard("import", folder, split_set(tmp_path / "in", names=("rot",), train=2, val=10, test=2))
    with Project(folder) as project:
        add_run(project, lambda photo: photo.split == "val", own=1)
        add_run(project, lambda photo: photo.split == "test", own=0.01)
    first, second = (orchard("evaluate", folder, run)["assessment"] for run in (1, 2))
    assert (first["classes"]["rot"]["found"], first["remedy"], first["go_on"]) == (0, "none", None)
    assert (second["classes"]["rot"]["found"], second["remedy"]) == (2, "more_minutes")
    _, *words = shlex.split(second["command"])
    assert words == ["train", str(folder), "--start-from", "2", "--minutes", "2"]
    listed = orchard("runs", folder)["runs"]
    assert [run["learning"] for run in listed] == ["levelled_off", "learned_nothing"]
    assert "Run 2 has learned nothing" in orchard("compare", folder, 1, 2)["verdict"]


def test_each_class_has_its_own_threshold_and_new_labels_change_the_advice(tmp_path):
    folder = project_with_timid_class(tmp_path)
    with Project(folder) as project:
        runs.update(project, 1, best_epoch=2000)
    before = orchard("evaluate", folder, 1)["assessment"]
    assert before["classes"]["mildew"]["found"] == 2
    assert (before["remedy"], before["remedy_classes"]) == ("more_labels", ["rot"])
    orchard("import", folder, yolo_set(tmp_path / "more/train", 10, first=100).parent)
    assert orchard("evaluate", folder, 1)["assessment"]["remedy"] == "train_again"


def test_a_run_without_validation_photos_is_judged_by_its_steps(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 5))
    with Project(tmp_path / "p") as project:
        for epochs in (3, 300):
            add_run(project, own=None, curve=[(1, None), (epochs, None)])
        stopped_early = assessing.assess_run(project, runs.get(project, 1))
    assert (stopped_early.learning.trend, stopped_early.split) == ("learned_nothing", None)
    longer = orchard("evaluate", tmp_path / "p", 2)
    assert (longer["learning"], longer["assessment"]["remedy"]) == ("still_climbing", "more_labels")
    assert "--start-from 2" in longer["assessment"]["go_on"]
