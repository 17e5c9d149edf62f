"""What a worker reports, one JSON object to a line."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from workbench.domain import codec
from workbench.domain.boxes import Boxes
from workbench.domain.masks import PackedMasks
from workbench.jobs.notes import Note

STOP = "stop"
"""The line on a worker's stdin that asks it to save what it has and finish."""
EVENTS = "events.jsonl"
"""Where a worker that runs alone keeps its events, beside its job file."""


@dataclass(frozen=True)
class Started:
    device: str
    precision: str
    parameters: int
    cores: int = 2
    """How many torch would use."""
    note: str = ""
    """Why a card goes unused."""
    gpus: tuple[int, ...] = ()
    """The numbers of the NVIDIA cards that are like the one in use, with that one."""


@dataclass(frozen=True)
class Progressed:
    share: float
    text: str


@dataclass(frozen=True)
class Noted:
    """Something that the user should know about a training, which goes on."""

    note: Note

    @property
    def text(self) -> str:
        return self.note.text


@dataclass(frozen=True)
class EpochEnded:
    epoch: int
    """Counted from 1."""
    seconds: float
    """Working seconds since the user asked for the run."""
    loss: float
    map50: float | None
    """None after an epoch that was not validated."""
    map: float | None


@dataclass(frozen=True)
class WeightsSaved:
    """The weights file now holds this epoch."""

    epoch: int
    threshold: float
    map50: float | None
    map: float | None

    @property
    def fitness(self) -> float:
        """On few photos each of the two scores is noisy, and their sum is steadier."""
        return -math.inf if self.map50 is None else self.map50 + (self.map or 0.0)


@dataclass(frozen=True)
class Validated:
    """As a training ends: all that its best weights found on one validation photo."""

    photo: int
    boxes: Boxes


@dataclass(frozen=True)
class Detected:
    photo: int
    """The `Photo.id`."""
    boxes: Boxes
    """In pixels of the upright photo."""
    masks: PackedMasks | None = None
    """From a model that has learned severity."""


@dataclass(frozen=True)
class Suggested:
    """Like `Detected`, by the weights in the folder of this name."""

    model: str
    photo: int
    boxes: Boxes


@dataclass(frozen=True)
class Learned:
    """The folder of this name now holds weights."""

    model: str
    finished: bool
    """Otherwise they are a draft, and the training goes on."""


@dataclass(frozen=True)
class Ranked:
    photos: list[int]


@dataclass(frozen=True)
class Prepared:
    """A click in this region of the photo will now be answered at once."""

    name: str
    corners: list[int]


@dataclass(frozen=True)
class Outlined:
    """What a click may mean, each with SAM's estimate of its IoU; or the answer to `Propose`."""

    number: int
    boxes: Boxes


@dataclass(frozen=True)
class Measured:
    gflops: float
    fps: float


@dataclass(frozen=True)
class Exported:
    """The model file is written. The differences are its largest from torch."""

    photos: int
    box_difference: float
    """In pixels of the network's input."""
    score_difference: float


@dataclass(frozen=True)
class Finished:
    stopped: bool


@dataclass(frozen=True)
class Failed:
    message: str


Event = (
    Started
    | Progressed
    | Noted
    | EpochEnded
    | WeightsSaved
    | Validated
    | Detected
    | Suggested
    | Learned
    | Ranked
    | Prepared
    | Outlined
    | Measured
    | Exported
    | Finished
    | Failed
)
Emit = Callable[[Event], None]


def to_line(event: Event) -> str:
    return codec.to_line(event) + "\n"


def from_line(line: str | bytes) -> Event | None:
    """None for a line that is no event, such as one that a kill cut short."""
    try:
        event: Event = codec.from_line(line, Event)
    except codec.DecodeError:
        return None
    return event
