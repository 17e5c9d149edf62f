"""Running a model file on many photos and videos."""

import hashlib
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError
from workbench.domain.parallel import THREADS, ahead
from workbench.domain.progress import Progress, unwatched
from workbench.domain.words import counted
from workbench.evaluation.survey import Examined, Survey
from workbench.imaging import exif
from workbench.imaging.decode import UnreadablePhoto, opened, upright
from workbench.imaging.letterbox import shrunk
from workbench.inference import outputs
from workbench.inference.card import MARK_LENGTH, ModelCard
from workbench.inference.model_file import ModelFile
from workbench.inference.places import place_of
from workbench.inference.sources import is_video, named_files

_MARKED_SIDE = 1600

Places = Mapping[str, tuple[str, str]]
"""A block and a date, by a photo's SHA-256. An empty one is not known."""


@dataclass(frozen=True)
class Options:
    confidence: float | None = None
    marked: bool = False
    """Whether to write the photos and videos with their boxes."""
    places: Places = field(default_factory=dict)


@dataclass(frozen=True)
class Found:
    """One photo's detections, in pixels of the upright photo."""

    examined: Examined
    path: Path
    digest: str
    width: int
    boxes: Boxes
    classes: tuple[str, ...]


@dataclass
class Summary:
    card: ModelCard
    confidence: float
    out: Path
    examined: list[Examined] = field(default_factory=list)
    """Each once, though there may be copies."""
    photos: int = 0
    frames: int = 0
    detections: int = 0
    problems: list[str] = field(default_factory=list)

    @property
    def survey(self) -> Survey:
        return survey_of(self.card, self.examined)

    def __str__(self) -> str:
        seen = [
            counted(n, kind) for n, kind in ((self.photos, "photo"), (self.frames, "frame")) if n
        ]
        found = counted(self.detections, "detection")
        text = f"{found} in {' and '.join(seen)}."
        if copies := self.photos - len(self.examined):
            text += f" The survey leaves out exact copies: {counted(copies, 'photo')}."
        if self.frames:
            text += " Frames are not independent samples, so the survey leaves them out."
        return text


def survey_of(card: ModelCard, examined: Sequence[Examined]) -> Survey:
    return Survey(card.classes, tuple(name in card.healthy for name in card.classes), examined)


def title_of(sources: Sequence[Path]) -> str:
    first = ", ".join(each.resolve().name for each in sources[:3])
    return f"{first} and more" if sources[3:] else first


def detect(
    file: Path,
    sources: Sequence[Path],
    out: Path,
    options: Options = Options(),
    progress: Progress = unwatched,
    found: Callable[[Found], None] = lambda _: None,
) -> Summary:
    """`found` gets each photo of the survey as it comes. A cancel keeps the earlier tables."""
    named = named_files(sources, without=out / outputs.MARKED)
    videos = {name: path for name, path in named.items() if is_video(path)}
    photos = [(name, path) for name, path in named.items() if name not in videos]
    model = ModelFile(file, side_by_side=bool(videos) or len(photos) >= THREADS)
    if not named:
        raise UserError("No photos were found; choose a folder with photos or videos.")
    work = _Work(model, options, out)
    summary, seen = work.summary, set[str]()
    try:
        out.mkdir(parents=True, exist_ok=True)
        with outputs.detection_files(out, model.card.classes) as write:
            with closing(ahead(work.photo, photos)) as results:
                for done, result in enumerate(results):
                    progress(done / len(named), f"Looking at photo {done + 1:,} of {len(photos):,}")
                    if isinstance(result, UnreadablePhoto):
                        summary.problems.append(str(result))
                        continue
                    write(result.examined.name, result.boxes)
                    summary.photos += 1
                    summary.detections += len(result.boxes)
                    if result.digest[:16] not in seen:
                        seen.add(result.digest[:16])
                        summary.examined.append(result.examined)
                        found(result)
            for done, (name, path) in enumerate(videos.items(), len(photos)):
                with closing(work.video(name, path)) as frames:
                    for number, (share, boxes) in enumerate(frames, 1):
                        progress((done + share) / len(named), f"Looking at {name}")
                        write(f"{name}#{number}", boxes)
                        summary.frames += 1
                        summary.detections += len(boxes)
            if not summary.photos + summary.frames:
                raise UserError(f"Nothing could be read: {summary.problems[0]}")
            progress(1.0, "Saving the survey")
        outputs.write_survey(out, summary.survey)
    except OSError as error:
        raise UserError(
            f"The results cannot be written to {out} ({error.strerror}); close them if they are "
            "open, or choose another folder."
        ) from error
    return summary


class _Work:
    def __init__(self, model: ModelFile, options: Options, out: Path) -> None:
        self._model, self._options, self._card = model, options, model.card
        self._trained = set(model.card.trained_on)
        given = options.confidence
        self.summary = Summary(model.card, model.card.threshold if given is None else given, out)

    def photo(self, named: tuple[str, Path]) -> Found | UnreadablePhoto:
        name, path = named
        try:
            with opened(path, name) as image:
                taken_at, position = exif.taken_at(image), exif.position(image)
                small = shrunk(image, self._card.size)
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except UnreadablePhoto as error:
            return error
        boxes = self._model.detect_loaded(small, self._options.confidence)
        classes = self._card.classes
        if self._options.marked:
            with opened(path, name) as image:
                picture = outputs.marked(upright(image, _MARKED_SIDE), small.width, boxes, classes)
            outputs.save_marked(picture, outputs.marked_path(self.summary.out, name, ".jpg"))
        known, guessed = self._options.places.get(digest, ("", "")), place_of(name, path, taken_at)
        examined = Examined(
            name,
            known[0] or guessed[0],
            known[1] or guessed[1],
            position,
            digest[:MARK_LENGTH] in self._trained,
            tuple(np.bincount(boxes.classes, minlength=len(classes)).tolist()),
        )
        return Found(examined, path, digest, small.width, boxes, classes)

    def video(self, name: str, path: Path) -> Generator[tuple[float, Boxes]]:
        """The share that is done, and the boxes, frame by frame."""
        from workbench.inference.video import Video, filming

        def look(frame: Image.Image) -> tuple[Image.Image, Boxes]:
            small = shrunk(frame, self._card.size)
            return frame, self._model.detect_loaded(small, self._options.confidence)

        video, target = Video(path, name), outputs.marked_path(self.summary.out, name, ".mp4")
        try:
            with ExitStack() as stack:
                film = self._options.marked and stack.enter_context(filming(target, video.rate))
                for frame, boxes in stack.enter_context(closing(ahead(look, video.frames()))):
                    if film:
                        film(outputs.marked(frame, frame.width, boxes, self._card.classes))
                    yield min(video.read / video.length, 1), boxes
        except UnreadablePhoto as error:
            self.summary.problems.append(str(error))
        if video.read and video.cut_short:
            self.summary.problems.append(
                f"{name} breaks off after {video.read:,} of its {video.length:,} frames; "
                "copy it again."
            )
