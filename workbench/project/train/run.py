"""The facts that are stored about a run, and the texts that are made from them."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from workbench.api import discovery
from workbench.api.detector import SCRATCH, Detector, Weights
from workbench.domain.detections import DEMOTED_BELOW
from workbench.domain.i18n import english, tr, tr_as, tr_n
from workbench.domain.recipe import Recipe
from workbench.domain.words import format_duration
from workbench.evaluation.score import DEFAULT_THRESHOLD
from workbench.jobs.notes import Note
from workbench.project.train.machine import Machine


class State(StrEnum):
    TRAINING = "training"
    FINISHED = "finished"
    STOPPED = "stopped"
    PACKING = "packing"
    """Its pack is not whole yet, so it is not listed."""
    PACKED = "packed"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    RIVAL = "rival"
    """Another program's model, known only by its detections."""

    @property
    def label(self) -> str:
        return _STATE_LABELS[self]


_STATE_LABELS = {
    State.TRAINING: tr_as("state of a run", "training"),
    State.FINISHED: tr_as("state of a run", "finished"),
    State.STOPPED: tr_as("state of a run", "stopped"),
    State.PACKING: tr_as("state of a run", "packing"),
    State.PACKED: tr_as("state of a run", "packed"),
    State.FAILED: tr_as("state of a run", "failed"),
    State.INTERRUPTED: tr_as("state of a run", "interrupted"),
    State.RIVAL: tr_as("state of a run", "rival"),
}


@dataclass(frozen=True)
class RunStart:
    """What a run began with. The default is random weights."""

    weights: tuple[Weights, ...] = ()
    """The pretrained ones; with a `run`, those that it began with."""
    suffix: str = ""
    """The `Start.suffix`, such as a backbone's name."""
    run: int | None = None
    """An earlier run whose weights it went on from."""
    teacher: int | None = None
    """A run whose detections on unlabelled photos it learned from."""
    field_model: bool = False
    """It was made to be the fast counterpart of `run`."""


@dataclass(frozen=True)
class Speed:
    gflops: float
    fps: float
    computer: str


@dataclass(frozen=True)
class StudyPlace:
    """The study that a run is part of, and the variant that it trains."""

    number: int
    variant: int
    """A position among the ablation's rows, or else among `runs`."""
    ablation: str | None = None
    """A key of its detector's `ablations`."""
    row_name: str = ""
    """That row's key, as the plugin writes it."""
    runs: tuple[int, ...] = ()
    """Those whose recipes are repeated, in a study of seeds."""


@dataclass(frozen=True)
class Run:
    id: int
    snapshot_id: int
    model_name: str
    """The user's name for a rival. Else the detector's, for when that is not installed."""
    recipe: Recipe
    as_published: bool
    state: State
    start: RunStart
    machine: Machine | None
    """The one that the recipe was chosen for. A rival has none."""
    notes: tuple[Note, ...]
    started_at: datetime
    seconds: float | None
    device: str
    parameters: int | None
    best_epoch: int | None
    threshold: float | None
    val_map50: float | None
    val_map: float | None
    test_map50: float | None
    test_map: float | None
    speed: Speed | None
    study: StudyPlace | None
    failure: str = ""
    """Why it failed, from a file in its folder."""

    @property
    def confidence(self) -> float:
        """The pooled threshold to work at, also where none was chosen."""
        if self.threshold is None:
            return DEFAULT_THRESHOLD
        return max(self.threshold, DEMOTED_BELOW) if self.recipe.competing else self.threshold

    @property
    def usable(self) -> bool:
        """Whether it has weights, and they will not change any more."""
        return self.best_epoch is not None and self.state != State.TRAINING

    @property
    def comparable(self) -> bool:
        return self.usable or self.state == State.RIVAL

    @property
    def detector(self) -> Detector | None:
        """None for a rival, and where the plugin is not installed."""
        if self.state == State.RIVAL:
            return None
        return discovery.detectors().loaded.get(self.recipe.detector)

    @property
    def detector_title(self) -> str:
        return self.detector.title if self.detector else self.model_name

    @property
    def name(self) -> str:
        return tr("Run {run}: {title}", run=self.id, title=self.title)

    @property
    def title(self) -> str:
        model, seed = self._model_title, self.recipe.seed
        if self.start.field_model:
            model = tr("{model}, field model", model=model)
        elif self.start.teacher is not None:
            model = tr("{model}, taught by run {run}", model=model, run=self.start.teacher)
        if self.study is None:
            return model
        if not self.ablation_row or model in self.ablation_row:
            return tr("{model}, seed {seed}", model=model, seed=seed)
        return tr(
            "{model}, {variant}, seed {seed}", model=model, variant=self.ablation_row, seed=seed
        )

    @property
    def _model_title(self) -> str:
        detector, suffix = self.detector_title, self.start.suffix
        if suffix and self.as_published:
            return tr("{detector} ({backbone}, as published)", detector=detector, backbone=suffix)
        if suffix:
            return tr("{detector} ({backbone})", detector=detector, backbone=suffix)
        if self.as_published:
            return tr("{detector} (as published)", detector=detector)
        return detector

    @property
    def ablation_row(self) -> str:
        """The title of the row that it trains; empty if it is no part of an ablation."""
        if self.study is None or self.study.ablation is None:
            return ""
        rows = self.detector.ablations.get(self.study.ablation, {}) if self.detector else {}
        for row in rows:
            if english(row) == self.study.row_name:
                return row
        return self.study.row_name

    @property
    def start_title(self) -> str:
        if self.state == State.RIVAL:
            return tr("another program")
        if self.start.run is not None:
            return tr("run {run}", run=self.start.run)
        sources = [weights.source for weights in self.start.weights]
        for start in self.detector.starts if self.detector else ():
            same_weights = [weights.source for weights in start.weights] == sources
            if same_weights and start.switches.items() <= self.recipe.switches.items():
                return start.title
        return ", ".join(weights.title for weights in self.start.weights) or SCRATCH.title

    @property
    def message(self) -> str:
        return " ".join(filter(None, [*(note.text for note in self.notes), self.failure]))

    @property
    def plan(self) -> str:
        if self.machine is None:
            return ""
        recipe = self.recipe
        if recipe.minutes is None:
            length = tr_n("{count} epoch", "{count} epochs", recipe.epochs)
        else:
            length = format_duration(60 * recipe.minutes)
        values = {
            "detector": self.detector_title,
            "start": self.start_title,
            "size": recipe.size,
            "tile": recipe.tile,
            "batch": recipe.batch,
            "length": length,
            "machine": self.machine.title,
        }
        if recipe.tile and recipe.balance:
            return tr(
                "{detector} starts from {start} and sees photos at {size} pixels in tiles of "
                "{tile}, {batch} at a time, rare classes more often, for {length} on {machine}.",
                **values,
            )
        if recipe.tile:
            return tr(
                "{detector} starts from {start} and sees photos at {size} pixels in tiles of "
                "{tile}, {batch} at a time, for {length} on {machine}.",
                **values,
            )
        if recipe.balance:
            return tr(
                "{detector} starts from {start} and sees photos at {size} pixels, "
                "{batch} at a time, rare classes more often, for {length} on {machine}.",
                **values,
            )
        return tr(
            "{detector} starts from {start} and sees photos at {size} pixels, "
            "{batch} at a time, for {length} on {machine}.",
            **values,
        )
