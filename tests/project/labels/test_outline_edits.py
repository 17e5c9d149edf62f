from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from support.factories import orchard, yolo_set

from workbench.domain.outline import Outline
from workbench.domain.photo import Status
from workbench.project.assist import suggestions
from workbench.project.dataset import snapshot_history, snapshots
from workbench.project.dataset.snapshot_history import PhotoChange
from workbench.project.labels import boxes, classes, photos
from workbench.project.labels.boxes import Box
from workbench.project.store.folder import Project
from workbench.project.store.undo import History

SHAPES = [
    None,
    [[(0, 0), (1, 0.25), (0.5, 1)]],
    [[(0, 0), (0.25, 0), (0.125, 0.5)], [(0.5, 0.5), (1, 0.5), (1, 1), (0.625, 0.875)]],
]
"""Outlines in fractions of their box, which no edit may change."""
ACTIONS = (
    "add",
    "accept",
    "paste",
    "move",
    "reclassify",
    "unsure",
    "delete",
    "merge",
    "undo",
    "redo",
)


@pytest.fixture
def project(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 2))
    with Project(tmp_path / "p") as opened:
        yield opened


def outline_in(corners, shape):
    origin, size = np.array(corners[:2]), np.subtract(corners[2:], corners[:2])
    return shape and Outline.of(origin + size * np.array(polygon) for polygon in shape)


def assert_shapes(corners, outlines, shapes):
    for box, outline, shape in zip(corners, outlines, shapes, strict=True):
        assert (outline is None) == (shape is None)
        if shape:
            expected = outline_in(box, shape).polygons
            for polygon, wanted in zip(outline.polygons, expected, strict=True):
                assert polygon == pytest.approx(wanted)


CORNERS = st.tuples(st.floats(0, 90), st.floats(0, 40), st.floats(91, 200), st.floats(41, 100))


@settings(
    max_examples=12, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(0, 5), CORNERS), max_size=12))
@example([(action, 1, (n, 2 * n, 100 + n, 90 - n)) for n, action in enumerate(ACTIONS)])
def test_outlines_survive_any_edits_undo_redo_and_a_snapshot(project, steps):
    history, first = History(project), (10, 10, 50, 30)
    boxes.delete(history, [box.id for box in boxes.on_photo(project, 1)])
    start = [Box(first, 1, outline=outline_in(first, shape)) for shape in SHAPES]
    shape_of = dict(zip(boxes.add(history, 1, start), SHAPES, strict=True))
    history = History(project)
    original = boxes.on_photo(project, 1)

    for action, number, corners in steps:
        present, shape = boxes.on_photo(project, 1), SHAPES[number % 3]
        box = present[number % len(present)]
        new = Box(corners, 1, photo=1, outline=outline_in(corners, shape))
        match action:
            case "add":
                shape_of[boxes.add(history, 1, [new])[0]] = shape
            case "accept":
                offered = replace(new, model="run", confidence=0.9)
                shape_of[suggestions.accept(history, [offered])[0]] = shape
            case "paste":
                shape_of[boxes.add(history, 1, [box.moved_to(corners)])[0]] = shape_of[box.id]
            case "move":
                boxes.move(history, 1, {box.id: corners})
            case "reclassify":
                boxes.reclassify(history, [box.id], 1 + number % 2)
            case "unsure":
                boxes.mark_unsure(history, [box.id], not box.ignore)
            case "delete" if len(present) > 1:
                boxes.delete(history, [box.id])
            case "merge":
                classes.merge(history, 2, 1)
            case "undo":
                history.undo()
            case "redo":
                history.redo()
        present = boxes.on_photo(project, 1)
        shapes = [shape_of[box.id] for box in present]
        assert_shapes([box.corners for box in present], [box.outline for box in present], shapes)

    present = boxes.on_photo(project, 1)
    photos.set_status(history, [1], Status.DONE)
    snapshot = snapshots.freeze(project, snapshots.split_and_read(project))
    while history.undo():
        pass
    assert boxes.on_photo(project, 1) == original
    frozen = snapshots.load(project, snapshot).snapshot.photos[0].boxes
    assert frozen.each_outline == tuple(box.outline for box in present)


def test_an_outline_alone_makes_another_snapshot_and_comes_back_from_a_backup(project):
    history, corners = History(project), (10, 10, 50, 30)
    frozen = []
    for shape in SHAPES:
        ids = boxes.add(history, 1, [Box(corners, 1, outline=outline_in(corners, shape))])
        frozen.append(snapshots.freeze(project, snapshots.split_and_read(project)))
        before, backup = boxes.on_photo(project, 1), project.back_up("routine")
        boxes.delete(history, ids)
    assert [each.boxes for each in snapshot_history.listed(project)] == [3, 3, 3]
    assert snapshot_history.difference(project, *frozen[1:]).photos == {PhotoChange.RELABELLED: [1]}
    orchard("restore", project.folder, backup.name)
    assert boxes.on_photo(project, 1) == before
