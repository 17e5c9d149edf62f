"""What a worker is asked to do."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from workbench.domain.photo import Photo
from workbench.domain.recipe import Recipe
from workbench.domain.snapshot import Snapshot

WEIGHTS = "best.safetensors"
CHECKPOINT = "checkpoint.pt"
"""A training job that finds this in its folder goes on from it."""


@dataclass(frozen=True)
class TrainJob:
    """Train on the snapshot's training photos and write `folder / WEIGHTS`."""

    module: str
    recipe: Recipe
    snapshot: Snapshot
    folder: Path
    spent: float = 0.0
    """Working seconds since the user asked, which count towards the recipe's minutes."""
    start: dict[str, Path] = field(default_factory=dict)
    """Files of pretrained weights, by their `Weights.source`."""
    earlier: Path | None = None
    """An earlier run's weights to go on from, in their place."""
    earlier_classes: tuple[str, ...] = ()
    cache: Path | None = None
    """A folder in which decoded photos may be kept."""
    earlier_sources: tuple[str, ...] = ()
    """The pretrained weights that the earlier run began with, whose layers stay as protected."""
    gpu: int = 0
    """The number of the NVIDIA card to use, if there are any."""


@dataclass(frozen=True)
class PredictJob:
    """Report the detections on each photo, down to the confidence that scoring needs."""

    module: str
    recipe: Recipe
    classes: tuple[str, ...]
    weights: Path
    photos: tuple[Photo, ...]


@dataclass(frozen=True)
class ExportJob:
    """Write a model file to `target`, if it finds on `photos` what torch finds."""

    module: str
    recipe: Recipe
    weights: Path
    card: dict[str, str]
    """A `ModelCard`'s metadata."""
    photos: tuple[Photo, ...]
    target: Path


@dataclass(frozen=True)
class ProbeJob:
    """Report the hardware that a training would get."""


@dataclass(frozen=True)
class MeasureJob:
    """Report what each of these costs on its first photo, in order."""

    runs: tuple[PredictJob, ...]


@dataclass(frozen=True)
class CrossValidationJob:
    """Report the detections on each photo of `training`, by a network that never saw it."""

    training: TrainJob


@dataclass(frozen=True)
class SuggestJob:
    """Stay, and serve requests: a `PredictJob` first, a `TrainJob` next and a `Rank` last.

    Each takes the place of an unfinished one of its kind.
    """


@dataclass(frozen=True)
class Rank:
    """Order the photos of `pool` by how much labelling them would teach."""

    pool: PredictJob
    done: tuple[Photo, ...]
    embedder_weights: Path
    """Of the network whose embeddings tell which photos look alike."""


@dataclass(frozen=True)
class Pause:
    paused: bool


@dataclass(frozen=True)
class ClickJob:
    """Stay, and serve `Prepare` and `Click` with SAM."""

    weights: Path


@dataclass(frozen=True)
class Region:
    path: Path
    corners: tuple[int, ...]


@dataclass(frozen=True)
class Prepare:
    """Encode these, in place of whatever was waiting."""

    regions: tuple[Region, ...]


@dataclass(frozen=True)
class Click:
    number: int
    region: Region
    points: tuple[tuple[float, float, bool], ...]
    """Pixels of the photo, and whether each belongs to the object."""
    usual_size: tuple[float, ...]
    """The width and height of the project's usual box, if it has any."""


@dataclass(frozen=True)
class OutlineJob:
    """Stay, and answer each `Propose` with SAM. The next is sent only after that answer."""

    weights: Path
    background: bool
    """Take only the time that nothing else wants."""


@dataclass(frozen=True)
class Propose:
    """Outline these boxes. The answer is `Outlined`, without outlines for an unreadable photo."""

    photo: int
    path: Path
    corners: tuple[tuple[float, float, float, float], ...]
    are_lesions: tuple[bool, ...]


Job = (
    TrainJob
    | PredictJob
    | ExportJob
    | ProbeJob
    | MeasureJob
    | CrossValidationJob
    | SuggestJob
    | ClickJob
    | OutlineJob
)
Message = Job | Rank | Pause | Prepare | Click | Propose


def without_outlines(snapshot: Snapshot) -> Snapshot:
    """For a `TrainJob` that learns no severity: outlines would be most of the job file."""
    photos = (
        replace(photo, boxes=replace(photo.boxes, outlines=None)) for photo in snapshot.photos
    )
    return replace(snapshot, photos=tuple(photos))
