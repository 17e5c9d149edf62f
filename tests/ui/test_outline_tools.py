"""Checking proposed outlines, mending them, and painting."""

from dataclasses import replace

import numpy as np
import psutil
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from support.factories import contents, orchard, write, write_spotted_photos, yolo_set
from support.user import LEFT, PLAIN, SHIFT

from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.outline import Outline
from workbench.imaging.masks import mask_of
from workbench.imaging.polygons import union_area
from workbench.project.labels import boxes, classes, outlines
from workbench.project.labels.boxes import Box
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench.project.train import pretrained, runs

DIAMOND = Outline.of([[(100, 25), (150, 50), (100, 75), (50, 50)]])


def propose(project, photo):
    listed = [replace(box, outline=DIAMOND) for box in boxes.on_photo(project, photo)]
    outlines.store_proposals(project, listed)


@pytest.fixture
def page(user, tmp_path):
    """Four photos with a box each. The first and the third have proposals."""
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 4))
    with Project(tmp_path / "p") as project:
        propose(project, 1)
        propose(project, 3)
    user.open(tmp_path / "p")
    return user.window.bench.page("label")


def unseen(user):
    return outlines.photos_with_proposals(user.workspace.project)


def covers(user, x, y):
    return bool(mask_of(user.canvas.boxes[-1].outline, 200, 100)[y, x])


def line_colours(user):
    image = user.canvas.grab().toImage()
    places = [user.at(x, 25 + (x - 100) / 2) for x in range(110, 140)]
    return {image.pixelColor(at + QPoint(0, dy)).name() for at in places for dy in (-1, 0, 1)}


def test_a_proposal_is_dashed_until_a_key_accepts_it_and_another_finds_the_next(user, page):
    colour = user.workspace.classes[0].colour.lower()
    assert line_colours(user) & {"#000000", "#ffffff", colour} == {"#000000", "#ffffff"}
    user.press("H", "V", "H")
    assert unseen(user) == {1, 3}
    user.click("Accept 1 outline")
    assert line_colours(user) & {"#000000", "#ffffff", colour} == {colour}
    user.press("G")
    user.see_photo()
    user.press("V")
    assert (user.workspace.photo, unseen(user)) == (3, set())
    user.press("Ctrl+Z")
    assert unseen(user) == {3}


def test_done_accepts_only_what_has_been_on_screen(user, page):
    user.wait(page.outline_tools.seen)
    user.press("Space")
    user.see_photo()
    propose(user.workspace.project, 2)
    page.outlining.proposed.emit(2)
    assert user.canvas.boxes[0].outline.proposed
    user.press("Space")
    assert unseen(user) == {2, 3}


def test_a_proposal_that_arrives_does_not_end_a_drag(user, page):
    user.press("D")
    user.see_photo()
    QTest.mousePress(user.canvas, LEFT, PLAIN, user.at(100, 50))
    QTest.mouseMove(user.canvas, user.at(110, 50))
    propose(user.workspace.project, 2)
    page.outlining.proposed.emit(2)
    QTest.mouseRelease(user.canvas, LEFT, PLAIN, user.at(120, 50))
    (box,) = user.canvas.boxes
    assert (box.corners[0], box.outline) == (pytest.approx(70, abs=0.5), None)


def test_each_stroke_is_one_step_and_the_box_follows_the_outline(user, page):
    (before,) = user.canvas.boxes
    user.press("E", "P")
    user.drag(140, 50, 180, 50)
    (box,) = user.canvas.boxes
    assert (box.id, box.outline.proposed, covers(user, 170, 50)) == (before.id, False, True)
    assert box.corners == box.outline.bounds
    assert box.corners[2] == pytest.approx(180 + 10 / user.canvas.view.scale, abs=1.5)
    user.press("O")
    user.drag(100, 10, 100, 90)
    assert (covers(user, 100, 50), len(user.canvas.boxes[0].outline.polygons)) == (False, 2)
    user.press("Ctrl+Z")
    assert user.canvas.boxes == [box]
    user.press("Ctrl+Z")
    assert user.canvas.boxes == [before]


def test_a_stroke_shows_before_it_ends_and_escape_gives_it_up(user, page):
    before, plain = user.canvas.boxes, user.canvas.grab().toImage().pixelColor(user.at(20, 10))
    user.press("P")
    QTest.mousePress(user.canvas, LEFT, PLAIN, user.at(10, 10))
    user.canvas.repaint()
    QTest.mouseMove(user.canvas, user.at(40, 10))
    assert user.canvas.grab().toImage().pixelColor(user.at(20, 10)) != plain
    user.press("Esc")
    QTest.mouseRelease(user.canvas, LEFT, PLAIN, user.at(40, 10))
    assert user.canvas.grab().toImage().pixelColor(user.at(20, 10)) == plain
    assert user.canvas.boxes == before


def test_mildew_is_painted_as_one_box_of_many_pieces(user, page, tmp_path):
    user.press("2", "P", ".", ".", ",")
    at = QPointF(user.at(20, 20))
    wheel = (at, at, QPoint(), QPoint(0, 120), Qt.MouseButton.NoButton, SHIFT)
    QApplication.sendEvent(user.canvas, QWheelEvent(*wheel, Qt.ScrollPhase.NoScrollPhase, False))
    assert (user.canvas.radius, user.canvas.view.zoom) == (pytest.approx(10 * 1.25**2), 1)
    for x in (20, 60, 180):
        user.drag(x, 10, x, 20)
    assert [each[0] for each in contents(tmp_path / "p")["IMG_0.jpg"][1]] == ["rot", "mildew"]
    assert len(user.canvas.boxes[1].outline.polygons) == 3
    user.press("Esc")
    user.click_photo(20, 90)
    assert len(user.canvas.boxes) == 3
    user.press("O", ".", ".")
    user.click_photo(20, 90)
    assert len(user.canvas.boxes) == 2
    QTest.mouseClick(user.canvas, Qt.MouseButton.RightButton, PLAIN, user.at(100, 60))
    assert user.canvas.selected() == user.canvas.boxes[:1]
    user.press("Esc", "Esc")
    assert user.canvas.tool is None


def make_severity_project(user):
    roles = {1: ClassRole(ClassKind.LESION, "leaf"), 2: ClassRole(ClassKind.ORGAN, "leaf")}
    user.workspace.edit(classes.set_roles, roles)


def test_nothing_is_downloaded_unasked(user, page, monkeypatch):
    monkeypatch.setattr(pretrained, "is_cached", lambda _: False)
    assert not page.outlining.isVisible()
    make_severity_project(user)
    user.wait(lambda: "download 156 MB" in page.outlining.switch.text())
    assert page.outlining.isVisible()
    assert not page.outlining.switch.isChecked()


@pytest.mark.slow
def test_outlines_come_by_themselves_after_a_training(user, tmp_path, sam_weights, monkeypatch):
    (x, y, *_), _ = write_spotted_photos(tmp_path / "in", 2)
    write(tmp_path / "in" / "classes.txt", "rust\nleaf")
    write(tmp_path / "in" / "vine 1.txt", "")
    orchard("import", tmp_path / "p", tmp_path / "in")
    with Project(tmp_path / "p") as project:
        boxes.add(History(project), 1, [Box((x, y, x + 45, y + 41), 1)])
    training = [True]
    monkeypatch.setattr(runs, "any_training", lambda _: bool(training))
    user.open(tmp_path / "p")
    spot_area = np.pi * 22.5 * 20.5
    make_severity_project(user)
    user.wait(lambda: "Waiting for the training" in user.visible_text())
    assert psutil.Process().children() == []
    training.clear()

    def area():
        return union_area(outline) if (outline := user.canvas.boxes[0].outline) else 0

    user.wait(area, 120)
    user.press("E", "Alt+Right")
    assert not area()
    user.wait(area, 60)
    assert area() == pytest.approx(spot_area, rel=0.05)
    assert len(user.workspace.history.done) == 2
    user.click("Propose outlines")
    assert psutil.Process().children() == []
