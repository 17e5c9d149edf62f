"""What an import did, for the user to read."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce

from workbench.domain.i18n import tr, tr_n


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
        boxes = tr_n("{count} box", "{count} boxes", self.boxes)
        counts = {"photos": count_photos(self.photos), "boxes": boxes}
        if self.formats:
            formats = reduce(
                lambda first, second: tr("{first} and {second}", first=first, second=second),
                self.formats,
            )
            first = tr(
                "Imported {photos} and {boxes} from {formats} labels.", formats=formats, **counts
            )
        else:
            first = tr("Imported {photos} and {boxes}.", **counts)
        sentences = [first]
        if count := self.healthy:
            sentences.append(
                tr("Taken as healthy, having no boxes: {photos}.", photos=count_photos(count))
            )
        if count := self.only_listed:
            sentences.append(
                tr("Left unlabelled, being only listed: {photos}.", photos=count_photos(count))
            )
        if count := self.already_there:
            sentences.append(tr("Already in the project: {photos}.", photos=count_photos(count)))
        if count := self.changed:
            sentences.append(tr("Labels or status changed: {photos}.", photos=count_photos(count)))
        return " ".join(sentences)


@dataclass
class NoteCounts:
    """What the report's notes count."""

    photos_by_note: Counter[str] = field(default_factory=Counter)
    outlines: int = 0
    extents: int = 0
    ignore_regions: int = 0

    def notes(self) -> Iterator[str]:
        for note, count in self.photos_by_note.items():
            yield " ".join([note, tr("Photos: {number:,}.", number=count)])
        if count := self.outlines:
            yield tr("Polygons and masks that were kept as outlines: {number:,}.", number=count)
        if count := self.extents:
            yield tr("Other shapes that gave their extent as a box: {number:,}.", number=count)
        if count := self.ignore_regions:
            yield tr(
                "Crowds and unsure boxes that became ignore regions: {number:,}.", number=count
            )


def count_photos(count: int) -> str:
    return tr_n("{count} photo", "{count} photos", count)
