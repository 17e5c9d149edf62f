import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPlainTextEdit
from support.colour_model import CARD, exif_bytes, export_colour_model, write_model, write_photo
from support.factories import contents, orchard, photo, write
from support.fake_runs import project_with_timid_class

from workbench.inference.model_file import ModelFile


@pytest.fixture
def page(user, tmp_path):
    for n, colour in enumerate(("red", "black", "blue")):
        exif = exif_bytes(f"2026:06:0{n + 1}", (33 + n / 1000, 18))
        write_photo(tmp_path / "field" / ("east", "west")[n // 2] / f"{n}.png", colour, exif=exif)
    orchard("import", tmp_path / "p", photo(tmp_path / "a.jpg"))
    user.open(tmp_path / "p")
    page = user.go("deploy")
    with user.answering(write_model(tmp_path / "vine.onnx", CARD.to_metadata())):
        user.click("I have a model file")
    with user.answering(tmp_path / "field"):
        user.click(page.detect_button)
    user.wait(lambda: page.results.survey)
    return page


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


def test_a_wrong_photo_goes_to_label_in_one_action(user, page, tmp_path):
    user.click_row(page.results.thumbnails, 1)
    user.click("Label the selected")
    user.wait(lambda: "east/1.png\n1 of 1" in user.visible_text())
    assert contents(tmp_path / "p")["east/1.png"] == ("unlabelled", [])


def test_the_survey_is_there_next_time_with_its_charts_and_report(
    user, page, tmp_path, monkeypatch
):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    user.press("Ctrl+W")
    user.open((tmp_path / "p").rename(tmp_path / "moved"))
    results = user.go("deploy").results
    user.wait(lambda: results.survey)
    user.click(results.tabs.buttons["charts"])
    for title in ("Map", "Trend", "By block"):
        user.pick(results.charts.item_choice, title)
        user.wait(lambda: not results.charts.bar.busy and results.charts.chart.current)
    worst, _ = results.charts.chart.click_areas[0]
    QTest.mouseClick(results.charts.chart, Qt.MouseButton.LeftButton, pos=worst.center().toPoint())
    assert results.thumbnails.items == [2]
    user.click("Open the report")
    user.wait(lambda: opened, 60)
    (report,) = (tmp_path / "moved").rglob("report.html")
    assert opened == [QUrl.fromLocalFile(str(report))]


def test_open_the_report_keeps_a_report_that_the_user_has_edited(user, page):
    mine = write(page.results.survey.summary.out / "report.html", "with my notes")
    user.click("Open the report")
    assert "report.html is your own" in user.warning()
    assert mine.read_text() == "with my notes"


def test_a_folder_out_of_reach_is_named(user, page, tmp_path):
    (tmp_path / "field" / "north").symlink_to(tmp_path / "a card that was pulled")
    with user.answering(tmp_path / "field"):
        user.click(page.detect_button)
    user.wait(lambda: user.window.findChild(QPlainTextEdit))
    assert "north cannot be opened" in user.window.findChild(QPlainTextEdit).toPlainText()
    assert "Some files had problems" in page.status.text()
