"""What can go wrong with one photo, video or folder, as a record that can be stored."""

from dataclasses import dataclass
from enum import StrEnum, auto

from workbench.domain.i18n import tr, tr_n


class Reason(StrEnum):
    """Surveys store these values."""

    CANNOT_OPEN = auto()
    CANNOT_READ = auto()
    CANNOT_LIST = auto()
    GONE = auto()
    DAMAGED = auto()
    TOO_LARGE = auto()
    NO_MEMORY = auto()
    DAMAGED_VIDEO = auto()
    VIDEO_CUT_SHORT = auto()
    MODEL_FAILED = auto()
    NOT_EXAMINED = auto()
    NOT_MARKED = auto()


@dataclass(frozen=True)
class FileProblem:
    """`str` gives the sentence for it, in the user's language."""

    name: str
    reason: Reason
    detail: str = ""
    """What the operating system or a library said."""
    count: int = 0
    """The frames that were read."""
    limit: int = 0
    """The frames that a video should have, or the megapixels that a photo may have."""

    def __str__(self) -> str:
        name, detail = self.name, self.detail
        match self.reason:
            case Reason.CANNOT_OPEN:
                return tr(
                    "{name} cannot be opened ({detail}); put it back or import it again.",
                    name=name,
                    detail=detail,
                )
            case Reason.CANNOT_READ:
                return tr("{name} cannot be read ({detail}).", name=name, detail=detail)
            case Reason.CANNOT_LIST:
                return tr(
                    "{name} cannot be opened ({detail}), so what it holds was left out; "
                    "check that it is there, and that you may read it.",
                    name=name,
                    detail=detail,
                )
            case Reason.GONE:
                return tr("{name} is gone or is not a file; copy it again.", name=name)
            case Reason.DAMAGED:
                return tr(
                    "{name} is damaged, cut short or not a photo; copy it from the camera again.",
                    name=name,
                )
            case Reason.TOO_LARGE:
                return tr_n(
                    "{name} has over {count} megapixel; save a smaller copy.",
                    "{name} has over {count} megapixels; save a smaller copy.",
                    self.limit,
                    name=name,
                )
            case Reason.NO_MEMORY:
                return tr(
                    "{name} cannot be opened, as there is not enough memory; save a smaller copy.",
                    name=name,
                )
            case Reason.DAMAGED_VIDEO:
                return tr("{name} is damaged or is not a video; copy it again.", name=name)
            case Reason.VIDEO_CUT_SHORT:
                return tr_n(
                    "{name} breaks off after {read} of its {count} frame; copy it again.",
                    "{name} breaks off after {read} of its {count} frames; copy it again.",
                    self.limit,
                    name=name,
                    read=f"{self.count:,}",
                )
            case Reason.MODEL_FAILED:
                return tr(
                    "{name} could not be examined, as the model failed on it; "
                    "free some memory, or save it anew.",
                    name=name,
                )
            case Reason.NOT_EXAMINED:
                return tr(
                    "{name} could not be examined ({detail}); copy it again, or save it anew.",
                    name=name,
                    detail=detail,
                )
            case Reason.NOT_MARKED:
                return tr(
                    "{name} was examined, but its copy with boxes could not be written; "
                    "check that the disk has room, or give it a shorter name.",
                    name=name,
                )
