"""Writes a run's model file, and keeps a note of it."""

from contextlib import closing
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from sqlalchemy import select

from workbench.api import discovery
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.photo import Split
from workbench.domain.progress import Progress, unwatched
from workbench.inference.model_file import ModelCard
from workbench.jobs import events
from workbench.jobs.job import ExportJob
from workbench.jobs.supervisor import Supervisor
from workbench.project import runs, snapshots
from workbench.project.folder import Project
from workbench_db.tables import exports

_PHOTOS_CHECKED = 4


def export(
    project: Project,
    run_id: int,
    target: Path,
    supervisor: Supervisor,
    progress: Progress = unwatched,
) -> events.Exported:
    if target.suffix.lower() != ".onnx" or target.is_dir():
        raise UserError(f"{target} cannot be a model file; give a file name that ends in .onnx.")
    run = runs.get(project, run_id)
    weights = runs.weights(project, run)
    detector = discovery.detectors().named(run.recipe.detector)
    snapshot = snapshots.load(project, run.snapshot_id).snapshot
    card = ModelCard(
        snapshot.classes,
        detector.name,
        run.recipe.size,
        run.confidence,
        run.recipe.nms_iou,
        run.recipe.tile,
    )
    photos = (snapshot.side(Split.VAL) or snapshot.side(Split.TRAIN))[:_PHOTOS_CHECKED]
    target.parent.mkdir(parents=True, exist_ok=True)
    job = ExportJob(detector.module, run.recipe, weights, asdict(card), photos, target)

    progress(0, "Writing the model file")
    with closing(supervisor.events(job, weights.with_name("export.json"))) as stream:
        for event in stream:
            if isinstance(event, events.Progressed):
                progress(event.share, event.text)
            elif isinstance(event, events.Exported):
                row = {"path": str(target.resolve()), "box_difference": event.box_difference}
                with project.writing() as db:
                    db.execute(
                        exports.insert().values(run_id=run.id, created_at=datetime.now(), **row)
                    )
                return event
    raise Cancelled


def in_words(target: Path, exported: events.Exported) -> str:
    return (
        f"Wrote {target.name} ({target.stat().st_size / 2**20:.1f} MiB). On {exported.photos} of "
        f"your photos its boxes are within {max(exported.box_difference, 0.01):.2f} pixels "
        "of the run's."
    )


def newest(project: Project) -> Path | None:
    """The model file that was written last and is still there."""
    with project.reading() as db:
        paths = db.scalars(select(exports.c.path).order_by(exports.c.id.desc())).all()
    return next(filter(Path.is_file, map(Path, paths)), None)
