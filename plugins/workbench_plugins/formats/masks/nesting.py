"""Which classes lie on others, as lesions on leaves.

A mask gives each pixel to one class, but an organ's outline includes its lesions. The classes'
kinds may be said only later, so this goes by what borders on what, over the whole set.
"""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Layers = Mapping[str, NDArray[np.bool_]]
"""One photo's masks by class."""
Borders = Counter[tuple[str, str]]
"""The length that one class shares with another. The background's name is empty."""

_MIN_BORDER_SHARE = 0.4


def borders(layers: Layers) -> Borders:
    names = ["", *sorted(layers, key=lambda name: -np.count_nonzero(layers[name]))]
    lengths: Borders = Counter()
    if not layers:
        return lengths
    top = np.zeros(np.add(layers[names[1]].shape, 2), np.int16)
    for number, name in enumerate(names[1:], 1):
        np.putmask(top[1:-1, 1:-1], layers[name], number)
    for first, second in ((top[1:], top[:-1]), (top[:, 1:], top[:, :-1])):
        differ = first != second
        for (one, other), length in Counter(
            zip(first[differ].tolist(), second[differ].tolist(), strict=True)
        ).items():
            lengths.update({(names[one], names[other]): length, (names[other], names[one]): length})
    return lengths


def lying_on_others(lengths: Borders) -> set[str]:
    """Those that border largely on classes which have more to do with the background."""
    rims: Counter[str] = Counter()
    for (name, _), length in lengths.items():
        rims[name] += length
    exposure = {name: lengths[name, ""] / rim for name, rim in rims.items() if name}
    return {
        name
        for name in exposure
        if sum(lengths[name, other] for other in exposure if exposure[other] > exposure[name])
        >= _MIN_BORDER_SHARE * rims[name]
    }


def with_what_lies_on_them(layers: Layers, lying: set[str]) -> Layers:
    """Each piece of the `lying` classes also joins the other class that it touches most."""
    import cv2

    hosts = [name for name in layers if name not in lying]
    if not 0 < len(hosts) < len(layers):
        return layers
    on_top = np.logical_or.reduce([layers[name] for name in layers if name in lying])
    count, numbered = cv2.connectedComponents(on_top.view(np.uint8))
    pieces, around = np.asarray(numbered, np.int32)[on_top], np.ones((3, 3), np.uint8)
    touching = [
        np.bincount(pieces, cv2.dilate(layers[name].view(np.uint8), around)[on_top], count)
        for name in hosts
    ]
    host_of = np.where(np.any(touching, axis=0), np.argmax(touching, axis=0), -1)[pieces]
    joined = dict(layers)
    for position, name in enumerate(hosts):
        joined[name] = layers[name].copy()
        joined[name][on_top] |= host_of == position
    return joined
