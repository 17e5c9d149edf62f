import os

import pytest
from making import contents, orchard, write, yolo_set

from workbench.domain.recipe import Recipe
from workbench.project import backups, runs, snapshots
from workbench.project.folder import DamagedProject, Project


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
        snapshot = snapshots.freeze(project, snapshots.current(project))
        assert runs.create(project, Recipe("x"), snapshot_id=snapshot, title="", start={}) == 8


def test_a_few_days_are_kept_and_damage_never_pushes_one_out(folder):
    (today,) = folder.glob("backups/*")
    for day in range(1, 9):
        for hour in (10, 11):
            write(today.with_name(f"2020-01-0{day}-{hour}0000-routine.db"), today.read_bytes())
    today.unlink()
    with Project(folder) as project:
        project.set_setting("changed", True)
        backups.keep(project)
        kept = sorted(path.name for path in project.backups.iterdir())
        assert [name[:13] for name in kept[:-1]] == [f"2020-01-0{day}-11" for day in (5, 6, 7, 8)]
        spoil_the_middle(project.database)
        os.utime(project.database, (2**32, 2**32))
        with pytest.raises(DamagedProject):
            backups.keep(project)
        assert sorted(path.name for path in project.backups.iterdir()) == kept
