"""The analysis of variance of one trial on one date, by least squares, so plots may be missing."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from string import ascii_letters

import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Floats

ALPHA = 0.05


@dataclass(frozen=True)
class Source:
    name: str
    """As anova.csv has it."""
    df: int
    ss: float
    f: float | None = None
    p: float | None = None


@dataclass(frozen=True, eq=False)
class Anova:
    sources: tuple[Source, ...]
    means: Floats
    """Least-squares means: each treatment's, as if it had a plot in every replicate."""
    least_differences: Floats | None
    """Tukey and Kramer's, for each pair of treatments. None where no error can be estimated."""
    cv: float | None
    """In percent."""

    def source(self, name: str) -> Source:
        return next(each for each in self.sources if each.name == name)


def anova(
    values: Floats, treatments: NDArray[np.intp], replicates: NDArray[np.intp] | None
) -> Anova | None:
    """Treatments are numbered from 0, without gaps. Without `replicates`, the layout is random.

    They are adjusted for the replicates. None if too many plots are missing to tell the two apart.
    """
    from scipy.special import fdtrc

    count = treatments.max() + 1
    blocks = np.zeros(len(values), int) if replicates is None else replicates
    in_block = np.unique(blocks, return_inverse=True)[1]
    block_columns = np.eye(in_block.max() + 1)[in_block]
    # Sum-to-zero contrasts for the replicates make the first coefficients the means.
    design = np.hstack([np.eye(count)[treatments], block_columns[:, 1:] - block_columns[:, :1]])
    if np.linalg.matrix_rank(design) < design.shape[1]:
        return None
    covariance = np.linalg.inv(design.T @ design)
    coefficients = covariance @ design.T @ values
    block_means = block_columns.T @ values / block_columns.sum(axis=0)
    total, within, error = (
        float(((values - fitted) ** 2).sum())
        for fitted in (values.mean(), block_means[in_block], design @ coefficients)
    )
    error_df = len(values) - design.shape[1]
    testable = error_df > 0 and count > 1 and error > 1e-20 * (values**2).sum()
    mean_square = error / error_df if testable else math.nan

    def effect(name: str, df: int, ss: float) -> Source:
        if not testable or not df:
            return Source(name, df, max(ss, 0))
        f = max(ss, 0) / df / mean_square
        return Source(name, df, max(ss, 0), f, float(fdtrc(df, error_df, f)))

    sources = (
        *(
            []
            if replicates is None
            else [effect("replicate", len(block_means) - 1, total - within)]
        ),
        effect("treatment", int(count) - 1, within - error),
        Source("error", error_df, error if testable else 0.0),
        Source("total", len(values) - 1, total),
    )
    if not testable:
        return Anova(sources, coefficients[:count], None, None)
    own = covariance[:count, :count]
    variances = mean_square * (own.diagonal() + own.diagonal()[:, None] - 2 * own).clip(0)
    return Anova(
        sources=sources,
        means=coefficients[:count],
        least_differences=_studentised_range(int(count), error_df) * np.sqrt(variances / 2),
        cv=float(100 * math.sqrt(mean_square) / values.mean()) if values.mean() > 0 else None,
    )


def letters(means: Floats, least_differences: Floats) -> list[str]:
    """Two means share a letter unless they differ. The highest has `a`.

    This is Piepho's insert-and-absorb algorithm.
    """
    order = np.argsort(-means, kind="stable").tolist()
    groups = {frozenset(range(len(order)))}
    for first, second in combinations(range(len(order)), 2):
        a, b = order[first], order[second]
        if means[a] - means[b] > least_differences[a, b]:
            broken = {group for group in groups if first in group and second in group}
            groups -= broken
            halves = {group - {rank} for group in broken for rank in (first, second)}
            groups |= {half for half in halves if not any(half < each for each in groups | halves)}
    found = [""] * len(order)
    for number, group in enumerate(sorted(groups, key=sorted)):
        rounds, letter = divmod(number, len(ascii_letters))
        for rank in group:
            found[order[rank]] += ascii_letters[letter] + "'" * rounds
    return found


@cache
def _studentised_range(treatments: int, df: int) -> float:
    from scipy.stats import studentized_range

    return float(studentized_range.ppf(1 - ALPHA, treatments, df))
