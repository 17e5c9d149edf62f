import shutil

import pytest
from PySide6.QtWidgets import QComboBox, QDialog, QPlainTextEdit
from support.factories import contents, details, orchard, photo, write, yolo_set
from support.user import SHIFT

from workbench.project.labels import photos
from workbench.project.store.folder import Project


@pytest.fixture
def page(user, tmp_path):
    yolo_set(tmp_path / "in" / "east", 4)
    photo(tmp_path / "in" / "west" / "IMG_10.jpg", 10, taken="2026:06:01 09:00:00")
    photo(tmp_path / "in" / "west" / "IMG_9.jpg", 9, taken="2026:07:01 09:00:00")
    orchard("import", tmp_path / "p", tmp_path / "in")
    user.open(tmp_path / "p")
    return user.go("photos")


def shown(user):
    by_id = photos.details(user.workspace.project, user.workspace.shown)
    return [int(by_id[each].file_name[4:-4]) for each in user.workspace.shown]


def test_a_dropped_zip_imports_and_names_its_damaged_photo(user, tmp_path):
    write(yolo_set(tmp_path / "in", 3) / "broken.jpg", b"")
    Project.create(tmp_path / "p").close()
    user.open(tmp_path / "p")
    with user.answering("Import"):
        user.drop(shutil.make_archive(tmp_path / "card", "zip", tmp_path / "in"))
    user.finish_import()
    assert len(user.window.bench.page("photos").thumbnails.items) == 3
    report = user.window.findChild(QDialog).findChild(QPlainTextEdit)
    assert "broken.jpg is damaged" in report.toPlainText()


def test_filters_and_orders_decide_what_label_steps_through(user, page):
    assert shown(user) == [0, 1, 2, 3, 9, 10]
    user.pick(page.filters.order, "By date")
    assert shown(user)[:2] == [10, 9]
    user.pick(page.filters.day, "2026-07-01")
    assert shown(user) == [9]
    user.click("Show all")
    user.type("img_1", page.filters.name)
    assert shown(user) == [10, 1]
    user.click("Show all")
    user.pick(page.filters.status, "Unlabelled")
    assert shown(user) == [10, 9]
    user.click("Show all")
    user.pick(page.filters.classes, "mildew")
    user.click(page.label_button)
    user.press("D", "D")
    assert "east/IMG_3.jpg\n2 of 2" in user.visible_text()


def test_blocks_come_from_folder_names_and_the_site_is_typed(user, page, tmp_path):
    def answer(dialog):
        site, block, _ = dialog.findChildren(QComboBox)
        user.type("Hill farm", site.lineEdit())
        user.pick(block, "From folder 1: east, west")
        user.click("Set", dialog)

    page.thumbnails.setFocus()
    user.press("Ctrl+A")
    with user.answering(answer):
        user.click("Site, block")
    photo_details = details(tmp_path / "p")["west/IMG_9.jpg"]
    assert (photo_details.site, photo_details.block, photo_details.stage) == (
        "Hill farm",
        "west",
        "",
    )
    user.pick(page.filters.block, "west")
    assert shown(user) == [9, 10]


def test_no_key_removes_a_photo_and_removing_can_be_undone(user, page, tmp_path):
    before = contents(tmp_path / "p")
    user.click_row(page.thumbnails, 0)
    user.click_row(page.thumbnails, 2, SHIFT)
    user.press("Del", "Backspace")
    assert len(shown(user)) == 6
    user.click("Remove")
    assert shown(user) == [3, 9, 10]
    user.press("Ctrl+Z")
    assert len(page.thumbnails.items) == 6
    assert contents(tmp_path / "p") == before


def test_marking_many_done_asks_before_any_becomes_healthy(user, page, tmp_path):
    page.thumbnails.setFocus()
    user.press("Ctrl+A")
    with user.answering("Leave those"):
        user.click("Mark done")
    assert contents(tmp_path / "p")["west/IMG_9.jpg"][0] == "unlabelled"


def test_wrong_boxes_are_fixed_in_bulk_in_the_gallery(user, page, tmp_path):
    def class_names():
        return [box[0] for _, boxes in contents(tmp_path / "p").values() for box in boxes]

    user.click("Boxes by class")
    thumbnails = page.gallery.thumbnails
    user.wait(lambda: thumbnails.thumbnail(1)[1])
    user.click_row(thumbnails, 0)
    user.click_row(thumbnails, 1, SHIFT)
    user.press("2")
    assert class_names() == ["mildew"] * 4
    user.pick(page.gallery.classes, "mildew")
    user.click_row(thumbnails, 3)
    user.click("Delete boxes")
    assert len(class_names()) == len(thumbnails.items) == 3
    user.press("Ctrl+Z", "Ctrl+Z")
    assert class_names() == ["rot", "mildew", "rot", "mildew"]
