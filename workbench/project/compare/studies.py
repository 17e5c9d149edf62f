"""Many runs that answer one question: an ablation, the papers' table, or recipes over seeds."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, fields, replace

from workbench.api import discovery
from workbench.api.detector import Detector, Role
from workbench.domain.clock import staying_awake, working_seconds
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.i18n import english, tr
from workbench.domain.progress import Progress, no_progress
from workbench.domain.recipe import Switches
from workbench.jobs.supervisor import Supervisor
from workbench.project.store.folder import Project
from workbench.project.train import planning, runs, scoring, starts, training
from workbench.project.train.planning import Request
from workbench.project.train.run import Run, State, StudyPlace
from workbench.project.train.training import Listener

PAPERS = tr("The papers' detectors and their baselines")
SEEDS = 4
_MAX_SEEDS = 20


@dataclass(frozen=True)
class Study:
    variants: Mapping[str, Request]
    """By their titles."""
    seeds: int = SEEDS
    ablation: str | None = None
    """A key of the detector's `ablations`."""
    runs: tuple[int, ...] = ()
    """Those whose recipes are repeated, if any. With neither, each variant is a detector."""

    def __post_init__(self) -> None:
        if not 1 <= self.seeds <= _MAX_SEEDS:
            raise UserError(
                tr(
                    "A study takes from 1 to {most} seeds; try {usual}.",
                    most=_MAX_SEEDS,
                    usual=SEEDS,
                )
            )


def ablations() -> dict[str, str]:
    """Each one's title, by its name."""
    return {
        f"{detector.name}/{name}": _ablation_title(detector, name)
        for detector in discovery.detectors().loaded.values()
        for name in detector.ablations
    }


def _ablation_title(detector: Detector, name: str) -> str:
    title = detector.ablation_titles.get(name, name)
    return tr("{detector}'s {ablation}", detector=detector.title, ablation=title)


def ablation(name: str, base: Request, seeds: int = SEEDS) -> Study:
    if name not in ablations():
        raise UserError(
            tr(
                "There is no ablation “{name}”; choose one of {choices}.",
                name=name,
                choices=", ".join(ablations()),
            )
        )
    detector_name, _, ablation_name = name.partition("/")
    detector = discovery.detectors().named(detector_name)
    base.check([detector])
    variants = {
        title: _only_for(detector, base, switches)
        for title, switches in detector.ablations[ablation_name].items()
    }
    return Study(variants, seeds, ablation=ablation_name)


def of_papers(base: Request, seeds: int = SEEDS) -> Study:
    """Each detector that has a paper, after the baselines that papers compare with."""
    papers = [each for each in discovery.detectors().loaded.values() if each.published]
    detectors = [*discovery.detectors_with(Role.BASELINE), *papers]
    if not papers:
        raise UserError(tr("No detector with a paper is installed."))
    base.check(detectors)
    variants = {each.title: _only_for(each, base, {}) for each in detectors}
    return Study(variants, seeds)


def _only_for(detector: Detector, base: Request, switches: Switches) -> Request:
    own = {**base.switches_for(detector), **switches}
    return replace(base, detectors=(detector.name,), switches=own, own_switches={})


def of_recipes(project: Project, ids: Sequence[int], seeds: int = SEEDS) -> Study:
    variants = {}
    for run in (runs.get(project, each) for each in ids):
        if run.state == State.RIVAL:
            raise UserError(
                tr("Run {run} is a rival, and has no recipe to train; leave it out.", run=run.id)
            )
        settings = {each.name: getattr(run.recipe, each.name) for each in fields(run.recipe)}
        variants[_repeat_title(run)] = Request(
            detectors=(settings.pop("detector"),),
            minutes=settings.pop("minutes"),
            switches=settings.pop("switches"),
            settings=settings,
            as_published=run.as_published,
            earlier=run.start.run,
            teacher=run.start.teacher,
            field_model=run.start.field_model,
        )
    return Study(variants, seeds, runs=tuple(dict.fromkeys(ids)))


def _repeat_title(run: Run) -> str:
    return tr("As run {run}: {title}", run=run.id, title=run.title)


@staying_awake()
def train_study(
    project: Project,
    study: Study,
    supervisor: Supervisor,
    listen: Listener,
    progress: Progress = no_progress,
) -> list[Run]:
    """All on one snapshot, and seed by seed, so that a study that is stopped is still fair.

    Each GPU trains a run of its own, so `listen` is called from other threads.
    """
    machine, snapshot = planning.probe_machine(), None
    for request in study.variants.values():  # One that cannot train is refused before any does.
        labelled = training.require_snapshot(project, request, progress)
        starts.choose_and_fetch(project, labelled, request, machine, progress)
    at_once, begun = max(len(machine.gpus), 1), list[int]()
    under_way: set[Future[None]] = set()
    with ThreadPoolExecutor(at_once) as pool:
        try:
            for place, request in _planned(study, max(listed(project), default=0) + 1):
                if len(under_way) == at_once:
                    under_way = _after_one_ends(under_way)
                if supervisor.stopping:
                    break
                request = replace(request, snapshot=snapshot)
                run, began = next(
                    training.create_runs(project, request, working_seconds(), progress)
                )
                runs.update(project, run, study=place)
                snapshot = runs.get(project, run).snapshot_id
                begun.append(run)
                under_way.add(
                    pool.submit(training.run_training, project, run, supervisor, listen, began)
                )
            while under_way:
                under_way = _after_one_ends(under_way)
        except Cancelled:  # Between two runs; those that are training have been told to stop.
            if not begun:
                raise
        except KeyboardInterrupt:
            supervisor.kill()
            raise
    return [runs.get(project, run) for run in begun]


def _planned(study: Study, number: int) -> Iterator[tuple[StudyPlace, Request]]:
    for seed in range(study.seeds):
        for position, (title, request) in enumerate(study.variants.items()):
            row_name = english(title) if study.ablation else ""
            place = StudyPlace(number, position, study.ablation, row_name, study.runs)
            yield place, replace(request, settings={**request.settings, "seed": seed})


def _after_one_ends(trainings: set[Future[None]]) -> set[Future[None]]:
    """The others. On Windows, Ctrl+C cannot interrupt a wait without a timeout."""
    while not (waited := wait(trainings, 0.5, FIRST_COMPLETED)).done:
        pass
    for ended in waited.done:
        ended.result()
    return waited.not_done


def listed(project: Project) -> dict[int, str]:
    """Each study's title, by its number."""
    return {
        run.study.number: _study_title(run, run.study) for run in runs.listed(project) if run.study
    }


def _study_title(run: Run, place: StudyPlace) -> str:
    if place.ablation is None:
        repeated = tr("Seeds of run {runs}", runs=", ".join(map(str, place.runs)))
        return repeated if place.runs else PAPERS
    if run.detector is None:
        return tr("{detector}'s {ablation}", detector=run.model_name, ablation=place.ablation)
    return _ablation_title(run.detector, place.ablation)


def _variant_title(project: Project, run: Run, place: StudyPlace) -> str:
    if place.ablation is None:
        if not place.runs:
            return replace(run, study=None).title
        return _repeat_title(runs.get(project, place.runs[place.variant]))
    return run.ablation_row


def first_runs(project: Project, number: int) -> list[int]:
    """Each variant's first finished run. The best of its seeds would flatter it."""
    first = dict[int, int]()
    for run in sorted(runs.listed(project), key=lambda run: run.id):
        if run.study and run.study.number == number and run.state == State.FINISHED:
            first.setdefault(run.study.variant, run.id)
    return list(first.values())


def score_study(
    project: Project, number: int, supervisor: Supervisor, progress: Progress = no_progress
) -> tuple[dict[str, list[tuple[float, float]]], str]:
    """Each variant's mAP50 and mAP50:95 for each finished seed, and what they were scored on."""
    if number not in listed(project):
        raise UserError(tr("The project has no study {study}; start one first.", study=number))
    variants = {
        run.id: _variant_title(project, run, run.study)
        for run in runs.listed(project)
        if run.study and run.study.number == number and run.state == State.FINISHED
    }
    evaluation = scoring.score_runs(project, list(variants), supervisor, progress)
    scores: dict[str, list[tuple[float, float]]] = {}
    for entry in evaluation.entries:
        if entry.score.map50 is not None and entry.score.map is not None:
            scores.setdefault(variants[entry.run.id], []).append(
                (entry.score.map50, entry.score.map)
            )
    return scores, evaluation.basis
