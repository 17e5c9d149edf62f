"""Which detectors a request trains, in what order, and how they divide its minutes."""

from dataclasses import dataclass

from workbench.api import discovery
from workbench.api.detector import Detector, Role
from workbench.domain.i18n import tr
from workbench.project.train.machine import Machine
from workbench.project.train.planning import Request

_MIN_WORK = 10
"""With less work than this, a GIVEN_TIME detector has no chance against the FAST_START one."""
_MIN_MINUTES = 1.0
"""Even on a GPU, a run has to start, decode its photos and validate."""
_WINNERS_WORK_SHARE = 0.8


@dataclass(frozen=True)
class Turns:
    sharing: tuple[Detector, ...]
    """These train, in equal shares of the minutes."""
    reserves: tuple[Detector, ...] = ()
    """Each of these in turn gets what is left by then, if that is enough for it."""
    won_in: int | None = None
    """The run that earned a detector the place of the FAST_START one."""


def plan(request: Request, machine: Machine | None) -> Turns:
    """The machine only tells whether there is time for the `request.winner`."""
    installed = discovery.detectors()
    if request.detectors:
        return Turns(tuple(installed.named(name) for name in dict.fromkeys(request.detectors)))
    fast = discovery.detector_for(Role.FAST_START)
    slow = discovery.detectors_with(Role.GIVEN_TIME)
    if request.as_published:
        published = [each for each in slow if each.published]
        published = published or [each for each in installed.loaded.values() if each.published]
        return Turns(tuple(published) or (fast,))
    others = [each for each in slow if each.name != fast.name]
    # To give a switch that only another detector has is to ask for that detector.
    its_own = request.switches_for(fast).keys()
    if asked := [
        each
        for each in others
        if request.switches_for(each).keys() - its_own or request.own_switches.get(each.name)
    ]:
        return Turns((fast, *asked))
    winner, budget = request.winner, request.budget
    if budget is None:
        return Turns((fast,))
    if (
        winner
        and machine
        and not (request.switches or request.own_switches)
        and budget * machine.speed >= _WINNERS_WORK_SHARE * winner.work
    ):
        rest = (each for each in (fast, *others) if each.name != winner.detector)
        return Turns((installed.named(winner.detector),), tuple(rest), won_in=winner.run)
    return Turns((fast,), tuple(others))


def is_enough(minutes: float | None, detector: Detector, machine: Machine) -> bool:
    """Whether a reserve would be of use with these minutes."""
    if minutes is None or minutes < _MIN_MINUTES:
        return False
    is_fast = detector.name == discovery.detector_for(Role.FAST_START).name
    return is_fast or minutes * machine.speed >= _MIN_WORK


def describe(request: Request, machine: Machine | None) -> str:
    """What will happen, for before the button is pressed."""
    if request.earlier is not None:
        return tr("A new run goes on from run {run}, which stays as it is.", run=request.earlier)
    turns = plan(request, machine)
    names = ", ".join(each.title for each in turns.sharing)
    if request.budget is None:
        return tr("To train for all epochs, however long that takes: {detectors}.", detectors=names)
    if len(turns.sharing) > 1:
        return tr("These share the time equally: {detectors}.", detectors=names)
    if turns.won_in is None:
        first = tr(
            "{detector} gets all of the time, and ends early once more would not help.",
            detector=names,
        )
    else:
        first = tr(
            "{detector} gets all of the time, as it scored best in run {run}.",
            detector=names,
            run=turns.won_in,
        )
    if not turns.reserves:
        return first
    rest = tr(
        "Time that it leaves goes to {detectors}, if it is enough to be of use.",
        detectors=", ".join(each.title for each in turns.reserves),
    )
    return f"{first} {rest}"
