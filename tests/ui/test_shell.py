"""The window around the pages."""

from PySide6.QtGui import QAction
from support.factories import orchard, yolo_set

from workbench.ui.pages.registry import PAGES
from workbench.ui.workbench import preload_modules


def test_the_modules_to_preload_exist():
    preload_modules()


def test_every_action_has_an_id_of_its_own(user, tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 1))
    user.open(tmp_path / "p")
    for page in PAGES[:2]:
        user.window.bench.page(page.id)
    ids = [each.objectName() for each in user.window.findChildren(QAction) if each.shortcuts()]
    assert all(ids)
    assert len(set(ids)) == len(ids)


def test_her_name_goes_with_her_boxes_in_this_project_and_the_next(user, tmp_path):
    for name in ("p", "q"):
        orchard("import", tmp_path / name, yolo_set(tmp_path / "in", 1))
    user.open(tmp_path / "p")
    with user.answering(user.filling(" Ana  <b>Ruiz", press="Save")):
        user.menu("author")
    user.drag(5, 5, 40, 20)
    assert "rot, last edited by Ana <b>Ruiz, 35×15 pixels." in user.visible_text()
    user.open(tmp_path / "q")
    user.drag(5, 5, 40, 20)
    assert [box.author == "Ana <b>Ruiz" for box in user.canvas.boxes] == [False, True]
