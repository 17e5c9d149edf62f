"""What a model file says about itself. It names no photo, path or place."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields

from workbench.domain import codec
from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.imaging.letterbox import PADDING, STRIDE

FORMAT_VERSION = 1
INPUT = "image"
OUTPUTS = ("boxes", "scores")
HASH_PREFIX_LENGTH = 10
"""How much of a training photo's SHA-256 is kept: enough to know the photo again, and no more."""
_VERSION_KEY = "orchard_format"
_PLAIN_TEXT_KEYS = ("detector", "precision")
"""The card's other values are JSON."""


class DamagedModelFile(UserError):
    def __init__(self, name: str) -> None:
        super().__init__(
            tr("{name} is damaged or is not a model file; export it again.", name=name)
        )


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
    """The classes that stand for healthy tissue. It follows from `roles`, where there are any."""
    licences: tuple[str, ...] = ()
    """Of the weights that it started from."""
    tested: ModelScores | None = None
    trained_on: tuple[str, ...] = ()
    """The start of each training photo's SHA-256."""
    roles: tuple[ClassRole, ...] = ()
    """Each class's kind and organ. An older file has none, and says only what is `healthy`."""

    def __post_init__(self) -> None:
        if self.roles:
            named = zip(self.classes, self.roles, strict=True)
            healthy = tuple(name for name, role in named if role.kind == ClassKind.HEALTHY)
            object.__setattr__(self, "healthy", healthy)

    @property
    def survey_roles(self) -> tuple[ClassRole, ...]:
        """In a file without `roles`, each class that is not healthy counts as diseased."""
        return self.roles or tuple(
            ClassRole(ClassKind.HEALTHY if name in self.healthy else ClassKind.DISEASED)
            for name in self.classes
        )

    def to_metadata(self) -> dict[str, str]:
        """ONNX metadata, which is for programs and so is English in every language."""
        tiled = f" Pass it in overlapping squares of {self.tile}, not whole."  # not translated
        values = codec.to_plain(self) | {"tile": self.tile or 0}
        return {  # not translated
            _VERSION_KEY: str(FORMAT_VERSION),
            **{
                key: value if key in _PLAIN_TEXT_KEYS else json.dumps(value)
                for key, value in values.items()
            },
            "preprocessing": (
                "Turn the photo upright by its EXIF orientation. Resize it bilinearly so that its "
                f"longer side is {self.size} pixels. Pad on the right and below with {PADDING} to "
                f"multiples of {STRIDE}. Pass it as '{INPUT}': uint8 RGB, [1, height, width, 3]."
                + (tiled if self.tile else "")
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
            raise UserError(
                tr("{name} was not made by Orchard Workbench; choose a file that was.", name=name)
            )
        try:
            if int(metadata[_VERSION_KEY]) > FORMAT_VERSION:
                raise UserError(
                    tr(
                        "{name} was made by a newer version of Orchard Workbench; "
                        "update to use it.",
                        name=name,
                    )
                )
            values = {
                key: metadata[key] if key in _PLAIN_TEXT_KEYS else json.loads(metadata[key])
                for key in metadata.keys() & {field.name for field in fields(cls)}
            }
            card = codec.from_plain(values | {"tile": values["tile"] or None}, cls)
        except (KeyError, ValueError) as error:
            raise DamagedModelFile(name) from error
        in_range = card.size >= STRIDE and 0 <= card.threshold <= 1 and 0 <= card.nms_iou <= 1
        if not in_range or not card.classes:
            raise DamagedModelFile(name)
        return card
