"""Chooses what to train and how, from the photos, the hardware and the time."""

import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from workbench.api import discovery
from workbench.api.detector import SCRATCH, DatasetStatistics, Detector
from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError
from workbench.domain.photo import Split
from workbench.domain.recipe import Recipe, Switches
from workbench.domain.snapshot import Snapshot
from workbench.domain.words import counted, duration
from workbench.jobs.events import Started
from workbench.jobs.job import ProbeJob
from workbench.jobs.supervisor import Supervisor

DEFAULT_MINUTES = 10.0
ALL_FROM_MINUTES = 30
QUICK, PAPERS = "quick", ("gfcd-yoloxs", "ftr-yolo")
CUDA_ADVICE = (
    "This computer has an NVIDIA card that torch cannot use, so training runs on the CPU. To mend "
    "that, update the card's driver and run: uv tool install --reinstall --torch-backend=auto ."
)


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
            raise UserError(f"There is a switch for “{name}”, which is not trained; leave it out.")
        known = {switch.name for each in wanted for switch in each.switches}
        wanted[0].chosen({name: self.switches[name] for name in self.switches.keys() - known})
        for each in wanted:
            each.chosen(self.switches_for(each))
            if self.as_published and each.published is None:
                raise UserError(
                    f"{each.title} has no published recipe; train it without that option."
                )


@dataclass(frozen=True)
class Machine:
    device: str
    precision: str
    cores: int = 2
    note: str = ""
    """Why a card that torch sees goes unused."""

    @property
    def has_gpu(self) -> bool:
        return self.device != "CPU"

    @property
    def speed(self) -> float:
        """Roughly, against two CPU cores with bf16."""
        if self.has_gpu:
            return 4.0 if self.device == "Apple GPU" else 12.0
        return float((min(self.cores, 8) / 2) ** 0.7 * (1 if self.precision == "bf16" else 0.4))

    @property
    def advice(self) -> str:
        return self.note or (
            CUDA_ADVICE
            if not self.has_gpu and sys.platform != "darwin" and shutil.which("nvidia-smi")
            else ""
        )


@cache
def probe_machine() -> Machine:
    """Only torch knows, and only a worker loads it."""
    with closing(Supervisor().events(ProbeJob())) as stream:
        started = next(event for event in stream if isinstance(event, Started))
    return Machine(started.device, started.precision, started.cores, started.note)


def detectors(request: Request, found: Machine) -> list[Detector]:
    names: Sequence[str] = request.detectors
    if not names:
        plenty = found.has_gpu or (request.budget or 0) >= ALL_FROM_MINUTES
        names = PAPERS if request.as_published else (QUICK, *PAPERS * plenty)
    return [discovery.detectors().named(name) for name in dict.fromkeys(names)]


def dataset_statistics(snapshot: Snapshot, work: float) -> DatasetStatistics:
    photos = snapshot.split(Split.TRAIN)
    longest = np.array([max(photo.width, photo.height) for photo in photos])
    shares = Boxes.joined(
        [
            p.boxes.objects.scaled(1 / side, 1 / side)
            for p, side in zip(photos, longest, strict=True)
        ]
    )
    small, typical = np.percentile(np.sqrt(shares.areas), (10, 50)).tolist()
    return DatasetStatistics(
        photos=len(photos),
        classes=len(snapshot.classes),
        longest=float(np.median(longest)),
        small=small,
        typical=typical,
        large=float(np.percentile(shares.sizes.max(axis=1), 99)),
        work=work,
    )


def recipe(
    detector: Detector, switches: Switches, request: Request, known: DatasetStatistics
) -> Recipe:
    """`switches` are the start's. The request's settings are still to be laid over the result."""
    asked = request.switches_for(detector)
    if request.as_published and detector.published is not None:
        base = detector.published
    else:
        base = replace(detector.recipe, switches=detector.chosen({**switches, **asked}))
        base = detector.tune(base, replace(known, size=request.settings.get("size")))
    if request.earlier is not None:  # Its network comes before the paper's, and before tuning.
        base = replace(base, switches=switches)
    return replace(base, switches=detector.chosen({**base.switches, **asked}))


def default_recipe(snapshot: Snapshot) -> Recipe:
    """What the one click would choose on a modest computer."""
    detector = discovery.detectors().named(QUICK)
    if not any(len(photo.boxes.objects) for photo in snapshot.split(Split.TRAIN)):
        return detector.recipe
    known = dataset_statistics(snapshot, DEFAULT_MINUTES)
    return recipe(detector, (detector.prefer(known) or SCRATCH).switches, Request(), known)


def describe_plan(title: str, start: str, chosen: Recipe, found: Machine) -> str:
    tiles = f" in tiles of {chosen.tile}" if chosen.tile else ""
    length = (
        counted(chosen.epochs, "epoch") if chosen.minutes is None else duration(60 * chosen.minutes)
    )
    where = found.device if found.has_gpu else "the CPU"
    return (
        f"{title} starts from {start} and sees photos at {chosen.size} pixels{tiles}, "
        f"{chosen.batch} at a time{', rare classes more often' if chosen.balance else ''}, "
        f"for {length} on {where} ({found.precision})."
    )
