"""Which photos show some of the same scene: the members of a group, and neighbours on a walk.

A walk is a chain of overlapping photos, as taken along a row.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

MIN_OVERLAP = 0.2
"""Photos that share this much of their view are related."""
BURST_GAP = 2
BURST_SPAN = 8
"""Seconds. In an unbroken burst, photos this close in time are related."""
MAX_GROUP_SIZE = 120
"""More photos than this with one time or one name mean a stuck clock or a naming habit."""
_MAX_RELATED_DISTANCE = 1 - MIN_OVERLAP + 1e-6

Graph = Mapping[int, Sequence[tuple[int, float]]]
"""For each photo, the next ones and the share of a view by which the camera moved to them."""


@dataclass(frozen=True)
class Link:
    first: int
    second: int
    overlap: float
    """The share of the narrower view that the other also shows."""


def graph_of(links: Iterable[Link]) -> Graph:
    graph = defaultdict(list)
    for link in links:
        moved = max(1 - link.overlap, 0)
        graph[link.first].append((link.second, moved))
        graph[link.second].append((link.first, moved))
    return dict(graph)


def distances(graph: Graph, sources: Iterable[int], limit: float = math.inf) -> dict[int, float]:
    """Dijkstra's shortest paths from the nearest source, as far as `limit`."""
    shortest: dict[int, float] = {}
    queue = sorted((0.0, photo) for photo in sources)
    while queue:
        distance, photo = heapq.heappop(queue)
        if photo not in shortest:
            shortest[photo] = distance
            for other, moved in graph.get(photo, ()):
                if other not in shortest and distance + moved <= limit:
                    heapq.heappush(queue, (distance + moved, other))
    return shortest


class Neighbours:
    """Photos are positions in `groups` and `taken`.

    Only a photo's closest views are linked to it. The others are reached through those: two steps
    that each move the camera by 30% of a view leave at least 40% in common.
    """

    def __init__(
        self, groups: Sequence[int], taken: Sequence[datetime | None], links: Sequence[Link]
    ) -> None:
        self.groups = groups
        self.links = links
        self._members: dict[int, list[int]] = defaultdict(list)
        for photo, group in enumerate(groups):
            self._members[group].append(photo)
        self._steps = [*links, *_burst_steps(taken)]
        self._graph = graph_of(self._steps)

    def with_groups(self, photos: Iterable[int]) -> set[int]:
        groups = {self.groups[photo] for photo in photos}
        return {member for group in groups for member in self._members[group]}

    def related(self, photos: Iterable[int]) -> set[int]:
        """These photos' groups, and every group that shares a view with one of those."""
        return self.with_groups(
            distances(self._graph, self.with_groups(photos), _MAX_RELATED_DISTANCE)
        )

    def are_related(self, first: int, second: int) -> bool:
        return second in self.related([first])

    def walks(self) -> list[list[int]]:
        """The connected components, each in order from one of its ends to the other.

        A photo that is related to no other is a walk of one.
        """
        within_groups = [
            Link(first, other, 1) for first, *others in self._members.values() for other in others
        ]
        graph = graph_of([*self._steps, *within_groups])
        seen: set[int] = set()
        walks = []
        for photo in range(len(self.groups)):
            if photo not in seen:
                *_, end = distances(graph, [photo])
                along = distances(graph, [end])
                walks.append(sorted(along, key=lambda each: (-along[each], self.groups[each])))
                seen.update(along)
        return walks


def _burst_steps(taken: Sequence[datetime | None]) -> list[Link]:
    """From each photo of a burst to the next. Over `BURST_SPAN` seconds, the overlap runs out."""
    timed = sorted((moment, photo) for photo, moment in enumerate(taken) if moment)
    seconds = np.array([(moment - timed[0][0]).total_seconds() for moment, _ in timed])
    photos_nearby = np.searchsorted(seconds, seconds + BURST_SPAN / 2, "right") - np.searchsorted(
        seconds, seconds - BURST_SPAN / 2
    )
    gaps, plausible = np.diff(seconds), photos_nearby <= MAX_GROUP_SIZE
    overlaps = (1 - (1 - MIN_OVERLAP) * gaps / BURST_SPAN).tolist()
    steps = np.flatnonzero((gaps <= BURST_GAP) & plausible[:-1] & plausible[1:]).tolist()
    return [Link(timed[n][1], timed[n + 1][1], overlaps[n]) for n in steps]
