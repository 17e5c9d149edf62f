"""What an import did, for the user to read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from workbench.domain.words import and_more, counted

_MOST_NAMED = 5


@dataclass
class Report:
    photos: int = 0
    already_there: int = 0
    boxes: int = 0
    healthy: int = 0
    only_listed: int = 0
    """Photos that stay unlabelled, as a file lists them without saying that they are healthy."""
    changed: int = 0
    """Photos that the project had, and whose labels or status are now different."""
    backup: str | None = None
    """The name of the backup from before those changes."""
    formats: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        text = f"Imported {counted(self.photos, 'photo')} and {counted(self.boxes, 'box')}"
        text += f" from {' and '.join(self.formats)} labels." if self.formats else "."
        for count, what in (
            (self.healthy, "Taken as healthy, having no boxes"),
            (self.only_listed, "Left unlabelled, being only listed"),
            (self.already_there, "Already in the project"),
            (self.changed, "Labels or status changed"),
        ):
            if count:
                text += f" {what}: {counted(count, 'photo')}."
        return text


def labels_kept(found: Sequence[tuple[str, str]]) -> str:
    """Takes each photo's name, with the label file that was not used."""
    if len(found) == 1:
        return (
            f"{found[0][0]} already has other labels, which were kept; to take those of "
            f"{found[0][1]}, import again and choose to replace labels."
        )
    return (
        f"{counted(len(found), 'photo')} already have other labels, which were kept "
        f"({_some([name for name, _ in found])}); to take the new ones, import again and "
        "choose to replace labels."
    )


def labels_disputed(twins: Sequence[tuple[str, str]]) -> str:
    """Takes each photo's two names, the later one first."""
    if len(twins) == 1:
        return (
            f"{twins[0][0]} is the same photo as {twins[0][1]} but has other labels; "
            "the first were taken, and the photo is left in progress."
        )
    return (
        f"{counted(len(twins), 'photo')} came again with other labels "
        f"({_some([name for name, _ in twins])}); the first were taken, and the photos are left "
        "in progress."
    )


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + and_more(len(names) - _MOST_NAMED + 1)
