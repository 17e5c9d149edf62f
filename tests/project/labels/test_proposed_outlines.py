"""A proposal is nobody's edit, and nobody's truth until it is accepted."""

import json
from dataclasses import replace

import pytest
from support.factories import contents, orchard, write, yolo_set

from workbench.domain import codec
from workbench.domain.outline import Outline
from workbench.project.dataset import snapshots
from workbench.project.labels import boxes, outlines
from workbench.project.labels.boxes import Box
from workbench.project.store.folder import Project
from workbench.project.store.undo import History

TRIANGLE = Outline.of([[(50, 25), (150, 25), (100, 75)]])
PROPOSED = replace(TRIANGLE, proposed=True)


@pytest.fixture
def project(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 2))
    with Project(tmp_path / "p") as opened:
        yield opened


def propose(project, listed=None):
    listed = listed or boxes.on_photo(project, 1)
    return outlines.store_proposals(project, [replace(box, outline=TRIANGLE) for box in listed])


def shown(project):
    return [box.outline for box in boxes.on_photo(project, 1)]


def test_an_outline_stays_proposed_whatever_is_done_to_it():
    moved = PROPOSED.scaled(2, 2).following((0, 0, 1, 1), (1, 1, 2, 2)).clipped((0, 0, 200, 99))
    assert codec.unpack(codec.pack(moved), Outline).proposed
    assert PROPOSED != TRIANGLE


def test_a_proposal_changes_nothing_else_and_makes_another_snapshot(project):
    (before,), statuses = boxes.on_photo(project, 1), contents(project.folder)
    frozen = [snapshots.freeze(project, snapshots.split_and_read(project))]
    assert propose(project) == 1
    assert boxes.on_photo(project, 1) == [replace(before, outline=PROPOSED)]
    assert (contents(project.folder), outlines.photos_with_proposals(project)) == (statuses, {1})
    frozen.append(snapshots.freeze(project, snapshots.split_and_read(project)))
    outlines.accept(History(project), boxes.on_photo(project, 1))
    frozen.append(snapshots.freeze(project, snapshots.split_and_read(project)))
    loaded = [snapshots.load(project, each).snapshot.photos[0].boxes for each in frozen]
    assert [each.outlines for each in loaded] == [None, (PROPOSED,), (TRIANGLE,)]


def test_a_late_proposal_never_lands_on_an_edit(project):
    history, (asked,) = History(project), boxes.on_photo(project, 1)
    own = TRIANGLE.scaled(0.9, 0.9)
    for edit in (
        lambda: boxes.move(history, 1, {asked.id: (0, 0, 9, 9)}),
        lambda: boxes.reshape(history, replace(asked, outline=own)),
        lambda: boxes.delete(history, [asked.id]),
    ):
        edit()
        edited = boxes.on_photo(project, 1)
        assert (propose(project, [asked]), boxes.on_photo(project, 1)) == (0, edited)
        history.undo()


def test_undo_and_redo_pass_over_proposals(project):
    history, original = History(project), boxes.on_photo(project, 1)
    (new,) = boxes.add(history, 1, [Box(TRIANGLE.bounds, 1)])
    propose(project, boxes.with_ids(project, [new]))
    boxes.move(history, 1, {new: (40, 20, 160, 80)})
    assert shown(project) == [None, None]
    propose(project, boxes.with_ids(project, [new]))
    outlines.accept(history, boxes.on_photo(project, 1))
    last = boxes.on_photo(project, 1)
    assert shown(project) == [None, TRIANGLE]
    for _ in range(2):
        history.undo()
        assert shown(project) == [None, PROPOSED]
    history.undo()
    assert boxes.on_photo(project, 1) == original
    while history.redo():
        pass
    assert boxes.on_photo(project, 1) == last


def test_only_what_she_was_shown_is_accepted(project):
    before = boxes.on_photo(project, 1)
    propose(project)
    outlines.accept(History(project), before)
    assert shown(project) == [PROPOSED]


def test_an_export_leaves_proposals_out_and_an_import_replaces_them(project, tmp_path):
    propose(project)
    report = orchard("export-labels", project.folder, tmp_path / "out", "--format", "coco")
    documents = [json.loads(file.read_text()) for file in (tmp_path / "out").rglob("*.json")]
    annotations = [each for document in documents for each in document["annotations"]]
    assert (report["proposals"], len(annotations)) == (1, 2)
    assert not any(each.get("segmentation") for each in annotations)
    write(tmp_path / "in" / "IMG_0.txt", "0 0.25 0.25 0.75 0.25 0.5 0.75\n")
    orchard("import", project.folder, tmp_path / "in")
    assert shown(project) == [TRIANGLE]
