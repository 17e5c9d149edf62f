from collections import defaultdict

import pytest
from PIL import Image, ImageOps
from support.factories import details, orchard, photo, write, yolo_set

from workbench.domain.photo import Split, Status
from workbench.project.dataset import splitting
from workbench.project.labels import boxes, classes, photos
from workbench.project.labels.boxes import Box
from workbench.project.store.folder import Project
from workbench.project.store.undo import History


def splits_by(folder, key=lambda each: each.name.split("/")[0]):
    found = defaultdict(set)
    for each in details(folder).values():
        if each.status == Status.DONE:
            found[key(each)].add(each.split)
    return found


def whole(found, split):
    """Those that are on this split, none of which may be on another too."""
    names = [name for name, own in found.items() if split in own]
    assert all(found[name] == {split} for name in names)
    return names


def blocks(folder, count, size, first=0):
    for n in range(first, first + count):
        yolo_set(folder / f"row {n}", size, first=n * size)
    return folder


def test_whole_blocks_are_held_out_and_later_photos_follow_them(tmp_path):
    orchard("import", tmp_path / "p", blocks(tmp_path / "in", 7, 4))
    before = splits_by(tmp_path / "p")
    assert [len(whole(before, split)) for split in Split] == [5, 1, 1]
    for n in range(7):
        yolo_set(tmp_path / "later" / f"row {n}", 1, first=100 + n)
    orchard("import", tmp_path / "p", blocks(tmp_path / "later", 7, 4, first=7))
    after = splits_by(tmp_path / "p")
    assert after | before == after
    assert [len(whole(after, split)) for split in Split] == [10, 2, 2]


def test_without_blocks_whole_dates_are_held_out(tmp_path):
    for n in range(20):
        photo(tmp_path / "in" / f"{n}.jpg", n, taken=f"2026:06:0{1 + n % 4} 09:{n:02}:00")
        write(tmp_path / "in" / f"{n}.txt", "0 .5 .5 .5 .5")
    orchard("import", tmp_path / "p", tmp_path / "in")
    assert len(whole(splits_by(tmp_path / "p", lambda each: each.taken_at.day), "test")) == 1


@pytest.mark.parametrize("case", ["a class each", "one huge", "copies"])
def test_folders_that_would_make_a_poor_test_are_split_by_groups(tmp_path, case):
    source = tmp_path / "in"
    for n in range(36):
        folder = max(n - 33, 0) if case == "one huge" else n % 3
        path = photo(source / f"f{folder}" / f"{n}.jpg", n // 3 if case == "copies" else n)
        if case == "copies":
            ImageOps.scale(Image.open(path), 1 + folder / 10).save(path)
        write(path.with_suffix(".txt"), f"{folder if case == 'a class each' else 0} .5 .5 .5 .5")
    orchard("import", tmp_path / "p", source)
    assert splits_by(tmp_path / "p")["f0"] == set(Split)


def test_labelling_block_after_block_trains_at_once_and_tests_on_a_whole_block(tmp_path):
    for n in range(48):
        photo(tmp_path / "in" / f"row {n // 12}" / f"{n:02}.jpg", n)
    orchard("import", tmp_path / "p", tmp_path / "in")
    with Project(tmp_path / "p") as project:
        history = History(project)
        classes.add(history, ["rot"], look_again=False)
        given = {}
        for count, each in enumerate(details(tmp_path / "p").values(), 1):
            boxes.add(history, each.id, [Box((9, 9, 90, 90), 1)])
            photos.set_status(history, [each.id], Status.DONE)
            splitting.assign_splits(project)
            now = {d.id: d.split for d in photos.details(project, range(1, 49)).values() if d.split}
            assert now | given == now
            given = now
            if count == 10:
                assert splits_by(tmp_path / "p") == {"row 0": {"train", "val"}}
    assert whole(splits_by(tmp_path / "p"), "test") == ["row 1"]


def test_a_split_that_was_drawn_at_random_stays_until_the_user_splits_again(tmp_path):
    orchard("import", tmp_path / "p", blocks(tmp_path / "in", 4, 6))
    with Project(tmp_path / "p") as project:
        splitting.split_again(History(project), splitting.Scheme(by_lot=True))
        project.set_setting("split", {"shares": [0.7, 0.15, 0.15], "seed": 0, "hold_out": None})
    before = {name: each.split for name, each in details(tmp_path / "p").items()}
    assert {"test"} not in splits_by(tmp_path / "p").values()
    orchard("import", tmp_path / "p", blocks(tmp_path / "later", 2, 6, first=4))
    assert all(details(tmp_path / "p")[name].split == split for name, split in before.items())
    with Project(tmp_path / "p") as project:
        splitting.split_again(History(project), splitting.Scheme())
    assert len(whole(splits_by(tmp_path / "p"), "test")) == 1
