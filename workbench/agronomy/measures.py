"""What a survey measures. Each measure is a ratio of two sums over photos."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from workbench.domain.boxes import Floats
from workbench.domain.i18n import tr


class Tally(IntEnum):
    """What is counted in each photo, for each group of classes. They are stored in this order."""

    BOXES = 0
    ORGANS = 1
    """Those that the incidence is a share of."""
    DISEASED = 2
    MEASURED = 3
    """The organs whose severity is known."""
    AREA = 4
    """The sum of their severities, each from 0 to 1."""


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
    total: Tally
    size: Tally | None
    """What the total is divided by. None is the photo itself."""
    bounded: bool
    """Whether it is a share of 0 to 1, which is shown in percent."""
    least_patch: float
    """An upper bound allows for one more photo with at least this value, however clean the rest."""
    least_error: float
    """The smallest total that a false alarm is taken to have."""

    @property
    def top(self) -> float:
        return 1 if self.bounded else np.inf

    def pairs(self, tallies: Floats) -> Floats:
        """Photos × (total, size), from photos × `Tally`."""
        pairs = np.ones((len(tallies), 2))
        pairs[:, 0] = tallies[:, self.total]
        if self.size is not None:
            pairs[:, 1] = tallies[:, self.size]
        if self.bounded:
            pairs[:, 0] = pairs.min(axis=1)
        return pairs


SHARE = Measure(
    id="share",
    title=tr("Photos showing it"),
    column_title=tr("Photos showing it (%)"),
    decimals=0,
    csv_name="photos showing it",  # not translated
    csv_unit="% of photos examined",  # not translated
    total=Tally.BOXES,
    size=None,
    bounded=True,
    least_patch=1,
    least_error=1,
)
DENSITY = Measure(
    id="density",
    title=tr("Boxes per photo"),
    column_title=tr("Boxes per photo"),
    decimals=2,
    csv_name="boxes per photo",  # not translated
    csv_unit="boxes per photo",  # not translated
    total=Tally.BOXES,
    size=None,
    bounded=False,
    least_patch=3,
    least_error=1,
)
INCIDENCE = Measure(
    id="incidence",
    title=tr("Incidence"),
    column_title=tr("Incidence (% of organs)"),
    decimals=0,
    csv_name="incidence",  # not translated
    csv_unit="% of organs seen",  # not translated
    total=Tally.DISEASED,
    size=Tally.ORGANS,
    bounded=True,
    least_patch=1,
    least_error=1,
)
SEVERITY = Measure(
    id="severity",
    title=tr("Mean severity"),
    column_title=tr("Mean severity (% of area)"),
    decimals=1,
    csv_name="severity",  # not translated
    csv_unit="% of an organ's area, healthy organs included",  # not translated
    total=Tally.AREA,
    size=Tally.MEASURED,
    bounded=True,
    least_patch=0.1,
    least_error=0.01,
)
MEASURES = (SHARE, DENSITY, INCIDENCE, SEVERITY)
MEASURE_BY_ID = {measure.id: measure for measure in MEASURES}
