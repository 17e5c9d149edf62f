from datetime import datetime, timedelta
from pathlib import PurePosixPath

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support.factories import contents, details, orchard, photo, write
from support.leaves import leaf, splits, write_labelled

from workbench.dataset import related
from workbench.dataset.neighbours import Link, Neighbours
from workbench.dataset.split import DEFAULT_SHARES, Pool
from workbench.dataset.stretches import fold_units, split_related
from workbench.domain.photo import Split
from workbench.project.dataset import relations
from workbench.project.store.folder import Project
from workbench_db import tables

WIDTH = 320


def walk(folder, step=50, leaves=6):
    """Views of one row, each named by where it begins."""
    row = Image.fromarray(np.hstack([leaf(seed) for seed in range(leaves)]))
    for x in range(0, row.width - WIDTH, step):
        write_labelled(folder / f"at{x:04}.jpg", row.crop((x, 0, x + WIDTH, 240)))
    return folder


def most_shared(found, first, second):
    """The true overlap of the closest two photos of these splits."""
    a, b = (
        [int(PurePosixPath(name).stem[2:]) for name, split in found.items() if split == each]
        for each in (first, second)
    )
    return max(1 - np.abs(np.subtract.outer(a, b)).min() / WIDTH, 0)


def assert_splits_apart(found):
    for pair in (("train", "test"), ("train", "val"), ("val", "test")):
        assert most_shared(found, *pair) < 0.25, pair


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    root = tmp_path_factory.mktemp("walk")
    orchard("import", root / "p", walk(root / "in"))
    return root / "p"


def test_a_walk_is_cut_into_stretches_that_share_no_view(walked):
    found = splits(walked)
    assert_splits_apart(found)
    counts = [list(found.values()).count(split) for split in Split]
    assert counts[0] >= 12
    assert counts[1:] == [5, 5]


def test_views_that_share_only_half_are_kept_apart_too(tmp_path):
    orchard("import", tmp_path / "p", walk(tmp_path / "in", step=160, leaves=11))
    assert_splits_apart(splits(tmp_path / "p"))


@pytest.mark.parametrize("format", ["coco", "yolo", "voc", "labelme", "csv"])
def test_left_out_photos_are_exported_with_their_labels_but_not_for_training(
    walked, tmp_path, format
):
    before, out = splits(walked), tmp_path / "out"
    report = orchard("export-labels", walked, out, "--format", format)
    assert report["left_out"] == list(before.values()).count(None) > 0
    orchard("import", tmp_path / "again", out)
    stated = {d.file_name: d.split for d in details(tmp_path / "again").values()}
    with Project(tmp_path / "again") as project, project.reading() as db:
        imported = db.scalars(tables.photos.select().where(tables.photos.c.split_imported)).all()
    assert len(imported) == len(before) - report["left_out"]
    assert all(stated[name] == split for name, split in before.items() if split)
    assert_splits_apart(splits(tmp_path / "again"))
    assert sorted(contents(tmp_path / "again").values()) == sorted(contents(walked).values())
    if format == "yolo":
        training = out / yaml.safe_load((out / "data.yaml").read_text("utf-8"))["train"]
        assert {before[path.name] for path in training.rglob("*.jpg")} == {"train"}
        assert {before[path.name] for path in (out / "images" / "left-out").iterdir()} == {None}


def test_an_older_split_stays_and_its_overlapping_photos_stop_training(tmp_path):
    orchard("import", tmp_path / "p", walk(tmp_path / "in", step=160, leaves=7))
    with Project(tmp_path / "p") as project, project.writing() as db:
        db.execute(tables.links.delete())  # Views that share only half were not linked.
        db.execute(tables.settings.delete())
        db.execute(tables.photos.update().values(split="train"))
        db.execute(tables.photos.update().where(tables.photos.c.id == 6).values(split="test"))
    found = list(splits(tmp_path / "p").values())
    assert found == ["train"] * 4 + [None, "test", None] + ["train"] * 5
    with Project(tmp_path / "p") as project, project.reading() as db:
        assert relations.related_to(db, [6]) == {5, 6, 7}


def test_an_interval_camera_leaves_a_pause_between_the_splits(tmp_path):
    for n in range(60):
        taken = datetime(2026, 6, 1, 9) + timedelta(seconds=2 * n)
        photo(tmp_path / "in" / f"{n}.jpg", n, taken=f"{taken:%Y:%m:%d %H:%M:%S}")
        write(tmp_path / "in" / f"{n}.txt", "0 .5 .5 .5 .5")
    orchard("import", tmp_path / "p", tmp_path / "in")
    found = splits(tmp_path / "p")
    train, val, test = ([int(k[:-4]) for k, split in found.items() if split == s] for s in Split)
    for a, b in ((train, val), (train, test), (val, test)):
        assert np.abs(np.subtract.outer(a, b)).min() > 4
    assert len(train) >= 24


def test_a_date_without_a_time_makes_no_burst(tmp_path):
    for n in range(3):
        photo(tmp_path / "in" / f"{n}.jpg", n, taken="2026:06:01 00:00:00")
    orchard("import", tmp_path / "p", tmp_path / "in")
    with Project(tmp_path / "p") as project, project.reading() as db:
        assert relations.related_to(db, [1]) == {1}


@settings(max_examples=25, derandomize=True)
@given(
    seed=st.integers(0, 999),
    lengths=st.lists(st.integers(60, 160), min_size=1, max_size=3),
    batches=st.sampled_from([1, 6]),
    in_order=st.booleans(),
)
def test_however_walks_are_labelled_the_splits_never_meet_and_most_photos_are_used(
    seed, lengths, batches, in_order
):
    rng, count = np.random.default_rng(seed), sum(lengths)
    steps = rng.uniform(0.15, 0.5, count)
    steps[np.cumsum(lengths)[:-1]] = 9  # Another row.
    at = np.cumsum(steps)
    links = [Link(n - 1, n, 1 - steps[n]) for n in range(1, count) if steps[n] < 1]
    groups = related.groups([PurePosixPath("a.jpg")] * count, [None] * count, links)
    neighbours = Neighbours(groups, [None] * count, links)
    shown, done = rng.random((count, 3)) < 0.4, np.zeros(count, bool)
    assigned = [None] * count
    for batch in np.array_split(np.arange(count) if in_order else rng.permutation(count), batches):
        done[batch] = True
        pool = Pool(shown, np.ones(count, bool), done, assigned, neighbours)
        assigned = split_related(pool, done, DEFAULT_SHARES, seed)
        assert all(old in (None, new) for old, new in zip(pool.splits, assigned, strict=True))
        val, test = (
            np.flatnonzero(np.array(assigned) == split) for split in (Split.VAL, Split.TEST)
        )
        train = sorted(set(np.flatnonzero(done)) - neighbours.related([*val, *test]))
        assert len(train) >= 0.25 * done.sum()
    for a, b in ((train, val), (train, test), (val, test)):
        assert np.abs(np.subtract.outer(at[a], at[b])).min() > 0.8
    assert len(train) + len(val) + len(test) >= 0.75 * count
    assert 0.07 * count <= len(test) <= 0.25 * count


def test_cross_validation_keeps_stretches_and_groups_together():
    groups = [*range(60), 0]
    neighbours = Neighbours(groups, [None] * 61, [Link(n, n + 1, 0.8) for n in range(59)])
    units = fold_units(neighbours, set(range(61)))
    assert units[60] == units[0]
    assert 5 <= sum(units[n] != units[n + 1] for n in range(59)) <= 6
