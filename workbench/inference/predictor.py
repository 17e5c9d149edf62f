"""Runs a model file on one photo or video. Trouble with it is told, and ends nothing else."""

import errno
import hashlib
from collections.abc import Generator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from workbench.agronomy.survey import SurveyedPhoto
from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError, out_of_memory
from workbench.domain.parallel import prefetch
from workbench.imaging import exif
from workbench.imaging.decode import NO_MEMORY, UnreadablePhoto, opened, upright
from workbench.imaging.letterbox import STRIDE, Resized, resize
from workbench.inference import outputs
from workbench.inference.card import MARK_LENGTH
from workbench.inference.model_file import ModelFile
from workbench.inference.places import place_of

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)

Places = Mapping[str, tuple[str, str]]
"""A block and a date, by a photo's SHA-256. An empty one is not known."""


@dataclass(frozen=True)
class PhotoDetections:
    """One photo's detections, in pixels of the upright photo."""

    examined: SurveyedPhoto
    path: Path
    digest: str
    width: int
    boxes: Boxes
    classes: tuple[str, ...]


class Predictor:
    def __init__(
        self, model: ModelFile, *, confidence: float, places: Places, marked: Mapping[str, Path]
    ) -> None:
        """`marked` says, by name, where to write a photo or video with its boxes."""
        self._model, self._card = model, model.card
        self._confidence, self._places, self._marked = confidence, places, marked
        self._trained = set(model.card.trained_on)

    def examine_photo(self, name: str, path: Path) -> tuple[PhotoDetections | None, list[str]]:
        """What was found, unless the photo had to be skipped, and any problem."""
        try:
            found, picture = self._look_at(name, path)
        except Exception as error:  # Decoders raise nearly anything on a damaged file.
            return None, [self._problem(name, error)]
        if picture is not None:
            try:
                drawn = outputs.marked(picture, found.width, found.boxes, found.classes)
                outputs.save_marked(drawn, self._marked[name])
            except (OSError, MemoryError) as error:
                if getattr(error, "errno", None) in DISK_FULL:
                    raise
                return found, [_not_marked(name)]
        return found, []

    def _look_at(self, name: str, path: Path) -> tuple[PhotoDetections, Image.Image | None]:
        """Also gives the picture to be marked, if one is wanted."""
        _require_file(name, path)
        picture = None
        with opened(path, name) as image:
            taken_at, position = exif.taken_at(image), exif.position(image)
            small = resize(image, self._card.size)
            # A JPEG is decoded only as large as was asked for, and any other in full.
            if name in self._marked and sorted(image.size) == sorted((small.width, small.height)):
                picture = upright(image, outputs.MARKED_SIDE)
        del image  # It may be large.
        if name in self._marked and picture is None:
            with opened(path, name) as image:
                picture = upright(image, outputs.MARKED_SIDE)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        boxes, classes = self._model.detect_loaded(small, self._confidence), self._card.classes
        known, guessed = self._places.get(digest, ("", "")), place_of(name, path, taken_at)
        examined = SurveyedPhoto(
            name=name,
            block=known[0] or guessed[0],
            day=known[1] or guessed[1],
            position=position,
            trained=digest[:MARK_LENGTH] in self._trained,
            counts=tuple(np.bincount(boxes.classes, minlength=len(classes)).tolist()),
        )
        return PhotoDetections(examined, path, digest, small.width, boxes, classes), picture

    def examine_video(
        self, name: str, path: Path, problems: list[str]
    ) -> Generator[tuple[float, Boxes]]:
        """The share that is done, and the boxes, frame by frame. Adds to `problems`."""
        from workbench.inference.video import Recorder, Video

        def look(frame: Image.Image) -> tuple[Image.Image, Boxes]:
            small = resize(frame, self._card.size)
            return frame, self._model.detect_loaded(small, self._confidence)

        recorder = None
        try:
            _require_file(name, path)
            video = Video(path, name)
            with ExitStack() as stack:
                if name in self._marked:
                    recorder = Recorder(self._marked[name], video.rate)
                    stack.callback(recorder.close)
                for frame, boxes in stack.enter_context(closing(prefetch(look, video.frames()))):
                    if recorder:
                        recorder.add(outputs.marked(frame, frame.width, boxes, self._card.classes))
                    yield min(video.read / video.length, 1), boxes
        except Exception as error:
            problems.append(self._problem(name, error))
            return
        if recorder and recorder.failed:
            problems.append(_not_marked(name))
        if video.cut_short:
            problems.append(
                f"{name} breaks off after {video.read:,} of its {video.length:,} frames; "
                "copy it again."
            )

    def _problem(self, name: str, error: Exception) -> str:
        """Raises what is the fault of the model or the disk, which every file would meet."""
        if isinstance(error, UnreadablePhoto):
            return str(error)
        if getattr(error, "errno", None) in DISK_FULL:
            raise error
        if isinstance(error, UserError):
            blank = Resized(np.zeros((2 * STRIDE, 2 * STRIDE, 3), np.uint8), 2 * STRIDE, 2 * STRIDE)
            self._model.detect_loaded(blank, self._confidence)
        if out_of_memory(error):
            return f"{name} {NO_MEMORY}."
        return f"{name} could not be examined ({error}); copy it again, or save it anew."


def _require_file(name: str, path: Path) -> None:
    """Opening a named pipe would wait for ever."""
    if not path.is_file():
        raise UnreadablePhoto(name, "is gone or is not a file; copy it again")


def _not_marked(name: str) -> str:
    return (
        f"{name} was examined, but its copy with boxes could not be written; check that the disk "
        "has room, or give it a shorter name."
    )
