import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageEnhance, ImageFilter, ImageOps
from support.factories import contents, details, orchard, write, yolo_set
from support.leaves import leaf, write_labelled

from workbench.api import discovery
from workbench.dataset import balance, health
from workbench.project.checks.health import check
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench_db import tables


def flawed_set(source):
    write(source / "classes.txt", "black rot\nblak rot\nesca")
    images = {f"good {n}": leaf(n) for n in range(30)} | {
        "copy": ImageOps.mirror(leaf(0)),
        "quarrel": ImageOps.mirror(leaf(1)),
        "soft": leaf(40).filter(ImageFilter.GaussianBlur(3)),
        "night": ImageEnhance.Brightness(leaf(41)).enhance(0.15),
    }
    for name, image in images.items():
        write_labelled(source / f"{name}.jpg", image)
    write(source / "quarrel.txt", "2 .5 .5 .5 .5")
    write(source / "good 2.txt", "0 .5 .5 .5 .5\n0 .501 .5 .5 .5")
    write(source / "good 3.txt", "0 .5 .5 .5 .5\n0 .1 .1 .005 .005")
    write(source / "good 4.txt", "1 .5 .5 .5 .5")
    return source


@pytest.fixture
def flawed(tmp_path):
    """Every photo trains, so every remedy applies."""
    orchard("import", tmp_path / "p", flawed_set(tmp_path / "in"))
    move_to(tmp_path / "p", "train")
    return tmp_path / "p"


def move_to(folder, split, *conditions):
    with Project(folder) as project, project.writing() as db:
        db.execute(tables.photos.update().where(*conditions).values(split=split))


def test_each_flaw_is_found_with_its_photos(flawed):
    found = {each["kind"]: set(each["photos"]) for each in orchard("check", flawed)["findings"]}
    assert found.pop("too-few-to-train") == {"quarrel.jpg"}
    found.pop("too-few-to-score", None)
    assert found == {
        "conflicting-duplicates": {"good 1.jpg", "quarrel.jpg"},
        "duplicates": {"good 0.jpg", "copy.jpg"},
        "similar-class-names": {"good 4.jpg"},
        "doubled-boxes": {"good 2.jpg"},
        "small-boxes": {"good 3.jpg"},
        "no-healthy-examples": set(),
        "blurred": {"soft.jpg"},
        "badly-exposed": {"night.jpg"},
    }


@pytest.mark.parametrize("installed", [(), ("gfcd-yoloxs",)])
def test_the_check_needs_no_particular_detector(flawed, monkeypatch, installed):
    loaded = discovery.detectors().loaded
    for name in set(loaded) - set(installed):
        monkeypatch.delitem(loaded, name)
    assert "small-boxes" in {each["kind"] for each in orchard("check", flawed)["findings"]}


@pytest.mark.parametrize(
    ("kind", "lacking"), [("healthy", False), ("organ", False), ("lesion", True)]
)
def test_a_photo_of_organs_without_lesions_is_a_healthy_example(tmp_path, kind, lacking):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 2))
    orchard("classes", tmp_path / "p", "--set", f"rot={kind}:leaf")
    kinds = {each["kind"] for each in orchard("check", tmp_path / "p")["findings"]}
    assert ("no-healthy-examples" in kinds) == lacking


def test_each_remedy_clears_its_finding_and_can_be_undone(flawed):
    before = contents(flawed)
    with Project(flawed) as project:
        history = History(project)
        for finding in filter(lambda each: each.apply_fix, check(project)):
            finding.apply_fix(history)
        assert not [finding for finding in check(project) if finding.apply_fix]
        while history.undo():
            pass
    assert contents(flawed) == before


@pytest.mark.parametrize("split", ["val", "test"])
def test_no_remedy_makes_scored_photos_easier_even_if_it_was_worked_out_before(flawed, split):
    before = contents(flawed)
    with Project(flawed) as project:
        stale = [each for each in check(project) if each.kind != "similar-class-names"]
        move_to(flawed, split)
        fresh = [
            each for each in check(project) if each.kind in {f.kind for f in stale if f.apply_fix}
        ]
        assert [(each.remedy, each.can_act) for each in fresh] == [("Keep them", False)] * 6
        for finding in filter(lambda each: each.apply_fix, stale):
            finding.apply_fix(History(project))
    assert contents(flawed) == before


def test_of_two_copies_the_test_photo_is_kept_though_the_other_is_larger(tmp_path):
    write_labelled(tmp_path / "in" / "train" / "large.jpg", leaf(0))
    write_labelled(tmp_path / "in" / "test" / "small.jpg", leaf(0).resize((240, 180)))
    orchard("import", tmp_path / "p", tmp_path / "in")
    with Project(tmp_path / "p") as project:
        next(each for each in check(project) if each.kind == "duplicates").apply_fix(
            History(project)
        )
    assert list(details(tmp_path / "p")) == ["test/small.jpg"]


MIDDLE, CORNER = "0 .5 .5 .1 .1\n", "0 .02 .02 .03 .03\n"


@pytest.mark.parametrize(
    ("change", "labels", "conflict"),
    [
        (lambda each: each.rotate(12), MIDDLE, False),
        (lambda each: each.rotate(12), "", True),
        (lambda each: each.rotate(12), "1 .5 .5 .1 .1", True),
        (lambda each: each.rotate(12), MIDDLE + "0 .7 .5 .1 .1\n0 .3 .5 .1 .1", True),
        (lambda each: each.crop((40, 30, 280, 210)), MIDDLE, False),
        (lambda each: ImageOps.mirror(each.crop((40, 30, 320, 240))), MIDDLE, False),
        (lambda each: each.crop((0, 0, 260, 200)), MIDDLE, True),
        (ImageOps.mirror, MIDDLE, True),
    ],
)
def test_copies_conflict_only_over_what_both_show(tmp_path, change, labels, conflict):
    write(write_labelled(tmp_path / "in" / "a.jpg", leaf(0)).with_suffix(".txt"), MIDDLE + CORNER)
    write(write_labelled(tmp_path / "in" / "b.jpg", change(leaf(0))).with_suffix(".txt"), labels)
    orchard("import", tmp_path / "p", tmp_path / "in")
    kinds = {each["kind"] for each in orchard("check", tmp_path / "p")["findings"]}
    assert kinds & {"conflicting-duplicates", "duplicates"} == {
        "conflicting-duplicates" if conflict else "duplicates"
    }


@pytest.mark.parametrize(
    ("names", "alike"),
    [
        (("gray mold", "grey mold"), True),
        (("black_rot", "Black rot"), True),
        (("leaf", "leafs"), True),
        (("anthracnose", "antrachnose"), True),
        (("stage 1", "stage 2"), False),
        (("grape healthy", "apple healthy"), False),
        (("ripe", "unripe"), False),
        (("black rot", "black spot"), False),
        (("apple scab", "apple rust"), False),
        (("downy mildew", "powdery mildew"), False),
    ],
)
def test_misspelt_class_names(names, alike):
    assert bool(health.similar_names(names)) == alike


@given(st.integers(0, 999))
def test_balancing_evens_the_classes_and_keeps_the_epoch_and_the_healthy_share(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(2, (200, 3)) * (rng.random((200, 3)) < (0.8, 0.3, 0.05))
    weights = balance.sampling_weights(counts)
    before, after = counts.sum(axis=0), weights @ counts
    assert weights.sum() == pytest.approx(200)
    assert (weights[~counts.any(axis=1)] == 1).all()
    assert after.max() / after.min() < 0.75 * before.max() / before.min()
