import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox
from support.factories import contents, details, orchard, write, yolo_set

from workbench.dataset.loader import load_batches
from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.photo import Split
from workbench.domain.recipe import Recipe
from workbench.project.dataset import snapshots
from workbench.project.labels import boxes
from workbench.project.train import augmentation_settings


@pytest.fixture
def page(user, tmp_path):
    source = yolo_set(tmp_path / "in" / "train", 20, ["rot"])
    write(source / "classes.txt", "rot\nesca")
    write(source / "IMG_0.txt", "1 .5 .5 .5 .5\n1 .5 .5 .5 .5")
    orchard("import", tmp_path / "p", source.parent)
    user.open(tmp_path / "p")
    page = user.go("dataset")
    user.wait(lambda: "20 photos train" in user.visible_text())
    return page


def test_a_missing_split_is_offered_and_splitting_again_can_be_undone(user, page, tmp_path):
    def answer(dialog):
        user.pick(dialog.findChild(QComboBox), "80 / 0 / 20")
        user.click("Split", dialog)

    user.click("Add a validation part")
    user.wait(lambda: "17 photos train, 3 choose" in user.visible_text())
    before = details(tmp_path / "p")
    with user.answering(answer):
        user.click("Split differently")
    user.wait(lambda: "16 photos train, 0 choose the best weights, and 4" in user.visible_text())
    user.press("Ctrl+Z")
    assert details(tmp_path / "p") == before


def test_a_finding_opens_its_photos_and_its_remedy_works(user, page, tmp_path):
    user.click("Health")
    user.wait(lambda: "boxed twice" in user.visible_text())
    user.click("Show the photos")
    assert len(user.workspace.shown) == 1
    user.go("dataset")
    user.wait(lambda: not page.bar.busy and not page.health.bar.busy)
    user.wait(lambda: "boxed twice" in user.visible_text())
    user.click("Delete the doubles")
    assert len(contents(tmp_path / "p")["train/IMG_0.jpg"][1]) == 1


def test_the_sliders_and_the_switch_decide_what_training_draws(user, page):
    def rare_draws():
        snapshot = snapshots.split_and_read(user.workspace.project).snapshot
        recipe = augmentation_settings.apply_to_recipe(
            user.workspace.project, snapshot, Recipe("", size=64, batch=20)
        )
        batches = load_batches(snapshot.split(Split.TRAIN), recipe, PhotoCache(64), steps=10)
        return recipe, sum(sample.photo == 1 for batch in batches for sample in batch)

    user.click("Balancing")
    if not page.balance.switch.isChecked():
        user.click(page.balance.switch)
    assert rare_draws()[1] > 15
    user.click(page.balance.switch)
    assert rare_draws()[1] == 10

    user.click("Augmentation")
    view = page.augmentation
    user.wait(lambda: len(view.sheet.images) == 12)
    for change in (
        lambda: user.qtbot.keyClick(view.sliders["rotation"], Qt.Key.Key_End),
        lambda: user.click("Shuffle"),
    ):
        before = view.sheet.images
        change()
        user.wait(lambda: view.sheet.images != before)
    user.go("train")
    assert rare_draws()[0].augmentation.rotation == 45


def test_the_augmented_set_is_written_out_and_its_test_photos_are_untouched(user, page, tmp_path):
    user.click("Add a test part")
    user.wait(lambda: "17 photos train" in user.visible_text())
    user.click("Augmentation")
    with user.answering("Choose where", tmp_path):
        user.click("Write out")
    user.wait(lambda: not page.augmentation.bar.busy)
    images = tmp_path / "p augmented" / "images"
    assert len(list((images / "train").iterdir())) == 4 * 17
    tests = list((images / "test").iterdir())
    assert [path.read_bytes() for path in tests] == [
        (tmp_path / "in" / "train" / path.name).read_bytes() for path in tests
    ]
    assert orchard("import", tmp_path / "again", images.parent)["photos"] == 4 * 17 + 3


def test_snapshots_are_listed_with_what_changed_since(user, page):
    project = user.workspace.project
    snapshots.freeze(project, snapshots.split_and_read(project))
    user.workspace.edit(boxes.delete, [1, 3])
    user.wait(lambda: not page.bar.busy)
    user.click("Snapshots")
    user.wait(lambda: not page.snapshots.bar.busy)
    assert [page.snapshots.table.item(0, n).text() for n in range(1, 6)] == [
        "20",
        "0",
        "0",
        "21",
        "2",
    ]
    user.qtbot.wait(20)
    user.click("Removed or reopened: 1 photo")
    assert user.workspace.shown == [2]


def test_the_page_says_which_blocks_are_held_out_and_they_can_be_given_up(user, tmp_path):
    def by_lot(dialog):
        user.pick(dialog.findChildren(QComboBox)[1], "Drawn by lot")
        user.click("Split", dialog)

    for n in range(4):
        yolo_set(tmp_path / "in" / f"row {n}", 6, first=6 * n)
    orchard("import", tmp_path / "p", tmp_path / "in")
    (held,) = {each.block for each in details(tmp_path / "p").values() if each.split == "test"}
    user.open(tmp_path / "p")
    user.go("dataset")
    user.wait(lambda: f"Whole blocks are held out for the test: {held}." in user.visible_text())
    with user.answering(by_lot):
        user.click("Split differently")
    user.wait(lambda: "not chosen by block or date" in user.visible_text())
    with user.answering("Split"):
        user.click("Split differently")
    user.wait(lambda: "Whole blocks are held out" in user.visible_text())
