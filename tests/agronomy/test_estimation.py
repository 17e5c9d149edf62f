import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.simulated_survey import MODELS, coverage, photographs

from workbench.agronomy.calibration import calibrate
from workbench.agronomy.estimation import Basis, Evidence
from workbench.agronomy.measures import DENSITY, INCIDENCE, MEASURES, SHARE
from workbench.agronomy.sampling import Domains, sampling_moments
from workbench.agronomy.two_phase import draw_order, inclusion_chances


def pairs(*runs):
    """Each run is a number of photos and their total, of one organ each."""
    totals = np.concatenate([np.full(count, total, float) for count, total in runs])
    return np.column_stack([totals, np.ones_like(totals)])


def bounds(evidence, more=0):
    each = evidence.estimate(Domains.one(len(evidence.found)), more)
    return each.low[0], each.value[0], each.high[0]


@pytest.mark.parametrize("answers", [0, 30])
def test_intervals_cover_the_truth_whichever_way_the_model_errs(answers):
    rng, cases = np.random.default_rng(0), [(0.03, 0.6, "reads high"), (0.4, 0.05, "reads low")]
    held = [
        coverage(rng, p, patchy, MODELS[m], answers=answers, repeats=60)[0]
        for p, patchy, m in cases
    ]
    assert np.mean(held, axis=0).min() >= 0.93


def test_a_record_takes_the_false_alarms_off():
    record = calibrate(pairs((20, 1), (16, 1), (64, 0)), pairs((20, 1), (80, 0)))
    evidence = Evidence(SHARE, pairs((32, 1), (68, 0)), np.ones(100), record)
    low, value, high = bounds(evidence)
    assert (evidence.basis, value) == (Basis.RECORD, pytest.approx(0.15))
    assert low < 0.06 and high > 0.26  # The sampling alone gives 0.09 to 0.24.


def test_without_a_record_a_raw_count_has_no_interval():
    evidence = Evidence(SHARE, pairs((3, 1), (7, 0)), np.ones(10))
    assert evidence.basis == Basis.RAW
    assert bounds(evidence) == pytest.approx((np.nan, 0.3, np.nan), nan_ok=True)


def test_one_diseased_leaf_does_not_make_ten_clean_photos_surer():
    def high(diseased):
        photos = np.array([[diseased, 30]] + [[0, 30]] * 9, float)
        return sampling_moments(photos, Domains.one(10), INCIDENCE).intervals(bounded=True).high[0]

    assert 0.2 < high(0) <= high(1) < 0.32


def test_her_own_corrections_count_for_their_photos_alone():
    found, wrong = pairs((40, 1), (60, 0)), np.arange(20)
    record = calibrate(pairs((50, 1), (50, 0)), pairs((50, 1), (50, 0)))
    for known in (None, record):
        mended = Evidence(SHARE, found, np.ones(100), known, wrong, pairs((20, 0)), wrong < 0)
        assert bounds(mended)[1] == pytest.approx(0.2)
    assert mended.basis == Basis.RECORD


def test_the_forecast_is_near_what_ten_more_answers_give():
    true, found = photographs(np.random.default_rng(0), np.full(600, 0.2), 0.3, MODELS["poor"])
    true, found = DENSITY.pairs(true), DENSITY.pairs(found)

    def width(seed, answers, more=0):
        drawn = draw_order(np.ones(600), np.zeros(600, int), seed)[:answers]
        evidence = Evidence(DENSITY, found, np.ones(600), None, drawn, true[drawn], drawn >= 0)
        return np.ptp(bounds(evidence, more))

    before, forecast, after = np.mean(
        [(width(s, 20), width(s, 20, 10), width(s, 30)) for s in range(60)], 0
    )
    assert forecast < 0.9 * before
    assert forecast == pytest.approx(after, rel=0.12)


def test_each_photo_is_drawn_as_often_as_its_chance_says_and_blocks_share_the_draw():
    weights, blocks = np.resize([1.0, 1.0, 3.0], 60), np.arange(60) // 15
    draws = np.array([draw_order(weights, blocks, seed)[:12] for seed in range(1500)])
    assert np.bincount(draws.ravel()) / 1500 == pytest.approx(
        inclusion_chances(weights, 12), abs=0.04
    )
    assert np.mean([len(set(blocks[each])) == 4 for each in draws]) > 0.99


@given(st.integers(0, 10**6), st.integers(1, 25), st.floats(0, 1), st.sampled_from(MEASURES))
def test_an_estimate_lies_in_its_interval_and_all_answers_give_the_truth(
    seed, count, share, measure
):
    rng = np.random.default_rng(seed)
    incidence = np.full(count, rng.choice([0.001, 0.2, 0.99]))
    true, found = (measure.pairs(each) for each in photographs(rng, incidence, 0.3, MODELS["poor"]))
    blocks = Domains(rng.integers(0, 3, count), 3)
    labels, tested = photographs(rng, np.full(40, 0.3), 0.3, MODELS["good"])
    record = calibrate(measure.pairs(tested), measure.pairs(labels)) if seed % 2 else None
    for answered in (rng.permutation(count)[: int(share * count)], np.arange(count)):
        drawn = rng.random(len(answered)) < 0.8
        evidence = Evidence(
            measure, found, 1 + rng.random(count), record, answered, true[answered], drawn
        )
        with np.errstate(all="raise", under="ignore"):
            each = evidence.estimate(blocks)
        assert not (
            (each.low < 0) | (each.low > each.value) | (each.high > measure.top + 1e-9)
        ).any()
    assert each.value == pytest.approx(blocks.ratio(true), nan_ok=True)
