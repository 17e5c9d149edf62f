import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from support.factories import orchard, split_set, yolo_detections

from workbench.project.train import runs


@pytest.fixture
def page(user, tmp_path):
    orchard("import", tmp_path / "p", split_set(tmp_path / "in"))
    orchard("rival", tmp_path / "p", "Good", yolo_detections(tmp_path / "a", range(16)))
    orchard("rival", tmp_path / "p", "Poor", yolo_detections(tmp_path / "b", range(3)))
    user.open(tmp_path / "p")
    page = user.go("compare")
    user.wait(lambda: page.comparison)
    return page


def open_panel(user, page, name):
    user.click(page.tabs.buttons[name])
    view = page.panels[name]
    user.wait(
        lambda: view.item and not view.bar.busy and (view.chart.current or not view.item.draw)
    )
    return view


def test_the_verdict_follows_the_ticks_and_every_panel_shows(user, page):
    assert page.verdict.text().startswith("Run 1: Good is better than Run 2: Poor")
    for name in page.panels:
        assert open_panel(user, page, name).item.about
    user.click_row(page.runs.list, 1, at=12)
    user.wait(lambda: page.verdict.text().startswith("Run 2: Poor scores"))


def test_the_slider_starts_at_the_runs_threshold_and_never_saves_it(user, page):
    before, chosen = page.table.content.records[0], runs.get(user.workspace.project, 1).threshold
    assert page.confidence.value() == round(100 * chosen)
    QTest.keyClick(page.confidence, Qt.Key.Key_End)
    after = page.table.content.records[0]
    assert (before["Recall"], after["Recall"], after["mAP50"]) == (100, 0, before["mAP50"])
    assert runs.get(user.workspace.project, 1).threshold == chosen


def test_a_cell_opens_its_photos_with_linked_zoom_and_from_there_label(user, page):
    user.click_row(page.table, 1)
    chart = open_panel(user, page, "confusion").chart
    missed_rot, _ = chart.click_areas[1]
    QTest.mouseClick(chart, Qt.MouseButton.LeftButton, pos=missed_rot.center().toPoint())
    names = {page.comparison.photos[n].name for n in page.photos.order}
    assert names == {f"test/IMG_{n}.jpg" for n in (4, 6, 8, 10)}
    user.wait(lambda: page.photos.views[2].shows_photo)
    user.press("+")
    assert [view.view.zoom for view in page.photos.views[:3]] == [1.5] * 3
    user.press("D")
    user.click("Open in Label")
    assert "IMG_6.jpg\n2 of 4" in user.visible_text()


def test_charts_tables_and_the_report_are_saved(user, page, tmp_path):
    view = open_panel(user, page, "classes")
    with user.answering(tmp_path / "chart.pdf"):
        user.click(view.save_button)
    user.click(view.as_table)
    with user.answering(tmp_path / "table.csv"):
        user.click(view.save_button)
    with user.answering(tmp_path / "report.html"):
        user.click(page.report_button)
    user.wait(lambda: not page.report_bar.busy, 60)
    assert (tmp_path / "chart.pdf").read_bytes().startswith(b"%PDF")
    assert "rot,Run 1: Good,6,100.0" in (tmp_path / "table.csv").read_text(encoding="utf-8-sig")
    assert "Good is better" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_rival_and_a_study_are_added_by_dialogs(user, page, tmp_path):
    file = yolo_detections(tmp_path / "c", [0]) / "IMG_0.txt"
    with user.answering(user.filling("Third", press="Choose its files"), file):
        user.click("Add a rival")
    user.wait(lambda: len(page.comparison.runs) == 3)
    user.click(page.tabs.buttons["studies"])
    with user.answering("Queue"):
        user.click("New study")
    user.wait(lambda: runs.listed(user.workspace.project)[-1].study, 60)
    assert runs.listed(user.workspace.project)[-1].title == "FTR-YOLO, VoVNet, seed 0"
