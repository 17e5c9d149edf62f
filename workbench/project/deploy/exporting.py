"""Writes a run's model file, and keeps a note of it."""

import tempfile
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from sqlalchemy import select

from workbench.api import discovery
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.i18n import tr
from workbench.domain.photo import Split
from workbench.domain.progress import Progress, no_progress
from workbench.domain.trade_off import TradeOff
from workbench.inference.card import ModelCard
from workbench.inference.model_checksum import write_with_card
from workbench.jobs import events
from workbench.jobs.job import ExportJob
from workbench.jobs.supervisor import Supervisor
from workbench.project.dataset import snapshots
from workbench.project.deploy import cards, int8
from workbench.project.deploy.int8 import Int8Outcome
from workbench.project.deploy.rehearsal import rehearse
from workbench.project.store.folder import NotSaved, Project
from workbench.project.train import learning, runs, scoring
from workbench.project.train.runs import Run
from workbench.project.train.scoring import RunScore
from workbench_db.tables import exports

_PHOTOS_CHECKED = 4


class Precision(StrEnum):
    AUTOMATIC = "automatic"
    """INT8 where it is shown to lose under a point."""
    FULL = "fp32"
    INT8 = "int8"


@dataclass(frozen=True)
class ExportResult:
    file: Path
    card: ModelCard
    check: events.Exported
    """Of the file in full precision, from which an INT8 one is made."""
    int8: Int8Outcome
    classes: tuple[str, ...]
    """Today's, as in `entry`."""
    entry: RunScore
    """It holds the score on validation photos by which the thresholds were chosen."""
    warning: str
    """Empty unless the run has learned nothing."""

    def __str__(self) -> str:
        wrote = tr(
            "Wrote {file} ({size:.1f} MB).",
            file=self.file.name,
            size=self.file.stat().st_size / 1e6,
        )
        photos, pixels = self.check.photos, max(self.check.box_difference, 0.01)
        if self.int8.file is None:
            check = tr(
                "On {photos} of your photos, it gives the run's boxes to within {pixels:.2f} "
                "pixels.",
                photos=photos,
                pixels=pixels,
            )
        else:
            check = tr(
                "On {photos} of your photos, full precision gives the run's boxes to within "
                "{pixels:.2f} pixels.",
                photos=photos,
                pixels=pixels,
            )
        lines = [f"{wrote} {check}", self.int8.reason, self._severity_note, self.warning]
        return "\n".join(filter(None, lines))

    @property
    def _severity_note(self) -> str:
        if self.card.segmented:
            return tr("It measures severity.")
        if not self.entry.run.recipe.lesions:
            return ""
        return tr(
            "It gives no severity, though the run has learned outlines; say which classes are "
            "organs and which are their lesions, and write the file again."
        )


def prepare_target(target: Path) -> None:
    if target.suffix.lower() != ".onnx" or target.is_dir():
        raise UserError(
            tr("{file} cannot be a model file; give a file name that ends in .onnx.", file=target)
        )
    target.parent.mkdir(parents=True, exist_ok=True)


def export(
    project: Project,
    run_id: int,
    target: Path,
    supervisor: Supervisor,
    progress: Progress = no_progress,
    *,
    precision: Precision = Precision.AUTOMATIC,
    trade_off: TradeOff = TradeOff.BALANCED,
) -> ExportResult:
    run = runs.get(project, run_id)
    runs.require_weights(project, run)
    prepare_target(target)
    validation = scoring.score_validation(project, run, supervisor, progress)
    if validation.split is None and trade_off != TradeOff.BALANCED:
        raise UserError(
            tr(
                "Run {run} has no validation photos with boxes to weigh misses against false "
                "alarms on; label some, or leave the choice balanced.",
                run=run.id,
            )
        )
    card, positions = cards.card_of(project, run)
    evaluation = scoring.score_runs(project, [run.id], supervisor, progress)
    with tempfile.TemporaryDirectory(prefix="orchard-") as scratch:
        full, outcome = Path(scratch, "fp32.onnx"), Int8Outcome()
        check = _write_model_file(project, run, card, full, supervisor, progress)
        if precision == Precision.AUTOMATIC:
            outcome = int8.make_if_as_good(project, validation, card, full=full, progress=progress)
        elif precision == Precision.INT8:
            outcome = int8.make_and_compare(
                project, validation, card, evaluation=evaluation, full=full, progress=progress
            )
        source, entry, tested = full, validation.entries[0], evaluation.entries[0].score
        if small := outcome.file:
            source, entry, tested = small.path, small.validation, small.tested or tested
            card = replace(card, precision=Precision.INT8.value)
        thresholds = entry.thresholds_for(trade_off)
        card = replace(
            cards.with_thresholds(card, thresholds, positions),
            tested=cards.model_scores(evaluation.split, tested, thresholds.by_class, positions),
        )
        snapshot = snapshots.load(project, run.snapshot_id).snapshot
        card = rehearse(
            source,
            card,
            learned=[*snapshot.split(Split.TRAIN), *snapshot.split(Split.VAL)],
            tested=evaluation,
            positions=positions,
            progress=progress,
        )
        progress(1, tr("Writing the model file"))
        write_with_card(source, target, card.to_metadata())
    row = {"path": str(target.resolve()), "box_difference": check.box_difference}
    with suppress(NotSaved), project.writing() as db:  # The file is good without the note.
        db.execute(exports.insert().values(run_id=run.id, created_at=datetime.now(), **row))
    return ExportResult(
        file=target,
        card=card,
        check=check,
        int8=outcome,
        classes=validation.classes,
        entry=entry,
        warning=learning.warning(project, run),
    )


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
