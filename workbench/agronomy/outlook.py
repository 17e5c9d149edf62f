"""Where one disease stands: at the latest visit, in each block, and against the visit before."""

from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum

from workbench.agronomy.class_groups import ClassGroup
from workbench.agronomy.estimation import Figure
from workbench.agronomy.intervals import Estimate
from workbench.agronomy.measures import DENSITY, INCIDENCE, MEASURE_BY_ID, SHARE, Measure
from workbench.agronomy.season import Place, Season
from workbench.agronomy.season_notes import SeasonNotes
from workbench.agronomy.survey import UNKNOWN

_CORRECTED = 12
"""So many classes are ranked by their corrected figures, and the others by their raw counts."""
_EVERYWHERE = 90
"""Percent of photos. What is in more, as fruit is, is told by its count."""


class Side(IntEnum):
    BELOW = -1
    UNCLEAR = 0
    ABOVE = 1


def side_of(estimate: Estimate, level: float) -> Side:
    """Where its whole interval lies."""
    if estimate.low is None or estimate.high is None:
        return Side.UNCLEAR
    return Side((estimate.low > level) - (estimate.high < level))


@dataclass(frozen=True)
class Change:
    since: str
    by: Estimate
    blocks: int = 1
    """Those that were visited both times. No other counts."""


@dataclass(frozen=True)
class BlockOutlook:
    place: Place
    """Its own latest."""
    figure: Figure
    change: Change | None
    is_current: bool
    """Whether that belongs to the season's latest visit."""


@dataclass(frozen=True)
class Outlook:
    group: ClassGroup
    measure: Measure
    threshold: float | None
    overall: Figure | None
    """Of the latest visit. None if no photo of it counts."""
    change: Change | None
    blocks: list[BlockOutlook]
    """The worst first, and last those that the latest visit passed by."""


def latest_visit(season: Season) -> list[Place]:
    return next(reversed(season.visits.values()), [])


def pooled(season: Season, group: str, measure: Measure, places: list[Place]) -> Figure | None:
    chosen = set(places)
    return season.figures(group, measure, lambda place: place in chosen or None).get(True)


def main_measure(season: Season, group: ClassGroup, notes: SeasonNotes) -> Measure:
    """That of her threshold, or else the one that tells most."""
    threshold = notes.thresholds.get(group.name)
    if threshold and MEASURE_BY_ID[threshold.measure] in group.measures:
        return MEASURE_BY_ID[threshold.measure]
    if INCIDENCE in group.measures:
        return INCIDENCE
    share = pooled(season, group.name, SHARE, season.places)
    return DENSITY if share and share.value > _EVERYWHERE else SHARE


def ranked_groups(season: Season) -> list[ClassGroup]:
    """Single findings, the commonest at the latest visit first; then their sum; then the rest."""
    latest = latest_visit(season)

    def rank(group: ClassGroup, share: float) -> tuple[bool, bool, float]:
        return not group.is_finding, len(group.members) > 1, -share

    def corrected(group: ClassGroup) -> float:
        figure = pooled(season, group.name, SHARE, latest)
        return figure.value if figure else 0

    showing = season.photos_showing(latest)
    ranked = sorted(season.groups.values(), key=lambda group: rank(group, showing[group.name]))
    first = sorted(ranked[:_CORRECTED], key=lambda group: rank(group, corrected(group)))
    return first + ranked[_CORRECTED:]


def outlook(season: Season, group: ClassGroup, measure: Measure, notes: SeasonNotes) -> Outlook:
    by_place = season.figures(group.name, measure, season.first_place.get)
    by_block = defaultdict[str, list[Place]](list)
    for place in (place for places in season.visits.values() for place in places):
        if place in by_place:
            by_block[place.block].append(place)
    blocks, latest = [], latest_visit(season)
    for *earlier, last in by_block.values():
        change = None
        if earlier and earlier[-1].day != UNKNOWN:
            change = Change(earlier[-1].day, by_place[last].minus(by_place[earlier[-1]]))
        blocks.append(BlockOutlook(last, by_place[last], change, last in latest))
    threshold = notes.thresholds.get(group.name)
    return Outlook(
        group=group,
        measure=measure,
        threshold=threshold.value if threshold and threshold.measure == measure.id else None,
        overall=pooled(season, group.name, measure, latest),
        change=_overall_change(
            season, group, measure, {p for p in season.places if season.first_place[p] in by_place}
        ),
        blocks=sorted(blocks, key=lambda each: (not each.is_current, -each.figure.value)),
    )


def _overall_change(
    season: Season, group: ClassGroup, measure: Measure, known: set[Place]
) -> Change | None:
    """Since the last visit that shares a block with the latest."""
    now = [place for place in latest_visit(season) if place in known]
    for day, places in list(season.visits.items())[-2::-1]:
        both = {place.block for place in now} & {place.block for place in places if place in known}
        if both and day != UNKNOWN:
            old, new = (
                pooled(season, group.name, measure, [p for p in visit if p.block in both])
                for visit in (places, now)
            )
            return Change(day, new.minus(old), len(both)) if old and new else None
    return None
