"""How the score depends on the size of the object, on the size of the photo, and on its place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Boxes, Floats
from workbench.domain.i18n import tr
from workbench.domain.photo import Photo
from workbench.evaluation.matching import Flags, Matches, match

SIZES = {"XS": 0.1, "S": 0.2, "M": 0.4, "L": 0.6, "XL": 1.0}  # not translated
"""The groups of FTR-YOLO's paper, each with the largest share of the photo that it includes."""
PHOTO_SIZES = (480, 768, np.inf)
"""Likewise for small, medium and large photos, by the longer edge."""
_MAX_GROUP_SHARE = 0.7
"""Groups tell little if one has more than this share."""


@dataclass(frozen=True, eq=False)
class Subset:
    """Some of the targets, and each run's matches among those."""

    name: str
    matches: Sequence[Matches]


def by_object_size(
    photos: Sequence[Photo], runs: Sequence[Sequence[Boxes]], classes: int, *, equal: bool = False
) -> list[Subset]:
    """Each size group is scored by itself, as COCO does its area ranges."""
    targets = [photo.boxes for photo in photos]
    bounds = _quantiles(_area_shares(photos), 4) if equal else list(SIZES.values())[:-1]

    def in_group(group: int, photo: int, boxes: Boxes) -> Flags:
        shares = boxes.areas / (photos[photo].width * photos[photo].height)
        inside: Flags = np.searchsorted(bounds, shares) == group
        return inside

    edges = [f"{100 * each:.2g}" for each in (0, *bounds)] + ["100"]
    prefixes = [""] * len(edges) if equal else [f"{name} " for name in SIZES]
    return [
        Subset(
            f"{prefixes[n]}{edges[n]}–{edges[n + 1]}%",
            [match(targets, detections, classes, partial(in_group, n)) for detections in runs],
        )
        for n in range(len(bounds) + 1)
    ]


def by_photo_size(
    photos: Sequence[Photo], runs: Sequence[Matches], *, equal: bool = False
) -> list[Subset]:
    lengths = _longer_edges(photos)
    bounds = _quantiles(lengths, 3) if equal else list(PHOTO_SIZES)[:-1]
    pixels = [f"{bound:,.0f}" for bound in bounds]
    if not equal:
        names = [
            tr("Small, to {pixels} px", pixels=pixels[0]),
            tr("Medium, to {pixels} px", pixels=pixels[1]),
            tr("Large, over {pixels} px", pixels=pixels[1]),
        ]
    elif bounds:
        names = [tr("to {pixels} px", pixels=each) for each in pixels]
        names.append(tr("over {pixels} px", pixels=pixels[-1]))
    else:
        names = [tr("{pixels} px", pixels=f"{lengths.max():,.0f}")]
    return by_label([names[n] for n in np.searchsorted(bounds, lengths)], runs, names)


def by_label(labels: Sequence[str], runs: Sequence[Matches], names: Sequence[str]) -> list[Subset]:
    """`labels` has one of the `names` for each photo."""
    return [
        Subset(name, [_within(matches, np.array(labels) == name) for matches in runs])
        for name in names
    ]


def object_sizes_are_similar(photos: Sequence[Photo]) -> bool:
    """Whether the paper's groups would tell less than groups of equal count."""
    return _one_group_dominates(np.searchsorted(list(SIZES.values()), _area_shares(photos)))


def photo_sizes_are_similar(photos: Sequence[Photo]) -> bool:
    return _one_group_dominates(np.searchsorted(list(PHOTO_SIZES), _longer_edges(photos)))


def _one_group_dominates(groups: NDArray[np.intp]) -> bool:
    return bool(np.bincount(groups).max() > _MAX_GROUP_SHARE * len(groups))


def _area_shares(photos: Sequence[Photo]) -> Floats:
    return np.concatenate([p.boxes.objects.areas / (p.width * p.height) for p in photos])


def _longer_edges(photos: Sequence[Photo]) -> Floats:
    return np.array([max(photo.width, photo.height) for photo in photos], float)


def _quantiles(values: Floats, groups: int) -> list[float]:
    cuts = np.quantile(values, np.arange(1, groups) / groups, method="lower")
    return sorted({cut for cut in cuts.tolist() if cut < values.max()})


def _within(matches: Matches, chosen: Flags) -> Matches:
    return replace(matches[chosen[matches.photos]], examples=matches.examples * chosen[:, None])
