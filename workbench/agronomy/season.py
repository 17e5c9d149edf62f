"""Surveys, joined by block and date."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from workbench.agronomy.class_groups import ClassGroup
from workbench.agronomy.estimation import Basis, Evidence, Figure, pooled
from workbench.agronomy.intervals import Intervals
from workbench.agronomy.measures import MEASURES, Measure, Tally
from workbench.agronomy.sampling import Domains, divided
from workbench.agronomy.survey import UNKNOWN, Survey, SurveyedPhoto
from workbench.domain.boxes import Floats

Key = TypeVar("Key", bound=Hashable)
At = tuple[int, int]
"""A photo: the position of its survey, and its own position in that."""

_VISIT_DAYS = 5
"""A round of the blocks may take a few days. Its last date is at most so long after its first."""
_BASES = list(Basis)


class Place(NamedTuple):
    block: str
    day: str


@dataclass(frozen=True, eq=False)
class _Layout:
    """Where each photo belongs. It holds for as long as no survey comes or goes."""

    places: list[Place]
    place_of: list[NDArray[np.intp]]
    """For each survey and photo, its position in `places`; -1 where another survey has it too."""


@dataclass(frozen=True, eq=False)
class Season:
    """A photo that is in several surveys counts once: in one with a spot check, or in the last."""

    surveys: Sequence[Survey]
    _layout: _Layout

    @classmethod
    def of(cls, surveys: Sequence[Survey]) -> "Season":
        seen = defaultdict[frozenset[str], set[tuple[str, str]]](set)
        taken = dict[int, list[tuple[str, str] | None]]()
        ranked = sorted(enumerate(surveys), key=lambda pair: (pair[1].drawn_answers > 0, pair[0]))
        for number, survey in reversed(ranked):
            photos, classes = survey.photos.listed, frozenset(survey.groups.classes)
            # A model of other classes tells something else of the same photo.
            alike = [each for others, each in seen.items() if others & classes]
            known = alike[0] if len(alike) == 1 else set().union(*alike)
            taken[number] = [
                None if (p.digest, p.day) in known else (p.block, p.day) for p in photos
            ]
            seen[classes] |= {(photo.digest, photo.day) for photo in photos if photo.digest}
        places = sorted({place for own in taken.values() for place in own if place})
        index = {None: -1} | {place: position for position, place in enumerate(places)}
        place_of = [np.array([index[p] for p in taken[n]], np.intp) for n in range(len(surveys))]
        return cls(surveys, _Layout([Place(*each) for each in places], place_of))

    def with_survey(self, number: int, survey: Survey) -> "Season":
        """In place of one that has the same photos."""
        surveys = [*self.surveys[:number], survey, *self.surveys[number + 1 :]]
        if bool(survey.drawn_answers) != bool(self.surveys[number].drawn_answers):
            return Season.of(surveys) if self.repeated else replace(self, surveys=surveys)
        return replace(self, surveys=surveys)

    @property
    def places(self) -> list[Place]:
        return self._layout.places

    @property
    def repeated(self) -> int:
        """How many photos give way to another survey of them."""
        return sum(int((each < 0).sum()) for each in self._layout.place_of)

    @cached_property
    def groups(self) -> dict[str, ClassGroup]:
        """By name, the last survey's first. Each has the measures that any survey gives it."""
        groups = dict[str, ClassGroup]()
        for group in (each for s in reversed(self.surveys) for each in s.groups.listed):
            known = groups.setdefault(group.name, group)
            if known.measures != group.measures:
                measures = tuple(m for m in MEASURES if m in (*known.measures, *group.measures))
                groups[group.name] = replace(known, measures=measures)
        return groups

    @cached_property
    def visits(self) -> dict[str, list[Place]]:
        """By their first dates, in order. Photos without a date come first, as one visit."""
        by_day = defaultdict[str, list[Place]](list)
        for place in self.places:
            by_day[place.day].append(place)
        undated, visits, first = by_day.pop(UNKNOWN, []), dict[str, list[Place]](), ""
        for day, places in sorted(by_day.items()):
            is_near = first and (_date(day) - _date(first)).days <= _VISIT_DAYS
            # A block that is finished the next morning has not been visited again.
            blocks = {place.block for place in places}
            earlier = {p.block: p.day for p in visits.get(first, ()) if p.block in blocks}
            if not is_near or any((_date(day) - _date(each)).days > 1 for each in earlier.values()):
                first = day
            visits.setdefault(first, []).extend(places)
        return ({UNKNOWN: undated} if undated else {}) | visits

    @cached_property
    def first_place(self) -> dict[Place, Place]:
        """For each place, that of its block's first day in the same visit."""
        firsts = dict[tuple[str, str], Place]()
        return {
            place: firsts.setdefault((visit, place.block), place)
            for visit, places in self.visits.items()
            for place in places
        }

    def positions_of(self, first: Place) -> list[int]:
        """In `places`, of the days of one block's visit."""
        return [n for n, place in enumerate(self.places) if self.first_place[place] == first]

    def photos_at(self, places: Sequence[Place]) -> list[At]:
        """Those left out are among them."""
        wanted = self._among(places)
        return [
            (survey, photo)
            for survey, place_of in enumerate(self._layout.place_of)
            for photo in np.flatnonzero(wanted[place_of]).tolist()
        ]

    def photos_showing(self, places: Sequence[Place]) -> Counter[str]:
        """For each group of classes, in how many of the photos that count the model found it."""
        counts, wanted = Counter[str](), self._among(places)
        for survey, place_of in zip(self.surveys, self._layout.place_of, strict=True):
            if (own := wanted[place_of] & (survey.left_out == 0)).any():
                showing = (survey.photos.tallies[own, :, Tally.BOXES] > 0).sum(axis=0).tolist()
                counts.update(dict(zip(survey.groups.positions, showing, strict=True)))
        return counts

    def located(self, places: Sequence[Place]) -> list[At]:
        return [at for at in self.photos_at(places) if self.photo(at).position]

    def photo(self, at: At) -> SurveyedPhoto:
        return self.surveys[at[0]].photos.listed[at[1]]

    def flagged(self, flags: int) -> dict[Place, int]:
        """How many photos are left out for any of these flags."""
        counts = np.zeros(len(self.places), int)
        for survey, place_of in zip(self.surveys, self._layout.place_of, strict=True):
            own = place_of[(survey.left_out & flags > 0) & (place_of >= 0)]
            counts += np.bincount(own, minlength=len(counts))
        return dict(zip(self.places, counts.tolist(), strict=True))

    def figures(
        self, group: str, measure: Measure, key: Callable[[Place], Key | None]
    ) -> dict[Key, Figure]:
        """One for each `key` that has photos, pooling its places. A key of None leaves one out.

        Surveys with spot checks of their own are independent strata.
        """
        keys = [key(place) for place in self.places]
        listed = [each for each in dict.fromkeys(keys) if each is not None]
        index = {each: position for position, each in enumerate(listed)}
        rest = len(listed)
        domain_of = np.array([*(rest if k is None else index[k] for k in keys), rest], np.intp)
        sums, basis = np.zeros((6, rest + 1)), np.full(rest + 1, len(_BASES) - 1)
        for evidence, place_of in self._strata(group, measure):
            present, of_photo = np.unique(domain_of[place_of], return_inverse=True)
            if present[0] < rest:
                own, bases = _weighted(evidence, Domains(of_photo, len(present)))
                sums[:, present] += own
                basis[present] = np.minimum(basis[present], bases)
        size, total, below, above, photos, checked = sums
        joined = Intervals(*(divided(each, size) for each in (total, below**0.5, above**0.5)))
        return {
            each: replace(
                figure, basis=_BASES[basis[n]], photos=int(photos[n]), checked=int(checked[n])
            )
            for n, (each, figure) in enumerate(
                zip(listed, Figure.each_of(joined, measure), strict=False)
            )
            if size[n] > 0
        }

    def _among(self, places: Sequence[Place]) -> NDArray[np.bool_]:
        """To be indexed by a `place_of`."""
        chosen = set(places)
        return np.array([*(place in chosen for place in self.places), False])

    def _strata(self, group: str, measure: Measure) -> list[tuple[Evidence, NDArray[np.intp]]]:
        """Each with the places of its photos. Surveys that share a record share its errors."""
        alike = defaultdict[Hashable, list[tuple[Evidence, NDArray[np.intp]]]](list)
        for survey, place_of in zip(self.surveys, self._layout.place_of, strict=True):
            if evidence := survey.evidence(group, measure):
                key = survey if evidence.drawn.any() else evidence.record
                alike[key].append((evidence, place_of[survey.counted]))
        return [
            (pooled([each for each, _ in parts]), np.concatenate([each for _, each in parts]))
            for parts in alike.values()
        ]


def _weighted(evidence: Evidence, domains: Domains) -> tuple[Floats, NDArray[np.intp]]:
    """What one stratum adds to the sums of `Season.figures`, and its basis in each domain."""
    each, size = evidence.estimate(domains), domains.sum(evidence.best_known[:, 1])
    size *= np.isfinite(each.value)
    checked = domains[evidence.answered].photos
    terms = np.where(
        size > 0, [each.value * size, (each.below * size) ** 2, (each.above * size) ** 2], 0
    )
    basis = np.where((checked == domains.photos) | (size == 0), -1, _BASES.index(evidence.basis))
    return np.vstack([size, terms, domains.photos, checked]), basis % len(_BASES)


def _date(day: str) -> date:
    return date.fromisoformat(day)
