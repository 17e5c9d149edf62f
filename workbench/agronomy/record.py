"""A model's record: how it has erred on labelled photos that it did not learn from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workbench.agronomy.calibration import Calibration, calibrate
from workbench.agronomy.class_groups import ClassGroups
from workbench.agronomy.intervals import small_sample_factor
from workbench.agronomy.measures import SEVERITY, Measure, Tally
from workbench.domain.boxes import Floats

MIN_AFFECTED = 3
"""A class on fewer photos has no record."""


@dataclass(frozen=True)
class AreaFactor:
    """True severity, over what `ClassGroups.tally_answer` makes of the true boxes."""

    value: float = 1.0
    error: float = 0.15
    """Its relative standard error. The default stands in where no test photo has outlines."""


@dataclass(frozen=True)
class Record:
    split: str
    photos: int
    calibrations: tuple[dict[str, Calibration], ...]
    """For each group of classes, by the measure's id."""
    area: AreaFactor = AreaFactor()


def record_of(
    groups: ClassGroups,
    split: str,
    *,
    found: Floats,
    boxed: Floats,
    outlined: Floats,
    has_outlines: NDArray[np.bool_],
) -> Record:
    """Each is photos × groups × `Tally`: by the model, by people's boxes, by people's outlines."""

    def calibrations(position: int, measure: Measure) -> dict[str, Calibration]:
        photos, true = (has_outlines, outlined) if measure is SEVERITY else (slice(None), boxed)
        pairs = (measure.pairs(each[photos, position]) for each in (found, true))
        return usable_calibration(measure, *pairs)

    by_group = tuple(
        {key: each for m in group.measures for key, each in calibrations(position, m).items()}
        for position, group in enumerate(groups.listed)
    )
    own = slice(-len(groups.classes), None)
    areas = (each[has_outlines, own, Tally.AREA].sum(axis=1) for each in (outlined, boxed))
    return Record(split, len(found), by_group, _area_factor(*areas))


def usable_calibration(measure: Measure, found: Floats, true: Floats) -> dict[str, Calibration]:
    """Under the measure's id; or nothing, where these photos cannot correct the model."""
    if (true[:, 0] > 0).sum() < MIN_AFFECTED:
        return {}
    calibration = calibrate(found, true)
    return {measure.id: calibration} if calibration.is_informative else {}


def _area_factor(outlined: Floats, boxed: Floats) -> AreaFactor:
    affected = ((outlined > 0) & (boxed > 0)).sum()
    if affected < MIN_AFFECTED:
        return AreaFactor()
    ratio = outlined.sum() / boxed.sum()
    squares = ((outlined - ratio * boxed) ** 2).sum() * small_sample_factor(affected)
    return AreaFactor(float(ratio), float(np.sqrt(squares) / outlined.sum()))
