from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from support.factories import orchard, split_set
from support.fake_runs import add_run, project_with_timid_class

from workbench.evaluation import advice
from workbench.project.assist import label_issues
from workbench.project.compare import comparing
from workbench.project.store.folder import Project
from workbench.project.train import runs, training
from workbench.project.train.run import RunStart

MEND = advice.Remedy.MEND_LABELS, advice.Reason.DISAGREEMENTS


def test_one_press_goes_on_and_a_worse_result_leaves_the_earlier_run_in_use(
    user, tmp_path, monkeypatch
):
    asked = []

    def train(project, request, *_):
        asked.append((request.earlier, request.minutes))
        made = add_run(project, lambda photo: False, own=0.01, start=RunStart(run=1))
        return [runs.get(project, made)]

    monkeypatch.setattr(training, "train", train)
    orchard("import", tmp_path / "p", split_set(tmp_path / "in", train=2, val=4, test=2))
    with Project(tmp_path / "p") as project:
        add_run(project, lambda photo: photo.id % 3, own=0.4, seconds=150)
    user.open(tmp_path / "p")
    page = user.go("train")
    assert "Quick gets all of the time" in user.visible_text()
    user.wait(lambda: "More minutes would help most" in user.visible_text())
    user.click("Train 5 minutes more")
    user.wait(lambda: "Run 2 has learned nothing" in user.visible_text())
    assert asked == [(1, 5)]
    assert "run 1, which stays the one to use" in user.visible_text()
    user.wait(lambda: page.table.item(0, 3).text() == "learned nothing")

    user.click("More")
    for name in ("quick", "ftr-yolo"):
        user.click(page.options.detectors[name])
    assert "These share the time equally" in user.visible_text()


def test_compare_goes_by_each_class_s_threshold_and_its_advice_leads_on(
    user, tmp_path, monkeypatch
):
    monkeypatch.setattr(comparing, "runs_without_speed", lambda *_: [])
    folder = project_with_timid_class(tmp_path)
    with Project(folder) as project:
        runs.update(project, 1, best_epoch=2000)
    user.open(folder)
    page = user.go("compare")
    user.wait(lambda: page.comparison)
    assert [row["It finds"] for row in page.assessment.table.content.records] == [
        "100% (2 of 2)"
    ] * 2
    recalls = [page.table.content.records[0]["Recall"]]
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Left):
        QTest.keyClick(page.confidence, key)
        recalls.append(page.table.content.records[0]["Recall"])
    assert recalls == [100, 50, 100]
    user.click("Add more photos")
    assert user.window.bench.page("photos").isVisible()


def test_the_advice_to_check_labels_starts_the_search(user, tmp_path, monkeypatch):
    searches = []
    monkeypatch.setattr(label_issues, "cross_validate", lambda *_, **__: searches.append(1))
    monkeypatch.setattr(advice, "_first_rule_that_fits", lambda *_: MEND)
    orchard("import", tmp_path / "p", split_set(tmp_path / "in", train=2, val=2, test=2))
    with Project(tmp_path / "p") as project:
        add_run(project, lambda photo: True, own=0.4)
    user.open(tmp_path / "p")
    user.go("train")
    user.wait(lambda: "Checking the labels would help most" in user.visible_text())
    user.click("Check the labels")
    user.wait(lambda: searches and user.window.bench.page("dataset").mistakes.isVisible())
