"""The extent of a COCO mask: run lengths down each column in turn, the background first."""

from collections.abc import Mapping
from typing import Any

from workbench.api.format import Shape
from workbench.api.label_files import BadLabels


def extent(class_name: str, mask: Mapping[str, Any]) -> Shape:
    height, counts = int(mask["size"][0]), mask["counts"]
    points: list[tuple[int, int]] = []
    start = 0
    for position, length in enumerate(_unpacked(counts) if isinstance(counts, str) else counts):
        if position % 2 and length > 0 and height > 0:
            (left, top), (right, bottom) = divmod(start, height), divmod(start + length - 1, height)
            if left != right:
                top, bottom = 0, height - 1
            points += [(left, top), (right + 1, bottom + 1)]
        start += length
    if not points:
        raise BadLabels("has an empty mask and no bbox")
    return Shape.around(class_name, points)


def _unpacked(packed: str) -> list[int]:
    """Signed numbers, five bits a character. From the fourth, each adds to the last but one."""
    runs: list[int] = []
    value = bits = 0
    for code in (ord(character) - ord("0") for character in packed):
        value |= (code & 0b11111) << bits
        bits += 5
        if not code & 0b100000:
            if code & 0b10000:
                value -= 1 << bits
            runs.append(value + runs[-2] if len(runs) > 2 else value)
            value = bits = 0
    return runs
