"""What an import did, for the user to read."""

from dataclasses import dataclass, field

from workbench.domain.words import counted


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
