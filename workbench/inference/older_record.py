"""A record for a model file that holds only the sums of its errors."""

import numpy as np

from workbench.agronomy.calibration import Calibration
from workbench.agronomy.class_groups import ClassGroup
from workbench.agronomy.measures import DENSITY, INCIDENCE, SHARE
from workbench.agronomy.record import Record, usable_calibration
from workbench.domain.boxes import Floats
from workbench.inference.card import ClassErrors, ModelCard, ModelScores


def record_in(card: ModelCard) -> Record | None:
    """The card's own, or else one from photos that are made up to have its sums."""
    tested = card.tested
    if card.record or tested is None or len(tested.classes) != len(card.classes):
        return card.record
    by_group = tuple(_calibrations(group, tested) for group in card.groups.listed)
    return Record(tested.split, tested.photos, by_group)


def _calibrations(group: ClassGroup, tested: ModelScores) -> dict[str, Calibration]:
    """The sums do not tell which classes share a photo, nor which organ bears a lesion."""
    if len(group.members) > 1:
        return {}
    (index,) = group.members
    found, true = _boxes_by_photo(tested.classes[index])
    ones = np.ones(len(true))
    sizes = {SHARE: (ones, ones), DENSITY: (ones, ones)}
    if INCIDENCE in group.measures and index in group.hosts and len(true):
        hosts = [tested.classes[each] for each in group.hosts]
        sizes[INCIDENCE] = (
            np.maximum(found, sum(each.finds for each in hosts) / len(true)),
            np.maximum(true, sum(each.boxes for each in hosts) / len(true)),
        )
    calibrations = dict[str, Calibration]()
    for measure, both in sizes.items():
        totals = (found > 0, true > 0) if measure is SHARE else (found, true)
        pairs = (np.column_stack(each) for each in zip(totals, both, strict=True))
        calibrations |= usable_calibration(measure, *pairs)
    return calibrations


def _boxes_by_photo(errors: ClassErrors) -> tuple[Floats, Floats]:
    """Found and true. The wrong and the missed boxes scatter as Poisson counts would."""
    hit, flagged = errors.photos_with - errors.photos_missed, errors.photos_flagged
    on_flagged = min(errors.finds * flagged / max(hit + flagged, 1), errors.finds_wrong)
    on_hit = (errors.finds - on_flagged) / max(hit, 1)
    each_true = errors.boxes / max(errors.photos_with, 1)
    mistakes = errors.finds_wrong - on_flagged + errors.boxes_missed
    scatter = np.sqrt(max(mistakes - errors.photos_missed * each_true, 0) / max(hit, 1))
    signs = np.resize([1, -1], hit) * (np.arange(hit) < hit // 2 * 2)
    found = np.r_[
        on_hit + min(scatter, 0.99 * on_hit) * signs,
        np.zeros(errors.photos_missed),
        np.full(flagged, on_flagged / max(flagged, 1)),
        np.zeros(errors.photos_without - flagged),
    ]
    return found, np.r_[np.full(errors.photos_with, each_true), np.zeros(errors.photos_without)]
