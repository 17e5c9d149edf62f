"""Run-length encoded masks: runs of background and of object in turn, the background first."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.api.label_files import BadLabels
from workbench.domain.i18n import tr
from workbench.domain.outline import Outline
from workbench.imaging.decode import MAX_PIXELS
from workbench.imaging.masks import outline_of


def coco_outline(mask: Mapping[str, Any]) -> Outline | None:
    """COCO's runs go down each column in turn."""
    counts = mask["counts"]
    runs = _decompress(counts) if isinstance(counts, str) else counts
    first, columns = _decode(runs, line_length=int(mask["size"][0]))
    return outline_of(columns.T, origin=(first, 0))


def cvat_outline(runs: str, *, left: float, top: float, width: float) -> Outline | None:
    """CVAT's runs go along each row of the mask's box in turn."""
    first, rows = _decode([int(run) for run in runs.split(",")], line_length=int(width))
    return outline_of(rows, origin=(left, top + first))


def _decode(runs: Sequence[int], *, line_length: int) -> tuple[int, NDArray[np.bool_]]:
    """The number of the object's first line, and the lines from there to its last."""
    lengths = [int(run) for run in runs[: len(runs) // 2 * 2]]
    if not lengths:
        return 0, np.zeros((0, 0), bool)
    if line_length <= 0 or min(lengths) < 0 or sum(lengths[1:]) + line_length > MAX_PIXELS:
        raise BadLabels(tr("Its mask is damaged or too large."), cause="bad-mask")
    first, lengths[0] = divmod(lengths[0], line_length)
    lengths.append(-sum(lengths) % line_length)
    pixels = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)
    return first, pixels.reshape(-1, line_length)


def _decompress(packed: str) -> list[int]:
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
