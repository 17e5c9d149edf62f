"""Gathers the evidence on a run: is it good enough, and what would help most?"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from workbench.dataset.balance import box_counts
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress, no_progress
from workbench.evaluation import advice
from workbench.evaluation.advice import Evidence
from workbench.evaluation.assessment import Assessment
from workbench.evaluation.class_figures import class_figures
from workbench.evaluation.errors import outcomes
from workbench.jobs.supervisor import Supervisor
from workbench.project.assist import label_issues
from workbench.project.dataset import snapshots
from workbench.project.dataset.snapshots import ProjectSnapshot
from workbench.project.store.folder import Project
from workbench.project.train import learning, predictions, runs, scoring
from workbench.project.train.runs import Run
from workbench.project.train.scoring import Evaluation

_MIN_SUSPICION = 0.5
"""The queue's long tail is mostly the checking model's own errors."""


def assess(
    project: Project,
    evaluation: Evaluation,
    supervisor: Supervisor | None = None,
    progress: Progress = no_progress,
) -> tuple[Assessment, ...]:
    """For each of its runs: figures from its photos, and advice from the validation photos.

    With a `supervisor`, a run that has no validation detections at all gets them.
    """
    current = snapshots.split_and_read(project)
    if current.snapshot.classes != evaluation.classes:  # Edited meanwhile, so it is scored anew.
        raise Cancelled
    in_use = box_counts(current.snapshot.photos, len(current.class_ids)).sum(axis=0)
    shown = [(n, name) for n, name in enumerate(evaluation.classes) if in_use[n]]
    open_issues = _count_open_issues(project)
    assessments = []
    for entry in evaluation.entries:
        figures = class_figures(entry.score, entry.thresholds)
        assessment = Assessment(
            run=entry.run.id,
            split=evaluation.split,
            photos=len(evaluation.photos),
            figures={name: figures[n] for n, name in shown},
            advice={},
        )
        if judged := learning.judge(project, entry.run):
            validation = _score_validation(project, entry.run, supervisor, progress)
            evidence = _gather_evidence(project, current, validation, open_issues)
            assessment = replace(
                assessment,
                learning=judged,
                advice={name: advice.advise(evidence[n], judged) for n, name in shown},
                minutes=learning.minutes_to_go_on(project, entry.run),
            )
        assessments.append(assessment)
    return tuple(assessments)


def assess_run(
    project: Project,
    run: Run,
    supervisor: Supervisor | None = None,
    progress: Progress = no_progress,
) -> Assessment:
    """With figures from the test photos that it has been scored on, or else from validation."""
    evaluation = _score_validation(project, run, supervisor, progress)
    current = snapshots.split_and_read(project)
    test = scoring.held_out_photos(project, [run], current.snapshot.photos, Split.TEST)
    stored = predictions.stored_detections(project, run, test)
    test = tuple(photo for photo in test if photo.id in stored)
    entry = scoring.score_detections(project, run, current, test, stored)
    if entry.score.examples:
        entry = replace(entry, validation=evaluation.entries[0].score)
        evaluation = replace(evaluation, split=Split.TEST, photos=test, entries=(entry,))
    return assess(project, evaluation)[0]


def _score_validation(
    project: Project, run: Run, supervisor: Supervisor | None, progress: Progress
) -> Evaluation:
    stored = scoring.score_validation(project, run, None)
    if supervisor is not None and not stored.photos and not runs.any_training(project):
        with suppress(UserError):  # Whatever uses this run will name the cause.
            return scoring.score_validation(project, run, supervisor, progress)
    return stored


def _count_open_issues(project: Project) -> Counter[int] | None:
    """By class id. None until most photos have been searched."""
    review = label_issues.read_review(project)
    if review is None or review.checked < review.photos / 2:
        return None
    likely = (issue for issue in review.issues if issue.suspicion >= _MIN_SUSPICION)
    return Counter((issue.box or issue.better).class_id for issue in likely)


def _gather_evidence(
    project: Project,
    current: ProjectSnapshot,
    validation: Evaluation,
    open_issues: Counter[int] | None,
) -> list[Evidence]:
    (entry,), names = validation.entries, validation.classes
    training = current.snapshot.split(Split.TRAIN)
    counts = box_counts(training, len(names))
    learned = snapshots.load(project, entry.run.snapshot_id).snapshot.split(Split.TRAIN)
    learned = tuple(replace(each, boxes=each.boxes.renumbered(entry.positions)) for each in learned)
    new = Counter(index for _, index, _ in _box_keys(training) - _box_keys(learned))
    evidence = [
        Evidence(
            validation=figures,
            training_boxes=int(counts[:, n].sum()),
            training_photos=int((counts[:, n] > 0).sum()),
            new_boxes=new[n],
            open_issues=None if open_issues is None else open_issues[current.class_ids[n]],
        )
        for n, figures in enumerate(class_figures(entry.score, entry.thresholds))
    ]
    if validation.photos:
        targets = [photo.boxes for photo in validation.photos]
        result = outcomes(targets, entry.detections, entry.score.matches)
        for n, each in enumerate(evidence):
            other, confusions = advice.commonest_confusion(result, entry.thresholds, n)
            evidence[n] = replace(
                each,
                disagreements=advice.count_disagreements(result, entry.thresholds, n),
                confusions=confusions,
                confused_with=names[other],
            )
    return evidence


def _box_keys(photos: Sequence[Photo]) -> set[tuple[int, int, tuple[float, ...]]]:
    """Each box's photo, class and corners."""
    keys = set()
    for photo in photos:
        boxes = photo.boxes.objects
        for index, corners in zip(boxes.classes.tolist(), boxes.xyxy.round().tolist(), strict=True):
            keys.add((photo.id, index, tuple(corners)))
    return keys
