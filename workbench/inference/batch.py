"""Running a model file on many photos."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError
from workbench.domain.parallel import ahead
from workbench.domain.progress import Progress, unwatched
from workbench.domain.spreadsheet import write_csv
from workbench.imaging.decode import UnreadablePhoto
from workbench.imaging.letterbox import Shrunk, load
from workbench.inference.model_file import ModelFile
from workbench.inference.sources import named_photos

COLUMNS = ("photo", "class", "confidence", "x1", "y1", "x2", "y2")


@dataclass(frozen=True)
class Found:
    """One photo's detections, in pixels of the upright photo."""

    name: str
    path: Path
    width: int
    height: int
    boxes: Boxes


@dataclass(frozen=True)
class Summary:
    photos: int
    """How many were examined, which leaves out those in `problems`."""
    detections: int
    problems: tuple[str, ...]
    csv: Path


def detect_photos(
    model: ModelFile,
    sources: Sequence[Path],
    out: Path,
    *,
    confidence: float | None = None,
    progress: Progress = unwatched,
    found: Callable[[Found], None] | None = None,
) -> Summary:
    """Run `model` on the photos and folders in `sources`, and write `out/detections.csv`.

    `found` gets each photo's result as it comes. If the work is cancelled or fails, an earlier
    CSV stays as it was.
    """
    photos = named_photos(sources)
    if not photos:
        raise UserError("No photos were found; choose a folder with JPEG, PNG or HEIC photos.")
    counts: list[int] = []
    problems: list[str] = []

    def loaded(path: Path) -> Shrunk | UnreadablePhoto:
        try:
            return load(path, model.card.size)
        except UnreadablePhoto as error:
            return error

    def rows(loads: Iterable[Shrunk | UnreadablePhoto]) -> Iterator[Sequence[str | float]]:
        for done, ((name, path), photo) in enumerate(zip(photos.items(), loads, strict=True)):
            progress(done / len(photos), f"Looking at photo {done + 1} of {len(photos)}")
            if isinstance(photo, UnreadablePhoto):
                problems.append(f"{name} {photo.reason}.")
                continue
            boxes = model.detect_loaded(photo, confidence)
            counts.append(len(boxes))
            if found is not None:
                found(Found(name, path, photo.width, photo.height, boxes))
            yield from _rows(name, boxes, model.card.classes)
        if not counts:
            raise UserError(f"No photo could be read: {problems[0]}")
        progress(1.0, "Saving the detections")

    target = out / "detections.csv"
    try:
        out.mkdir(parents=True, exist_ok=True)
        with closing(ahead(loaded, photos.values())) as loads:
            write_csv(target, COLUMNS, rows(loads))
    except OSError as error:
        raise UserError(
            f"{target} cannot be written ({error.strerror}); "
            "close it if it is open, or choose another folder."
        ) from error
    return Summary(len(counts), sum(counts), tuple(problems), target)


def _rows(name: str, boxes: Boxes, classes: Sequence[str]) -> Iterator[Sequence[str | float]]:
    for corners, index, confidence in zip(boxes.xyxy, boxes.classes, boxes.scores, strict=True):
        yield name, classes[index], round(float(confidence), 4), *corners.round(2).tolist()
