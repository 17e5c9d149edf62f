"""Running a model file on many photos."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError
from workbench.domain.progress import Progress, unwatched
from workbench.domain.spreadsheet import write_csv
from workbench.imaging.decode import UnreadablePhoto
from workbench.imaging.letterbox import Shrunk, load
from workbench.inference.model_file import ModelFile
from workbench.inference.sources import named_photos

COLUMNS = ("photo", "class", "confidence", "x1", "y1", "x2", "y2")
_DECODERS = 2
_READ_AHEAD = 4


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

    def rows(loads: Iterable[Future[Shrunk]]) -> Iterator[Sequence[str | float]]:
        for done, ((name, path), loading) in enumerate(zip(photos.items(), loads, strict=True)):
            progress(done / len(photos), f"Looking at photo {done + 1} of {len(photos)}")
            try:
                photo = loading.result()
            except UnreadablePhoto as error:
                problems.append(f"{name} {error.reason}.")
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
        with closing(_read_ahead(photos.values(), model.card.size)) as loads:
            write_csv(target, COLUMNS, rows(loads))
    except OSError as error:
        raise UserError(
            f"{target} cannot be written ({error.strerror}); "
            "close it if it is open, or choose another folder."
        ) from error
    return Summary(len(counts), sum(counts), tuple(problems), target)


def _read_ahead(paths: Iterable[Path], size: int) -> Generator[Future[Shrunk]]:
    """Decode the next few photos while the network works on this one."""
    pool = ThreadPoolExecutor(_DECODERS, thread_name_prefix="decode")
    waiting: deque[Future[Shrunk]] = deque()
    try:
        for path in paths:
            waiting.append(pool.submit(load, path, size))
            if len(waiting) > _READ_AHEAD:
                yield waiting.popleft()
        yield from waiting
    finally:
        pool.shutdown(cancel_futures=True)


def _rows(name: str, boxes: Boxes, classes: Sequence[str]) -> Iterator[Sequence[str | float]]:
    for corners, index, confidence in zip(boxes.xyxy, boxes.classes, boxes.scores, strict=True):
        yield name, classes[index], round(float(confidence), 4), *corners.round(2).tolist()
