"""The window asks what a class's boxes go around, and guesses nothing."""

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from support.factories import orchard, photo, yolo_set

from workbench.project.store.folder import Project
from workbench.ui.class_roles import RoleTable


def roles(user):
    return {each.name: (each.kind, each.organ) for each in user.workspace.classes}


def by_keys(user, *steps):
    """An answer that presses keys, and types what is in lower case."""

    def answer(dialog):
        user.wait(lambda: dialog.isAncestorOf(QApplication.focusWidget()))
        for step in steps:
            if step.islower():
                user.type(step)
            else:
                user.press(step)
        assert not dialog.isVisible(), user.visible_text(dialog)

    return answer


@pytest.fixture
def empty(user, tmp_path):
    Project.create(tmp_path / "p").close()
    user.open(tmp_path / "p")


def test_new_classes_get_their_kinds_by_keys_and_none_from_a_name(user, tmp_path):
    orchard("import", tmp_path / "p", photo(tmp_path / "a.jpg"))
    user.open(tmp_path / "p")
    for name, steps in (
        ("rot", ("Tab", "Space", "Return", "vine leaf", "Return")),  # The organ is insisted on.
        ("sound", ("Tab", "Down", "Down", "Return")),
        ("healthy grapes", ("Return",)),
    ):
        user.press("/")
        user.type(name)
        with user.answering(by_keys(user, *steps)):
            user.press("Return")
    assert roles(user) == {
        "rot": ("lesion", "vine leaf"),
        "sound": ("healthy", "vine leaf"),
        "healthy grapes": ("object", ""),
    }


def test_thirty_classes_of_a_first_import_are_answered_at_once_by_keys(user, empty, tmp_path):
    names = [f"disease {n}" for n in range(30)]
    for_all = "Down", "Tab", "leaf"
    first_is_healthy = "Tab", "Tab", "Down", "Down"

    def answer(dialog):
        assert dialog.width() < 1366 and dialog.height() < 700
        by_keys(user, *for_all, *first_is_healthy, "Tab", "Return")(dialog)

    with user.answering(answer):
        user.drop(yolo_set(tmp_path / "in", 2, names))
    user.finish_import()
    assert roles(user) == dict.fromkeys(names, ("lesion", "leaf")) | {names[0]: ("healthy", "leaf")}


def test_an_unanswered_import_gives_objects_though_the_wheel_passed_over(user, empty, tmp_path):
    def answer(dialog):
        kind = dialog.findChild(RoleTable).rows[0].kind
        turn = QPoint(), QPoint(0, -120), Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
        wheel = QWheelEvent(
            QPointF(5, 5), QPointF(5, 5), *turn, Qt.ScrollPhase.NoScrollPhase, False
        )
        QApplication.sendEvent(kind, wheel)
        user.click("Import", dialog)

    with user.answering(answer):
        user.drop(yolo_set(tmp_path / "in", 2, ["healthy", "not healthy"]))
    user.finish_import()
    assert roles(user) == {"healthy": ("object", ""), "not healthy": ("object", "")}


def test_an_import_asks_only_about_new_classes(user, tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "first", 1, ["rot"]))
    orchard("classes", tmp_path / "p", "--set", "rot=lesion:bunch")
    user.open(tmp_path / "p")

    def answer(dialog):
        table = dialog.findChild(RoleTable)
        assert [row.kind.isEnabled() for row in table.rows] == [False, True]
        user.pick(table.for_all.kind, "A whole healthy")
        user.click("Import", dialog)

    with user.answering(answer):
        user.drop(yolo_set(tmp_path / "more", 2, ["Rot", "sound"], first=7))
    user.finish_import()
    assert roles(user) == {"rot": ("lesion", "bunch"), "sound": ("healthy", "bunch")}


def test_bare_photos_raise_no_question(user, empty, tmp_path):
    user.drop(photo(tmp_path / "a.jpg"))
    user.finish_import()
    QTest.qWait(20)
    assert len(user.workspace.shown) == 1
