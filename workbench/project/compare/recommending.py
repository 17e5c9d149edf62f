"""What the ranking means for a training: which detector goes first, and which run to use after."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.api import discovery
from workbench.api.detector import Role
from workbench.domain.i18n import tr
from workbench.evaluation.learning import Trend
from workbench.project.compare import ranking
from workbench.project.store.folder import Project
from workbench.project.train import learning, runs
from workbench.project.train.planning import Request, Winner
from workbench.project.train.runs import Run

_MIN_LEAD = 0.02
"""Of mAP50 + mAP50:95, so about a point of each."""


@dataclass(frozen=True)
class Recommendation:
    made: Sequence[Run]
    """The usable runs that a training has made, the best first."""
    run: Run | None
    """One of those, or one that they went on from. None if all have learned nothing."""

    @property
    def text(self) -> str:
        if self.run is None:
            return tr("This training has given no run to use yet.")
        if self.run not in self.made:
            return tr(
                "Run {new} is no better than run {run}, which stays the one to use.",
                new=self.made[0].id,
                run=self.run.id,
            )
        if len(self.made) > 1:
            return tr("Of these, run {run} is the one to use.", run=self.run.id)
        return tr("Run {run} is ready.", run=self.run.id)


def recommend(project: Project, trained: Sequence[Run]) -> Recommendation | None:
    """None if no run has weights. It starts no worker, so a training still ends on time."""
    if not (made := {run.id: run for run in trained if run.usable}):
        return None
    earlier = {each.id: each for run in made.values() for each in runs.ancestors(project, run)}
    candidates = list((earlier | made).values())
    if len(candidates) == 1:
        nothing = learning.learned_nothing(project, candidates[0])
        return Recommendation(candidates, None if nothing else candidates[0])
    ranked = ranking.rank(project, candidates)
    return Recommendation([run for run in ranked.runs if run.id in made], ranked.recommended)


def with_winner(project: Project, request: Request) -> Request:
    """Only the one click looks for one."""
    if request.detectors or request.earlier is not None:
        return request
    return replace(request, winner=find_winner(project))


def find_winner(project: Project) -> Winner | None:
    """The best run's detector, if it has beaten the FAST_START one on the same validation photos.

    That one must have had its chance: a run that levelled off, or that worked half as much.
    """
    listed = [run for run in runs.listed(project) if run.usable and run.detector]
    listed = [run for run in listed if run.start.teacher is None]  # The next would have none.
    if len({run.recipe.detector for run in listed}) < 2:
        return None
    fast = discovery.detector_for(Role.FAST_START).name
    ranked = ranking.rank(project, listed)
    best, scores = ranked.recommended, ranked.validation
    if best is None or best.recipe.detector == fast or (fitness := scores.fitness(best)) is None:
        return None
    beaten = [run for run in listed if run.recipe.detector == fast and run.id in scores.by_run]
    if any(fitness - (scores.fitness(run) or 0) < _MIN_LEAD for run in beaten):
        return None
    work = _work(project, best)

    def had_its_chance(run: Run) -> bool:
        judged = learning.judge(project, run)
        levelled_off = judged is not None and judged.trend == Trend.LEVELLED_OFF
        return levelled_off or _work(project, run) >= work / 2

    return Winner(best.recipe.detector, best.id, work) if any(map(had_its_chance, beaten)) else None


def _work(project: Project, run: Run) -> float:
    return learning.total_seconds(project, run) / 60 * (run.machine.speed if run.machine else 1)
