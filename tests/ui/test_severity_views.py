import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog
from support.factories import orchard, photo, write
from support.severity_model import project_with_masks, write_leaves, write_model


@pytest.fixture
def view(user, tmp_path):
    user.open(project_with_masks(tmp_path))
    page = user.go("compare")
    user.wait(lambda: page.comparison)
    user.click("Severity")
    user.wait(lambda: page.severity.chart.current)
    return page.severity


def test_a_dot_opens_its_leaf_and_from_there_label(user, view):
    assert view.table.content.records[0]["Bias"].startswith("2.7")
    worst = min((area for area, _ in view.chart.click_areas), key=lambda area: area.top())
    QTest.mouseClick(view.chart, Qt.MouseButton.LeftButton, pos=worst.center().toPoint())
    user.wait(lambda: view.findChild(QDialog))
    dialog = view.findChild(QDialog)
    assert (dialog.windowTitle(), "Your outlines" in user.visible_text(dialog)) == (
        "test/IMG_11.jpg",
        True,
    )
    user.click("Open in Label", dialog)
    user.wait(lambda: "IMG_11.jpg\n1 of 1" in user.visible_text())


def test_she_defines_a_scale_and_imports_scores_in_its_classes(user, view, tmp_path):
    def choose_a_preset(dialog):
        user.click("0 to 5", dialog)
        user.click("Save", dialog)

    with user.answering(choose_a_preset):
        user.click("Scale…")
    user.wait(lambda: "Same class" in view.table.content.header)
    scores = write(tmp_path / "scores.csv", "photo,score\nIMG_0,0\nIMG_1,1\nIMG_9,4")
    with user.answering(scores, "Classes"):
        user.click("Import visual scores")
    user.wait(lambda: view.plot_choice.count() == 3)
    user.pick(view.plot_choice, "Visual scores and your outlines")
    assert view.table.content.records[0]["Same class"] == "2 of 3 (67%)"


def test_survey_shows_each_photos_severity_and_the_blocks_mean(user, tmp_path):
    write_leaves(tmp_path / "east" / "a.png", rust=(40, 80))
    orchard("import", tmp_path / "p", photo(tmp_path / "a.jpg"))
    model = write_model(tmp_path / "m.onnx")
    orchard(
        "detect", model, tmp_path / "east", "--out", tmp_path / "o", "--project", tmp_path / "p"
    )
    user.open(tmp_path / "p")
    page = user.go("survey")
    user.wait(lambda: "on 100% of the organs seen" in page.latest.conclusion.text())
    assert "raw severity is 10.0%" in page.latest.conclusion.text()
    user.click(page.tabs.buttons["photos"])
    assert page.photos.grid.thumbnail(0)[0].note.startswith("Severity 10.0%")
