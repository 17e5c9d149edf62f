import pytest
from support.factories import orchard
from support.fake_runs import project_with_timid_class

from workbench.domain.recipe import Recipe
from workbench.project.labels import classes
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench.project.train import runs


@pytest.fixture
def folder(tmp_path):
    return project_with_timid_class(tmp_path)


def test_evaluate_works_at_each_classes_threshold_from_validation_photos(folder):
    result = orchard("evaluate", folder, 1)
    assert result["threshold"] == 0.5
    assert result["thresholds"] == pytest.approx({"rot": 0.5, "mildew": 0.25})
    assert (result["precision"], result["recall"]) == (1, 1)


def test_a_run_whose_recipe_asks_for_one_threshold_keeps_it(folder):
    with Project(folder) as project:
        runs.update(project, 1, recipe=Recipe("gfcd-yoloxs"))
    result = orchard("evaluate", folder, 1)
    assert (result["thresholds"], result["recall"]) == ({"rot": 0.5, "mildew": 0.5}, 0.5)


def test_thresholds_follow_their_classes_when_one_is_deleted(folder):
    with Project(folder) as project:
        classes.delete(History(project), 1)
    assert orchard("evaluate", folder, 1)["thresholds"] == pytest.approx({"mildew": 0.25})
