from datetime import datetime, timedelta
from pathlib import PurePosixPath

import numpy as np
import pytest
from PIL import Image, ImageOps
from support.altered_copies import CHANGES
from support.factories import details, orchard, yolo_set
from support.leaves import leaf, splits, write_labelled

from workbench.dataset import duplicates, related
from workbench.dataset.neighbours import Link
from workbench.imaging.fingerprints import fingerprint
from workbench.project.dataset import snapshots, splitting
from workbench.project.labels import photos
from workbench.project.store.folder import Project
from workbench.project.store.undo import History


def grouped(images):
    found = duplicates.links([fingerprint(each) for each in images], np.ones(len(images), bool))
    return related.groups([PurePosixPath("a.jpg")] * len(images), [None] * len(images), found)


@pytest.mark.parametrize("change", CHANGES)
def test_altered_copies_join_their_originals_and_similar_leaves_stay_apart(change):
    leaves, rng = [leaf(seed) for seed in range(12)], np.random.default_rng(0)
    assert grouped(leaves + [CHANGES[change](each, rng) for each in leaves]) == [*range(12)] * 2


def test_a_shared_watermark_or_a_blank_photo_joins_nothing():
    leaves = [leaf(seed) for seed in range(6)]
    for each in leaves:
        each.paste(leaf(99).resize((320, 90)), (0, 150))
    assert grouped([*leaves, Image.new("RGB", (1, 1)), Image.new("RGB", (900, 2))]) == [*range(8)]


def test_a_slow_walk_is_not_one_set_of_copies():
    steps = [Link(n, n + 1, 0.97) for n in range(59)]
    assert np.bincount(list(related.copy_sets(steps).values())).max() == 4


@pytest.mark.parametrize(
    ("names", "count"),
    [
        (["train/a_jpg.rf." + "1" * 32, "valid/a_jpg.rf." + "2" * 32], 1),
        (["leaf", "leaf_aug3", "leaf_flipLR", "leaf - Copy (2)", "aug_leaf", "leaf_rot90_blur"], 1),
        (["DSC_1047_17kv10r4k_14", "DSC_1047_17kv10r4k_7", "DSC_1047_17kv39r2k_0"], 2),
        (["row3_tile_0_1", "row3_tile_0_2", "row3_r1_c4", "row3_0_640_640_1280"], 1),
        (
            [
                "IMG_0001",
                "IMG_0002",
                "leaf_001",
                "leaf_002",
                "leaf (1)",
                "leaf (2)",
                "b3_1",
                "b3_2",
            ],
            8,
        ),
        (["IMG_20260601_101500", "IMG_20260601_101900", "IMG_2026_06_01", "IMG_2026_06_02"], 4),
        (["black_rot_1", "black_rot_2", "vine1_rot_1", "vine1_rot_2", "tile_1", "tile_2"], 6),
        (["2024_06_12_10_15_30", "2024_06_12_10_19_01", "b7_2024_06_12_101_100"], 3),
        (["east/IMG_0001", "west/IMG_0001", "west/IMG_0001_flip"], 2),
    ],
)
def test_names_of_tiles_and_variants_group_and_numbers_do_not(names, count):
    paths = [PurePosixPath(f"{name}.jpg") for name in names]
    assert len(set(related.groups(paths, [None] * len(paths), []))) == count


@pytest.mark.parametrize(
    ("seconds", "largest"),
    [([0, 0, 1, 2, 4, 30], 5), (range(0, 600, 2), 5), (range(0, 600, 5), 1), ([0] * 300, 1)],
    ids=["burst", "brisk walk", "walk", "stuck clock"],
)
def test_bursts_group_by_time(seconds, largest):
    taken = [datetime(2026, 6, 1) + timedelta(seconds=each) for each in seconds]
    assert (
        np.bincount(related.groups([PurePosixPath("a.jpg")] * len(taken), taken, [])).max()
        == largest
    )


def test_later_copies_follow_their_originals_and_no_photo_moves(tmp_path):
    for seed in range(20):
        write_labelled(tmp_path / "first" / f"a{seed}.jpg", leaf(seed))
        write_labelled(tmp_path / "later" / f"b{seed}.jpg", ImageOps.mirror(leaf(seed)))
    orchard("import", tmp_path / "p", tmp_path / "first")
    before = splits(tmp_path / "p")
    orchard("import", tmp_path / "p", tmp_path / "later")
    assert splits(tmp_path / "p") == before | {
        f"b{name[1:]}": split for name, split in before.items()
    }
    assert sorted(before.values()) == ["test"] * 3 + ["train"] * 14 + ["val"] * 3


def test_an_imported_split_is_kept_but_its_leaks_and_bridges_never_train(tmp_path):
    source = yolo_set(tmp_path / "in" / "train", 10).parent
    write_labelled(source / "train" / "leak.jpg", leaf(0).rotate(90, expand=True))
    write_labelled(source / "test" / "original.jpg", leaf(0))
    pair = Image.fromarray(np.hstack([leaf(1), leaf(2)]))
    write_labelled(source / "train" / "left.jpg", leaf(1))
    write_labelled(source / "test" / "right.jpg", leaf(2))
    orchard("import", tmp_path / "p", source)
    orchard("import", tmp_path / "p", write_labelled(tmp_path / "new" / "both.jpg", pair))
    found = splits(tmp_path / "p")
    assert [found[name] for name in ("train/leak.jpg", "test/original.jpg", "both.jpg")] == [
        None,
        "test",
        "test",
    ]
    assert "val" not in found.values()
    assert details(tmp_path / "p")["train/leak.jpg"].split == "train"


def test_a_held_out_block_is_the_whole_test_split_also_as_it_grows(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 20))
    with Project(tmp_path / "p") as project:
        history = History(project)
        photos.set_places(history, [1, 2], {"block": "east"})
        splitting.split_again(history, splitting.Scheme(hold_out=("block", "east")))
        photos.set_places(history, [3], {"block": "east"})
    found = splits(tmp_path / "p")
    assert [name for name, split in found.items() if split == "test"] == [
        f"IMG_{n}.jpg" for n in range(3)
    ]


def test_photos_that_trained_when_few_are_never_assigned_to_the_test(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 6))
    with Project(tmp_path / "p") as project:
        snapshots.freeze(project, snapshots.split_and_read(project))
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "more", 6, first=6))
    assert {splits(tmp_path / "p")[f"IMG_{n}.jpg"] for n in range(6)} == {"train"}
