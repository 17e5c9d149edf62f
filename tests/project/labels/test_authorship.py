import getpass
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from support.factories import orchard, yolo_set

from workbench.domain.classes import ClassKind, ClassRole
from workbench.project.labels import boxes, classes
from workbench.project.store.folder import Project
from workbench.project.store.undo import History


@pytest.fixture
def project(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 2))
    with Project(tmp_path / "p", author="Inés") as opened:
        yield opened


def records(project):
    every = [*boxes.on_photo(project, 1), *boxes.on_photo(project, 2), *classes.listed(project)]
    return {each.uid: each for each in every}


def test_every_edit_signs_what_it_changes_and_undo_restores_that(project):
    before, history = records(project), History(project)
    assert [each.author for each in before.values()] == [getpass.getuser()] * 4
    (box,), (rot, _) = boxes.on_photo(project, 1), classes.listed(project)
    for edit, keeps_uid in (
        (lambda: boxes.move(history, 1, {1: (1, 1, 9, 9)}), True),
        (lambda: boxes.reshape(history, box.moved_to((1, 1, 9, 9))), True),
        (lambda: boxes.reclassify(history, [1], 2), True),
        (lambda: boxes.mark_unsure(history, [1], True), True),
        (lambda: classes.merge(history, 1, 2), True),
        (lambda: classes.change(history, replace(rot, name="black rot")), True),
        (lambda: classes.set_roles(history, {1: ClassRole(ClassKind.LESION, "leaf")}), True),
        (lambda: boxes.add(history, 1, [box]), False),
        (lambda: classes.add(history, ["esca"], look_again=False), False),
    ):
        began = datetime.now(UTC)
        edit()
        after = records(project)
        (changed,) = [each for uid, each in after.items() if each != before.get(uid)]
        assert (changed.author, changed.uid in before) == ("Inés", keeps_uid)
        assert began <= changed.edited_at <= datetime.now(UTC)
        history.undo()
        assert records(project) == before
        history.redo()
        assert records(project) == after
        history.undo()


def test_an_edit_that_changes_nothing_signs_nothing(project):
    before, history = records(project), History(project)
    boxes.move(history, 1, {1: boxes.on_photo(project, 1)[0].corners})
    boxes.reclassify(history, [1], 1)
    classes.set_roles(history, {1: ClassRole()})
    assert (records(project), history.done) == (before, [])


def test_undo_beside_anothers_edit_of_the_same_box_keeps_it_and_is_a_new_edit(project):
    mine, (before,) = History(project), boxes.on_photo(project, 1)
    boxes.move(mine, 1, {1: (1, 1, 9, 9)})
    with Project(project.folder, author="Wei") as other:
        boxes.reclassify(History(other), [1], 2)
    (hers,) = boxes.on_photo(project, 1)
    mine.undo()
    (box,) = boxes.on_photo(project, 1)
    assert (box.corners, box.class_id, box.author) == (before.corners, 2, "Inés")
    assert box.edited_at >= hers.edited_at
