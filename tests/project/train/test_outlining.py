from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from support.factories import contents, orchard, photo, write, write_spotted_photos
from support.spotted_leaves import spotted_leaf

from workbench.domain.outline import Outline
from workbench.imaging.polygons import union_area
from workbench.jobs.supervisor import Supervisor
from workbench.project.labels import boxes, outlines, photos
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench.project.train import outlining, runs
from workbench.project.train.planning import Request

KINDS = "--set", "leaf=organ:leaf", "--set", "rust=lesion:leaf", "--set", "scab=lesion:leaf"
TRIANGLE = Outline.of([[(50, 25), (150, 25), (100, 75)]])


def test_training_photos_are_chosen_to_cover_the_lesions_and_some_healthy_leaves(tmp_path):
    write(tmp_path / "in" / "classes.txt", "leaf\nrust\nscab")
    shown = {"train": ["rust"] * 12 + ["scab"] * 3 + ["healthy"] * 6, "test": ["scab"] * 2}
    lesion_rows = {"rust": "1 .5 .5 .1 .1", "scab": "2 .5 .5 .1 .1", "healthy": ""}
    for part, names in shown.items():
        for n, name in enumerate(names):
            file = photo(tmp_path / "in" / part / f"{name} {n}.jpg", n + 50 * (part == "test"))
            write(file.with_suffix(".txt"), f"0 .5 .5 .9 .9\n{lesion_rows[name]}")
    orchard("import", tmp_path / "p", tmp_path / "in")
    assert "no class is one" in orchard("outline", tmp_path / "p", status=2)["error"]
    orchard("classes", tmp_path / "p", *KINDS)
    with Project(tmp_path / "p") as project:
        chosen = outlining.choose_training_photos(project, 12)
        names = [each.name.split()[0] for each in photos.details(project, chosen[:8]).values()]
        assert Counter(names) == {"train/rust": 4, "train/scab": 3, "train/healthy": 1}
        assert len(chosen) == 12
        for each in chosen:
            outlined = [replace(box, outline=TRIANGLE) for box in boxes.on_photo(project, each)]
            outlines.store_proposals(project, outlined)
        assert outlining.choose_training_photos(project, 12) == []
        assert len(outlining.choose_training_photos(project, 14)) == 2
        outlines.accept(History(project), boxes.on_photo(project, chosen[0]))
        assert len(outlining.choose_training_photos(project, 17)) == 2


def test_a_project_without_organs_and_lesions_starts_no_worker(tmp_path):
    orchard("import", tmp_path / "p", photo(tmp_path / "a.jpg"))
    with Project(tmp_path / "p") as project:
        assert outlining.outline_for_training(project, Request(), Supervisor()) == ()


@pytest.mark.slow
def test_the_command_outlines_some_photos_and_names_a_lost_one(tmp_path, sam_weights):
    spots = write_spotted_photos(tmp_path / "in", 3)
    rows = [f"vine {n}.png,rust,{x},{y},{x + 45},{y + 41}" for n, (x, y, *_) in enumerate(spots)]
    write(tmp_path / "in" / "boxes.csv", "\n".join(["photo,class,x1,y1,x2,y2", *rows]))
    orchard("import", tmp_path / "p", tmp_path / "in")
    orchard("classes", tmp_path / "p", "--set", "rust=lesion:leaf")
    before = contents(tmp_path / "p")
    with Project(tmp_path / "p") as project:
        photos.details(project, [2])[2].path.unlink()
        report = orchard("outline", project.folder)
        assert (report["outlines"], report["photos"], report["remaining"]) == (2, 2, 1)
        assert report["problems"] == ["vine 1.png cannot be read; import it again."]
        (box,) = boxes.on_photo(project, 1)
    assert box.outline.proposed
    assert union_area(box.outline) == pytest.approx(np.pi * 22.5 * 20.5, rel=0.05)
    assert contents(tmp_path / "p") == before


@pytest.fixture
def boxed_leaves(tmp_path):
    (tmp_path / "in").mkdir()
    rows = [
        f"{leaf.path.name},{('leaf', 'rust')[index]},{','.join(map(str, corners))}"
        for leaf in (spotted_leaf(tmp_path / "in", number) for number in range(2))
        for index, corners in zip(leaf.boxes.classes, leaf.boxes.xyxy, strict=True)
    ]
    write(tmp_path / "in" / "boxes.csv", "\n".join(["photo,class,x1,y1,x2,y2", *rows]))
    orchard("import", tmp_path / "p", tmp_path / "in")
    orchard("classes", tmp_path / "p", *KINDS[:4])
    return tmp_path / "p"


@pytest.mark.slow
def test_the_one_click_learns_severity_from_boxes_alone(boxed_leaves, start_weights, sam_weights):
    orchard("train", boxed_leaves, "--epochs", 1, "--size", 128)
    with Project(boxed_leaves) as project:
        recipe = runs.get(project, 1).recipe
        assert outlines.photos_with_proposals(project)
    assert (recipe.organs, recipe.lesions) == ((0,), (1,))


def test_without_sam_a_training_goes_on_and_says_why(boxed_leaves, tmp_path, monkeypatch):
    for name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE"):
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", str(tmp_path / name))
    with Project(boxed_leaves) as project:
        notes = outlining.outline_for_training(project, Request(), Supervisor())
        assert [note.id for note in notes] == ["outlines_not_proposed", "weights_not_downloaded"]
        other = Request(detectors=("gfcd-yoloxs",))
        assert outlining.outline_for_training(project, other, Supervisor()) == ()
