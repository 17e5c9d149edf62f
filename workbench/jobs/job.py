"""What a worker is asked to do, and the file that carries the request."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, get_args

from workbench.domain.boxes import Boxes
from workbench.domain.files import replacing
from workbench.domain.photo import Photo, Split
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
    started: float
    """`time.time()` when the user asked. The recipe's minutes count from here."""
    start: dict[str, Path] = field(default_factory=dict)
    """Files of pretrained weights, by their `Weights.source`."""
    earlier: Path | None = None
    """An earlier run's weights to go on from, in their place."""
    earlier_classes: tuple[str, ...] = ()
    cache: Path | None = None
    """A folder in which decoded photos may be kept."""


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
    card: dict[str, Any]
    """The fields of a `ModelCard`."""
    photos: tuple[Photo, ...]
    target: Path


@dataclass(frozen=True)
class ProbeJob:
    """Report the hardware that a training would get."""


Job = TrainJob | PredictJob | ExportJob | ProbeJob

_KINDS = {kind.__name__: kind for kind in get_args(Job)}


def write_job(job: Job, file: Path) -> None:
    """Paths are stored relative to the file, so that a project can move with its jobs."""
    folder = file.parent.resolve()

    def plain(value: object) -> object:
        match value:
            case Path():
                return _relative(value.resolve(), folder).as_posix()
            case Boxes():
                return value.rows().tolist()
            case Recipe():
                return asdict(value)
            case Photo() | Snapshot() | TrainJob() | PredictJob() | ExportJob() | ProbeJob():
                return {each.name: getattr(value, each.name) for each in fields(value)}
        raise TypeError(f"A job file cannot hold a {type(value).__name__}.")

    folder.mkdir(parents=True, exist_ok=True)
    with replacing(file, durable=False) as scratch:
        text = json.dumps({"kind": type(job).__name__, "job": job}, default=plain)
        scratch.write_text(text, encoding="utf-8")


def read_job(file: Path) -> Job:
    folder = file.parent.resolve()

    def path(stored: str) -> Path:
        return Path(os.path.normpath(folder / stored))

    def photo(stored: Mapping[str, Any]) -> Photo:
        revived = {
            "path": path(stored["path"]),
            "boxes": Boxes.from_rows(stored["boxes"]),
            "split": stored["split"] and Split(stored["split"]),
        }
        return Photo(**{**stored, **revived})

    def photos(stored: list[Any]) -> tuple[Photo, ...]:
        return tuple(map(photo, stored))

    readers: dict[str, Callable[[Any], Any]] = {
        "recipe": Recipe.from_dict,
        "snapshot": lambda stored: Snapshot(tuple(stored["classes"]), photos(stored["photos"])),
        "photos": photos,
        "classes": tuple,
        "earlier_classes": tuple,
        "start": lambda stored: {source: path(file) for source, file in stored.items()},
        "earlier": path,
        "cache": path,
        "folder": path,
        "weights": path,
        "target": path,
    }
    stored = json.loads(file.read_text(encoding="utf-8"))
    values = {
        name: readers[name](value) if name in readers and value is not None else value
        for name, value in stored["job"].items()
    }
    job: Job = _KINDS[stored["kind"]](**values)
    return job


def _relative(path: Path, folder: Path) -> Path:
    try:
        return Path(os.path.relpath(path, folder))
    except ValueError:  # On Windows, no relative path leads to another drive.
        return path
