"""Writes a run's model file, and keeps a note of it."""

import tempfile
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from sqlalchemy import select

from workbench.api import discovery
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.i18n import tr
from workbench.domain.photo import Split
from workbench.domain.progress import Progress, no_progress
from workbench.inference.card import ModelCard
from workbench.jobs import events
from workbench.jobs.job import ExportJob
from workbench.jobs.supervisor import Supervisor
from workbench.project.dataset import snapshots
from workbench.project.deploy import cards
from workbench.project.deploy.int8 import Int8Comparison, write_int8_file
from workbench.project.store.folder import NotSaved, Project
from workbench.project.train import runs, scoring
from workbench.project.train.runs import Run
from workbench_db.tables import exports

_PHOTOS_CHECKED = 4


@dataclass(frozen=True)
class ExportResult:
    file: Path
    check: events.Exported
    """Of the file in full precision, from which an INT8 one is made."""
    int8_comparison: Int8Comparison | None

    def __str__(self) -> str:
        wrote = tr(
            "Wrote {file} ({size:.1f} MB).",
            file=self.file.name,
            size=self.file.stat().st_size / 1e6,
        )
        photos, pixels = self.check.photos, max(self.check.box_difference, 0.01)
        if self.int8_comparison is None:
            check = tr(
                "On {photos} of your photos, it gives the run's boxes to within {pixels:.2f} "
                "pixels.",
                photos=photos,
                pixels=pixels,
            )
            return f"{wrote} {check}"
        check = tr(
            "On {photos} of your photos, full precision gives the run's boxes to within "
            "{pixels:.2f} pixels.",
            photos=photos,
            pixels=pixels,
        )
        return f"{wrote} {check}\n{self.int8_comparison}"


def export(
    project: Project,
    run_id: int,
    target: Path,
    supervisor: Supervisor,
    progress: Progress = no_progress,
    *,
    int8: bool = False,
) -> ExportResult:
    if target.suffix.lower() != ".onnx" or target.is_dir():
        raise UserError(
            tr("{file} cannot be a model file; give a file name that ends in .onnx.", file=target)
        )
    run = runs.get(project, run_id)
    runs.require_weights(project, run)
    target.parent.mkdir(parents=True, exist_ok=True)
    evaluation = scoring.score_runs(project, [run.id], supervisor, progress)
    card, positions = cards.card_of(project, run)
    test_scores = cards.model_scores(
        evaluation.split, evaluation.entries[0].score, card.threshold, positions
    )
    with tempfile.TemporaryDirectory(prefix="orchard-") as scratch:
        full = Path(scratch, "fp32.onnx") if int8 else target
        check = _write_model_file(
            project,
            run,
            replace(card, tested=test_scores),
            full,
            supervisor=supervisor,
            progress=progress,
        )
        comparison = (
            write_int8_file(project, run, evaluation, full=full, target=target, progress=progress)
            if int8
            else None
        )
    row = {"path": str(target.resolve()), "box_difference": check.box_difference}
    with suppress(NotSaved), project.writing() as db:  # The file is good without the note.
        db.execute(exports.insert().values(run_id=run.id, created_at=datetime.now(), **row))
    return ExportResult(target, check, comparison)


def newest(project: Project) -> Path | None:
    """The model file that was written last and is still there, also if the project has moved."""
    with project.reading() as db:
        paths = list(map(Path, db.scalars(select(exports.c.path).order_by(exports.c.id.desc()))))
    return next(
        (p for each in paths for p in (each, project.folder / each.name) if p.is_file()), None
    )


def _write_model_file(
    project: Project,
    run: Run,
    card: ModelCard,
    target: Path,
    supervisor: Supervisor,
    progress: Progress,
) -> events.Exported:
    weights = runs.require_weights(project, run)
    snapshot = snapshots.load(project, run.snapshot_id).snapshot
    photos = (snapshot.split(Split.VAL) or snapshot.split(Split.TRAIN))[:_PHOTOS_CHECKED]
    module = discovery.detectors().named(run.recipe.detector).module
    job = ExportJob(
        module, run.recipe, weights, card=card.to_metadata(), photos=photos, target=target
    )
    progress(0, tr("Writing the model file"))
    with closing(supervisor.run_job(job)) as stream:
        for event in stream:
            if isinstance(event, events.Progressed):
                progress(event.share, event.text)
            elif isinstance(event, events.Exported):
                return event
    raise Cancelled
