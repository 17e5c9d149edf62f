"""A surveyed photo in a grid, and the grid of a survey that is under way."""

from collections.abc import Sequence

from PIL import Image
from PySide6.QtCore import QTimer

from workbench.agronomy.class_groups import ClassGroups, Tallies
from workbench.agronomy.measures import SEVERITY, Tally
from workbench.agronomy.survey import Flag
from workbench.domain.i18n import tr
from workbench.domain.scale import Scale
from workbench.imaging.decode import open_photo, upright
from workbench.inference.predictor import PhotoDetections
from workbench.inference.severity_outputs import percent_text
from workbench.reports.survey_words import FLAG_TITLES
from workbench.ui.thumbnails import Thumbnail, ThumbnailGrid

EDGE, SIZE = 480, (240, 170)


def note_on(groups: ClassGroups, tallies: Tallies, left_out: int, scale: Scale | None) -> str:
    if left_out:
        return tr("Left out: {reason}", reason=FLAG_TITLES[next(iter(Flag(left_out)))])
    counts = sorted(zip(groups.counts(tallies), groups.classes, strict=True), reverse=True)
    notes = [f"{name}: {count}" for count, name in counts if count]
    own = tallies[-len(groups.classes) :]
    lesions = own[[SEVERITY in group.measures for group in groups.listed[-len(own) :]]]
    if organs := lesions[:, Tally.MEASURED].max(initial=0):
        percent = percent_text(float(100 * lesions[:, Tally.AREA].sum() / organs), scale)
        notes.insert(0, tr("Severity {percent}", percent=percent))
    return ", ".join(notes) or tr("Nothing found")


class Arrivals(ThumbnailGrid):
    """The photos as the model gets through them."""

    def __init__(self) -> None:
        self._seen: list[PhotoDetections] = []
        super().__init__(tr("Detections"), self._thumbnails_of, self._picture, SIZE)
        self._timer = QTimer(self, singleShot=True, interval=200)
        self._timer.timeout.connect(lambda: self.show_items(range(len(self._seen))))

    def add(self, detections: PhotoDetections) -> None:
        self._seen.append(detections)
        if not self._timer.isActive():
            self._timer.start()

    def clear(self) -> None:
        self._seen = []
        self.show_items([])

    def _thumbnails_of(self, items: Sequence[int]) -> dict[int, Thumbnail]:
        def thumbnail(each: PhotoDetections) -> Thumbnail:
            note = note_on(each.card.groups, each.photo.tallies, each.photo.flags, None)
            return Thumbnail(each, each.photo.name, note)

        return {n: thumbnail(self._seen[n]) for n in items}

    def _picture(self, detections: PhotoDetections) -> Image.Image:
        with open_photo(detections.path) as image:
            return detections.draw(upright(image, EDGE), captioned=False)
