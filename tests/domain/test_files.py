"""Files that arrive whole or not at all, and the files that a walk leaves out."""

import os
import subprocess
import sys
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.factories import contents, orchard, write, yolo_set

from workbench.domain.errors import UserError, error_message
from workbench.domain.files import file_name, replacing
from workbench.domain.staging import recover, staged
from workbench.imaging.files import walk, without_program_output

BEFORE = {"hers.txt": "hers", "a.csv": "old", "marked/1.jpg": "old", "marked/2.jpg": "stale"}
NEW = {"a.csv": "new", "b.csv": "new", "marked/1.jpg": "new", "more/3.jpg": "new"}


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text()
        for path in folder.rglob("*")
        if path.is_file()
    }


def fill(folder, files):
    for name, text in files.items():
        write(folder / name, text)
    return folder


@pytest.fixture
def refusing(monkeypatch):
    """Renames fail as they do under a virus scanner, wherever the given rule says so."""

    def refuse(rule):
        def replace(source, target, real=os.replace):
            if rule(Path(source), Path(target)):
                raise PermissionError(13, "Access is denied", str(source), None, str(target))
            real(source, target)

        monkeypatch.setattr(os, "replace", replace)
        monkeypatch.setattr("workbench.domain.files._RETRY_SECONDS", (0, 0, 0))

    return refuse


def test_an_import_outlasts_a_scanner_that_holds_every_new_file(tmp_path, refusing):
    source, tries = yolo_set(tmp_path / "in", 3), []
    refusing(lambda source, _: tries.append(source) or tries.count(source) <= 2)
    assert orchard("import", tmp_path / "p", source)["problems"] == []
    assert len(contents(tmp_path / "p")) == 3


def test_a_file_that_stays_locked_is_named_and_kept(tmp_path, refusing):
    target = write(tmp_path / "survey.csv", "old")
    refusing(lambda *_: True)
    with pytest.raises(OSError) as raised, replacing(target) as scratch:
        scratch.write_text("new")
    assert error_message(raised.value).startswith(f"{target} is read-only, locked or in use")
    assert files_in(tmp_path) == {"survey.csv": "old"}


def test_staged_files_join_the_folder_and_the_obsolete_ones_go(tmp_path):
    with staged(fill(tmp_path, BEFORE), obsolete=["marked/2.jpg"]) as new:
        fill(new, NEW)
    assert files_in(tmp_path) == NEW | {"hers.txt": "hers"}
    assert {path.name for path in tmp_path.iterdir() if path.is_dir()} == {"marked", "more"}


@pytest.mark.parametrize("locked", ["a.csv", "b.csv", "marked/1.jpg", "marked/2.jpg", "more"])
def test_one_locked_file_leaves_the_whole_folder_as_it_was(tmp_path, refusing, locked):
    refusing(lambda source, target: tmp_path / locked in (source, target))
    with pytest.raises(OSError), staged(fill(tmp_path, BEFORE), obsolete=["marked/2.jpg"]) as new:
        fill(new, NEW)
    assert files_in(tmp_path) == BEFORE


def test_a_stop_leaves_no_new_folder(tmp_path):
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "a" / "b") as new:
        fill(new, NEW)
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


_DIES = """
import os, sys
from pathlib import Path
from workbench.domain.staging import staged
left, real = iter(range(int(sys.argv[2]))), os.replace
os.replace = lambda *paths: os._exit(9) if next(left, None) is None else real(*paths)
with staged(Path(sys.argv[1]), obsolete=["marked/2.jpg"]) as new:
    for name in ("a.csv", "b.csv"):
        (new / name).write_text("new")
"""


@pytest.mark.parametrize("renames", range(5))
def test_a_kill_at_any_move_is_taken_back(tmp_path, renames):
    command = [sys.executable, "-c", _DIES, fill(tmp_path, BEFORE), str(renames)]
    assert subprocess.run(command, check=False).returncode == 9
    recover(tmp_path)
    assert files_in(tmp_path) == BEFORE


def test_two_jobs_do_not_write_to_one_folder(tmp_path):
    with staged(tmp_path) as new:
        fill(new, NEW)
        with pytest.raises(UserError, match="Another job"):
            recover(tmp_path)
    assert files_in(tmp_path) == NEW


@given(st.text() | st.sampled_from(["CON", "aux.jpg", "a. .", "..", "葡" * 300 + ".jpg", "E:\\"]))
def test_any_text_gives_a_name_that_windows_takes(text):
    name = file_name(text)
    assert PureWindowsPath(name).parts == (name,)
    assert name[-1] not in ". " and len(name.encode()) < 255
    assert name.split(".")[0].upper() not in ("CON", "AUX")
    assert name.endswith(".jpg") == text.strip().endswith(".jpg")


PHOTOS = ["labels.jpg", "marked/a.jpg", "runs/east/a.jpg", "set/train/images/a.jpg", "yolo/b.jpg"]
OUTPUT = [
    "found/marked/a.jpg",
    "set/runs/detect/predict/a.jpg",
    "set/runs/detect/train/args.yaml",
    "yolo/PR_curve.png",
    "yolo/results.csv",
    "yolo/results.png",
    "yolo/val_batch0_pred.jpg",
    "vines/photos/0a1b.jpg",
    "vines/cache/thumbnails/0a1b.jpg",
]


def test_what_programs_made_is_no_photo_in_a_folder_or_a_zip(tmp_path):
    kept = {*PHOTOS, "found/detections.csv", "vines/project.db"}
    fill(tmp_path, dict.fromkeys([*kept, *OUTPUT], ""))
    assert {path.relative_to(tmp_path).as_posix() for path in walk(tmp_path)} == kept
    zipped = without_program_output([PurePosixPath(name) for name in [*kept, *OUTPUT]])
    assert set(map(str, zipped)) == kept


def test_a_folder_that_cannot_be_listed_and_a_link_to_itself_are_reported(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):
        if Path(path).name == "west":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    fill(tmp_path, {"east/a.jpg": "", "west/b.jpg": ""})
    (tmp_path / "north").symlink_to("north")
    monkeypatch.setattr(os, "scandir", scandir)
    problems = []
    assert list(walk(tmp_path, on_problem=problems.append)) == [tmp_path / "east" / "a.jpg"]
    assert [Path(each.name).name for each in problems] == ["north", "west"]
