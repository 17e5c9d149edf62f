"""Many runs that answer one question: a paper's ablation, or some recipes over several seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace

from workbench.api import discovery
from workbench.domain.clock import staying_awake, working_seconds
from workbench.domain.errors import UserError
from workbench.domain.progress import Progress, no_progress
from workbench.jobs.supervisor import Supervisor
from workbench.project.store.folder import Project
from workbench.project.train import planning, runs, scoring, starts, training
from workbench.project.train.planning import Request
from workbench.project.train.runs import Run, State
from workbench.project.train.training import Listener

SEEDS = 4
_MOST_SEEDS = 20


@dataclass(frozen=True)
class Study:
    title: str
    variants: Mapping[str, Request]
    seeds: int = SEEDS

    def __post_init__(self) -> None:
        if not 1 <= self.seeds <= _MOST_SEEDS:
            raise UserError(f"A study takes from 1 to {_MOST_SEEDS} seeds; try {SEEDS}.")


def ablations() -> dict[str, str]:
    """Each one's title, by its name."""
    return {
        f"{detector.name}/{name}": f"{detector.title}'s {name}"
        for detector in discovery.detectors().loaded.values()
        for name in detector.ablations
    }


def ablation(name: str, base: Request, seeds: int = SEEDS) -> Study:
    if name not in ablations():
        raise UserError(f"There is no ablation “{name}”; choose one of {', '.join(ablations())}.")
    detector_name, _, part = name.partition("/")
    detector = discovery.detectors().named(detector_name)
    base.check([detector])
    variants = {
        title: replace(
            base,
            detectors=(detector.name,),
            switches={**base.switches_for(detector), **switches},
            own_switches={},
        )
        for title, switches in detector.ablations[part].items()
    }
    return Study(ablations()[name], variants, seeds)


def of_recipes(project: Project, ids: Sequence[int], seeds: int = SEEDS) -> Study:
    variants = {}
    for run in (runs.get(project, each) for each in ids):
        if run.state == State.RIVAL:
            raise UserError(f"Run {run.id} is a rival, and has no recipe to train; leave it out.")
        settings = {each.name: getattr(run.recipe, each.name) for each in fields(run.recipe)}
        variants[f"As run {run.id}: {run.title}"] = Request(
            (settings.pop("detector"),),
            settings.pop("minutes"),
            "as published" in run.title,
            settings,
            settings.pop("switches"),
            run.start["run"],
        )
    return Study(f"Seeds of run {', '.join(map(str, ids))}", variants, seeds)


@staying_awake()
def train_study(
    project: Project,
    study: Study,
    supervisor: Supervisor,
    listen: Listener,
    progress: Progress = no_progress,
) -> list[Run]:
    """All on one snapshot, and seed by seed, so that a study that is stopped is still fair."""
    number, made = max(listed(project), default=0) + 1, list[Run]()
    for request in study.variants.values():  # One that cannot train is refused before any does.
        labelled = training.labels_for(project, request, progress)
        starts.choose(project, labelled.snapshot, request, planning.probe_machine(), progress)
    for seed in range(study.seeds):
        for variant, request in study.variants.items():
            snapshot = made[0].snapshot_id if made else None
            request = replace(
                request, settings={**request.settings, "seed": seed}, snapshot=snapshot
            )
            for run, began in training.create_runs(project, request, working_seconds(), progress):
                mark = {"number": number, "title": study.title, "variant": variant}
                title = runs.get(project, run).title
                title += (f", {variant}" if title not in variant else "") + f", seed {seed}"
                runs.update(project, run, study=mark, title=title)
                training.run_training(project, run, supervisor, listen, began)
                made.append(runs.get(project, run))
            if supervisor.stopping:
                return made
    return made


def listed(project: Project) -> dict[int, str]:
    return {run.study["number"]: run.study["title"] for run in runs.listed(project) if run.study}


def score_study(
    project: Project, number: int, supervisor: Supervisor, progress: Progress = no_progress
) -> tuple[dict[str, list[tuple[float, float]]], str]:
    """Each variant's mAP50 and mAP50:95 for each finished seed, and what they were scored on."""
    if number not in listed(project):
        raise UserError(f"The project has no study {number}; start one first.")
    variants = {
        run.id: run.study["variant"]
        for run in runs.listed(project)
        if run.study and run.study["number"] == number and run.state == State.FINISHED
    }
    trial = scoring.score_runs(project, list(variants), supervisor, progress)
    found: dict[str, list[tuple[float, float]]] = {}
    for entry in trial.entries:
        if entry.score.map50 is not None and entry.score.map is not None:
            found.setdefault(variants[entry.run.id], []).append(
                (entry.score.map50, entry.score.map)
            )
    return found, trial.basis
