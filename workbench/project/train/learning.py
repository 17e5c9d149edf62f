"""How far a run has got, from its stored epochs, and how to go on from it."""

from collections.abc import Iterator

from workbench.dataset.loader import steps_per_epoch
from workbench.domain.i18n import tr
from workbench.evaluation import learning
from workbench.evaluation.learning import Learning, Trend
from workbench.project.store.folder import Project
from workbench.project.train import runs
from workbench.project.train.runs import Run

_MIN_MINUTES = 2


def judge(project: Project, run: Run) -> Learning | None:
    """None for a run without weights of its own, or whose weights are still changing.

    The runs that it went on from, on the same labels, count as the first part of its curve.
    """
    if not run.usable:
        return None
    photos = runs.count_training_photos(project).get(run.snapshot_id, 0)
    steps, scores = 0, list[tuple[int, float]]()
    for each in reversed(list(_lineage_on_same_labels(project, run))):
        epochs, epoch_steps = runs.epochs(project, each.id), steps_per_epoch(photos, each.recipe)
        scores += [(steps + e.epoch * epoch_steps, e.map50) for e in epochs if e.map50 is not None]
        steps += epoch_steps * max([each.best_epoch or 0, *(epoch.epoch for epoch in epochs)])
    if run.val_map50 is not None:
        return learning.judge_by_scores(steps, run.val_map50, scores)
    earlier = next(runs.ancestors(project, run), None)
    return learning.judge_by_loss(
        steps,
        [epoch.loss for epoch in runs.epochs(project, run.id) if epoch.loss is not None],
        head_start=earlier is not None and not learned_nothing(project, earlier),
    )


def learned_nothing(project: Project, run: Run) -> bool:
    if run.val_map50 is not None:  # Rankings ask for every run, and this needs no query.
        return run.usable and run.val_map50 < learning.MIN_MAP50
    judged = judge(project, run)
    return judged is not None and judged.trend == Trend.NOTHING


def warning(project: Project, run: Run) -> str:
    """For whoever is about to put the run to use. Empty unless it has learned nothing."""
    if not learned_nothing(project, run):
        return ""
    return tr(
        "Run {run} has learned nothing, so its finds mean nothing; go on from it on the Train "
        "page, or choose another run.",
        run=run.id,
    )


def total_seconds(project: Project, run: Run) -> float:
    """With those of the runs that it went on from."""
    return sum(each.seconds or 0 for each in (run, *runs.ancestors(project, run)))


def minutes_to_go_on(project: Project, run: Run) -> int:
    """Twice the time that it has had on these labels, as scores grow with its logarithm."""
    seconds = sum(each.seconds or 0 for each in _lineage_on_same_labels(project, run))
    return max(round(2 * seconds / 60), _MIN_MINUTES)


def _lineage_on_same_labels(project: Project, run: Run) -> Iterator[Run]:
    yield run
    for earlier in runs.ancestors(project, run):
        if earlier.snapshot_id != run.snapshot_id:
            return
        yield earlier
