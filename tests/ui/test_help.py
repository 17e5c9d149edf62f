from itertools import pairwise

import numpy as np
import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from support.factories import contents, orchard, write, write_spotted_photos
from support.user import SHIFT

from workbench.domain.boxes import Boxes, iou
from workbench.domain.photo import Split
from workbench.jobs.events import Learned
from workbench.project.assist import background_jobs
from workbench.project.assist.suggester import Suggester
from workbench.project.assist.suggestions import PhotoSuggestions, source_title
from workbench.project.labels import boxes
from workbench.project.labels.photos import Filter
from workbench.project.train import runs


def labelled(tmp_path, count, done):
    spots = write_spotted_photos(tmp_path / "in", count)
    rows = [f"vine {n}.png,rot,{','.join(map(str, spots[n]))}" for n in range(done)]
    write(tmp_path / "in" / "boxes.csv", "\n".join(["photo,class,x1,y1,x2,y2", *rows]))
    orchard("import", tmp_path / "p", tmp_path / "in")
    return spots


def dashed(user):
    return [box for box in user.canvas.boxes if box.suggested]


def overlap(corners, spot):
    return iou(np.array([corners], float), np.array([spot], float)).item()


@pytest.fixture
def offered(user, tmp_path):
    """The second photo, with three suggestions above the threshold and one below."""
    labelled(tmp_path, 3, 1)
    user.open(tmp_path / "p")
    user.press("D")
    user.see_photo()
    page = user.window.bench.page("label")
    corners = [(x, 10, x + 20, 40) for x in (5, 35, 65, 95)]
    detections = Boxes.of(corners, [1] * 4, scores=[0.9, 0.8, 0.7, 0.1])
    page.suggesting.handle(PhotoSuggestions(user.workspace.photo, detections, "Some model", None))
    return page


def saved(tmp_path):
    status, drawn = contents(tmp_path / "p")["vine 1.png"]
    return status, [round(box[1]) for box in drawn]


def test_keys_accept_and_reject_and_the_slider_shows_more(user, offered, tmp_path):
    assert (len(dashed(user)), saved(tmp_path)) == (3, ("unlabelled", []))
    user.click_photo(45, 20)
    user.press("X")
    user.press("Y")
    assert saved(tmp_path) == ("in progress", [5])
    QTest.keyClick(offered.suggesting.threshold, Qt.Key.Key_Home)
    assert [box.corners[0] for box in dashed(user)] == [65, 95]
    user.press("Return", "A", "D")
    assert (dashed(user), saved(tmp_path)) == ([], ("in progress", [5, 65, 95]))
    user.press("Ctrl+Z")
    assert len(dashed(user)) == 2


def test_x_rejects_what_is_under_the_pointer_and_nothing_over_bare_ground(user, offered):
    QTest.mouseMove(user.canvas, user.at(60, 80))
    user.press("X", "X")
    assert (len(dashed(user)), user.canvas.selected()) == (3, [])
    user.press("E")
    QTest.mouseMove(user.canvas, user.at(75, 20))
    user.press("X")
    assert [box.corners[0] for box in dashed(user)] == [5, 35]
    user.press("Esc", "X", "X")
    assert [box.corners[0] for box in dashed(user)] == [35]


def test_moving_a_suggestion_accepts_it_and_drawing_over_one_removes_it(user, offered, tmp_path):
    user.drag(15, 20, 15, 70)
    assert [box.model for box in user.canvas.selected()] == ["Some model"]
    user.drag(33, 7, 56, 41)
    assert [box.corners[0] for box in dashed(user)] == [65]
    assert saved(tmp_path) == ("in progress", [5, 33])


def test_done_asks_about_the_suggestions_in_view(user, offered, tmp_path):
    def space_again(dialog):
        user.wait(lambda: dialog.isAncestorOf(QApplication.focusWidget()))
        user.press("Space")

    with user.answering(space_again):
        user.press("Space")
    assert (len(dashed(user)), saved(tmp_path)) == (3, ("unlabelled", []))
    with user.answering("Accept"):
        user.press("Space")
    assert saved(tmp_path) == ("done", [5, 35, 65])


@pytest.mark.slow
def test_the_background_model_learns_and_is_there_next_time(
    user, tmp_path, short_background_jobs, monkeypatch
):
    events, handle = [], Suggester._handle_event
    monkeypatch.setattr(
        Suggester, "_handle_event", lambda one, event: (events.append(event), handle(one, event))
    )
    spots = labelled(tmp_path, 6, 2)
    user.open(tmp_path / "p")
    user.click("Suggest boxes")
    user.wait(lambda: "once 3 photos" in user.visible_text(), 60)
    project = user.workspace.project
    user.canvas.setFocus()
    user.press("D", "D")
    user.see_photo()
    user.drag(*spots[2])
    user.press("Space")
    user.wait(lambda: dashed(user), 240)
    assert overlap(dashed(user)[0].corners, spots[3]) > 0.5
    user.press("Return")
    accepted = boxes.on_photo(project, user.workspace.photo)[0]
    assert source_title(project, accepted) == "Background model of 3 photos"
    assert runs.listed(project) == []

    user.wait(lambda: "Learning" not in user.visible_text(), 120)
    assert [each.finished for each in events if isinstance(each, Learned)] == [False, True]
    user.press("D", "Ctrl+W")
    assert psutil.Process().children() == []
    user.open(tmp_path / "p")
    user.wait(lambda: dashed(user), 60)
    assert "Learning" not in user.visible_text()


@pytest.mark.slow
def test_a_run_suggests_and_compare_says_that_it_is_flattered(user, tmp_path, start_weights):
    labelled(tmp_path, 14, 14)
    orchard("train", tmp_path / "p", "--epochs", 40, "--size", 96)
    user.open(tmp_path / "p")
    workspace, page = user.workspace, user.window.bench.page("label")
    user.click("Suggest boxes")
    user.pick(page.suggesting.source, "Run 1")
    workspace.set_filter(Filter(split=Split.TEST))
    user.see_photo()
    user.canvas.setFocus()
    user.press("Ctrl+A", "Del")
    user.wait(lambda: dashed(user), 90)
    user.press("Return", "Space")
    with runs.marked_as_training(workspace.project, 1):
        user.wait(lambda: "Waiting for the training" in user.visible_text())
    runs.update(workspace.project, 1, state="finished")
    compare = user.go("compare")
    user.wait(lambda: "Run 1 is flattered" in user.visible_text(), 60)
    user.wait(lambda: compare.table.content.records[0]["FPS"] != "–", 60)
    assert 1 < compare.table.content.records[0]["GFLOPs"] < 3


@pytest.mark.slow
def test_a_click_gives_a_box_and_more_clicks_and_a_key_change_that_one(user, tmp_path, sam_weights):
    spots = labelled(tmp_path, 6, 5)
    user.open(tmp_path / "p")
    user.press(*"DDDDD", "S")
    page, (x, y, *_) = user.window.bench.page("label"), spots[5]
    user.wait(lambda: page.click_tool.ready, 120)
    user.click_photo(x + 22, y + 20)
    user.wait(lambda: user.canvas.boxes)
    (first,) = user.canvas.boxes
    assert overlap(first.corners, spots[5]) > 0.85
    assert source_title(user.workspace.project, first).startswith("SAM")
    assert overlap(first.outline.bounds, first.corners) > 0.9
    user.click_photo(125, 93, SHIFT)
    user.wait(lambda: user.canvas.boxes != [first])
    assert [box.id for box in user.canvas.boxes] == [first.id]
    second = user.canvas.boxes
    user.press("Q")
    assert user.canvas.boxes != second
    for before, after in pairwise([first, *second, *user.canvas.boxes]):
        assert overlap(after.outline.bounds, after.corners) > 0.9
        assert after.outline != before.moved_to(after.corners).outline

    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+A", "O", *"." * 8)
    user.drag(x + 40, y, x + 40, y + 40)
    assert overlap(user.canvas.boxes[0].corners, spots[5]) < 0.8
    user.click_photo(x + 36, y + 20, SHIFT)
    user.wait(lambda: overlap(user.canvas.boxes[0].corners, spots[5]) > 0.85)
    user.press("O")

    def saved_now():
        status, drawn = contents(tmp_path / "p")["vine 5.png"]
        return status, len(drawn)

    user.press("Ctrl+A", "Del")
    changes = []
    page.click_tool.changed.connect(lambda: changes.append(True))
    user.click_photo(x + 22, y + 20)
    user.press("Ctrl+1")
    changes.clear()
    user.wait(lambda: changes, 60)
    user.press("Ctrl+2")
    assert saved_now() == ("in progress", 0)

    user.click_photo(x + 22, y + 20)
    user.press("Space")
    assert saved_now() == ("in progress", 0)
    user.wait(lambda: saved_now() == ("done", 1), 60)
    done = user.canvas.boxes
    user.press("Q")
    assert user.canvas.boxes == done
    user.press("S")
    assert psutil.Process().children() == []


@pytest.mark.slow
def test_a_missed_box_heads_the_review_queue_and_a_key_fixes_it(
    user, tmp_path, start_weights, monkeypatch
):
    monkeypatch.setattr(
        background_jobs, "plan_cross_validation", lambda *given: background_jobs.plan(*given, 60)
    )
    spots = labelled(tmp_path, 15, 15)
    user.open(tmp_path / "p")
    user.press("Ctrl+A", "Del", "Space")
    view = user.go("dataset").mistakes
    user.click("Mistakes")
    user.click(view.start_button)
    user.wait(lambda: view.issues, 240)
    assert view.issues[0].text == "Missed rot?"
    view.thumbnails.setFocus()
    user.press("X")
    user.press("Ctrl+Z")
    user.wait(lambda: view.issues and view.issues[0].text == "Missed rot?")
    user.press("Y")
    ((_, *corners),) = contents(tmp_path / "p")["vine 0.png"][1]
    assert overlap(corners, spots[0]) > 0.5
