"""Severity as a detection writes and shows it: by photo, by organ, and tinted on the photo."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from workbench.agronomy.organs import lesion_classes
from workbench.agronomy.severity import PhotoSeverity
from workbench.domain.boxes import Boxes
from workbench.domain.i18n import tr
from workbench.domain.palette import class_colour
from workbench.domain.scale import Scale
from workbench.domain.spreadsheet import Row, writing_csv
from workbench.inference.card import ModelCard

SEVERITY, ORGANS = "severity.csv", "organs.csv"
TABLES = (SEVERITY, ORGANS)
_COLUMNS = ("photo", "class", "severity")
_ORGAN_COLUMNS = (
    *("photo", "organ", "class", "x1", "y1", "x2", "y2"),
    *("area", "severity", "scale_class"),
)


@contextmanager
def writing_severity(
    out: Path, card: ModelCard, scale: Scale | None
) -> Iterator[Callable[[str, PhotoSeverity], None]]:
    """Gives a function that adds one photo to both tables."""
    names, lesions = card.classes, lesion_classes(card.severity_roles)
    by_class = [f"severity of {names[index]}" for index in lesions]  # not translated
    with (
        writing_csv(out / SEVERITY, _COLUMNS) as add_class,
        writing_csv(out / ORGANS, (*_ORGAN_COLUMNS, *by_class)) as add_organ,
    ):

        def add(photo: str, severity: PhotoSeverity) -> None:
            for index in lesions:
                percent = severity.percent_of(index)
                add_class((photo, names[index], "" if percent is None else round(percent, 3)))
            for row in _organ_rows(severity, names, lesions, scale):
                add_organ((photo, *row))

        yield add


def _organ_rows(
    severity: PhotoSeverity, names: Sequence[str], lesions: Sequence[int], scale: Scale | None
) -> Iterator[Row]:
    for number, organ in enumerate(severity.organs, 1):
        yield (
            number,
            names[organ.class_index],
            *(round(each, 2) for each in organ.corners),
            round(organ.area),
            round(organ.percent, 3),
            scale.name_of(organ.percent) if scale else "",
            *(round(organ.percent_of(index), 3) for index in lesions),
        )
    for index in lesions:
        if area := round(severity.apart[index]):
            yield "", names[index], *[""] * 4, area, *[""] * (2 + len(lesions))


def percent_text(percent: float, scale: Scale | None = None) -> str:
    """A trace of disease never reads as none."""
    text = "<0.1%" if 0 < percent < 0.05 else f"{percent:.1f}%"
    if scale is None:
        return text
    return tr("{percent} (class {name})", percent=text, name=scale.name_of(percent))


def draw_severity(
    image: Image.Image,
    width: int,
    severity: PhotoSeverity,
    scale: Scale | None = None,
    colours: Sequence[str] = (),
) -> Image.Image:
    """Tints the lesions, and gives each organ its percentage. The photo has this `width`."""
    from workbench.imaging.marking import mark, tint  # Late, as fonts would slow every start.

    organs, ratio = severity.organs, image.width / width
    colours = colours or [class_colour(index) for index in range(len(severity.apart))]
    boxes = Boxes.of([each.corners for each in organs], [each.class_index for each in organs])
    captions = [percent_text(each.percent, scale) for each in organs]
    tinted = tint(image, severity.overlay.levels(), colours)
    return mark(tinted, boxes.scaled(ratio, ratio), colours, captions, line_width=0.4)
