"""Projects that were stored before boxes had outlines and classes had kinds."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from support.factories import contents, orchard
from support.paths import STORED

from workbench.project.dataset import snapshot_history, snapshots
from workbench.project.labels import boxes, classes
from workbench.project.store import folder as folder_module
from workbench.project.store.folder import Project
from workbench_db import engine, tables


def stored(target, *statements, name="0002-unfinished"):
    shutil.copytree(STORED / name / "project", target)
    with closing(sqlite3.connect(target / "project.db")) as db, db:
        for statement in statements:
            db.execute(statement)
    return target


def authorship(folder):
    with Project(folder) as project, project.reading() as db:
        assert compare_metadata(MigrationContext.configure(db), tables.metadata) == []
        return [*boxes.read(db, tables.boxes.c.id > 0), *classes.read(db)]


def test_two_copies_agree_on_uids_but_for_a_box_that_differs(tmp_path):
    mine = authorship(stored(tmp_path / "mine"))
    hers = authorship(stored(tmp_path / "hers", "UPDATE boxes SET x1 = x1 + 1 WHERE id = 1"))
    assert mine[1:] == hers[1:]
    assert len({each.uid for each in mine + hers}) == len(mine) + 1
    assert {(each.author, each.edited_at) for each in mine} == {("", None)}


def test_only_a_class_that_was_marked_healthy_is_so_also_in_snapshots(tmp_path):
    folder = stored(
        tmp_path / "p",
        "UPDATE classes SET healthy = 1 WHERE id = 1",
        "UPDATE classes SET name = 'healthy' WHERE id = 2",
        "UPDATE snapshots SET classes = json_set(classes, '$[2].healthy', json('true'))",
        name="0002",
    )
    kinds = [each["kind"] for each in orchard("classes", folder)["classes"]]
    assert kinds == ["healthy", "object", "object"]
    with Project(folder) as project:
        assert snapshots.load(project, 1).healthy == (False, False, True)


def test_a_stored_snapshot_is_counted_and_found_again_by_its_content(tmp_path):
    with Project(stored(tmp_path / "p")) as project:
        first, *_ = snapshot_history.listed(project)
        loaded = snapshots.load(project, first.id)
        assert first.boxes == sum(len(photo.boxes) for photo in loaded.snapshot.photos) > 0
        assert snapshots.freeze(project, loaded) == first.id


def test_a_kind_changes_no_score(tmp_path):
    folder = stored(tmp_path / "p", name="0002")
    before = orchard("evaluate", folder, 2)["map50"], orchard("runs", folder)
    orchard("classes", folder, "--set", "black rot=lesion:leaf", "--set", "downy mildew=healthy")
    assert (orchard("evaluate", folder, 2)["map50"], orchard("runs", folder)) == before
    with Project(folder) as project:
        assert len(snapshot_history.difference(project, 1, None).classes) == 2


@pytest.fixture
def read_only(tmp_path, monkeypatch):
    """As root ignores a file's permissions, SQLite is told to open this one read-only."""
    folder = stored(tmp_path / "p").resolve()

    def connect(file, *, read_only=False):
        return engine.connect(file, read_only=read_only or file.parent == folder)

    monkeypatch.setattr(folder_module, "connect", connect)
    return folder


def test_an_older_project_on_a_read_only_disk_opens_and_stays_as_it_is(read_only):
    expected = json.loads((STORED / "0002-unfinished" / "expected.json").read_bytes())
    before = (read_only / "project.db").read_bytes(), sorted(read_only.rglob("*"))
    assert json.loads(json.dumps(contents(read_only))) == expected["photos"]
    setting = f"{expected['classes'][0][0]}=lesion"
    assert "read-only" in orchard("classes", read_only, "--set", setting, status=2)["error"]
    assert ((read_only / "project.db").read_bytes(), sorted(read_only.rglob("*"))) == before
