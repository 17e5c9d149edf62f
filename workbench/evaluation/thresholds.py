"""Chooses the confidence at which each class is reported, from validation detections."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from workbench.domain.detections import DEMOTED_BELOW
from workbench.domain.trade_off import TradeOff
from workbench.evaluation.matching import Matches
from workbench.evaluation.score import best_threshold, candidate_thresholds, f_score

MIN_BOXES, MIN_PHOTOS = 10, 5
"""A class with fewer validation boxes, or with boxes on fewer photos, has the pooled threshold."""
MIN_THRESHOLD = 0.05
MAX_RISE = 0.2
"""Above the pooled threshold, for a class that competes. Its box silences the other classes' boxes
of an object, so with a higher threshold an object that is plainly seen would get no box at all."""


@dataclass(frozen=True)
class Thresholds:
    pooled: float
    by_class: tuple[float, ...]


def choose_thresholds(
    validation: Matches,
    trade_off: TradeOff = TradeOff.BALANCED,
    *,
    pooled: float,
    by_class: bool = True,
    competitors: Collection[int] = (),
) -> Thresholds:
    """`pooled` is the balanced threshold of all classes together.

    Each step towards fewer misses lowers every threshold or leaves it, and the other way round.
    """
    steps = list(TradeOff)
    start, end = steps.index(TradeOff.BALANCED), steps.index(trade_off)
    furthest, direction = (min, 1) if end > start else (max, -1)
    lowest = min(pooled, DEMOTED_BELOW if competitors else MIN_THRESHOLD)
    chosen = list[list[float]]()
    for step in (steps[n] for n in range(start, end + direction, direction)):
        if step != TradeOff.BALANCED and validation.hits[:, 0].any():
            pooled = furthest(pooled, max(best_threshold(validation, step.beta), lowest))
        chosen.append(
            [
                _class_threshold(
                    _of_class(validation, index),
                    step.beta,
                    pooled=pooled,
                    limits=(lowest, pooled + MAX_RISE if index in competitors else 1),
                )
                if by_class
                else pooled
                for index in range(validation.examples.shape[1])
            ]
        )
    return Thresholds(pooled, tuple(furthest(own) for own in zip(*chosen, strict=True)))


def _of_class(matches: Matches, index: int) -> Matches:
    return replace(matches[matches.classes == index], examples=matches.examples[:, [index]])


def _class_threshold(
    matches: Matches, beta: float, *, pooled: float, limits: tuple[float, float]
) -> float:
    """The one-standard-error rule: of those nearly as good as the best, the nearest to `pooled`.

    On a few dozen boxes the very best is mostly luck, and does worse on new photos.
    """
    photos = np.count_nonzero(matches.examples)
    if matches.examples.sum() < MIN_BOXES or photos < MIN_PHOTOS:
        return pooled
    candidates = np.append(candidate_thresholds(matches).clip(*limits), pooled)
    scores = f_score(matches, candidates, beta)
    best = scores.max()
    standard_error = math.sqrt(max(best * (1 - best), 0) / matches.examples.sum())
    as_good = candidates[scores >= best - standard_error]
    return float(as_good[np.abs(as_good - pooled).argmin()])
