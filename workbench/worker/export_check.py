"""Whether a model file's outputs are torch's, as far as any detection could tell.

They are compared before NMS, where the last digit can decide which of two boxes survives.
"""

from dataclasses import dataclass

import numpy as np

from workbench.evaluation.score import MIN_CONFIDENCE
from workbench.worker.predict import Outputs

_BEST_CELLS = 50
"""These are judged however low they score, as a weak model is sure of nothing."""
_PIXELS, _SHARE = 0.1, 0.01
_SCORE_FLOOR, _SCORE_CEILING = 1e-6, 0.002
"""onnxruntime's sigmoid is exact to about a tenth of the floor."""


@dataclass(frozen=True)
class Difference:
    """The largest, among the cells whose score could matter."""

    pixels: float
    score: float
    matters: bool


def difference(expected: Outputs, found: Outputs, *, width: int, height: int) -> Difference:
    """Between two sets of boxes (cells × 4) and scores (cells × classes) for one picture."""
    best = np.maximum(expected[1], found[1]).max(axis=1)
    judged = ~(best < MIN_CONFIDENCE)  # NaN is judged too, and fails every test below.
    judged[np.argsort(-best)[:_BEST_CELLS]] = True
    (boxes, scores), (found_boxes, found_scores) = (
        (each[0][judged], each[1][judged]) for each in (expected, found)
    )
    limits = (width, height) * 2
    moved = np.abs(boxes.clip(0, limits) - found_boxes.clip(0, limits))
    changed = np.abs(scores - found_scores).max(axis=1)

    # Rounding errors grow with a box's size, and with a score's.
    sides = np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    boxes_agree = (moved <= np.maximum(_SHARE * sides, _PIXELS)).all()
    scores_agree = (changed <= (_SHARE * best[judged]).clip(_SCORE_FLOOR, _SCORE_CEILING)).all()
    # Rounding moves few boxes visibly. A wrong graph moves most, even if by little for their size.
    most_stay = np.median(moved.max(axis=1)) <= _PIXELS
    agree = boxes_agree and scores_agree and most_stay
    return Difference(float(moved.max()), float(changed.max()), matters=not agree)
