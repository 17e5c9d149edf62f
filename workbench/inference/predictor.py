"""Runs a model file on one photo or video. A problem with it is reported, and stops no other."""

import errno
import hashlib
import logging
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
from PIL import Image

from workbench.agronomy.organs import SAME_ORGAN_IOU
from workbench.agronomy.severity import PhotoSeverity
from workbench.agronomy.survey import Flag, SurveyedPhoto
from workbench.domain.boxes import Boxes, iou
from workbench.domain.errors import UserError, out_of_memory
from workbench.domain.parallel import prefetch
from workbench.domain.scale import Scale
from workbench.imaging import exif
from workbench.imaging.decode import UnreadablePhoto, open_photo, upright
from workbench.imaging.letterbox import STRIDE, Resized, resize
from workbench.imaging.problems import FileProblem, Reason
from workbench.inference import outputs
from workbench.inference.card import HASH_PREFIX_LENGTH, ModelCard
from workbench.inference.model_file import ModelFile
from workbench.inference.places import place_of
from workbench.inference.screening import Snapshot, draw_weight, unfamiliarity
from workbench.inference.severity_outputs import draw_severity

_log = logging.getLogger(__name__)

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)

Places = Mapping[str, tuple[str, str]]
"""A block and a date, by a photo's SHA-256. An empty one is not known."""


@dataclass(frozen=True, eq=False)
class PhotoDetections:
    """One photo's detections, in pixels of the upright photo."""

    photo: SurveyedPhoto
    path: Path
    width: int
    boxes: Boxes
    card: ModelCard
    severity: PhotoSeverity | None = None

    def draw(
        self,
        image: Image.Image,
        scale: Scale | None = None,
        *,
        captioned: bool = True,
        colours: Sequence[str] = (),
    ) -> Image.Image:
        """On the photo at any size. What was measured is tinted, and the rest is boxed."""
        boxes = self.boxes
        if self.severity is not None and self.severity.organs:
            image = draw_severity(image, self.width, self.severity, scale, colours)
            boxes = boxes[~np.isin(boxes.classes, self.card.segmented)]
        return outputs.draw_detections(
            image, self.width, boxes, self.card.classes, captioned=captioned, colours=colours
        )


def shown_boxes(boxes: Boxes, severity: PhotoSeverity | None) -> Boxes:
    """The detections, and the faint organs that only their masks have confirmed."""
    organs = severity.organs if severity else ()
    measured = Boxes.of([each.corners for each in organs], [each.class_index for each in organs])
    known = (iou(measured.xyxy, boxes.xyxy) > SAME_ORGAN_IOU).any(axis=1)
    return Boxes.joined([boxes, measured[np.flatnonzero(~known)]])


class Predictor:
    def __init__(
        self,
        model: ModelFile,
        *,
        confidence: float | None,
        places: Places,
        marked: Mapping[str, Path],
        scale: Scale | None = None,
        day: date | None = None,
    ) -> None:
        """`marked` says, by name, where to write a photo or video with its boxes.

        Without a `confidence`, each class has the threshold that the model file gives it. `day` is
        for the photos that have none.
        """
        self._model, self._card = model, model.card
        self._confidence, self._places, self._marked = confidence, places, marked
        self._trained, self._scale = set(model.card.trained_on), scale
        self._day = day

    def examine_photo(
        self, name: str, path: Path
    ) -> tuple[tuple[PhotoDetections, Snapshot] | None, list[FileProblem]]:
        """The detections, unless the photo had to be skipped, and any problem."""
        try:
            detections, snapshot, to_mark = self._detect_in_photo(name, path)
        except Exception as error:  # Decoders raise nearly anything on a damaged file.
            return None, [self._problem(name, error)]
        if to_mark is not None:
            try:
                outputs.save_marked(detections.draw(to_mark, self._scale), self._marked[name])
            except (OSError, MemoryError) as error:
                if getattr(error, "errno", None) in DISK_FULL:
                    raise
                return (detections, snapshot), [FileProblem(name, Reason.NOT_MARKED)]
        return (detections, snapshot), []

    def _detect_in_photo(
        self, name: str, path: Path
    ) -> tuple[PhotoDetections, Snapshot, Image.Image | None]:
        """Also gives the image to be marked, if one is wanted."""
        _require_file(name, path)
        to_mark = None
        with open_photo(path, name) as image:
            taken_at, position = exif.taken_at(image), exif.position(image)
            resized = resize(image, self._card.size)
            # A JPEG is decoded only as large as was asked for, and any other in full.
            if name in self._marked and sorted(image.size) == sorted(
                (resized.width, resized.height)
            ):
                to_mark = upright(image, outputs.MARKED_EDGE)
        del image  # It may be large.
        if name in self._marked and to_mark is None:
            with open_photo(path, name) as image:
                to_mark = upright(image, outputs.MARKED_EDGE)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        card, seen = self._card, self._model.examine(resized, self._confidence)
        tallies = card.groups.tally(seen.boxes, seen.severity)
        snapshot = Snapshot(resized.pixels, taken_at)
        if digest[:HASH_PREFIX_LENGTH] in self._trained:
            flags = Flag.TRAINED_ON
        else:
            flags = unfamiliarity(card, seen, tallies, snapshot)
        thresholds = card.class_thresholds if self._confidence is None else self._confidence
        known, guessed = (
            self._places.get(digest, ("", "")),
            place_of(name, path, taken_at, self._day),
        )
        photo = SurveyedPhoto(
            name=name,
            block=known[0] or guessed[0],
            day=known[1] or guessed[1],
            position=position,
            tallies=tallies,
            flags=int(flags),
            weight=draw_weight(card.groups, tallies, seen.top_scores, thresholds),
            digest=digest,
        )
        detections = PhotoDetections(photo, path, resized.width, seen.boxes, card, seen.severity)
        return detections, snapshot, to_mark

    def examine_video(
        self, name: str, path: Path, on_problem: Callable[[FileProblem], None]
    ) -> Generator[tuple[float, Boxes]]:
        """The share that is done, and the boxes, frame by frame."""
        from workbench.inference.video import Recorder, Video

        def detect_in_frame(frame: Image.Image) -> tuple[Image.Image, Boxes]:
            resized = resize(frame, self._card.size)
            return frame, self._model.detect_loaded(resized, self._confidence)

        recorder = None
        try:
            _require_file(name, path)
            video = Video(path, name)
            with ExitStack() as stack:
                if name in self._marked:
                    recorder = Recorder(self._marked[name], video.rate)
                    stack.callback(recorder.close)
                for frame, boxes in stack.enter_context(
                    closing(prefetch(detect_in_frame, video.frames()))
                ):
                    if recorder:
                        recorder.add(
                            outputs.draw_detections(frame, frame.width, boxes, self._card.classes)
                        )
                    yield min(video.frames_read / video.length, 1), boxes
        except Exception as error:
            on_problem(self._problem(name, error))
            return
        if recorder and recorder.failed:
            on_problem(FileProblem(name, Reason.NOT_MARKED))
        if video.cut_short:
            on_problem(
                FileProblem(
                    name, Reason.VIDEO_CUT_SHORT, count=video.frames_read, limit=video.length
                )
            )

    def _problem(self, name: str, error: Exception) -> FileProblem:
        """Raises what is the fault of the model or the disk, which every file would meet."""
        if isinstance(error, UnreadablePhoto):
            return error.problem
        if getattr(error, "errno", None) in DISK_FULL:
            raise error
        _log.debug("%s could not be examined", name, exc_info=error)
        if isinstance(error, UserError):
            # If the model fails on a blank image too, this raises and ends the survey.
            blank = Resized(np.zeros((2 * STRIDE, 2 * STRIDE, 3), np.uint8), 2 * STRIDE, 2 * STRIDE)
            self._model.detect_loaded(blank, self._confidence)
            return FileProblem(name, Reason.MODEL_FAILED)
        if out_of_memory(error):
            return FileProblem(name, Reason.NO_MEMORY)
        return FileProblem(name, Reason.NOT_EXAMINED, detail=str(error))


def _require_file(name: str, path: Path) -> None:
    """Opening a named pipe would wait for ever."""
    if not path.is_file():
        raise UnreadablePhoto(name, Reason.GONE)
