"""What a run's model file is to say about itself."""

from collections.abc import Sequence

from sqlalchemy import select

from workbench.domain.photo import Split
from workbench.evaluation import per_photo
from workbench.evaluation.score import Score
from workbench.inference.card import MARK_LENGTH, ClassErrors, ModelCard, ModelScores
from workbench.project.dataset import snapshots
from workbench.project.labels import classes
from workbench.project.store.folder import Project
from workbench.project.store.undo import among
from workbench.project.train import runs
from workbench.project.train.runs import Run
from workbench_db.tables import photos


def card_of(project: Project, run: Run) -> tuple[ModelCard, list[int]]:
    """Without its test scores; and where each of its classes is among today's, or -1."""
    family = [snapshots.load(project, r.snapshot_id) for r in (run, *runs.ancestors(project, run))]
    then, trained = family[0], [p.id for each in family for p in each.snapshot.split(Split.TRAIN)]
    with project.reading() as db:
        hashes = db.scalars(select(photos.c.hash).where(among(photos.c.id, trained))).all()
        today = classes.read(db)
        positions = classes.positions(db, then.class_ids, [each.id for each in today])
    named = zip(then.snapshot.classes, then.healthy, positions, strict=True)
    card = ModelCard(
        then.snapshot.classes,
        run.recipe.detector,
        run.recipe.size,
        run.confidence,
        run.recipe.nms_iou,
        run.recipe.tile,
        healthy=tuple(name for name, was, n in named if (today[n].healthy if n >= 0 else was)),
        licences=tuple(f"{each['title']}: {each['licence']}" for each in run.start["weights"]),
        trained_on=tuple(sorted(each[:MARK_LENGTH] for each in hashes)),
    )
    return card, positions


def tested(
    side: Split | None, score: Score, threshold: float, positions: Sequence[int]
) -> ModelScores | None:
    if side is None or score.map50 is None or score.map is None:
        return None
    matches, records = score.matches, []
    finds, sure = per_photo.counts(matches, threshold), matches.confidences >= threshold
    for n in positions:
        if n < 0:
            records.append(ClassErrors(*[0] * 8))
            continue
        hits = int(matches.hits[sure & (matches.classes == n), 0].sum())
        boxes, found = score.classes[n].examples, int(finds[:, n].sum())
        one = per_photo.photo_metrics(matches.examples[:, n], finds[:, n])
        by_photo = (
            one.found + one.missed,
            one.missed,
            one.clear + one.false_alarms,
            one.false_alarms,
        )
        records.append(ClassErrors(boxes, boxes - hits, found, found - hits, *by_photo))
    return ModelScores(side, len(matches.examples), score.map50, score.map, tuple(records))
