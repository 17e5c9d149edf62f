"""Which detectors a request trains, and the weights that each starts from."""

from dataclasses import dataclass
from pathlib import Path

from workbench.api import discovery
from workbench.api.detector import SCRATCH, DatasetStatistics, Detector, Start, Weights
from workbench.domain.errors import UserError
from workbench.domain.progress import Progress
from workbench.domain.recipe import Switches
from workbench.domain.snapshot import Snapshot
from workbench.project.store.folder import Project
from workbench.project.train import planning, pretrained, runs
from workbench.project.train.planning import Machine, Request
from workbench.project.train.runs import Run


@dataclass(frozen=True)
class Choice:
    detector: Detector
    start: Start
    notes: str = ""
    """What the user should know of it, such as weights that could not be had."""
    earlier: Run | None = None


def choose(
    project: Project, snapshot: Snapshot, request: Request, machine: Machine, progress: Progress
) -> list[Choice]:
    """Downloads what is needed. A request that cannot be met is refused before anything trains."""
    if request.earlier is not None:
        return [_from_run(project, runs.get(project, request.earlier), request)]
    wanted = planning.detectors(request, machine)
    request.check(wanted)
    minutes = (request.budget or planning.DEFAULT_MINUTES) / len(wanted)
    facts = planning.dataset_statistics(snapshot, machine.speed * minutes)
    finder = _Finder(request, facts, progress)
    choices: list[Choice] = []
    for detector in wanted:
        if start := finder.best(detector):
            choices.append(Choice(detector, start, finder.take_notes()))
        else:
            finder.notes.append(f"{detector.title} cannot train without them, and is left out.")
    if not choices:
        spare = discovery.detectors().named(planning.PAPERS[0])
        finder.notes.append(f"{spare.title} trains in its place.")
        choices.append(Choice(spare, finder.best(spare) or SCRATCH, finder.take_notes()))
    return choices


def _from_run(project: Project, earlier: Run, request: Request) -> Choice:
    runs.weights(project, earlier)
    if set(request.detectors) - {earlier.recipe.detector}:
        raise UserError(f"Run {earlier.id} is of another detector; choose no detector with it.")
    detector = discovery.detectors().named(earlier.recipe.detector)
    request.check([detector])
    had = detector.chosen(earlier.recipe.switches)
    for name, value in _start_switches(detector, request.switches_for(detector)).items():
        if value != had[name]:
            raise UserError(
                f"The weights of run {earlier.id} are for {name}={had[name]}, and do not fit "
                f"{name}={value}; leave out that switch, or start from no run."
            )
    inherited = tuple(Weights(**each) for each in earlier.start["weights"])
    start = Start(f"run {earlier.id}", inherited, had, earlier.start["suffix"])
    return Choice(detector, start, earlier=earlier)


def _start_switches(detector: Detector, switches: Switches) -> Switches:
    """Those that say which pretrained weights the network can take, such as its backbone."""
    names = {name for start in detector.starts for name in start.switches}
    return {name: value for name, value in switches.items() if name in names}


class _Finder:
    """Finds each detector's best start. Weights that cannot be had are tried only once."""

    def __init__(self, request: Request, facts: DatasetStatistics, progress: Progress) -> None:
        self._request, self._facts, self._progress = request, facts, progress
        self._files: dict[Weights, Path] = {}
        self._errors: dict[Weights, UserError] = {}
        self.notes: list[str] = []

    def take_notes(self) -> str:
        notes, self.notes = self.notes, []
        return " ".join(notes)

    def best(self, detector: Detector) -> Start | None:
        """None if it needs weights that cannot be had, and the user has not asked for it."""
        request = self._request
        paper = detector.published.switches if detector.published and request.as_published else {}
        asked = _start_switches(detector, request.switches_for(detector))
        wanted = {**_start_switches(detector, paper), **asked}
        fitting = [
            start
            for start in filter(None, (detector.prefer(self._facts), *detector.starts))
            if start == SCRATCH or wanted.items() <= detector.chosen(start.switches).items()
        ]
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
        raise UserError(f"{detector.title} has no weights for these switches; choose others.")

    def _is_available(self, weights: Weights) -> bool:
        host = pretrained.address(weights).split("/")[2]
        unreachable = any(host in pretrained.address(other) for other in self._errors)
        if weights in self._errors or (unreachable and not pretrained.is_here(weights)):
            return False
        try:
            self._fetch(weights)
        except pretrained.Unavailable as error:
            self._errors[weights] = error
            self.notes.append(str(error))
        return weights in self._files

    def _fetch(self, weights: Weights) -> None:
        if weights in self._errors:
            raise self._errors[weights]
        if weights not in self._files:
            self._files[weights] = pretrained.fetch(weights, self._progress)
