"""A pack never takes its run back, and a pack that is cut short leaves nothing."""

import hashlib
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from threading import Event

import pytest
from support.factories import orchard, yolo_set

from workbench.domain.errors import Cancelled
from workbench.domain.files import STAGING
from workbench.jobs import events
from workbench.jobs.events import EVENTS
from workbench.jobs.job import CHECKPOINT, WEIGHTS
from workbench.jobs.wire import read_job
from workbench.project.store.folder import Project
from workbench.project.train import packing, runs
from workbench.project.train.planning import Request
from workbench.worker.train import loop

pytestmark = pytest.mark.slow

SMALL = "--detector", "ftr-yolo", "--switch", "backbone=own", "--size", 64, "--epochs", 7
KILLED = """
import os, sys
from pathlib import Path
from workbench.project.store.folder import Project
from workbench.project.train import packing, planning

def die(share, text):
    if text == "Copying photos" and share > 0.5:
        os.kill(os.getpid(), 9)

request = planning.Request(("ftr-yolo",), switches={"backbone": "own"})
packing.pack(Project(Path(sys.argv[1])), request, Path(sys.argv[2]), die)
"""


def train_in(pack, folder, until=None):
    """As the worker does when it runs alone, but in this process."""
    stop = Event()
    with (folder / EVENTS).open("a", encoding="utf-8") as record:

        def hear(event):
            if not isinstance(event, events.Progressed | events.Detected | events.Validated):
                record.write(events.to_line(event))
            if isinstance(event, events.EpochEnded) and event.epoch == until:
                stop.set()

        with suppress(Cancelled):
            loop.train(replace(read_job(pack / "job.json"), folder=folder), hear, stop)
        hear(events.Finished(stopped=stop.is_set()))


def linked(source, target):
    """Large files are only ever replaced, so a link will do for a copy."""
    target.mkdir()
    for name in (WEIGHTS, CHECKPOINT):
        if (source / name).exists():
            os.link(source / name, target / name)
    for name in (EVENTS, "run.json"):
        shutil.copy(source / name, target)
    return target


@pytest.fixture(scope="module")
def packs(tmp_path_factory):
    """A project, and copies of its pack from an early and a later stop, and from the end."""
    folder = tmp_path_factory.mktemp("packs")
    orchard("import", folder / "p", yolo_set(folder / "in", 12))
    orchard("pack", folder / "p", folder / "pack", *SMALL)
    for name, epoch in (("early", 1), ("later", 3), ("done", None)):
        train_in(folder / "pack", folder / "pack", epoch)
        linked(folder / "pack", folder / name)
    return folder


@pytest.fixture
def home(packs, tmp_path):
    return shutil.copytree(packs / "p", tmp_path / "p")


def state_of(project):
    files = project / "project.db", *(project / "runs" / "1").iterdir()
    return {
        file.name: hashlib.sha1(file.read_bytes()).hexdigest()
        for file in files
        if file.suffix != ".lock"
    }


def test_a_pack_only_ever_takes_its_run_further(packs, home):
    names = ["early", "later", "done"]
    for position, name in enumerate(names):
        state = orchard("unpack", home, packs / name)["state"]
        assert state == ("finished" if name == "done" else "stopped")
        before = state_of(home)
        assert (CHECKPOINT in before) == (name != "done")
        orchard("unpack", home, packs / name)
        for older in names[:position]:
            assert "further" in orchard("unpack", home, packs / older, status=2)["error"]
        assert state_of(home) == before
    assert (home / "runs/1" / WEIGHTS).read_bytes() == (packs / "done" / WEIGHTS).read_bytes()
    with Project(home) as project:
        assert runs.epochs(project, 1)[-1].epoch == 7

    (home / "runs/1" / WEIGHTS).write_bytes(b"lost")
    orchard("unpack", home, packs / "done")
    assert state_of(home)[WEIGHTS] == before[WEIGHTS]


def test_a_damaged_pack_and_one_that_home_has_overtaken_change_nothing(packs, home, tmp_path):
    def half(content):
        return content[: len(content) // 2 - 3]

    def zeroed(content):
        middle = len(content) // 2
        return content[:middle] + b"\xff" * 512 + content[middle + 512 :]

    def first_lines(content):
        return b"".join(content.splitlines(keepends=True)[:-1])

    orchard("unpack", home, packs / "early")
    before = state_of(home)
    cases = [
        ("done", WEIGHTS, half),
        ("done", WEIGHTS, zeroed),
        ("done", EVENTS, half),
        ("done", EVENTS, first_lines),
        ("later", CHECKPOINT, half),
        ("later", CHECKPOINT, zeroed),
        ("later", CHECKPOINT, None),
    ]
    for number, (source, name, damage) in enumerate(cases):
        copy = linked(packs / source, tmp_path / str(number))
        (copy / name).unlink()
        if damage:
            (copy / name).write_bytes(damage((packs / source / name).read_bytes()))
        assert "nothing was changed" in orchard("unpack", home, copy, status=2)["error"]
        shutil.rmtree(copy)
    assert state_of(home) == before

    train_in(packs / "pack", home / "runs" / "1", until=5)
    before = state_of(home)
    for name in ("early", "later"):
        assert "further" in orchard("unpack", home, packs / name, status=2)["error"]
    assert state_of(home) == before


def test_a_finished_pack_does_not_train_again(packs):
    before = (packs / "pack" / EVENTS).read_bytes()
    command = [sys.executable, "-m", "workbench.worker", "job.json", "--alone"]
    subprocess.run(command, cwd=packs / "pack", capture_output=True, check=True)
    assert (packs / "pack" / EVENTS).read_bytes() == before


def test_a_stopped_or_killed_pack_leaves_nothing_and_the_retry_works(home, tmp_path):
    def stop(share, text):
        if text == "Copying photos":
            raise Cancelled

    out = tmp_path / "her own folder"
    out.mkdir()
    with Project(home) as project, pytest.raises(Cancelled):
        packing.pack(project, Request(("ftr-yolo",), switches={"backbone": "own"}), out, stop)
    assert list(out.iterdir()) == []

    assert subprocess.run([sys.executable, "-c", KILLED, home, out], check=False).returncode
    assert (out / STAGING).is_dir()
    assert [each.name for each in out.iterdir() if not each.name.startswith(".")] == []
    assert len(orchard("runs", home)["runs"]) == 1
    again = orchard("pack", home, out, *SMALL)["run"]
    assert [run["state"] for run in orchard("runs", home)["runs"]] == ["packed"] * 2
    assert {each.name for each in (home / "runs").iterdir()} == {"1", str(again)}
    assert not list(out.glob(".*"))
    assert all(photo.path.is_file() for photo in read_job(out / "job.json").snapshot.photos)
