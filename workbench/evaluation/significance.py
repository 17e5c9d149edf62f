"""How much of a difference between recipes is luck in the seed."""

import warnings
from collections.abc import Sequence


def welch(first: Sequence[float], second: Sequence[float]) -> float | None:
    """The two-sided p of Welch's t-test. None if either has under two scores, or neither varies."""
    if min(len(first), len(second)) < 2 or len(set(first)) == len(set(second)) == 1:
        return None
    from scipy.stats import ttest_ind  # Late, as it takes most of a second.

    # scipy warns of lost precision where one recipe's scores are all equal, which does no harm.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return float(ttest_ind(first, second, equal_var=False).pvalue)
