import time

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QDialog
from support.factories import contents, orchard, photo, write, yolo_set
from support.user import SHIFT

from workbench.project.labels import classes
from workbench.project.store.undo import History

LEAF = ("rot", 50, 25, 150, 75)


@pytest.fixture
def saved(user, tmp_path):
    """Three labelled photos and a bare one, open on Label. Gives what is on disk for a photo."""
    yolo_set(tmp_path / "in", 3)
    photo(tmp_path / "in" / "IMG_3.jpg", 3)
    orchard("import", tmp_path / "p", tmp_path / "in")
    user.open(tmp_path / "p")

    def on_disk(number=0):
        status, boxes = contents(tmp_path / "p")[f"IMG_{number}.jpg"]
        return status, [(name, *map(round, corners)) for name, *corners in boxes]

    return on_disk


def test_a_drag_in_any_direction_draws_a_box_that_stays_inside_the_photo(user, saved):
    user.drag(40, 20, 10, 5)
    user.drag(160, 80, 199.9, 108)
    assert saved() == ("done", [LEAF, ("rot", 10, 5, 40, 20), ("rot", 160, 80, 200, 100)])


def test_a_click_draws_nothing(user, saved):
    user.click_photo(10, 10)
    assert saved() == ("done", [LEAF])


@pytest.mark.parametrize("key", ["W", "R", "N"])
def test_a_lesion_is_drawn_inside_a_leaf_and_can_be_picked_there(user, saved, key):
    user.press(key)
    user.drag(90, 40, 100, 50)
    user.press("Esc")
    user.click_photo(95, 45)
    user.press("2")
    assert saved()[1] == [LEAF, ("mildew", 90, 40, 100, 50)]


def test_two_clicks_draw_a_box_as_in_labelme(user, saved):
    user.press("R")
    user.click_photo(60, 30)
    user.click_photo(80, 50)
    assert saved()[1] == [LEAF, ("rot", 60, 30, 80, 50)]


@pytest.mark.parametrize(
    ("handle", "expected"),
    [
        ((50, 25), (55, 30, 150, 75)),
        ((100, 25), (50, 30, 150, 75)),
        ((150, 25), (50, 30, 155, 75)),
        ((150, 50), (50, 25, 155, 75)),
        ((150, 75), (50, 25, 155, 80)),
        ((100, 75), (50, 25, 150, 80)),
        ((50, 75), (55, 25, 150, 80)),
        ((50, 50), (55, 25, 150, 75)),
        ((100, 50), (55, 30, 155, 80)),
    ],
)
def test_each_handle_resizes_and_the_middle_moves(user, saved, handle, expected):
    user.click_photo(100, 50)
    user.drag(*handle, handle[0] + 5, handle[1] + 5)
    assert saved()[1] == [("rot", *expected)]


def test_several_boxes_are_selected_nudged_and_deleted_together(user, saved):
    user.drag(5, 5, 25, 15)
    user.click_photo(100, 50, SHIFT)
    user.press("Right", "Shift+Down", "Shift+Left")
    assert saved()[1] == [("rot", 45, 35, 145, 85), ("rot", 0, 15, 20, 25)]
    user.press("Esc")
    user.drag(1, 1, 190, 95, SHIFT)
    user.press("Del")
    assert saved() == ("in progress", [])


def test_copy_paste_and_duplicate_never_hide_one_box_under_another(user, saved):
    user.click_photo(100, 50)
    user.press("Ctrl+C", "Ctrl+D")
    assert len(set(saved()[1])) == 2
    user.press("D", "D", "D")
    user.see_photo()
    user.press("Ctrl+V")
    assert saved(3) == ("in progress", [LEAF])


def test_undo_and_redo_reach_across_photos(user, saved):
    user.drag(5, 5, 25, 15)
    user.press("U", "D")
    user.see_photo()
    user.click_photo(100, 50)
    user.press("Del")
    after = saved(0), saved(1)
    assert after == (("done", [LEAF, ("rot?", 5, 5, 25, 15)]), ("in progress", []))
    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert "IMG_0.jpg" in user.visible_text()
    assert (saved(0), saved(1)) == (("done", [LEAF]), ("done", [("mildew", *LEAF[1:])]))
    user.press("Ctrl+Y", "Ctrl+Shift+Z", "Ctrl+Y")
    assert (saved(0), saved(1)) == after


def test_only_space_makes_a_photo_a_healthy_example(user, saved):
    user.press("D", "D", "D", "A", "D", "D", "Del", "Ctrl+Del")
    assert saved(3) == ("unlabelled", [])
    user.see_photo()
    user.press("Space")
    assert saved(3) == ("done", [])


def test_the_wheel_zooms_at_the_pointer_down_to_sharp_pixels(user, saved):
    at = QPointF(user.at(30, 60))
    before = user.canvas.view.to_photo((at.x(), at.y()))
    for _ in range(20):
        turn = QWheelEvent(
            *(at, at, QPoint(), QPoint(0, 120), Qt.MouseButton.NoButton),
            *(Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False),
        )
        QApplication.sendEvent(user.canvas, turn)
    assert user.canvas.view.to_photo((at.x(), at.y())) == pytest.approx(before)
    user.see_photo()
    screen = user.canvas.grab().toImage()
    assert len({screen.pixel(user.at(32 + share, 62.5)) for share in (0.1, 0.5, 0.9)}) == 1
    user.press("F")
    assert user.canvas.view.zoom == 1


def test_the_view_is_kept_between_photos_only_when_asked(user, saved):
    user.drag(5, 5, 25, 15)
    user.press("Z")
    zoomed = user.canvas.view
    assert zoomed.zoom > 2
    user.click("View")
    user.click("Keep the zoom")
    user.press("D")
    assert user.canvas.view == zoomed
    user.click("Keep the zoom")
    user.press("D")
    assert user.canvas.view.zoom == 1


def test_brightness_and_hiding_change_the_screen_alone(user, saved):
    def brightness():
        return np.mean(user.canvas.grab().toImage().pixelColor(user.at(20, 50)).getRgb()[:3])

    page, before = user.window.bench.page("label"), brightness()
    user.qtbot.keyClick(page.brightness, Qt.Key.Key_End)
    assert brightness() > before + 10
    user.click_photo(100, 50)
    boxed = user.canvas.grab().toImage()
    user.press("H", "Del")
    assert user.canvas.grab().toImage() != boxed
    assert saved() == ("done", [LEAF])


def test_a_class_past_the_tenth_is_found_by_typing(user, saved):
    user.workspace.edit(classes.add, [*classes.PRESETS.values()][1], look_again=False)
    user.click_photo(100, 50)
    user.press("/")
    user.type("leaf r")
    user.press("Return")
    assert saved()[1] == [("leaf roll virus", *LEAF[1:])]
    user.press("0", "D")
    assert saved()[1] == [("downy mildew", *LEAF[1:])]
    assert "IMG_1.jpg" in user.visible_text()


def test_a_slow_save_leaves_the_keys_with_the_photo(user, saved):
    user.click_photo(100, 50)
    focus_changes = []
    user.window.windowHandle().activeChanged.connect(lambda: focus_changes.append(True))
    user.workspace.edit(lambda _: time.sleep(0.5))
    user.press("2")
    assert saved()[1] == [("mildew", *LEAF[1:])]
    assert focus_changes == []


def test_the_picked_class_follows_a_merge_in_another_window(user, saved):
    (esca,) = user.workspace.edit(classes.add, ["esca"], look_again=False)
    user.press("3")
    classes.merge(History(user.workspace.project), esca, 2)
    user.drag(10, 5, 40, 20)
    user.drag(160, 80, 190, 95)
    assert [name for name, *_ in saved()[1]] == ["rot", "mildew", "mildew"]


@pytest.mark.parametrize(("answer", "status"), [("Yes", "in progress"), ("No", "done")])
def test_a_late_class_asks_whether_done_photos_need_another_look(user, saved, answer, status):
    user.press("/")
    user.type("<b>esca</b>")
    with user.answering("Add", answer):
        user.press("Return")
    assert saved(1)[0] == status
    assert user.workspace.classes[-1].name == "<b>esca</b>"


def class_menu(user, title):
    menu = user.window.bench.page("label").classes.menu
    menu.popup(QPoint(0, 0))
    action = next(each for each in menu.actions() if each.text().startswith(title))
    user.qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())


def test_classes_are_renamed_merged_and_deleted_and_each_step_undone(user, saved):
    def describe(dialog):
        user.click("A whole healthy", dialog)
        user.filling("black rot", "guigbi", "leaf", press="Save")(dialog)

    with user.answering(describe):
        class_menu(user, "Rename")
    first = user.workspace.classes[0]
    assert (first.name, first.eppo, first.healthy) == ("black rot", "GUIGBI", True)
    with user.answering("Merge"):
        class_menu(user, "Merge")
    assert saved()[1] == [("mildew", *LEAF[1:])]
    with user.answering("Cancel"):
        class_menu(user, "Delete")
    assert saved()[0] == "done"
    with user.answering("Delete, and reopen"):
        class_menu(user, "Delete")
    assert saved() == ("in progress", [])
    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert saved() == ("done", [LEAF])


def test_a_missing_photo_says_so_and_cannot_be_called_healthy(user, tmp_path):
    orchard("import", tmp_path / "p", photo(tmp_path / "a.jpg"))
    write(next((tmp_path / "p" / "photos").iterdir()), b"")
    user.open(tmp_path / "p")
    user.press("Space")
    assert contents(tmp_path / "p") == {"a.jpg": ("unlabelled", [])}


def test_f1_lists_the_keys(user, saved):
    user.press("F1")
    assert "W or R or N" in user.visible_text(user.window.findChild(QDialog))
