import shutil

import pytest
from support.factories import contents, details, orchard, photo, write, yolo_set

from workbench.domain.errors import Cancelled
from workbench.domain.photo import Status
from workbench.project.dataset import snapshots
from workbench.project.exchange.importing import plan, sources, store
from workbench.project.labels import boxes, classes, photos
from workbench.project.store.folder import Project
from workbench.project.store.undo import Edit, History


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
        sources.open_sources([source]) as found,
    ):
        store.store(
            project,
            plan.make(project, found),
            on_batch=lambda: classes.merge(History(project), 1, 3),
        )
    assert [boxes[0][0] for _, boxes in contents(tmp_path / "p").values()] == [
        "rot",
        "esca",
        "rot",
    ] * 2


def test_blocks_come_from_the_folders_that_name_a_place(tmp_path):
    blocks = {
        "north/row 3/a.jpg": "north/row 3",
        "south 2024-06-01/DCIM/100CANON/a.jpg": "south",
        "east/JPEGImages/a.jpg": "east",
        "west/Black_Spots/a.jpg": "west",
        "west/healthy/a.jpg": "west",
        "images/train/a.jpg": "",
        "obj_train_data/a.jpg": "",
        "a.jpg": "in",
        "images/in-progress/a.jpg": "",
    }
    for seed, name in enumerate(blocks):
        photo(tmp_path / "in" / name, seed)
    photo(tmp_path / "in" / "west" / "Scorch" / "b.jpg", 20)
    with Project.create(tmp_path / "p") as project:
        classes.add(History(project), ["scorch"], look_again=False)
        orchard("import", tmp_path / "p", tmp_path / "in")
        found = details(tmp_path / "p")
        assert {name: found[name].block for name in blocks} == blocks
        assert found["west/Scorch/b.jpg"].block == "west"
        photos.set_places(History(project), [found["north/row 3/a.jpg"].id], {"block": "mine"})
    orchard("import", tmp_path / "p", tmp_path / "in")
    assert details(tmp_path / "p")["north/row 3/a.jpg"].block == "mine"


def test_a_folders_date_stands_in_for_exif_and_makes_no_burst(tmp_path):
    source = yolo_set(tmp_path / "in" / "2024-06-01", 3)
    photo(source / "own.jpg", 9, taken="2023:05:02 10:00:00")
    orchard("import", tmp_path / "p", tmp_path / "in")
    days = [f"{each.taken_at:%Y-%m-%d}" for each in details(tmp_path / "p").values()]
    assert days == ["2024-06-01"] * 3 + ["2023-05-02"]
    with Project(tmp_path / "p") as project:
        assert len({each.group for each in snapshots.split_and_read(project).snapshot.photos}) == 3


def test_photos_that_are_only_listed_are_healthy_only_if_the_user_says_so(tmp_path):
    photo(tmp_path / "in" / "a.jpg")
    listing = {"images": [{"id": 1, "file_name": "a.jpg"}], "annotations": []}
    write(tmp_path / "in" / "coco.json", listing)
    for options in ((), ("--listed-unlabelled",)):
        report = orchard("import", tmp_path / "p", tmp_path / "in", *options)
        assert contents(tmp_path / "p") == {"a.jpg": ("unlabelled", [])}
        assert report["only_listed"] == 1
        assert "--listed-healthy" in report["notes"][0]
    orchard("import", tmp_path / "p", tmp_path / "in", "--listed-healthy")
    assert orchard("import", tmp_path / "p", tmp_path / "in")["only_listed"] == 0
    assert contents(tmp_path / "p") == {"a.jpg": ("done", [])}


def test_photos_in_doubt_are_not_among_those_to_mark_done_unseen(tmp_path):
    source = yolo_set(tmp_path / "in", 3)
    write(source / "IMG_0.txt", "0 0.5 0.5 0.5 0.5\n0 0.5 oops 0.1 0.1")
    shutil.copy(source / "IMG_1.jpg", source / "twin.jpg")
    write(source / "twin.txt", "0 0.2 0.2 0.1 0.1")
    photo(source / "IMG_3.jpg", 3)
    orchard("import", tmp_path / "p", source)
    with Project(tmp_path / "p") as project:
        history = History(project)
        boxes.move(history, 1, {1: (1, 1, 9, 9)})
        boxes.add(history, 4, [boxes.Box((1, 1, 9, 9), 1)])
        classes.add(history, ["esca"], look_again=True)
        assert photos.boxed_but_not_done(project) == [4]
        assert photos.boxed_and_needing_recheck(project) == [1, 2, 3]
        history.undo()
        photos.set_status(history, [3], Status.IN_PROGRESS)
        assert photos.boxed_but_not_done(project) == [3, 4]


def test_labels_that_were_kept_on_many_photos_are_one_problem(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 4))
    write(tmp_path / "in" / "classes.txt", "mildew\nrot")
    assert len(orchard("import", tmp_path / "p", tmp_path / "in")["problems"]) == 1


def test_a_cancelled_import_has_its_step_of_undo_and_its_backup(tmp_path):
    def cancel(*_):
        raise Cancelled

    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 4))
    before, edit = contents(tmp_path / "p"), Edit("import")
    write(tmp_path / "in" / "classes.txt", "esca\nscorch")
    with Project(tmp_path / "p") as project, sources.open_sources([tmp_path / "in"]) as found:
        choices = store.Choices(replace=True, look_again=True)
        with pytest.raises(Cancelled):
            store.store(project, plan.make(project, found), choices, cancel, edit=edit)
        assert contents(tmp_path / "p")["IMG_0.jpg"][1][0][0] == "esca"
        history = History(project)
        history.insert(0, edit)
        history.undo()
        assert [each.name for each in classes.listed(project)] == ["rot", "mildew"]
        assert len(list(project.backups.glob("*before-import.db"))) == 1
    assert contents(tmp_path / "p") == before


def test_new_photos_cost_undo_nothing(tmp_path):
    source, edit = yolo_set(tmp_path / "in", 3), Edit("import")
    with Project.create(tmp_path / "p") as project, sources.open_sources([source]) as found:
        assert store.store(project, plan.make(project, found), edit=edit).backup is None
    assert edit.changes == []
