"""Everything can be done without a mouse."""

from itertools import pairwise

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QSlider,
)
from support.factories import contents, orchard, photo

from workbench.project.store.folder import Project
from workbench.ui.chart import Chart
from workbench.ui.pages.registry import PAGES
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import Tabs

CONTROLS = (
    *(QAbstractButton, QAbstractItemView, QAbstractSpinBox),
    *(QComboBox, QLineEdit, QSlider, Chart),
)


def out_of_reach(user, page):
    """The controls that Tab never comes to. Within a row of switches, the arrows take over."""
    user.wait(lambda: not any(bar.busy for bar in page.findChildren(TaskBar)), 90)
    reached = set()
    for _ in range(40):
        user.press("Tab")
        reached.add(QApplication.focusWidget())
    return [
        each
        for kind in CONTROLS
        for each in page.findChildren(kind)
        if each.isVisible()
        and each.isEnabled()
        and each not in reached
        and not isinstance(each, QHeaderView)
        and each.objectName() != "classes"  # Numbers and the search pick from it.
        and not isinstance(each.parent(), CONTROLS)
        and not (isinstance(each, QAbstractButton) and each.autoExclusive())
    ]


@pytest.mark.slow
def test_tab_and_the_arrows_reach_every_control_of_every_page(user, trained):
    user.open(trained)
    for number, entry in enumerate(PAGES, 1):
        user.press(f"Ctrl+{number}")
        page = user.window.bench.page(entry.id)
        assert page.isAncestorOf(QApplication.focusWidget())
        if entry.id == "train":
            user.click("More")
        assert out_of_reach(user, page) == []
        for tabs in filter(Tabs.isVisible, page.findChildren(Tabs)):
            shown = [tab for tab, button in tabs.buttons.items() if button.isVisible()]
            for before, tab in pairwise(shown):
                tabs.buttons[before].setFocus()
                user.press("Right")
                assert tabs.current_id == tab
                assert out_of_reach(user, page) == []


def test_enter_takes_the_obvious_step_on_an_empty_page(user, tmp_path):
    Project.create(tmp_path / "p").close()
    user.open(tmp_path / "p")
    for key, then in (("Ctrl+2", "photos"), ("Ctrl+5", "train"), ("Ctrl+6", "train")):
        user.press(key, "Return")
        assert user.window.bench.tabs[then].isChecked()


def test_a_box_is_drawn_sized_and_finished_by_keys(user, tmp_path):
    orchard("import", tmp_path / "p", photo(tmp_path / "a.jpg"))
    user.open(tmp_path / "p")
    with user.answering(user.filling("rot", press="Add")):
        user.press("B")
    user.press("Shift+Left", "Alt+Shift+Down", "Space")
    assert contents(tmp_path / "p") == {"a.jpg": ("done", [("rot", 80, 40, 100, 70)])}


def test_a_project_is_named_and_made_by_keys(user, tmp_path):
    def answer(dialog):
        name, place = dialog.findChildren(QLineEdit)
        user.type("Rows 3/4", name)
        user.type(tmp_path, place)
        QTest.keyClick(place, Qt.Key.Key_Return)

    with user.answering(answer):
        user.press("Ctrl+N")
    assert user.workspace.project.folder == tmp_path / "Rows 3_4"
