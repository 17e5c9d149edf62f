import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import contents, orchard, write
from PIL import ImageEnhance, ImageFilter, ImageOps
from test_related import labelled, leaf

from workbench.dataset import balance, health
from workbench.project.changes import History
from workbench.project.folder import Project
from workbench.project.health import check


@pytest.fixture
def ailing(tmp_path):
    source = tmp_path / "in"
    write(source / "classes.txt", "black rot\nblak rot\nesca")
    pictures = {f"good {n}": leaf(n) for n in range(30)} | {
        "copy": ImageOps.mirror(leaf(0)),
        "quarrel": ImageOps.mirror(leaf(1)),
        "soft": leaf(40).filter(ImageFilter.GaussianBlur(3)),
        "night": ImageEnhance.Brightness(leaf(41)).enhance(0.15),
    }
    for name, picture in pictures.items():
        labelled(source / f"{name}.jpg", picture)
    write(source / "quarrel.txt", "2 .5 .5 .5 .5")
    write(source / "good 2.txt", "0 .5 .5 .5 .5\n0 .501 .5 .5 .5")
    write(source / "good 3.txt", "0 .5 .5 .5 .5\n0 .1 .1 .005 .005")
    write(source / "good 4.txt", "1 .5 .5 .5 .5")
    orchard("import", tmp_path / "p", source)
    return tmp_path / "p"


def test_each_ailment_is_found_with_its_photos(ailing):
    found = {each["kind"]: set(each["photos"]) for each in orchard("check", ailing)["findings"]}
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


def test_each_remedy_clears_its_finding_and_can_be_undone(ailing):
    before = contents(ailing)
    with Project(ailing) as project:
        history = History(project)
        for finding in filter(lambda each: each.mend, check(project)):
            finding.mend(history)
        assert not [finding for finding in check(project) if finding.mend]
        while history.undo():
            pass
    assert contents(ailing) == before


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
    assert bool(health.look_alike(names)) == alike


@given(st.integers(0, 999))
def test_balancing_evens_the_classes_and_keeps_the_epoch_and_the_healthy_share(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(2, (200, 3)) * (rng.random((200, 3)) < (0.8, 0.3, 0.05))
    weights = balance.draws(counts)
    before, after = counts.sum(axis=0), weights @ counts
    assert weights.sum() == pytest.approx(200)
    assert (weights[~counts.any(axis=1)] == 1).all()
    assert after.max() / after.min() < 0.75 * before.max() / before.min()
