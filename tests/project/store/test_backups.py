import os
import shutil

import pytest
from sqlalchemy import select
from support.factories import contents, orchard, write, yolo_set

from workbench.domain.recipe import Recipe
from workbench.project.dataset import snapshots
from workbench.project.labels import boxes
from workbench.project.store import backups
from workbench.project.store.folder import DamagedProject, Project
from workbench.project.store.undo import History
from workbench.project.train import runs
from workbench_db import tables


@pytest.fixture
def folder(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 4))
    return tmp_path / "p"


def spoil_the_middle(database):
    content = database.read_bytes()
    database.write_bytes(content[:20_480] + b"\xff" * 40_960 + content[61_440:])


@pytest.mark.parametrize("spoil", [os.remove, lambda file: write(file, b""), spoil_the_middle])
def test_a_damaged_database_gives_way_to_its_backup_and_is_kept(folder, spoil):
    before = contents(folder)
    assert "is sound" in orchard("restore", folder, status=2)["error"]
    write(folder / "runs" / "7" / "best.safetensors", "of a run that the backup does not know")
    spoil(folder / "project.db")
    assert "orchard restore" in orchard("check", folder, status=2)["error"]
    orchard("restore", folder)
    assert contents(folder) == before
    assert len(list(folder.glob("backups/damaged*"))) == (spoil is not os.remove)
    with Project(folder) as project:
        snapshot = snapshots.freeze(project, snapshots.split_and_read(project))
        assert runs.create(project, Recipe("x"), snapshot_id=snapshot) == 8


def test_a_few_days_are_kept_and_damage_never_pushes_one_out(folder):
    (today,) = folder.glob("backups/*")
    for day in range(1, 9):
        for hour in (10, 11):
            write(today.with_name(f"2020-01-0{day}-{hour}0000-routine.db"), today.read_bytes())
    today.unlink()
    with Project(folder) as project:
        project.set_setting("changed", True)
        backups.back_up_if_changed(project)
        kept = sorted(path.name for path in project.backups.iterdir())
        assert [name[:13] for name in kept[:-1]] == [f"2020-01-0{day}-11" for day in (5, 6, 7, 8)]
        spoil_the_middle(project.database)
        os.utime(project.database, (2**32, 2**32))
        with pytest.raises(DamagedProject):
            backups.back_up_if_changed(project)
        assert sorted(path.name for path in project.backups.iterdir()) == kept


def relabelled(folder, width):
    """Label files alone, for the photos of the `folder` fixture."""
    write(folder / "classes.txt", "esca")
    for n in range(4):
        write(folder / f"IMG_{n}.txt", f"0 0.5 0.5 {width} 0.2")
    return folder


def new_run(project):
    snapshot = snapshots.freeze(project, snapshots.split_and_read(project))
    run = runs.create(project, Recipe("x"), snapshot_id=snapshot)
    with project.writing() as db:
        db.execute(tables.detections.insert().values(run_id=run, photo_id=1, boxes=b""))
    return run


def test_replaced_labels_come_back_from_the_reports_backup_and_so_does_the_restore(
    folder, tmp_path
):
    with Project(folder) as project:
        boxes.add(History(project), 1, [boxes.Box((1, 1, 9, 9), 1)])
    drawn = contents(folder)
    report = orchard("import", folder, relabelled(tmp_path / "new", 0.2), "--replace-labels")
    replaced = contents(folder)
    assert report["changed"] == 4
    assert report["backup"] in report["notes"][-1]
    assert report["backup"] in orchard("restore", folder, status=2)["error"]
    assert "no backup" in orchard("restore", folder, "../project.db", status=2)["error"]
    listed = {each["name"]: each for each in orchard("restore", folder, "--list")["backups"]}
    assert [listed[report["backup"]][key] for key in ("photos", "done", "boxes")] == [4, 4, 5]
    assert contents(folder) == replaced != drawn
    previous = orchard("restore", folder, report["backup"])["previous"]
    assert contents(folder) == drawn
    orchard("restore", folder, previous)
    assert contents(folder) == replaced


def test_only_imports_that_change_labels_keep_a_backup_and_only_the_last_few(
    folder, tmp_path, monkeypatch
):
    monkeypatch.setattr(backups, "MAX_KEPT", 2)
    made = [
        orchard("import", folder, relabelled(tmp_path / "new", width), "--replace-labels")["backup"]
        for width in (0.1, 0.2, 0.3, 0.3)
    ]
    assert made[3] is None
    assert [each.name for each in backups.files(folder, backups.BEFORE_IMPORT)] == made[2:0:-1]


def test_a_restore_leaves_later_runs_a_training_and_another_window_at_work(folder, tmp_path):
    before = contents(folder)
    with Project(folder) as project:
        backup = project.back_up(backups.BEFORE_IMPORT)
        orchard("import", folder, yolo_set(tmp_path / "more", 2, ["esca"], first=4))
        later, run = contents(folder), new_run(project)
        with runs.marked_as_training(project, run):
            orchard("restore", folder, backup.name)
            assert runs.get(project, run).state == "training"
        assert contents(folder) == before
        assert len(snapshots.load(project, runs.get(project, run).snapshot_id).snapshot.photos) == 6
        with project.reading() as db:
            assert db.exec_driver_sql("PRAGMA foreign_key_check").all() == []
    orchard("import", folder, tmp_path / "more")
    assert contents(folder) == later


def test_after_damage_the_detections_of_weights_that_changed_since_are_dropped(folder):
    with Project(folder) as project:
        unchanged, resumed = new_run(project), new_run(project)
        os.utime(write(project.run_folder(unchanged) / "best.safetensors", "old"), (0, 0))
        project.back_up("routine")
        write(project.run_folder(resumed) / "best.safetensors", "newer")
    spoil_the_middle(folder / "project.db")
    orchard("restore", folder)
    with Project(folder) as project, project.reading() as db:
        assert db.scalars(select(tables.detections.c.run_id)).all() == [unchanged]


def test_a_backup_whose_ids_mean_other_photos_is_restored_whole(folder, tmp_path):
    (first,) = backups.files(folder)
    older = shutil.copy(first, first.with_name("2020-01-01-100000-routine.db"))
    orchard("import", folder, yolo_set(tmp_path / "east", 1, first=10))
    east, backup = contents(folder), backups.newest(folder)
    backup = backup.rename(backup.with_name("2020-01-02-100000-routine.db"))
    (folder / "project.db").unlink()
    orchard("restore", folder, older)
    orchard("import", folder, yolo_set(tmp_path / "west", 2, first=20))
    orchard("restore", folder, backup)
    assert contents(folder) == east
