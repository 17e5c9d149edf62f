import math

import numpy as np
import pytest

from workbench.agronomy.agreement import agreement


def _leaves(random, count):
    true = random.gamma(0.8, 6, count)
    return true * random.lognormal(0.05, 0.25, count), true


def test_figures_are_those_of_the_textbook():
    measured, true = _leaves(np.random.default_rng(0), 40)
    covariance = np.cov(measured, true, bias=True)
    lins = 2 * covariance[0, 1] / (covariance.trace() + (measured.mean() - true.mean()) ** 2)
    result = agreement(measured, true)
    assert result.concordance.value == pytest.approx(lins)
    assert result.bias.value == pytest.approx((measured - true).mean())
    assert result.mean_error.value == pytest.approx(np.abs(measured - true).mean())
    assert result == agreement(measured, true)


def test_what_cannot_be_measured_is_none():
    assert agreement([], []).bias is None
    assert agreement([1, 2], [1, 3]).concordance is None
    healthy = agreement([0.1] * 6 + [0] * 6, [0] * 12)
    assert healthy.concordance is None
    assert healthy.bias.value == pytest.approx(0.05)
    few = agreement([1, 2, 4], [1, 3, 4])
    assert few.concordance.value > 0.8
    assert few.concordance.low is few.bias.low is few.mean_error.low is None


def test_copies_of_a_leaf_do_not_narrow_the_intervals():
    measured, true = _leaves(np.random.default_rng(1), 20)
    once = agreement(measured, true)
    copied = agreement(measured.repeat(5), true.repeat(5), np.arange(20).repeat(5))
    assert copied.concordance.low == pytest.approx(once.concordance.low)
    assert copied.bias.high == pytest.approx(once.bias.high)


def test_no_figure_is_ever_nan_or_outside_its_interval():
    random = np.random.default_rng(2)
    for _ in range(150):
        count = random.integers(1, 16)
        measured, true = random.choice([0, 0, 0, 0.1, 100], (2, count))
        result = agreement(true if random.random() < 0.2 else measured, true)
        for each in filter(None, (result.concordance, result.bias, result.mean_error)):
            assert math.isfinite(each.value)
            assert each.low is None or each.low <= each.value <= each.high


def test_intervals_hold_the_true_figures_about_as_often_as_they_say():
    random = np.random.default_rng(3)
    whole = agreement(*_leaves(random, 100_000), np.arange(100_000) % 10)
    samples = [agreement(*_leaves(random, 60)) for _ in range(150)]
    for figure in ("concordance", "bias", "mean_error"):
        true = getattr(whole, figure).value
        held = [getattr(each, figure).low <= true <= getattr(each, figure).high for each in samples]
        assert np.mean(held) > 0.85
