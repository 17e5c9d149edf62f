"""What a survey measures. A new measure is a function here, and an entry in `MEASURES`."""

from collections.abc import Callable
from dataclasses import dataclass

from workbench.agronomy.intervals import Estimate, density, incidence, wilson
from workbench.domain.boxes import Floats
from workbench.domain.i18n import tr


@dataclass(frozen=True)
class Counts:
    """For one class, or several together, in the photos of one block and date."""

    boxes: Floats
    """In each photo."""
    organs: Floats | None
    """Each photo's healthy and diseased boxes of the same organ; None without an incidence."""


@dataclass(frozen=True, eq=False)
class Measure:
    id: str
    title: str
    column_title: str
    """With its unit, for a table's heading."""
    decimals: int
    """In tables."""
    csv_name: str
    csv_unit: str
    """These two are what survey.csv says, in every language."""
    estimate: Callable[[Counts], Estimate | None]
    """Gives None where the measure does not apply."""


def _share_of_photos(counts: Counts) -> Estimate:
    return wilson((counts.boxes > 0).mean(), len(counts.boxes))


def _boxes_per_photo(counts: Counts) -> Estimate:
    return density(counts.boxes)


def _incidence(counts: Counts) -> Estimate | None:
    if counts.organs is None or not counts.organs.any():
        return None
    return incidence(counts.boxes, counts.organs)


SHARE = Measure(
    id="share",
    title=tr("Photos showing it"),
    column_title=tr("Photos showing it (%)"),
    decimals=0,
    csv_name="photos showing it",  # not translated
    csv_unit="% of photos examined",  # not translated
    estimate=_share_of_photos,
)
DENSITY = Measure(
    id="density",
    title=tr("Boxes per photo"),
    column_title=tr("Boxes per photo"),
    decimals=2,
    csv_name="boxes per photo",  # not translated
    csv_unit="boxes per photo",  # not translated
    estimate=_boxes_per_photo,
)
INCIDENCE = Measure(
    id="incidence",
    title=tr("Incidence"),
    column_title=tr("Incidence (% of boxes)"),
    decimals=0,
    csv_name="incidence",  # not translated
    csv_unit="% of diseased and healthy boxes",  # not translated
    estimate=_incidence,
)
MEASURES = (SHARE, DENSITY, INCIDENCE)
