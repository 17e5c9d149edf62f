"""Files that have gone, and disks that are full or read-only."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from sqlalchemy import event
from sqlalchemy.engine import Engine
from support.factories import contents, details, orchard, photo, write

from workbench.project.store.folder import Project

pytestmark = pytest.mark.slow


@pytest.fixture
def read_only():
    """As root ignores a file's permissions, SQLite itself is told to refuse every write."""

    def refuse(connection, _):
        connection.execute("PRAGMA query_only = ON")

    event.listen(Engine, "connect", refuse)
    yield
    event.remove(Engine, "connect", refuse)


def test_a_read_only_project_is_scored_but_takes_nothing_in(trained, tmp_path, read_only):
    before = contents(trained)
    assert orchard("evaluate", trained, 1)["photos"] == 2
    assert orchard("export-labels", trained, tmp_path / "out", "--format", "csv")["photos"] == 14
    new = photo(tmp_path / "new.jpg", 99)
    assert "read-only" in orchard("import", trained, new, status=2)["error"]
    assert contents(trained) == before


def test_a_pack_that_fills_the_disk_leaves_no_trace(trained, tmp_path, monkeypatch):
    def full(source, target):
        Path(target).write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device", str(target))

    monkeypatch.setattr(shutil, "copyfile", full)
    options = "--detector", "gfcd-yoloxs", "--as-published"
    failed = orchard("pack", trained, tmp_path / "pack", *options, status=2)
    assert failed["error"] == "The disk is full; free some space and try again."
    assert not (tmp_path / "pack").exists()
    assert len(orchard("runs", trained)["runs"]) == 1


def test_a_lost_photo_is_named_as_the_user_knows_it_and_can_be_brought_back(trained, tmp_path):
    before = contents(trained)
    lost = next(each for each in details(trained).values() if each.split == "train")
    lost.path.rename(tmp_path / lost.name)
    assert lost.name in orchard("train", trained, status=2)["error"]
    orchard("import", trained, tmp_path / lost.name)
    assert lost.path.is_file()
    assert contents(trained) == before


def test_a_run_without_its_weights_says_so(trained, tmp_path):
    (trained / "runs" / "1" / "best.safetensors").unlink()
    assert "weights" in orchard("evaluate", trained, 1, status=2)["error"]
    assert "weights" in orchard("export", trained, 1, tmp_path / "m.onnx", status=2)["error"]


def test_what_a_kill_left_half_written_is_swept_up_but_not_what_is_being_written(trained):
    old, fresh = (write(trained / "runs" / "1" / f".{name}.part.pt", "half") for name in "ab")
    os.utime(old, (0, 0))
    with Project(trained) as project:
        project.remove_stale_scratch()
    assert (old.exists(), fresh.exists()) == (False, True)
