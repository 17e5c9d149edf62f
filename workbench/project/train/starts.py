"""The weights that each detector of a request starts from."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.api import discovery
from workbench.api.detector import SCRATCH, DatasetStatistics, Detector, Role, Start, Weights
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.progress import Progress
from workbench.domain.recipe import Switches
from workbench.jobs.notes import Note, NoteId
from workbench.project.dataset.snapshots import ProjectSnapshot
from workbench.project.store.folder import Project
from workbench.project.train import planning, pretrained, runs, turns
from workbench.project.train.planning import Machine, Request
from workbench.project.train.run import Run, RunStart


@dataclass(frozen=True)
class ChosenStart:
    detector: Detector
    start: RunStart
    switches: Switches
    """Those that the start's weights need."""
    notes: tuple[Note, ...] = ()
    """What the user should know of it, such as weights that could not be had."""


def choose_and_fetch(
    project: Project,
    labelled: ProjectSnapshot,
    request: Request,
    machine: Machine,
    progress: Progress,
) -> tuple[list[ChosenStart], tuple[Detector, ...]]:
    """The starts of the detectors that share the minutes, and the reserves, which have none yet.

    Downloads what is needed. A request that cannot be met is refused before anything trains.
    """
    if request.earlier is not None:
        return [_from_run(project, runs.get(project, request.earlier), request)], ()
    planned = turns.plan(request, machine)
    request.check(planned.sharing)
    minutes = (request.budget or planning.DEFAULT_MINUTES) / len(planned.sharing)
    statistics = planning.dataset_statistics(
        labelled.snapshot, machine.speed * minutes, labelled.roles
    )
    finder = _StartFinder(request, statistics, progress)
    choices: list[ChosenStart] = []
    for detector in planned.sharing:
        if start := finder.best(detector):
            if planned.won_in is not None:
                finder.notes.append(Note(NoteId.DETECTOR_WON_BEFORE, {"run": planned.won_in}))
            choices.append(_from_start(detector, start, finder.take_notes()))
        else:
            finder.notes.append(Note(NoteId.DETECTOR_LEFT_OUT, {"detector": detector.title}))
    if choices:
        return choices, planned.reserves
    substitute = discovery.detector_for(Role.LAST_RESORT)
    finder.notes.append(Note(NoteId.DETECTOR_SUBSTITUTED, {"detector": substitute.title}))
    if start := finder.best(substitute):
        reserves = tuple(each for each in planned.reserves if each.name != substitute.name)
        return [_from_start(substitute, start, finder.take_notes())], reserves
    raise finder.failure(substitute)


def fetch_for_reserve(
    detector: Detector, request: Request, statistics: DatasetStatistics, progress: Progress
) -> ChosenStart | None:
    """None where it cannot start, which is no reason to fail the runs before it."""
    finder = _StartFinder(request, statistics, progress)
    with suppress(UserError):
        detector.chosen(request.switches_for(detector))
        if start := finder.best(detector):
            return _from_start(detector, start, finder.take_notes())
    return None


def _from_start(detector: Detector, start: Start, notes: tuple[Note, ...]) -> ChosenStart:
    return ChosenStart(detector, RunStart(start.weights, start.suffix), start.switches, notes)


def _from_run(project: Project, earlier: Run, request: Request) -> ChosenStart:
    runs.require_weights(project, earlier)
    if set(request.detectors) - {earlier.recipe.detector}:
        raise UserError(
            tr("Run {run} is of another detector; choose no detector with it.", run=earlier.id)
        )
    detector = discovery.detectors().named(earlier.recipe.detector)
    request.check([detector])
    earlier_switches = detector.chosen(earlier.recipe.switches)
    for name, value in _start_switches(detector, request.switches_for(detector)).items():
        if value != earlier_switches[name]:
            raise UserError(
                tr(
                    "The weights of run {run} are for {switch}={old}, and do not fit "
                    "{switch}={new}; leave out that switch, or start from no run.",
                    run=earlier.id,
                    switch=name,
                    old=earlier_switches[name],
                    new=value,
                )
            )
    start = replace(earlier.start, run=earlier.id, teacher=None, field_model=request.field_model)
    return ChosenStart(detector, start, earlier_switches)


def _start_switches(detector: Detector, switches: Switches) -> Switches:
    """Those that say which pretrained weights the network can take, such as its backbone."""
    names = {name for start in detector.starts for name in start.switches}
    return {name: value for name, value in switches.items() if name in names}


def _no_weights(detector: Detector) -> UserError:
    return UserError(
        tr("{detector} has no weights for these switches; choose others.", detector=detector.title)
    )


class _StartFinder:
    """Finds each detector's best start. Weights that cannot be had are tried only once."""

    def __init__(self, request: Request, statistics: DatasetStatistics, progress: Progress) -> None:
        self._request, self._statistics, self._progress = request, statistics, progress
        self._files: dict[Weights, Path] = {}
        self._errors: dict[Weights, UserError] = {}
        self.notes: list[Note] = []

    def take_notes(self) -> tuple[Note, ...]:
        notes, self.notes = self.notes, []
        return tuple(notes)

    def failure(self, detector: Detector) -> UserError:
        """Why `best` gave None: the first weights that could not be had, if there were such."""
        return next(iter(self._errors.values()), _no_weights(detector))

    def best(self, detector: Detector) -> Start | None:
        """None if it needs weights that cannot be had, and the user has not asked for it."""
        request = self._request
        published = (
            detector.published.switches if detector.published and request.as_published else {}
        )
        asked = _start_switches(detector, request.switches_for(detector))
        wanted = {**_start_switches(detector, published), **asked}
        fitting = [
            start
            for start in filter(None, (detector.prefer(self._statistics), *detector.starts))
            if start == SCRATCH or wanted.items() <= detector.chosen(start.switches).items()
        ]
        fitting = [start for start in fitting if wanted or not start.on_request]
        # Whoever asks for a pretrained backbone does not mean its shape with random weights.
        named = [start for start in fitting if asked.items() & start.switches.items()]
        for start in named or fitting:
            if all(map(self._is_available, start.weights)):
                return start
        if not named and not request.detectors:
            return None
        for start in named or fitting:
            for weights in start.weights:
                self._fetch(weights)  # Raises with the cause and the remedy.
            return start
        raise _no_weights(detector)

    def _is_available(self, weights: Weights) -> bool:
        host = pretrained.address(weights).split("/")[2]
        unreachable = any(host in pretrained.address(other) for other in self._errors)
        if weights in self._errors or (unreachable and not pretrained.is_cached(weights)):
            return False
        try:
            self._fetch(weights)
        except pretrained.Unavailable as error:
            self._errors[weights] = error
            self.notes.append(error.note)
        return weights in self._files

    def _fetch(self, weights: Weights) -> None:
        if weights in self._errors:
            raise self._errors[weights]
        if weights not in self._files:
            self._files[weights] = pretrained.fetch(weights, self._progress)
