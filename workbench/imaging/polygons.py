"""Polygon geometry: areas, and the zero-width bridges that put several rings into one polygon."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from workbench.domain.outline import Floats, Outline

Point = tuple[float, float]
_SCANLINES = 256
_BRIDGE_CANDIDATES = 512


def signed_area(ring: Floats) -> float:
    """By the shoelace formula. A hole runs the other way round, and so has the other sign."""
    x, y = (ring - ring[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def union_area(outline: Outline) -> float:
    """What several of its polygons cover counts once."""
    polygons = outline.polygons
    low = np.array([points.min(axis=0) for points in polygons])
    high = np.array([points.max(axis=0) for points in polygons])
    overlapping = (low[:, None] < high).all(axis=2) & (high[:, None] > low).all(axis=2)
    if not np.triu(overlapping, 1).any():
        return sum(abs(signed_area(points)) for points in polygons)
    # Scanlines between the vertices' heights are exact but where two edges cross.
    starts = np.concatenate(polygons)
    ends = np.concatenate([np.roll(points, -1, axis=0) for points in polygons])
    owners = np.repeat(np.arange(len(polygons)), [len(points) for points in polygons])
    heights = np.union1d(starts[:, 1], np.linspace(low[:, 1].min(), high[:, 1].max(), _SCANLINES))
    area = 0.0
    for y, thickness in zip((heights[:-1] + heights[1:]) / 2, np.diff(heights), strict=True):
        crossing = (starts[:, 1] < y) != (ends[:, 1] < y)
        (x1, y1), (x2, y2) = starts[crossing].T, ends[crossing].T
        xs = x1 + (y - y1) * (x2 - x1) / (y2 - y1)
        spans = xs[np.lexsort((xs, owners[crossing]))].reshape(-1, 2)
        left, right = spans[spans[:, 0].argsort()].T
        covered_to = np.maximum.accumulate(np.r_[-np.inf, right])[:-1]
        area += thickness * (right - np.maximum(left, covered_to)).clip(0).sum()
    return float(area)


def bridge(first: Floats, others: Sequence[Floats]) -> Floats:
    """One polygon, which goes to each other ring where `first` is near, round it, and back."""
    detours = []
    # Among every few points, so that long rings cost no more than short ones.
    step = len(first) // _BRIDGE_CANDIDATES + 1
    for ring in others:
        ring_step = len(ring) // _BRIDGE_CANDIDATES + 1
        distances = np.square(first[::step, None] - ring[::ring_step]).sum(axis=2)
        start, entry = divmod(int(distances.argmin()), distances.shape[1])
        detours.append((start * step, np.roll(ring, -entry * ring_step, axis=0)))
    pieces, done = [], 0
    for start, ring in sorted(detours, key=lambda detour: detour[0]):
        pieces += [first[done : start + 1], ring, ring[:1]]
        done = start
    return np.concatenate([*pieces, first[done:]])


def join_parts(outline: Outline) -> Floats:
    """One polygon for all parts. They run the same way round, so that none reads as a hole."""
    first, *others = outline.polygons
    direction = signed_area(first)
    return bridge(
        first, [ring[::-1] if signed_area(ring) * direction < 0 else ring for ring in others]
    )


def split_parts(polygon: Floats) -> list[Floats]:
    """The inverse of `join_parts`. A hole stays bridged to the part that it lies in."""
    rings = rings_of(polygon)
    if len(rings) == 1 or Outline(tuple(rings)).bounds != Outline((polygon,)).bounds:
        return [polygon]
    areas = [signed_area(ring) for ring in rings]
    holes: dict[int, list[Floats]] = {}
    for index in sorted(range(len(rings)), key=lambda index: -abs(areas[index])):
        around = (
            part
            for part in reversed(holes)
            if areas[part] * areas[index] < 0 and _encloses(rings[part], rings[index])
        )
        if (part := next(around, None)) is None:
            holes[index] = []
        else:
            holes[part].append(rings[index])
    return [bridge(rings[part], holes[part]) for part in sorted(holes)]


def with_whiskers(polygon: Floats, box: Sequence[float], *, tolerance: float) -> Floats:
    """With a zero-width line out to each edge of `box` that it falls short of.

    This tells a larger box to a format that knows only a polygon's bounds. A whisker's tip is
    written twice, which sets it apart from a spike of the polygon's own.
    """
    for edge, limit in enumerate(box):
        axis, outward = edge % 2, -1 if edge < 2 else 1
        at = int((outward * polygon[:, axis]).argmax())
        if outward * (limit - polygon[at, axis]) > tolerance:
            tip = polygon[at].copy()
            tip[axis] = limit
            polygon = np.insert(polygon, at, [polygon[at], tip, tip], axis=0)
    return polygon


def without_whiskers(polygon: Floats) -> Floats:
    """The inverse of `with_whiskers`."""
    repeated = np.flatnonzero((polygon[1:-2] == polygon[2:-1]).all(axis=1)) + 1
    for tip in repeated[::-1].tolist():
        if len(polygon) < max(6, tip + 3) or (polygon[tip - 1] != polygon[tip + 2]).any():
            continue
        rest = np.delete(polygon, slice(tip - 1, tip + 2), axis=0)
        if ((polygon[tip] < rest.min(axis=0)) | (polygon[tip] > rest.max(axis=0))).any():
            polygon = rest
    return polygon


def rings_of(polygon: Floats) -> list[Floats]:
    """What is left of a polygon without its bridges: the edges that it runs along both ways."""
    points: list[Point] = list(map(tuple, polygon.tolist()))
    if len(set(points)) == len(points):
        return [np.array(points)]
    edges = list(zip(points, [*points[1:], points[0]], strict=True))
    ahead = Counter(edges)
    crossed: list[tuple[Point, Point]] = []
    open_rings: list[list[Point]] = [[]]
    rings = []
    for start, end in edges:
        ahead[start, end] -= 1
        if crossed and crossed[-1] == (end, start):
            crossed.pop()
            ring = open_rings.pop()
            if len(set(ring)) >= 3:
                rings.append(ring)
            else:
                open_rings[-1] += [end, *ring, start]  # A spike, which leads to no ring.
        elif ahead[end, start]:
            crossed.append((start, end))
            open_rings.append([])
        else:
            open_rings[-1].append(start)
    if crossed or len(set(open_rings[0])) < 3:
        return [np.array(points)]
    return [np.array(ring) for ring in (open_rings[0], *rings)]


def _encloses(outer: Floats, inner: Floats) -> bool:
    """By ray casting from a few of the inner ring's points, as a hole may touch its rim."""
    x, y = inner[:: len(inner) // 8 + 1].T[..., None]
    (x1, y1), (x2, y2) = outer.T, np.roll(outer, -1, axis=0).T
    is_left = ((x2 - x1) * (y - y1) - (y2 - y1) * (x - x1)) * (y2 - y1) > 0
    crossings = (((y1 > y) != (y2 > y)) & is_left).sum(axis=1)
    return bool((crossings % 2).mean() > 0.5)
