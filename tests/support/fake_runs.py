"""Runs with detections of a known quality, made without training."""

from support.factories import orchard, split_set, write
from workbench.domain.boxes import Boxes
from workbench.domain.recipe import Recipe
from workbench.jobs.events import EpochEnded
from workbench.jobs.job import WEIGHTS
from workbench.project.dataset import snapshots
from workbench.project.store.folder import Project
from workbench.project.train import competition, predictions, runs


def add_run(project, finds=None, *, own, state="finished", seconds=60, curve=(), **columns):
    """It finds exactly the boxes of the photos for which `finds` is true, and claims `own`.

    `curve` has epochs with their validation mAP50, and `columns` more fields of the run.
    """
    now = snapshots.split_and_read(project)
    run = runs.create(
        project,
        columns.pop("recipe", Recipe("gfcd-yoloxs")),
        snapshot_id=snapshots.freeze(project, now),
        model_name="GFCD-YOLOXS",
        state=state,
        best_epoch=1,
        seconds=seconds,
        val_map50=own,
        val_map=own,
        **columns,
    )
    with project.writing() as db:
        for epoch, map50 in curve:
            runs.record_event(project, db, run, EpochEnded(epoch, seconds, 1 / epoch, map50, map50))
    write(project.run_folder(run) / WEIGHTS, f"weights {run}")
    if finds is not None:
        found = {p.id: p.boxes if finds(p) else Boxes.of() for p in now.snapshot.photos}
        predictions.store_if_current(project, run, found, predictions.weights_digest(project, run))
    return run


def project_with_timid_class(folder):
    """A project with one run, whose pooled threshold of 0.5 misses all mildew.

    It is sure of most rot at 0.9, and of the rest at 0.2, below some wrong finds at 0.3. It finds
    all mildew at 0.4, and is wrong about it at 0.1. On the test photos it finds all rot at 0.9.
    """
    orchard("import", folder / "p", split_set(folder / "in", train=2, val=20, test=4))
    with Project(folder / "p") as project:
        run = add_run(project, own=0.5)
        now = snapshots.split_and_read(project)
        recipe = competition.with_class_rules(Recipe("gfcd-yoloxs"), now)
        runs.update(project, run, recipe=recipe, threshold=0.5)
        faint = [p.id for p in now.snapshot.split("val") if p.boxes.classes[0] == 0][:3]
        found = {}
        for photo in now.snapshot.photos:
            (index,) = photo.boxes.classes
            scores = (0.4, 0.1) if index else (0.2, 0.3) if photo.id in faint else (0.9, 0.01)
            corners = [*photo.boxes.xyxy, (0, 0, 9, 9)]
            found[photo.id] = Boxes.of(corners, [index] * 2, scores=scores)
        predictions.store_if_current(project, run, found, predictions.weights_digest(project, run))
    return folder / "p"
