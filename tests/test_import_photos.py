import shutil

from making import contents, details, orchard, photo, write, yolo_set

from workbench.project import boxes, classes, photos
from workbench.project.changes import History
from workbench.project.folder import Project
from workbench.project.importing import plan, sources, store


def test_awkward_names_arrive_and_clutter_is_ignored_quietly(tmp_path):
    names = ["east/IMG_0001.jpg", "west/IMG_0001.jpg", "葡萄 é/100% #1.JPG"]
    for seed, name in enumerate(names):
        photo(tmp_path / "in" / name, seed)
    for name in ("._IMG_1.jpg", "__MACOSX/east/IMG_0001.jpg", "Thumbs.db"):
        write(tmp_path / "in" / name, b"junk")
    for source in (tmp_path / "in", shutil.make_archive(tmp_path / "in", "zip", tmp_path / "in")):
        shutil.rmtree(tmp_path / "p", ignore_errors=True)
        assert orchard("import", tmp_path / "p", source)["problems"] == []
        assert contents(tmp_path / "p") == dict.fromkeys(names, ("unlabelled", []))


def test_photos_are_copied_unchanged(tmp_path):
    source = photo(tmp_path / "a.jpg", orientation=6)
    orchard("import", tmp_path / "p", source)
    found = details(tmp_path / "p")["a.jpg"]
    assert found.path.read_bytes() == source.read_bytes()
    assert (found.width, found.height) == (100, 200)


def test_damaged_and_empty_files_are_named_and_the_rest_arrive(tmp_path):
    whole = photo(tmp_path / "in" / "good.jpg").read_bytes()
    write(tmp_path / "in" / "cut.jpg", whole[: len(whole) // 2])
    write(tmp_path / "in" / "empty.jpg", b"")
    report = orchard("import", tmp_path / "p", tmp_path / "in")
    assert [problem.split()[0] for problem in report["problems"]] == ["cut.jpg", "empty.jpg"]
    assert list(contents(tmp_path / "p")) == ["good.jpg"]


def test_a_second_import_keeps_edits_and_brings_back_what_was_removed_or_lost(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 3))
    with Project(tmp_path / "p") as project:
        boxes.move(History(project), 1, {1: (1, 1, 9, 9)})
        before = contents(tmp_path / "p")
        photos.remove(History(project), [2])
    lost = details(tmp_path / "p")["IMG_2.jpg"].path
    lost.unlink()
    report = orchard("import", tmp_path / "p", tmp_path / "in")
    assert (report["photos"], report["already_there"], report["boxes"]) == (1, 2, 0)
    assert "IMG_0.jpg already has other labels" in report["problems"][0]
    assert contents(tmp_path / "p") == before
    assert lost.exists()
    orchard("import", tmp_path / "p", tmp_path / "in", "--replace-labels")
    assert contents(tmp_path / "p")["IMG_0.jpg"][1] == [("rot", 50, 25, 150, 75)]


def test_a_project_inside_the_folder_does_not_import_itself(tmp_path):
    photo(tmp_path / "a.jpg")
    orchard("import", tmp_path / "p", tmp_path)
    assert orchard("import", tmp_path / "p", tmp_path)["already_there"] == 1
    assert list(contents(tmp_path / "p")) == ["a.jpg"]


def test_one_chosen_photo_brings_its_labels_and_no_others(tmp_path):
    report = orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 3) / "IMG_1.jpg")
    assert report["problems"] == []
    assert contents(tmp_path / "p") == {"IMG_1.jpg": ("done", [("mildew", 50, 25, 150, 75)])}


def test_a_class_that_is_merged_during_an_import_takes_its_later_boxes_along(tmp_path):
    source = yolo_set(tmp_path / "in", 6, ["rott", "esca", "rot"])
    with (
        Project.create(tmp_path / "p") as project,
        sources.gathered([source]) as found,
    ):
        store.store(
            project,
            plan.make(project, found),
            arrived=lambda: classes.merge(History(project), 1, 3),
        )
    assert [boxes[0][0] for _, boxes in contents(tmp_path / "p").values()] == [
        "rot",
        "esca",
        "rot",
    ] * 2
