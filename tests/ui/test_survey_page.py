import shutil

import numpy as np
import pytest
from PySide6.QtCore import QDate, QPointF, Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDateEdit, QPlainTextEdit
from support.colour_model import write_model, write_photo
from support.factories import contents, orchard, photo, write
from support.seasons import SCAB, SOUND, TESTED, rows, survey, write_block

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def page(user, tmp_path):
    """All of east's photos share one position."""
    write_block(tmp_path / "field" / "east", 9, 12, position=(33, 18))
    write_block(tmp_path / "field" / "west", 2, 7, position=(33.001, 18), tone=1)
    survey(tmp_path, tmp_path / "field")
    user.open(tmp_path / "p")
    page = user.go("survey")
    user.wait(lambda: page.latest.conclusion.text())
    return page


@pytest.fixture
def opened(monkeypatch):
    paths = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: paths.append(url.toLocalFile()))
    return paths


def click_area(user, chart, number):
    user.wait(lambda: chart.current and chart.click_areas)
    QTest.mouseClick(chart, LEFT, pos=chart.click_areas[number][0].center().toPoint())


def in_photo(canvas, x, y):
    return QPointF(*canvas.view.to_screen(np.array([x, y, x, y], float))[:2]).toPoint()


def answers(page):
    return page.model.stored.season.surveys[0].answers


def test_a_new_folder_joins_the_season_and_the_report_is_signed(user, page, tmp_path, opened):
    write_block(tmp_path / "next" / "east", 1, 12, day=None, tone=2)
    write_photo(tmp_path / "next" / "east" / "soil.png", "black")
    (tmp_path / "next" / "north").symlink_to(tmp_path / "a card that was pulled")
    with user.answering(write_model(tmp_path / "vine.onnx", TESTED.to_metadata())):
        user.click("Choose a model file")
    with user.answering(tmp_path / "next"):
        user.click(page.starter.folder_button)
    user.wait(page.undated.isVisible)
    problems = user.window.findChild(QPlainTextEdit)
    assert "north cannot be opened" in problems.toPlainText()
    problems.window().close()

    def on_the_15th(dialog):
        dialog.findChild(QDateEdit).setDate(QDate(2026, 6, 15))
        user.click("Save", dialog)

    with user.answering(on_the_15th):
        user.click("Set the date")
    user.wait(lambda: "It has fallen since 2026-06-01" in page.latest.conclusion.text())
    user.click("Show them")
    assert [page.photos.grid.thumbnail(0)[0].title, len(page.photos.shown)] == ["east/soil.png", 1]

    user.click("Season")
    with user.answering(user.filling("12,5", press="Save"), on_the_15th):
        user.click("Set the threshold")
        user.click("Note a spray")
    assert page.curves.events.item(0).text() == "2026-06-15, Spray"
    with user.answering(user.filling("Hillside", "A. N.", press="Write")):
        user.click("Report")
    user.wait(lambda: opened, 60)
    (pdf,) = (tmp_path / "p" / "reports").glob("* Hillside/report.pdf")
    assert opened == [pdf.as_posix()]
    assert "action threshold of 12.5%" in pdf.with_suffix(".html").read_text(encoding="utf-8")


def test_she_answers_with_one_key_a_photo_and_the_answers_become_labels(user, page, tmp_path):
    check = page.spot_check
    user.click("Make a spot check")
    user.click("Begin")
    for key in ["S", *"N" * 10, "A", "Space"]:
        user.wait(lambda: check.judge.canvas.shows_photo)
        user.press(key)
    assert (len(answers(page)), check.progress.text()) == (10, "10 of 19 photos judged")
    assert check.figure.text().startswith(f"{SCAB}: on ") and "% (0 to " in check.figure.text()
    assert "Ten more would narrow" in check.forecast.text()
    user.click("Add the answers")
    user.wait(lambda: len(contents(tmp_path / "p")) == 11 and not check.bar.busy)
    labels = [each for name, each in contents(tmp_path / "p").items() if name != "a.jpg"]
    assert labels == [("done", [(SOUND, 8, 16, 32, 64)])] * 10


def test_the_map_has_every_photo_and_a_mended_box_counts_for_its_photo(user, page, tmp_path):
    user.click("Map")
    click_area(user, page.map.chart, 3)
    dots = [area for area, _ in page.map.chart.click_areas]
    assert [sum(each.contains(dot.center()) for each in dots) for dot in dots] == [1] * 19
    judge = page.photos.judge
    assert judge.title.text() == "east/03.png"
    user.press("D")
    user.wait(lambda: judge.canvas.shows_photo)
    QTest.mousePress(judge.canvas, LEFT, pos=in_photo(judge.canvas, 60, 10))
    QTest.mouseRelease(judge.canvas, LEFT, pos=in_photo(judge.canvas, 90, 40))
    user.press("2", "Ctrl+A", "Del", "Ctrl+Z")
    assert f"east, 2026-06-01. Judged. {SOUND}: 1, {SCAB}: 1" in page.photos.note.text()
    assert {photo: each.drawn for photo, each in answers(page).items()} == {4: False}
    user.click("Restore the model's")
    assert not answers(page)


def test_a_bar_opens_its_photos_which_are_found_again_and_go_to_label(user, page, tmp_path):
    shutil.move(tmp_path / "field", tmp_path / "archive")
    click_area(user, page.latest.panel.chart, 1)
    user.pick(page.photos.choice.kind, "With this class")
    assert page.photos.count.text() == "2 photos"
    with user.answering(tmp_path / "archive"):
        user.click("Find moved photos")
    user.wait(lambda: "found again: 19" in user.window.statusBar().currentMessage())
    user.click_row(page.photos.grid, 1)
    user.click("Label the selected")
    user.wait(lambda: "west/01.png\n1 of 1" in user.visible_text())


def test_a_removed_survey_comes_back_with_undo(user, page):
    user.click("Surveys")
    user.click("Remove from the season")
    user.wait(lambda: "No model to survey with" in user.visible_text())
    user.press("Ctrl+Z")
    user.wait(lambda: page.model.stored.surveys and page.tabs.isVisible())


def test_her_own_scores_need_no_model(user, tmp_path, opened):
    orchard("import", tmp_path / "p", photo(tmp_path / "a.jpg"))
    table = "treatment,replicate,value\nA,1,50\nA,2,54\nA,3,51\nB,1,10\nB,2,11\nB,3,13"
    user.open(tmp_path / "p")
    page = user.go("survey")
    user.wait(lambda: page.loaded)
    with user.answering(write(tmp_path / "scores.csv", table)):
        user.click("Analyse a table")
    user.wait(lambda: page.trial.control.count() == 3)
    user.pick(page.trial.control, "A")
    user.wait(lambda: "lower than the control: B (efficacy 78%)" in page.trial.verdict.text())
    with user.answering("Write the report"):
        user.click("Write the trial's report")
    user.wait(lambda: opened, 60)
    (means,) = (tmp_path / "p").rglob("means.csv")
    assert [row["letters"] for row in rows(means)] == ["a", "b"]
