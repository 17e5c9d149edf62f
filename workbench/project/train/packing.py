"""Takes a run to another computer in one folder."""

import glob
import json
import shutil
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from workbench.api import discovery
from workbench.api.detector import Role
from workbench.domain.checksums import check_weights, copy_with_checksum
from workbench.domain.errors import UserError
from workbench.domain.files import STAGING, unused_path
from workbench.domain.i18n import tr
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress, no_progress
from workbench.domain.staging import recover, staged
from workbench.imaging.files import is_clutter
from workbench.jobs.supervisor import Supervisor
from workbench.jobs.wire import write_job
from workbench.project.store.folder import Project
from workbench.project.train import runs, training
from workbench.project.train.machine import ANY_GPU
from workbench.project.train.planning import Request
from workbench.project.train.runs import Run, State

IDENTITY = "run.json"
COMMAND = "python -m workbench.worker job.json --alone"  # not translated
_INSTALL = (  # not translated
    "pip install torch torchvision msgspec numpy pillow pillow-heif opencv-python-headless "
    "safetensors"
)
_README = tr(
    "This folder holds one training: its photos, start weights and code. On a computer with "
    "Python 3.11:\n\n    {install}\n    {command}\n\n"
    "For several GPUs, put this in place of the word python:\n\n    {torchrun}\n\n"
    "Ctrl+C stops it, and the same command goes on. Then bring the folder back, and choose it "
    "under\nTrain, More, or run `orchard unpack PROJECT FOLDER`.\n",
    install=_INSTALL,
    command=COMMAND,
    torchrun="torchrun --standalone --nproc-per-node=gpu",  # not translated
)


def pack(project: Project, request: Request, out: Path, progress: Progress = no_progress) -> Run:
    """The recipe is chosen for a GPU. Test photos stay at home."""
    if len(request.detectors) > 1:
        raise UserError(tr("A pack holds one run; choose one detector."))
    recover(out)
    _clean_up_killed_packs(project, out)
    if out.exists() and not all(is_clutter(entry.name) for entry in out.iterdir()):
        raise UserError(tr("{folder} is already in use; name a new or empty folder.", folder=out))
    if not request.detectors and not request.earlier:
        request = replace(request, detectors=(discovery.detector_for(Role.FAST_START).name,))
    number, _ = next(
        training.create_runs(
            project,
            request,
            0,
            progress,
            machine=ANY_GPU,
            state=State.PACKING,
            supervisor=Supervisor(),
        )
    )
    try:
        with runs.locked(project, number):
            with staged(out) as folder:
                run = next(run for run in runs.stored_runs(project) if run.id == number)
                _write_pack(project, run, folder, progress)
            runs.update(project, number, state=State.PACKED)
    except BaseException:
        _clean_up_killed_packs(project, out)
        raise
    return runs.get(project, number)


def prepare_folder(project: Project, parent: Path) -> Path:
    """A name for a pack. One that only a killed pack has taken is free again."""
    name = f"{project.folder.name} training"
    for staging in parent.glob(f"{glob.escape(name)}*/{STAGING}"):
        with suppress(UserError, OSError):  # It is being written, or holds more than that.
            recover(staging.parent)
            staging.parent.rmdir()
    return unused_path(parent / name)


def run_of(project: Project, folder: Path) -> Run | None:
    """The run that was packed in this folder, if it is this project's."""
    if not (folder / IDENTITY).is_file():
        return None
    identity = (folder / IDENTITY).read_bytes()
    return next((run for run in runs.stored_runs(project) if _identity(run) == identity), None)


def _clean_up_killed_packs(project: Project, out: Path) -> None:
    """Forget the runs of packs that never ended, but for one that did reach `out` whole."""
    whole = run_of(project, out)
    for run in runs.stored_runs(project):
        if run.state == State.PACKING and not runs.is_locked(project, run.id):
            if run == whole:
                runs.update(project, run.id, state=State.PACKED)
            else:
                runs.delete(project, run.id)


def _write_pack(project: Project, run: Run, out: Path, progress: Progress) -> None:
    job = training.prepare_job(project, run, progress)

    def copy_weights(file: Path, prefix: str = "") -> Path:
        (out / "start").mkdir(exist_ok=True)
        return copy_with_checksum(file, out / "start" / f"{prefix}{file.name}")

    if job.earlier is not None:
        check_weights(job.earlier)
    (out / "photos").mkdir()
    needed = [photo for photo in job.snapshot.photos if photo.split in (Split.TRAIN, Split.VAL)]
    photos: list[Photo] = []
    for photo in needed:
        progress(len(photos) / len(needed), tr("Copying photos"))
        copy = shutil.copyfile(photo.path, out / "photos" / photo.path.name)
        photos.append(replace(photo, path=copy))
    for package in {"workbench", "workbench_resources", job.module.partition(".")[0]}:
        spec = find_spec(package)
        assert spec is not None and spec.origin is not None
        shutil.copytree(
            Path(spec.origin).parent,
            out / package,
            ignore=shutil.ignore_patterns("__pycache__", "ui"),
        )
    packed = replace(
        job,
        snapshot=replace(job.snapshot, photos=tuple(photos)),
        folder=out,
        cache=out / "cache" / "decoded",
        start={
            source: copy_weights(file, f"{n}-")
            for n, (source, file) in enumerate(job.start.items())
        },
        earlier=job.earlier and copy_weights(job.earlier),
    )
    write_job(packed, out / "job.json")
    (out / IDENTITY).write_bytes(_identity(run))
    (out / "README.txt").write_text(_README, encoding="utf-8")


def _identity(run: Run) -> bytes:
    return json.dumps({"run": run.id, "started_at": run.started_at.isoformat()}).encode()
