"""A photo's place in the work, and a photo with its boxes."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from workbench.domain.boxes import Boxes
from workbench.domain.i18n import tr, tr_as


class Status(StrEnum):
    UNLABELLED = "unlabelled"
    IN_PROGRESS = "in progress"  # not translated
    DONE = "done"

    @property
    def title(self) -> str:  # type: ignore[override]
        return {
            Status.UNLABELLED: tr("Unlabelled"),
            Status.IN_PROGRESS: tr("In progress"),
            Status.DONE: tr_as("status", "Done"),
        }[self]


class Split(StrEnum):
    TRAIN = "train"
    VAL = "val"
    TEST = "test"

    @property
    def title(self) -> str:  # type: ignore[override]
        return {
            Split.TRAIN: tr_as("split", "Training"),
            Split.VAL: tr_as("split", "Validation"),
            Split.TEST: tr_as("split", "Test"),
        }[self]


@dataclass(frozen=True)
class Photo:
    """A photo with its boxes. One that is done and has none is a healthy example."""

    id: int
    path: Path
    width: int
    height: int
    boxes: Boxes
    split: Split | None = None
    """None for a photo that is left out."""
    group: int = 0
    """Shared by related photos, such as copies and bursts."""
    name: str = ""
    """As the user knows it. The file is named by its content."""
