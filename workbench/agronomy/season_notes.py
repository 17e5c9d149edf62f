"""What the user adds to a season: her action thresholds, her diary, and her report's heading."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from workbench.domain.errors import UserError
from workbench.domain.i18n import tr

MAX_NAME, MAX_REMARKS, _MAX_LINES = 200, 3000, 30


@dataclass(frozen=True)
class ActionThreshold:
    measure: str
    """Its id."""
    value: float
    """In the unit in which that is shown."""


class EventKind(StrEnum):
    SPRAY = "spray"
    STAGE = "stage"

    @property
    def label(self) -> str:
        return tr("Spray") if self == EventKind.SPRAY else tr("Growth stage")


@dataclass(frozen=True, order=True)
class Event:
    day: date
    kind: EventKind
    text: str
    block: str = ""
    """Empty for all."""


@dataclass(frozen=True)
class Signature:
    site: str = ""
    author: str = ""
    remarks: str = ""
    positions: bool = True
    """Whether the report may show where the photos were taken."""

    def __post_init__(self) -> None:
        too_long = max(len(self.site), len(self.author)) > MAX_NAME
        if too_long or len(self.remarks) > MAX_REMARKS or self.remarks.count("\n") >= _MAX_LINES:
            raise UserError(
                tr(
                    "The first page has room for {name} letters in a name, and for {remarks:,} "
                    "letters on {lines} lines of remarks.",
                    name=MAX_NAME,
                    remarks=MAX_REMARKS,
                    lines=_MAX_LINES,
                )
            )


@dataclass(frozen=True)
class SeasonNotes:
    thresholds: dict[str, ActionThreshold] = field(default_factory=dict)
    """By the name of a group of classes."""
    events: tuple[Event, ...] = ()
    signature: Signature = Signature()
