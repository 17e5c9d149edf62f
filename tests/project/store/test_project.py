import shutil
import sqlite3
import threading
from contextlib import closing, suppress

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.factories import contents, details, orchard, photo, write, yolo_set
from support.kill_trials import kill_and_check

from workbench.domain.errors import UserError
from workbench.domain.photo import Status
from workbench.imaging.decode import decode
from workbench.project.dataset import snapshots
from workbench.project.labels import boxes, classes, photos
from workbench.project.labels.boxes import Box
from workbench.project.store.folder import DamagedProject, Project
from workbench.project.store.undo import History, UndoConflict
from workbench_db import schema, tables


@pytest.fixture
def project(tmp_path):
    orchard("import", tmp_path / "p 100% é#?", yolo_set(tmp_path / "in", 4))
    with Project(tmp_path / "p 100% é#?") as opened:
        yield opened


def test_the_migrations_build_todays_tables(project):
    with project.reading() as db:
        assert compare_metadata(MigrationContext.configure(db), tables.metadata) == []


def test_a_project_from_a_newer_version_is_refused_untouched(project):
    with closing(sqlite3.connect(project.database)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    before = project.database.read_bytes(), sorted(project.folder.iterdir())
    assert "newer" in orchard("import", project.folder, project.photos, status=2)["error"]
    assert (project.database.read_bytes(), sorted(project.folder.iterdir())) == before


def test_a_backup_precedes_a_migration_and_a_rebuilt_table_keeps_its_children(
    project, tmp_path, monkeypatch
):
    before, last = contents(project.folder), schema.revisions()[-1]
    monkeypatch.setattr(schema, "MIGRATIONS", shutil.copytree(schema.MIGRATIONS, tmp_path / "m"))
    write(
        schema.MIGRATIONS / "versions" / "9000_rebuild.py",
        f"from alembic import op\nrevision, down_revision = '9000', '{last}'\n"
        "def upgrade():\n    with op.batch_alter_table('photos', recreate='always'): pass\n",
    )
    assert contents(project.folder) == before
    (backup,) = project.backups.glob("*upgrade*")
    with closing(sqlite3.connect(backup)) as db:
        assert db.execute("SELECT version_num FROM alembic_version").fetchall() == [(last,)]
        assert db.execute("SELECT count(*) FROM boxes").fetchall() == [(4,)]
    boxes.delete(History(project), [1])
    orchard("restore", project.folder, backup.name)
    assert contents(project.folder) == before


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_a_damaged_database_is_named_and_never_replaced(tmp_path, content):
    write(tmp_path / "project.db", content)
    with pytest.raises(DamagedProject):
        Project.open_or_create(tmp_path)
    assert (tmp_path / "project.db").read_bytes() == content


def test_a_moved_project_opens_whole_without_the_card_or_the_cache(project, tmp_path):
    before = contents(project.folder)
    project.close()
    shutil.rmtree(tmp_path / "in")
    shutil.rmtree(project.cache)
    moved = project.folder.rename(tmp_path / "果园")
    assert contents(moved) == before
    assert decode(details(moved)["IMG_0.jpg"].path).shape == (100, 200, 3)


def test_a_full_disk_is_reported_and_nothing_looks_saved(project):
    history, before = History(project), contents(project.folder)
    with project.reading() as db:
        db.exec_driver_sql("PRAGMA max_page_count = 1")
    with pytest.raises(UserError, match="disk is full"):
        boxes.add(history, 1, [Box((1, 1, 9, 9), 1)] * 500)
    assert contents(project.folder) == before
    assert history.undo() is None


def test_two_windows_and_an_import_write_at_once_and_nothing_is_lost(project, tmp_path):
    def draw():
        with Project(project.folder) as own:
            for n in range(25):
                boxes.add(History(own), 1, [Box((n, n, 90, 90), 1)])

    threads = [threading.Thread(target=draw) for _ in range(2)]
    for thread in threads:
        thread.start()
    orchard("import", project.folder, yolo_set(tmp_path / "more", 20, first=100))
    for thread in threads:
        thread.join()
    found = contents(project.folder)
    assert (len(found), len(found["IMG_0.jpg"][1])) == (24, 51)


def test_undo_never_overwrites_what_another_window_did_since(project):
    mine, hers = History(project), History(project)
    boxes.move(mine, 1, {1: (1, 1, 9, 9)})
    boxes.move(hers, 1, {1: (2, 2, 8, 8)})
    with pytest.raises(UndoConflict):
        mine.undo()
    assert contents(project.folder)["IMG_0.jpg"][1] == [("rot", 2, 2, 8, 8)]


def stored_classes(project):
    with project.reading() as db:
        return db.exec_driver_sql("SELECT class_id FROM boxes ORDER BY id").scalars().all()


def test_an_edit_follows_a_merge_that_another_window_made(project):
    mine, hers = History(project), History(project)
    (third,) = classes.add(hers, ["esca"], look_again=False)
    boxes.delete(mine, [1])
    classes.merge(hers, 1, 2)
    mine.undo()
    boxes.reclassify(mine, [2], 1)
    boxes.add(mine, 1, [Box((1, 1, 9, 9), 1)])
    boxes.add(mine, 1, [Box((2, 2, 9, 9), third)])
    classes.merge(mine, third, 1)
    classes.merge(mine, 2, 1)
    assert stored_classes(project) == [2] * 6
    assert [each.id for each in classes.listed(project)] == [2]


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(*(st.integers(0, most) for most in (1, 6, 2, 2))), max_size=12))
def test_no_box_holds_a_class_that_is_gone_whatever_two_windows_do(project, steps):
    windows = History(project), History(project)
    names = [f"class {len(stored_classes(project))} {n}" for n in range(3)]
    known = classes.add(windows[0], names, look_again=False)
    ids = boxes.add(windows[0], 1, [Box((1, 1, 9, 9), each) for each in known])
    for window, action, a, b in steps:
        change, *arguments = [
            (boxes.add, 1, [Box((1, 1, 9, 9), known[a])]),
            (boxes.reclassify, [ids[a]], known[b]),
            (boxes.delete, [ids[a]]),
            (classes.merge, known[a], known[b]),
            (classes.delete, known[a]),
            (History.undo,),
            (History.redo,),
        ][action]
        with suppress(UserError):
            change(windows[window], *arguments)
        assert set(stored_classes(project)) <= {each.id for each in classes.listed(project)}


@pytest.mark.parametrize(
    ("removed", "expected"),
    [({1: 2}, [2, 2, 2, 2]), ({1: None}, [1, 2, 1, 2]), ({1: 2, 2: 1}, [1, 1, 1, 1])],
)
def test_stored_boxes_of_a_class_that_is_gone_are_repaired_on_opening(project, removed, expected):
    with closing(sqlite3.connect(project.database)) as db, db:
        for class_id, into in removed.items():
            db.execute(
                "UPDATE classes SET removed = 1, merged_into = ? WHERE id = ?", (into, class_id)
            )
    Project(project.folder).close()
    assert stored_classes(project) == expected
    assert {each.id for each in classes.listed(project)} == set(expected)


def test_a_snapshot_outlives_any_edit(project):
    def frozen():
        loaded = snapshots.load(project, snapshot).snapshot
        return loaded.classes, [(p.path.exists(), p.split, p.boxes) for p in loaded.photos]

    snapshot, history = (
        snapshots.freeze(project, snapshots.split_and_read(project)),
        History(project),
    )
    before = frozen()
    assert snapshots.freeze(project, snapshots.split_and_read(project)) == snapshot
    classes.merge(history, 1, 2)
    boxes.move(history, 1, {1: (1, 1, 9, 9)})
    photos.remove(history, [2])
    assert frozen() == before
    assert snapshots.freeze(project, snapshots.split_and_read(project)) != snapshot


NUMBER = st.integers(1, 4)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 9), NUMBER, NUMBER), max_size=8))
def test_any_edits_can_be_undone_and_redone_and_make_no_photo_healthy(project, steps):
    def state():
        return contents(project.folder), classes.listed(project)

    history, states = History(project), [state()]
    for action, a, b in steps:
        live = [each.id for each in classes.listed(project)]
        first, second = live[a % len(live)], live[b % len(live)]
        [
            lambda: boxes.add(history, a, [Box((b, b, 50, 50), first)]),
            lambda: boxes.move(history, a, {a: (b, b, 60, 60)}),
            lambda: boxes.delete(history, [a, b]),
            lambda: boxes.reclassify(history, [a, b], first),
            lambda: boxes.mark_unsure(history, [a], True),
            lambda: classes.add(history, [f"new {a}"], look_again=b > 2),
            lambda: first != second and classes.merge(history, first, second),
            lambda: len(live) > 1 and classes.delete(history, first),
            lambda: photos.remove(history, [a]),
            lambda: photos.set_status(history, [a, b], Status.IN_PROGRESS),
        ][action]()
        if len(history.done) == len(states):
            states.append(state())
        assert ("done", []) not in states[-1][0].values()
    for travel, expected in (
        (History.undo, states[-2::-1]),
        (History.redo, states[1:]),
        (History.undo, states[-2::-1]),
    ):
        for each in expected:
            travel(history)
            assert state() == each


def test_a_folder_that_holds_other_things_does_not_become_a_project(tmp_path):
    photo(tmp_path / "card" / "a.jpg")
    assert "in use" in orchard("import", tmp_path / "card", tmp_path / "card", status=2)["error"]
    assert [path.name for path in (tmp_path / "card").iterdir()] == ["a.jpg"]


@pytest.mark.parametrize("seed", range(3))
def test_a_kill_while_editing_and_importing_loses_nothing(tmp_path, seed):
    arrived = kill_and_check(tmp_path, seed)
    rest = orchard("import", tmp_path / f"project {seed}", tmp_path / "source")
    assert arrived + rest["photos"] == 199
