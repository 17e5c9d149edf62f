"""What a survey measures. A new measure is a function here, and an entry in `MEASURES`."""

from collections.abc import Callable
from dataclasses import dataclass

from workbench.agronomy.intervals import Estimate, density, incidence, mean_severity, wilson
from workbench.domain.boxes import Floats
from workbench.domain.i18n import tr


@dataclass(frozen=True)
class Counts:
    """For one class, or several together, in the photos of one block and date."""

    boxes: Floats
    """In each photo, as are the others."""
    organs: Floats
    """Those that the incidence is a share of."""
    diseased: Floats
    measured: Floats
    """The organs whose severity is known."""
    severity: Floats
    """The sum of their percentages."""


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
    return incidence(counts.diseased, counts.organs) if counts.organs.any() else None


def _severity(counts: Counts) -> Estimate | None:
    return mean_severity(counts.severity, counts.measured) if counts.measured.any() else None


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
    column_title=tr("Incidence (% of organs)"),
    decimals=0,
    csv_name="incidence",  # not translated
    csv_unit="% of organs seen",  # not translated
    estimate=_incidence,
)
SEVERITY = Measure(
    id="severity",
    title=tr("Mean severity"),
    column_title=tr("Mean severity (% of area)"),
    decimals=1,
    csv_name="severity",  # not translated
    csv_unit="% of an organ's area, healthy organs included",  # not translated
    estimate=_severity,
)
MEASURES = (SHARE, DENSITY, INCIDENCE, SEVERITY)
