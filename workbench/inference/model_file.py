"""One `.onnx` that carries all that is needed to use it, run without torch."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError
from workbench.imaging.decode import Pixels
from workbench.imaging.letterbox import PADDING, STRIDE, Shrunk, letterbox, load
from workbench.inference import tiling

FORMAT_VERSION = 1
INPUT = "image"
OUTPUTS = ("boxes", "scores")

_VERSION_KEY = "orchard_format"
_PROVIDERS = ("CUDAExecutionProvider", "CPUExecutionProvider")
"""Listed by name because onnxruntime also offers Azure's, and photos stay on this computer."""
_DAMAGED = "is damaged or is not a model file; export it again"


@dataclass(frozen=True)
class ModelCard:
    """What a model file says about itself."""

    classes: tuple[str, ...]
    detector: str
    size: int
    threshold: float
    nms_iou: float
    tile: int | None = None

    def to_metadata(self) -> dict[str, str]:
        return {
            _VERSION_KEY: str(FORMAT_VERSION),
            "classes": json.dumps(self.classes),
            "detector": self.detector,
            "size": str(self.size),
            "threshold": str(self.threshold),
            "nms_iou": str(self.nms_iou),
            "tile": str(self.tile or 0),
            "preprocessing": (
                "Turn the photo upright by its EXIF orientation. Resize it bilinearly so that its "
                f"longer side is {self.size} pixels. Pad on the right and below with {PADDING} to "
                f"multiples of {STRIDE}. Pass it as '{INPUT}': uint8 RGB, [1, height, width, 3]."
                + f" Pass it in overlapping squares of {self.tile}, not whole."
                * bool(self.tile)
            ),
            "postprocessing": (
                "'boxes' is [1, cells, 4]: x1, y1, x2, y2 in pixels of the input. 'scores' is "
                "[1, cells, classes]. For each class, keep the cells that reach 'threshold' and "
                "apply non-maximum suppression at 'nms_iou'."
            ),
        }

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str], name: str) -> "ModelCard":
        """The inverse of `to_metadata`. Messages call the file `name`."""
        if _VERSION_KEY not in metadata:
            raise UserError(f"{name} was not made by Orchard Workbench; choose a file that was.")
        try:
            if int(metadata[_VERSION_KEY]) > FORMAT_VERSION:
                raise UserError(
                    f"{name} was made by a newer version of Orchard Workbench; update to use it."
                )
            card = cls(
                classes=tuple(map(str, json.loads(metadata["classes"]))),
                detector=metadata["detector"],
                size=int(metadata["size"]),
                threshold=float(metadata["threshold"]),
                nms_iou=float(metadata["nms_iou"]),
                tile=int(metadata["tile"]) or None,
            )
        except (KeyError, TypeError, ValueError) as error:
            raise UserError(f"{name} {_DAMAGED}.") from error
        if card.size < STRIDE or not (0 <= card.threshold <= 1 and 0 <= card.nms_iou <= 1):
            raise UserError(f"{name} {_DAMAGED}.")
        return card


class ModelFile:
    """An opened model file. It may be used from several threads at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._session = _open_session(path)
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.card = ModelCard.from_metadata(metadata, path.name)

    def raw(self, pixels: Pixels) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The network's boxes (cells × 4) and scores (cells × classes) for one picture.

        The picture is letterboxed here, which changes nothing in one that already is.
        """
        image = letterbox(pixels)[None]
        try:
            boxes, scores = self._session.run(OUTPUTS, {INPUT: image})
        except Exception as error:  # onnxruntime's errors share no narrower base class.
            raise UserError(
                f"{self.path.name} could not be run; free some memory, or export it again."
            ) from error
        if scores.shape[-1] != len(self.card.classes):
            raise UserError(f"{self.path.name} {_DAMAGED}.")
        return boxes[0], scores[0]

    def detect(self, photo_path: Path, confidence: float | None = None) -> Boxes:
        """The detections in pixels of the upright photo, by default at the card's threshold."""
        return self.detect_loaded(load(photo_path, self.card.size), confidence)

    def detect_loaded(self, photo: Shrunk, confidence: float | None = None) -> Boxes:
        """Like `detect`, for a photo that was loaded at the card's size."""
        if confidence is None:
            confidence = self.card.threshold
        if not 0 <= confidence <= 1:
            raise UserError(f"A confidence of {confidence:g} is impossible; give one from 0 to 1.")
        parts = tiling.cut(photo.pixels, self.card.tile)
        outputs = [self.raw(part.pixels) for part in parts]
        return photo.to_photo(tiling.merged(parts, outputs, confidence, self.card.nms_iou))


def _open_session(path: Path) -> Any:
    try:
        # Given bytes, onnxruntime has no trouble with a path's characters and locks no file.
        content = path.read_bytes()
    except OSError as error:
        raise UserError(
            f"{path} cannot be opened ({error.strerror}); choose an exported .onnx file."
        ) from error
    # onnxruntime reads this as it loads, before the call below could have any effect.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Errors arrive as exceptions, and need not be printed too.
    # Idle threads that spin would take the cores from the decoding of the next photos.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers = [name for name in _PROVIDERS if name in onnxruntime.get_available_providers()]
    try:
        return onnxruntime.InferenceSession(content, options, providers=providers)
    except Exception as error:
        raise UserError(f"{path.name} {_DAMAGED}.") from error
