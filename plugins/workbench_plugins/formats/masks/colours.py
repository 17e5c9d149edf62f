"""Which class each colour in a set of masks stands for, blends along the edges included."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from workbench.api.format import UNNAMED_MASKS
from workbench.api.label_files import BadLabels
from workbench.domain.boxes import Floats
from workbench.domain.i18n import tr
from workbench_plugins.formats.masks.legend import Legend
from workbench_plugins.formats.masks.pixels import BLACK, GREY, WHITE, Mask

_MAX_INDEX = 63
_MAX_CLASSES = 64
_SAME_COLOUR = 24
"""A distance in RGB that compression or a colour profile may account for."""
_NO_BLEND, _NO_JPEG_BLEND = 40, 90
_VOC_VOID = 0xE0E0C0
_VOC_INDICES = {
    sum(
        (index >> 3 * bit + channel & 1) << 23 - 8 * channel - bit
        for bit in range(3)
        for channel in range(3)
    ): index
    for index in range(255)
}
"""By colour, in the colour map that VOC, labelme and CVAT share."""


@dataclass(frozen=True)
class Classes:
    names: dict[int, str]
    """By colour. The background's is empty."""
    notes: list[str] = field(default_factory=list)


def classes_of(masks: Sequence[Mask], legend: Legend, class_name: str) -> Classes:
    """`class_name` is what their paths say, which holds if they show one class only."""
    pixels = _total(mask.pixels for mask in masks)
    is_lossy = any(mask.is_lossy for mask in masks)
    is_indexed = not is_lossy and all(
        colour % GREY == 0 and (colour // GREY <= _MAX_INDEX or colour == WHITE)
        for colour in pixels
    )
    if is_indexed:
        main_of = {colour: colour for colour in pixels}
    else:
        main_of = _main_colours(pixels, _total(m.flat_pixels for m in masks), legend, is_lossy)
    main = set(main_of.values())
    named = _named(main, masks, legend, is_indexed=is_indexed)

    background = {colour for colour, name in named.items() if not name}
    notes = []
    border = _total(mask.border for mask in masks)
    on_white = sum(n for colour, n in border.items() if _is_near(colour, WHITE)) / border.total()
    if not background and WHITE not in named and len(main) > 1 and on_white > 0.9:
        background = {colour for colour in main if _is_near(colour, WHITE)}
        notes.append(tr("The masks are white along their borders, so white was taken as ground."))
    elif not background:
        background = {c for c in main if c == BLACK or (not is_indexed and _is_near(c, BLACK))}
    # Beside class numbers, 255 marks what nobody has labelled.
    has_void = is_indexed and any(
        WHITE in m.pixels and len(m.pixels.keys() - {BLACK}) > 1 for m in masks
    )
    background |= {_VOC_VOID, *([WHITE] if has_void else [])} - named.keys()

    shown = main - background
    is_binary = len(shown) <= 1 or shown == {GREY, WHITE}
    listed = set(filter(None, legend.by_value.values()))
    if is_binary and class_name:
        named = dict.fromkeys(shown, class_name)
    elif is_binary and len(listed) == 1:
        named = dict.fromkeys(shown, listed.pop())
    elif (
        legend.lacks_background
        and named
        and legend.by_value[max(legend.by_value)] not in named.values()
    ):
        notes.append(
            tr(
                "{file} has no line for the background, so its first name went to the value 1; if "
                "that name is the background, call it “background” and import again.",
                file=legend.file,
            )
        )
    if shown - named.keys():
        notes.append(UNNAMED_MASKS)
    names = {c: named.get(c) or _unnamed(c, is_binary=is_binary) for c in shown}
    return Classes({colour: names.get(each, "") for colour, each in main_of.items()}, notes)


def _unnamed(colour: int, *, is_binary: bool) -> str:
    """The same in every language, since later imports find the class by this name."""
    if colour % GREY:
        return f"mask #{colour:06x}"  # not translated
    is_plain = is_binary and (colour in (BLACK, GREY) or _is_near(colour, WHITE))
    return "mask" if is_plain else f"mask {colour // GREY}"  # not translated


def _named(
    main: set[int], masks: Sequence[Mask], legend: Legend, *, is_indexed: bool
) -> dict[int, str]:
    indices = {colour: index for mask in masks for colour, index in mask.palette.items()}
    # A program that shrinks PNGs gives each file an order of its own, which then means nothing.
    if any(indices[colour] != index for mask in masks for colour, index in mask.palette.items()):
        indices = {}
    if main <= _VOC_INDICES.keys() | {_VOC_VOID} and not indices:
        indices = _VOC_INDICES
    named = {}
    for colour in main:
        near = [each for each in legend.by_colour if _is_near(each, colour) and not is_indexed]
        value = colour // GREY if colour % GREY == 0 else None
        if not (is_indexed or legend.by_colour):
            value = indices.get(colour, value)
        if colour in legend.by_colour:
            named[colour] = legend.by_colour[colour]
        elif near:
            named[colour] = legend.by_colour[min(near, key=lambda each: _distance(each, colour))]
        elif value is not None and value in legend.by_value:
            named[colour] = legend.by_value[value]
    return named


def _main_colours(
    pixels: Counter[int], flat: Counter[int], legend: Legend, is_lossy: bool
) -> dict[int, int]:
    """For each colour, the one that it is a shade of, or has the most of as a blend."""
    main: list[int] = []
    for colour, count in flat.most_common(4 * _MAX_CLASSES):
        is_new = colour in legend.by_colour or not any(_is_near(colour, each) for each in main)
        if not main or (is_new and count >= 0.1 * pixels[colour]):
            main.append(colour)
    rgb, counts = _rgb(list(pixels)), np.array(list(pixels.values()))
    while len(main) <= _MAX_CLASSES:
        nearest, off_blend = _unmix(rgb, _rgb(main))
        # A class that shows only in specks has no flat pixel, but is no blend of two others.
        strange = off_blend > (_NO_JPEG_BLEND if is_lossy else _NO_BLEND)
        if counts[strange].sum() <= 0.05 * counts[~np.isin(list(pixels), main)].sum():
            return {colour: main[n] for colour, n in zip(pixels, nearest.tolist(), strict=True)}
        main.append(list(pixels)[int(off_blend.argmax())])
    problem = tr(
        "The masks have over {limit} colours, as if each object had its own; export them with one "
        "colour for each class.",
        limit=_MAX_CLASSES,
    )
    raise BadLabels(problem, cause="too-many-colours")


def _unmix(rgb: Floats, main: Floats) -> tuple[NDArray[np.int64], Floats]:
    """The nearer end of the nearest line between two main colours, and that line's distance."""
    nearest, distances = np.zeros(len(rgb), np.int64), np.full(len(rgb), np.inf)
    pairs = combinations_with_replacement(range(len(main)), 2)
    # Among greys, which lie on one line, the shortest pair wins.
    for first, second in sorted(
        pairs, key=lambda pair: np.square(main[pair[0]] - main[pair[1]]).sum()
    ):
        line = main[second] - main[first]
        shares = ((rgb - main[first]) @ line / max(line @ line, 1)).clip(0, 1)
        distance = np.linalg.norm(rgb - main[first] - shares[:, None] * line, axis=1)
        better = distance < distances - 0.5
        nearest[better] = np.where(shares < 0.5, first, second)[better]
        distances[better] = distance[better]
    return nearest, distances


def _rgb(colours: Sequence[int]) -> Floats:
    return np.asarray(np.array(colours)[:, None] >> np.array([16, 8, 0]) & 255, np.float64)


def _distance(first: int, second: int) -> float:
    return math.dist(first.to_bytes(3), second.to_bytes(3))


def _is_near(first: int, second: int) -> bool:
    return _distance(first, second) <= _SAME_COLOUR


def _total(counters: Iterable[Counter[int]]) -> Counter[int]:
    total: Counter[int] = Counter()
    for counter in counters:
        total.update(counter)
    return total
