"""What a model file says about itself. It names no photo, path or place."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

from workbench.agronomy.class_groups import ClassGroups
from workbench.agronomy.organs import only_roles_of
from workbench.agronomy.record import Record
from workbench.domain import codec
from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.detections import ClassPairs
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.masks import MASK_STRIDE
from workbench.imaging.letterbox import PADDING, STRIDE
from workbench.inference.familiarity import Familiarity

FORMAT_VERSION = 1
INPUT = "image"
OUTPUTS = ("boxes", "scores")
MASKS = "masks"
"""The third output of a model that has learned severity. See `workbench.domain.masks`."""
EMBEDDING = "embedding"
"""The last output: what the image looks like. An older file has none."""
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
    """How one class fared at its threshold."""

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
    """The pooled one, for a program that takes one for all classes."""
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
    thresholds: tuple[float, ...] = ()
    """One for each class. An older file has none."""
    competing: ClassPairs = ()
    """The classes that exclude each other."""
    segmented: tuple[int, ...] = ()
    """The classes of organs and lesions whose pixels it gives. Without any, it has no `MASKS`."""
    record: Record | None = None
    """What its figures are corrected by. An older file has only `tested`."""
    familiar: Familiarity | None = None
    """What its training photos look like. With it, the file has an `EMBEDDING`."""

    def __post_init__(self) -> None:
        if self.roles:
            named = zip(self.classes, self.roles, strict=True)
            healthy = tuple(name for name, role in named if role.kind == ClassKind.HEALTHY)
            object.__setattr__(self, "healthy", healthy)

    @property
    def class_thresholds(self) -> tuple[float, ...]:
        return self.thresholds or (self.threshold,) * len(self.classes)

    @property
    def survey_roles(self) -> tuple[ClassRole, ...]:
        """In a file without `roles`, each class that is not healthy counts as diseased."""
        return self.roles or tuple(
            ClassRole(ClassKind.HEALTHY if name in self.healthy else ClassKind.DISEASED)
            for name in self.classes
        )

    @cached_property
    def groups(self) -> ClassGroups:
        return ClassGroups(self.classes, self.survey_roles, self.segmented)

    @property
    def severity_roles(self) -> tuple[ClassRole, ...]:
        return only_roles_of(self.survey_roles, self.segmented)

    def to_metadata(self) -> dict[str, str]:
        """ONNX metadata, which is for programs and so is English in every language."""
        tiled = f" Pass it in overlapping squares of {self.tile}, not whole."  # not translated
        masks = (  # not translated
            f" '{MASKS}' is [1, 1 + classes, height / {MASK_STRIDE}, width / {MASK_STRIDE}]: the "
            "share of each cell that any organ covers, and then each class's lesions. Only the "
            "classes in 'segmented' count. Enlarge it bilinearly, and keep what is above 0.5."
        )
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
                "[1, cells, classes]. For each class, apply non-maximum suppression at 'nms_iou'. "
                "'competing' lists pairs of classes, numbered from 0. From the best box down, "
                "drop each that overlaps a kept box of a competing class by more than 'nms_iou'. "
                "Last, keep the boxes that reach their class's entry in 'thresholds'."
                + (masks if self.segmented else "")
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
        if not card._is_sound():
            raise DamagedModelFile(name)
        return card

    def _is_sound(self) -> bool:
        shares = self.threshold, self.nms_iou, *self.thresholds
        named = *self.segmented, *(index for pair in self.competing for index in pair)
        return (
            self.size >= STRIDE
            and all(0 <= share <= 1 for share in shares)
            and len(self.class_thresholds) == len(self.classes) > 0
            and all(0 <= index < len(self.classes) for index in named)
            and not (self.segmented and self.tile)
            and (self.record is None or len(self.record.calibrations) == len(self.groups.listed))
        )
