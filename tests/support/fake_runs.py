"""Runs with detections of a known quality, made without training."""

from support.factories import write
from workbench.domain.boxes import Boxes
from workbench.domain.recipe import Recipe
from workbench.jobs.job import WEIGHTS
from workbench.project.dataset import snapshots
from workbench.project.train import runs, scoring


def add_run(project, finds=None, *, own, state="finished", seconds=60):
    """It finds exactly the boxes of the photos for which `finds` is true, and claims `own`."""
    now = snapshots.split_and_read(project)
    run = runs.create(
        project,
        Recipe("gfcd-yoloxs"),
        snapshot_id=snapshots.freeze(project, now),
        model_name="GFCD-YOLOXS",
        state=state,
        best_epoch=1,
        seconds=seconds,
        val_map50=own,
        val_map=own,
    )
    write(project.run_folder(run) / WEIGHTS, f"weights {run}")
    if finds is not None:
        found = {p.id: p.boxes if finds(p) else Boxes.of() for p in now.snapshot.photos}
        scoring.store_if_current(project, run, found, scoring.weights_digest(project, run))
    return run
