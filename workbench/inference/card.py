"""What a model file says about itself. It names no photo, path or place."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from workbench.domain.errors import UserError
from workbench.imaging.letterbox import PADDING, STRIDE

FORMAT_VERSION = 1
INPUT = "image"
OUTPUTS = ("boxes", "scores")
DAMAGED = "is damaged or is not a model file; export it again"
MARK_LENGTH = 10
"""How much of a training photo's SHA-256 is kept: enough to know the photo again, and no more."""
_VERSION_KEY = "orchard_format"


@dataclass(frozen=True)
class ClassErrors:
    """How one class fared at the model's threshold."""

    boxes: int
    boxes_missed: int
    finds: int
    finds_wrong: int
    photos_with: int
    photos_missed: int
    photos_without: int
    photos_flagged: int


@dataclass(frozen=True)
class ModelScores:
    split: str
    photos: int
    map50: float
    map: float
    classes: tuple[ClassErrors, ...]


@dataclass(frozen=True)
class ModelCard:
    classes: tuple[str, ...]
    detector: str
    size: int
    threshold: float
    nms_iou: float
    tile: int | None = None
    precision: str = "fp32"
    healthy: tuple[str, ...] = ()
    """The classes that stand for healthy tissue."""
    licences: tuple[str, ...] = ()
    """Of the weights that it started from."""
    tested: ModelScores | None = None
    trained_on: tuple[str, ...] = ()

    def to_metadata(self) -> dict[str, str]:
        tiled = f" Pass it in overlapping squares of {self.tile}, not whole." if self.tile else ""
        values = asdict(self) | {"tile": self.tile or 0}
        return {
            _VERSION_KEY: str(FORMAT_VERSION),
            **{key: v if isinstance(v, str) else json.dumps(v) for key, v in values.items()},
            "preprocessing": (
                "Turn the photo upright by its EXIF orientation. Resize it bilinearly so that its "
                f"longer side is {self.size} pixels. Pad on the right and below with {PADDING} to "
                f"multiples of {STRIDE}. Pass it as '{INPUT}': uint8 RGB, [1, height, width, 3]."
                + tiled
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

        def texts(key: str) -> tuple[str, ...]:
            return tuple(map(str, json.loads(metadata.get(key, "[]"))))

        if _VERSION_KEY not in metadata:
            raise UserError(f"{name} was not made by Orchard Workbench; choose a file that was.")
        try:
            if int(metadata[_VERSION_KEY]) > FORMAT_VERSION:
                raise UserError(
                    f"{name} was made by a newer version of Orchard Workbench; update to use it."
                )
            if tested := json.loads(metadata.get("tested", "null")):
                records = tuple(ClassErrors(**each) for each in tested["classes"])
                tested = ModelScores(**tested | {"classes": records})
            card = cls(
                texts("classes"),
                metadata["detector"],
                int(metadata["size"]),
                float(metadata["threshold"]),
                float(metadata["nms_iou"]),
                int(metadata["tile"]) or None,
                metadata.get("precision", "fp32"),
                texts("healthy"),
                texts("licences"),
                tested,
                texts("trained_on"),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise UserError(f"{name} {DAMAGED}.") from error
        in_range = card.size >= STRIDE and 0 <= card.threshold <= 1 and 0 <= card.nms_iou <= 1
        if not in_range or not card.classes:
            raise UserError(f"{name} {DAMAGED}.")
        return card
