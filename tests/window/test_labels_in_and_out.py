import pytest
from making import contents, orchard, photo, write, yolo_set
from PySide6.QtWidgets import QComboBox

from workbench.project.folder import Project


@pytest.fixture
def project(user, tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "first", 2))
    user.open(tmp_path / "p")
    return tmp_path / "p"


def test_an_import_shows_what_it_found_and_classes_can_be_mapped(user, project, tmp_path):
    def answer(dialog):
        assert "Found 1 photo and 1 box, in YOLO labels" in user.reads(dialog)
        user.pick(dialog.findChild(QComboBox), "mildew")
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


def test_labels_are_exported_into_a_new_folder(user, project, tmp_path):
    page = user.go("Photos")
    for name in ("p coco", "p coco 2"):
        with user.answering("Choose where", tmp_path):
            user.click("Export labels")
        user.wait(lambda: not page.bar.busy)
        assert (tmp_path / name / "annotations" / "instances_train.json").exists()
