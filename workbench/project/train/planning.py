"""Chooses what to train and how, from the photos, the hardware and the time."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from workbench.api import discovery
from workbench.api.detector import SCRATCH, DatasetStatistics, Detector, Role, Start
from workbench.dataset.training_masks import severity_classes
from workbench.domain.boxes import Boxes
from workbench.domain.classes import ClassRole
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.photo import Split
from workbench.domain.recipe import DEFAULT_AUGMENTATION, Recipe, Switches
from workbench.domain.snapshot import Snapshot
from workbench.jobs.events import Started
from workbench.jobs.job import ProbeJob
from workbench.jobs.supervisor import Supervisor
from workbench.project.train.machine import Machine as Machine

DEFAULT_MINUTES = 10.0
_QUANTILES = (np.arange(20) + 0.5) / 20


@dataclass(frozen=True)
class Winner:
    """A detector that has beaten the FAST_START one in this project."""

    detector: str
    run: int
    work: float
    """What that run took."""


@dataclass(frozen=True)
class Request:
    """What the user asked for. Whatever is None or empty is chosen for her."""

    detectors: tuple[str, ...] = ()
    minutes: float | None = None
    as_published: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Fields of the recipe, such as `seed`, `size` and `epochs`."""
    switches: Switches = field(default_factory=dict)
    """For every detector that has them."""
    earlier: int | None = None
    """A run to start from."""
    snapshot: int | None = None
    """In place of today's labels."""
    own_switches: Mapping[str, Switches] = field(default_factory=dict)
    """For one detector each, by its name. They come before `switches`."""
    winner: Winner | None = None
    teacher: int | None = None
    """A run whose detections on the unlabelled photos are learned from too."""
    field_model: bool = False
    """It is to be the fast counterpart of the `earlier` run, which also teaches it."""

    def __post_init__(self) -> None:
        Recipe("", minutes=self.minutes, **self.settings)  # Refuses what is impossible.
        for name in self.detectors:
            discovery.detectors().named(name)

    @property
    def budget(self) -> float | None:
        by_epochs = self.as_published or "epochs" in self.settings
        return self.minutes or (None if by_epochs else DEFAULT_MINUTES)

    def switches_for(self, detector: Detector) -> Switches:
        names = {switch.name for switch in detector.switches}
        shared = {name: value for name, value in self.switches.items() if name in names}
        return {**shared, **self.own_switches.get(detector.name, {})}

    def check(self, wanted: Sequence[Detector]) -> None:
        """Refuse what any of these detectors cannot do, and switches that none would get."""
        for name in self.own_switches.keys() - {each.name for each in wanted}:
            raise UserError(
                tr(
                    "There is a switch for “{detector}”, which is not trained; leave it out.",
                    detector=name,
                )
            )
        declared = {switch.name for each in wanted for switch in each.switches}
        wanted[0].chosen({name: self.switches[name] for name in self.switches.keys() - declared})
        for each in wanted:
            each.chosen(self.switches_for(each))
            if self.as_published and each.published is None:
                raise UserError(
                    tr(
                        "{detector} has no published recipe; train it without that option.",
                        detector=each.title,
                    )
                )


@cache
def probe_machine() -> Machine:
    """Only torch knows, and only a worker loads it."""
    with closing(Supervisor().run_job(ProbeJob())) as stream:
        started = next(event for event in stream if isinstance(event, Started))
    return Machine(started.device, started.precision, started.cores, started.note, started.gpus)


def dataset_statistics(
    snapshot: Snapshot, work: float, roles: Sequence[ClassRole] = ()
) -> DatasetStatistics:
    """With the classes' `roles`, it also tells whether severity can be learned."""
    photos = snapshot.split(Split.TRAIN)
    longest = np.array([max(photo.width, photo.height) for photo in photos])
    relative_boxes = Boxes.joined(
        [
            replace(photo.boxes, outlines=None).objects.scaled(1 / edge, 1 / edge)
            for photo, edge in zip(photos, longest, strict=True)
        ]
    )
    edges = np.sqrt(relative_boxes.areas)
    small, typical = np.percentile(edges, (10, 50)).tolist()
    class_sizes = (
        tuple(np.quantile(edges[relative_boxes.classes == index], _QUANTILES).tolist())
        for index in np.unique(relative_boxes.classes)
    )
    organs, lesions = severity_classes(photos, roles)
    return DatasetStatistics(
        photos=len(photos),
        classes=len(snapshot.classes),
        longest=float(np.median(longest)),
        small=small,
        typical=typical,
        large=float(np.percentile(relative_boxes.sizes.max(axis=1), 99)),
        work=work,
        class_sizes=tuple(class_sizes),
        organs=organs,
        lesions=lesions,
    )


def recipe(
    detector: Detector, switches: Switches, request: Request, statistics: DatasetStatistics
) -> Recipe:
    """`switches` are the start's. The request's settings are still to be laid over the result."""
    asked = request.switches_for(detector)
    if request.as_published and detector.published is not None:
        base = detector.published
    else:
        base = replace(detector.recipe, switches=detector.chosen({**switches, **asked}))
        base = detector.tune(base, replace(statistics, size=request.settings.get("size")))
    return replace(base, switches=detector.chosen({**base.switches, **asked}))


def recipe_after(
    earlier: Recipe, detector: Detector, request: Request, statistics: DatasetStatistics
) -> Recipe:
    """For going on from a run. Its weights know objects at its size, which therefore stays.

    At a size that the user asks for, the switches that tuning derives from the size move with it.
    """
    switches = detector.chosen(earlier.switches)
    asked = request.switches_for(detector)
    if request.as_published and detector.published is not None:
        return replace(detector.published, switches={**switches, **asked})
    size = request.settings.get("size", earlier.size)
    base = replace(detector.recipe, switches={**switches, **asked})
    before, now = (detector.tune(base, replace(statistics, size=n)) for n in (earlier.size, size))
    if size == earlier.size:
        return replace(
            now, switches=base.switches, size=size, tile=earlier.tile, window=earlier.window
        )
    moved = dict(now.switches.items() - before.switches.items())
    return replace(now, switches={**switches, **moved, **asked})


def default_recipe(snapshot: Snapshot) -> Recipe:
    """What the one click would choose on a modest computer."""
    if not discovery.detectors().loaded:  # Labels can be checked and augmented all the same.
        return Recipe("", augmentation=DEFAULT_AUGMENTATION)
    detector = discovery.detector_for(Role.FAST_START)
    if not any(len(photo.boxes.objects) for photo in snapshot.split(Split.TRAIN)):
        return detector.recipe
    statistics = dataset_statistics(snapshot, DEFAULT_MINUTES)
    return recipe(detector, preferred_start(detector, statistics).switches, Request(), statistics)


def preferred_start(detector: Detector, statistics: DatasetStatistics) -> Start:
    return detector.prefer(statistics) or next(iter(detector.starts), SCRATCH)
