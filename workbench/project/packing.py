"""Takes a run to another computer in one folder, and brings it back."""

import json
import shutil
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from workbench.domain.errors import UserError
from workbench.domain.files import replacing
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress, unwatched
from workbench.jobs import events
from workbench.jobs.job import CHECKPOINT, WEIGHTS
from workbench.jobs.wire import write_job
from workbench.project import runs, training
from workbench.project.folder import Project
from workbench.project.planning import QUICK, Machine, Request
from workbench.project.runs import Run, State

COMMAND = "python -m workbench.worker job.json --alone"
_README = f"""\
This folder holds one training: its photos, start weights and code. On a computer with Python 3.11:

    pip install torch numpy pillow pillow-heif opencv-python-headless safetensors
    {COMMAND}

Ctrl+C stops it, and the same command goes on. Then bring the folder back, and choose it under
Train, More, or run `orchard unpack PROJECT FOLDER`.
"""


def pack(project: Project, request: Request, out: Path, progress: Progress = unwatched) -> Run:
    """The recipe is chosen for a GPU. Test photos stay at home."""
    if out.exists() and any(out.iterdir()):
        raise UserError(f"{out} is already in use; name a new or empty folder.")
    if len(request.detectors) > 1:
        raise UserError("A pack holds one run; choose one detector.")
    if not request.detectors and not request.earlier:
        request = replace(request, detectors=(QUICK,))
    abroad = Machine("a GPU", "mixed precision")
    number, _ = next(training.planned(project, request, 0, progress, abroad))
    try:
        _write(project, runs.get(project, number), out, progress)
    except BaseException:  # Half a pack is of no use, and would block the next try.
        shutil.rmtree(out, ignore_errors=True)
        runs.forget(project, number)
        raise
    runs.update(project, number, state=State.PACKED)
    return runs.get(project, number)


def _write(project: Project, run: Run, out: Path, progress: Progress) -> None:
    job = training.job_of(project, run, progress)

    def copied(file: Path, folder: str, prefix: str = "") -> Path:
        (out / folder).mkdir(parents=True, exist_ok=True)
        return shutil.copyfile(file, out / folder / f"{prefix}{file.name}")

    needed = [photo for photo in job.snapshot.photos if photo.split in (Split.TRAIN, Split.VAL)]
    photos: list[Photo] = []
    for photo in needed:
        progress(len(photos) / len(needed), "Copying photos")
        photos.append(replace(photo, path=copied(photo.path, "photos")))
    for package in {"workbench", job.module.partition(".")[0]}:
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
            source: copied(file, "start", f"{n}-")
            for n, (source, file) in enumerate(job.start.items())
        },
        earlier=job.earlier and copied(job.earlier, "start"),
    )
    write_job(packed, out / "job.json")
    (out / "run.json").write_text(json.dumps(_identity(run)), encoding="utf-8")
    (out / "README.txt").write_text(_README, encoding="utf-8")


def unpack(project: Project, folder: Path) -> Run:
    if not (folder / "run.json").is_file():
        raise UserError(f"{folder} is not a packed run; choose the folder that holds job.json.")
    identity = (folder / "run.json").read_text(encoding="utf-8")
    run = next(
        (run for run in runs.listed(project) if json.dumps(_identity(run)) == identity), None
    )
    if run is None:
        raise UserError(f"{folder} was packed by another project; open that one.")
    if not (folder / WEIGHTS).is_file() or not (folder / events.EVENTS).is_file():
        raise UserError(f"{folder} has not been trained yet; run `{COMMAND}` in it.")
    with runs.training(project, run.id):
        for name in (WEIGHTS, CHECKPOINT):
            target = project.run_folder(run.id) / name
            if (folder / name).is_file():
                with replacing(target) as scratch:
                    shutil.copyfile(folder / name, scratch)
            else:
                target.unlink(missing_ok=True)
        for line in (folder / events.EVENTS).read_bytes().splitlines():
            if event := events.from_line(line):
                training.record(project, run.id, event)
    return runs.get(project, run.id)


def _identity(run: Run) -> dict[str, object]:
    return {"run": run.id, "started_at": run.started_at.isoformat()}
