"""Whether a model file's outputs are torch's, as far as any detection could tell.

They are compared before NMS, where the last digit can decide which of two boxes survives.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workbench.evaluation.score import MIN_CONFIDENCE
from workbench.worker.predict import Outputs

_ALWAYS_CHECKED = 50
"""The best candidates are checked however low they score, as a weak model has no confident one."""
_PIXEL_TOLERANCE, _RELATIVE_TOLERANCE = 0.1, 0.01
_SCORE_FLOOR, _SCORE_CEILING = 1e-6, 0.002
"""onnxruntime's sigmoid is exact to about a tenth of the floor."""
_MASK_TOLERANCE = 0.02
_MAX_MATCHED = 300
_UNMATCHED_SHARE = 0.05
"""Where a model selects its candidates itself, rounding and ties may exchange a few."""


@dataclass(frozen=True)
class Difference:
    """The largest, among the candidates whose score could matter."""

    pixels: float
    score: float
    matters: bool


def difference(expected: Outputs, actual: Outputs, *, width: int, height: int) -> Difference:
    """Between the same candidates of one image, in the same order."""
    best = np.maximum(expected[1], actual[1]).max(axis=1)
    checked = ~(best < MIN_CONFIDENCE)  # NaN is checked too, and fails every comparison.
    checked[np.argsort(-best)[:_ALWAYS_CHECKED]] = True
    moved, changed, agree = _compare(
        _select(expected, checked), _select(actual, checked), width=width, height=height
    )
    return _summarise(moved, changed, agree=bool(agree.all()))


def unordered_difference(
    expected: Outputs, actual: Outputs, *, width: int, height: int
) -> Difference:
    """Between any numbers of candidates. The best of each set are matched to their nearest."""
    if not len(expected[0]) or not len(actual[0]):
        score = max(float(scores.max(initial=0)) for _, scores in (expected, actual))
        return Difference(0.0, score, matters=len(expected[0]) != len(actual[0]))
    results = []
    for own, other in (expected, actual), (actual, expected):
        best = _select(own, np.argsort(-own[1].max(axis=1))[:_MAX_MATCHED])
        others = np.hstack(other)
        nearest = [np.abs(others - row).sum(axis=1).argmin() for row in np.hstack(best)]
        matched = _select(other, np.array(nearest))
        results.append(_compare(best, matched, width=width, height=height))
    moved, changed, agree = (np.concatenate(column) for column in zip(*results, strict=True))
    if (~agree).mean() > _UNMATCHED_SHARE:
        return _summarise(moved, changed, agree=False)
    return _summarise(moved[agree], changed[agree], agree=True)


def masks_differ(expected: NDArray[np.float32], actual: NDArray[np.float32]) -> bool:
    return expected.shape != actual.shape or not np.allclose(expected, actual, 0, _MASK_TOLERANCE)


def _select(outputs: Outputs, rows: NDArray[np.bool_] | NDArray[np.intp]) -> Outputs:
    return outputs[0][rows], outputs[1][rows]


def _compare(
    expected: Outputs, actual: Outputs, *, width: int, height: int
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.bool_]]:
    """For each pair: how far its box moved, how much its scores changed, and whether they agree."""
    (boxes, scores), (actual_boxes, actual_scores) = expected, actual
    limits = (width, height, width, height)
    moved = np.abs(boxes.clip(0, limits) - actual_boxes.clip(0, limits))
    changed = np.abs(scores - actual_scores).max(axis=1)
    # Rounding errors grow with a box's size, and with a score's.
    sizes = np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    best = np.maximum(scores, actual_scores).max(axis=1)
    boxes_agree = (moved <= np.maximum(_RELATIVE_TOLERANCE * sizes, _PIXEL_TOLERANCE)).all(axis=1)
    scores_agree = changed <= (_RELATIVE_TOLERANCE * best).clip(_SCORE_FLOOR, _SCORE_CEILING)
    return moved.max(axis=1), changed, boxes_agree & scores_agree


def _summarise(
    moved: NDArray[np.float32], changed: NDArray[np.float32], *, agree: bool
) -> Difference:
    # Rounding moves few boxes visibly. A wrong graph moves most, even if by little for their size.
    most_stay = np.median(moved) <= _PIXEL_TOLERANCE
    return Difference(float(moved.max()), float(changed.max()), matters=not (agree and most_stay))
