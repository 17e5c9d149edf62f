import pytest
from PySide6.QtWidgets import QApplication, QComboBox, QTableWidget
from support.factories import contents, orchard, photo, write, yolo_set

from workbench.project.store.folder import Project


@pytest.fixture
def project(user, tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "first", 2))
    user.open(tmp_path / "p")
    return tmp_path / "p"


def test_an_import_shows_what_it_found_and_classes_can_be_mapped(user, project, tmp_path):
    def answer(dialog):
        assert "Found 1 photo and 1 box, in YOLO labels" in user.visible_text(dialog)
        user.pick(
            next(box for box in dialog.findChildren(QComboBox) if box.accessibleName() == "oidium"),
            "mildew",
        )
        user.click("Import", dialog)

    with user.answering(answer):
        user.drop(yolo_set(tmp_path / "more", 1, ["oidium"], first=7))
    user.finish_import()
    assert contents(project)["IMG_7.jpg"][1][0][0] == "mildew"
    assert len(user.workspace.classes) == 2


def test_cancelling_the_preview_changes_nothing(user, project, tmp_path):
    before = contents(project)
    with user.answering("Cancel"):
        user.drop(yolo_set(tmp_path / "more", 1, ["oidium"], first=7))
    user.finish_import()
    assert contents(project) == before
    assert len(user.workspace.classes) == 2


@pytest.mark.parametrize(
    ("answer", "status"), [("They were looked", "done"), ("They were never", "unlabelled")]
)
def test_the_window_asks_about_photos_that_are_only_listed(user, tmp_path, answer, status):
    Project.create(tmp_path / "p").close()
    user.open(tmp_path / "p")
    photo(tmp_path / "in" / "a.jpg")
    write(
        tmp_path / "in" / "c.json", {"images": [{"id": 1, "file_name": "a.jpg"}], "annotations": []}
    )
    with user.answering(answer, "Import"):
        user.drop(tmp_path / "in")
    user.finish_import()
    assert contents(tmp_path / "p") == {"a.jpg": (status, [])}


def test_an_import_that_replaces_labels_is_one_step_of_undo(user, project, tmp_path):
    user.drag(10, 5, 40, 20)
    drawn = contents(project)
    with user.answering("Replace the labels", "Import"):
        user.drop(yolo_set(tmp_path / "again", 2, ["esca"]))
    user.finish_import()
    replaced = contents(project)
    assert [boxes[0][0] for _, boxes in replaced.values()] == ["esca", "esca"]
    user.press("Ctrl+Z")
    assert contents(project) == drawn
    assert [each.name for each in user.workspace.classes] == ["rot", "mildew"]
    user.press("Ctrl+Y")
    assert contents(project) == replaced
    user.press("Ctrl+Z", "Ctrl+Z")
    assert len(contents(project)["IMG_0.jpg"][1]) == 1


def test_the_menu_restores_a_backup_and_then_the_state_before_that(user, project):
    def restore(why):
        def answer(dialog):
            table = dialog.findChild(QTableWidget)
            reasons = [table.item(row, 1).text() for row in range(table.rowCount())]
            user.click_row(table, reasons.index(why))
            user.click("Restore", dialog)

        with user.answering(answer):
            user.press("Alt+P")
            user.qtbot.keyClick(QApplication.activePopupWidget(), "r")
        return len(user.canvas.boxes), len(contents(project)["IMG_0.jpg"][1])

    user.workspace.project.back_up("before-import")
    user.drag(10, 5, 40, 20)
    assert restore("Before an import") == (1, 1)
    assert restore("Before a restore") == (2, 2)


def test_marking_many_photos_done_asks_about_those_in_doubt(user, project, tmp_path):
    source = yolo_set(tmp_path / "more", 1, first=7)
    write(source / "IMG_7.txt", "0 0.5 0.5 0.5 0.5\n0 0.5 oops 0.1 0.1")
    orchard("import", project, source)
    user.go("photos")
    for answer, status in (("Leave", "in progress"), ("Yes", "done")):
        user.window.bench.page("photos").thumbnails.setFocus()
        user.press("Ctrl+A")
        with user.answering(answer):
            user.click("Mark done")
        assert contents(project)["IMG_7.jpg"][0] == status


def test_labels_are_exported_into_a_new_folder(user, project, tmp_path):
    page = user.go("photos")
    for name in ("p coco", "p coco 2"):
        with user.answering("Choose where", tmp_path):
            user.click("Export labels")
        user.wait(lambda: not page.bar.busy)
        assert (tmp_path / name / "annotations" / "instances_train.json").exists()
