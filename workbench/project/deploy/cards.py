"""What a run's model file is to say about itself."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select

from workbench.agronomy.organs import learned_roles, measured_classes
from workbench.domain.detections import Threshold, reaches
from workbench.domain.photo import Split
from workbench.evaluation import per_photo
from workbench.evaluation.score import Score
from workbench.evaluation.thresholds import Thresholds
from workbench.inference.card import HASH_PREFIX_LENGTH, ClassErrors, ModelCard, ModelScores
from workbench.project.dataset import snapshots
from workbench.project.labels import classes
from workbench.project.store.folder import Project
from workbench.project.store.undo import among
from workbench.project.train import runs
from workbench.project.train.runs import Run
from workbench_db.tables import photos


def card_of(project: Project, run: Run) -> tuple[ModelCard, list[int]]:
    """The card as far as the run's record goes; and where its classes are among today's, or -1."""
    lineage = [snapshots.load(project, r.snapshot_id) for r in runs.with_sources(project, run)]
    own = lineage[0]
    trained = [photo.id for each in lineage for photo in each.snapshot.split(Split.TRAIN)]
    with project.reading() as db:
        hashes = db.scalars(select(photos.c.hash).where(among(photos.c.id, trained))).all()
        current_classes = classes.read(db)
        positions = classes.positions(db, own.class_ids, [each.id for each in current_classes])
    roles = tuple(
        current_classes[position].role if position >= 0 else role  # A deleted class is as it was.
        for role, position in zip(own.roles, positions, strict=True)
    )
    card = ModelCard(
        classes=own.snapshot.classes,
        detector=run.recipe.detector,
        size=run.recipe.size,
        threshold=run.confidence,
        nms_iou=run.recipe.nms_iou,
        competing=run.recipe.competing,
        tile=run.recipe.tile,
        roles=roles,
        segmented=measured_classes(learned_roles(roles, run.recipe.organs, run.recipe.lesions)),
        licences=tuple(f"{each.title}: {each.licence}" for each in run.start.weights),
        trained_on=tuple(sorted(each[:HASH_PREFIX_LENGTH] for each in hashes)),
    )
    return card, positions


def with_thresholds(card: ModelCard, chosen: Thresholds, positions: Sequence[int]) -> ModelCard:
    """`chosen` are for today's classes. One that has been deleted gets the pooled threshold."""
    own = tuple(chosen.by_class[index] if index >= 0 else chosen.pooled for index in positions)
    return replace(card, threshold=chosen.pooled, thresholds=own)


def model_scores(
    split: Split | None, score: Score, threshold: Threshold, positions: Sequence[int]
) -> ModelScores | None:
    if split is None or score.map50 is None or score.map is None:
        return None
    matches, records = score.matches, []
    detection_counts = per_photo.counts(matches, threshold)
    confident = reaches(matches.confidences, matches.classes, threshold)
    for index in positions:
        if index < 0:
            records.append(ClassErrors(*[0] * 8))
            continue
        hits = int(matches.hits[confident & (matches.classes == index), 0].sum())
        boxes, detections = score.classes[index].examples, int(detection_counts[:, index].sum())
        metrics = per_photo.photo_metrics(matches.examples[:, index], detection_counts[:, index])
        errors = ClassErrors(
            boxes=boxes,
            boxes_missed=boxes - hits,
            finds=detections,
            finds_wrong=detections - hits,
            photos_with=metrics.found + metrics.missed,
            photos_missed=metrics.missed,
            photos_without=metrics.clear + metrics.false_alarms,
            photos_flagged=metrics.false_alarms,
        )
        records.append(errors)
    return ModelScores(split, len(matches.examples), score.map50, score.map, tuple(records))
