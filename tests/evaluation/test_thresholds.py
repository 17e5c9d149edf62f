import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.domain.boxes import Boxes
from workbench.domain.detections import DEMOTED_BELOW
from workbench.domain.trade_off import TradeOff
from workbench.evaluation import per_photo
from workbench.evaluation.errors import Outcome, outcomes
from workbench.evaluation.score import score
from workbench.evaluation.thresholds import MAX_RISE, choose_thresholds


def scored(photos):
    """Each photo is a list of detections: a class, a confidence, and whether a target is there."""
    targets, detections = [], []
    for rows in photos:
        classes, confidences, real = zip(*rows, strict=True)
        corners = [(20 * n, 0, 20 * n + 10, 10) for n in range(len(rows))]
        detections.append(Boxes.of(corners, classes, scores=confidences))
        targets.append(Boxes.of(corners, classes)[np.array(real)])
    return score(targets, detections, 3), targets, detections


BOLD = [(0, 0.9, True), (0, 0.7, False)]
TIMID = [(1, 0.3, True), (1, 0.1, False)]


def test_each_class_gets_the_threshold_that_parts_its_right_finds_from_its_wrong_ones():
    result, targets, detections = scored([BOLD + TIMID] * 10)
    chosen = choose_thresholds(result.matches, pooled=0.5)
    assert chosen.by_class == pytest.approx((0.8, 0.2, 0.5))
    assert result.at(chosen.pooled) == (0.5, 0.5)
    assert result.at(chosen.by_class) == (1, 1)
    assert per_photo.counts(result.matches, chosen.by_class).tolist() == [[1, 1, 0]] * 10
    errors = outcomes(targets, detections, result.matches)
    assert not len(errors.photos_with(Outcome.MISSED, chosen.by_class))
    assert errors.confusions(chosen.by_class)[:, :2].tolist() == [[0, 0], [1, 1]] * 10


@pytest.mark.parametrize("photos", [[BOLD] * 9, [BOLD * 10] * 4], ids=["few boxes", "few photos"])
def test_a_class_with_little_evidence_has_the_pooled_threshold(photos):
    assert choose_thresholds(scored(photos)[0].matches, pooled=0.5).by_class[0] == 0.5


def test_a_gain_within_luck_does_not_move_a_threshold():
    photos = [[(0, 0.9, True), (0, 0.01, True)], [(0, 0.9, True), (0, 0.9, False)]] * 4
    photos += [[(0, 0.01, False)] * 20, [(0, 0.4, True)]]
    assert choose_thresholds(scored(photos)[0].matches, pooled=0.5).by_class[0] == 0.5


def test_a_class_that_silences_others_cannot_hide_a_plainly_seen_object():
    photos = [[*BOLD, (0, 0.5, False)]] * 10
    chosen = choose_thresholds(scored(photos)[0].matches, pooled=0.4, competitors={0, 1})
    assert chosen.by_class[0] == pytest.approx(0.4 + MAX_RISE)


@given(st.integers(0, 999), st.booleans())
def test_each_step_towards_fewer_misses_keeps_all_that_was_found(seed, by_class):
    rng = np.random.default_rng(seed)
    photos = [
        [(rng.integers(3), level, rng.random() < level) for level in rng.random(12) ** 2]
        for _ in range(12)
    ]
    result = scored(photos)[0]
    pooled = max(result.threshold, DEMOTED_BELOW)
    steps = [
        choose_thresholds(result.matches, step, pooled=pooled, by_class=by_class, competitors={0})
        for step in TradeOff
    ]
    table = np.array([(each.pooled, *each.by_class) for each in steps])
    assert (np.diff(table, axis=0) <= 0).all()
    assert table.min() >= DEMOTED_BELOW
    assert result.at(steps[-1].by_class)[1] > result.at(steps[0].by_class)[1]
    assert by_class or (table == table[:, :1]).all()
