from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.simulation import scenes, simulate_detections

from workbench.domain.boxes import Boxes
from workbench.evaluation import advice
from workbench.evaluation.advice import Evidence, Reason, Remedy, advise, best_remedy
from workbench.evaluation.class_figures import ClassFigures, Use, class_figures
from workbench.evaluation.errors import outcomes
from workbench.evaluation.learning import Learning, Trend
from workbench.evaluation.score import score

DONE, CLIMBING = Learning(Trend.LEVELLED_OFF, 2000, 0.01), Learning(Trend.CLIMBING, 600, 0.05)
FAIR = Evidence(validation=ClassFigures(40, 28, 8, 10, 0.7), training_boxes=200, training_photos=60)
GOOD, FEW = ClassFigures(40, 38, 1, 2, 0.95), ClassFigures(4, 4, 0, 0, 1.0)


@pytest.mark.parametrize(
    ("changes", "learning", "remedy", "reason"),
    [
        ({}, DONE, "more_labels", "levelled_off"),
        ({}, CLIMBING, "more_minutes", "still_learning"),
        ({"validation": GOOD}, CLIMBING, "none", "few_errors"),
        ({"validation": FEW}, DONE, "cannot_tell", "few_validation_boxes"),
        ({"training_boxes": 12}, CLIMBING, "more_labels", "few_training_boxes"),
        ({"training_photos": 8}, CLIMBING, "more_labels", "few_training_photos"),
        ({"training_photos": 8}, Learning(Trend.NOTHING, 9), "more_minutes", "still_learning"),
        ({}, Learning(Trend.NOTHING, 5000), "more_labels", "levelled_off"),
        ({"new_boxes": 50}, DONE, "train_again", "new_labels"),
        ({"open_issues": 15}, CLIMBING, "mend_labels", "likely_mistakes"),
        ({"disagreements": 6}, DONE, "mend_labels", "confident_disagreements"),
        ({"disagreements": 6, "open_issues": 0}, DONE, "more_labels", "levelled_off"),
        ({"confusions": 9}, DONE, "mend_labels", "confused"),
        ({"confusions": 9, "open_issues": 0}, DONE, "more_labels", "confused"),
    ],
)
def test_the_advice_follows_the_evidence(changes, learning, remedy, reason):
    given = advise(replace(FAIR, **changes), learning)
    assert (given.remedy, given.reason) == (Remedy(remedy), Reason(reason))


def test_the_remedy_whose_classes_have_most_to_gain_comes_first():
    hopeless = replace(FAIR, validation=ClassFigures(20, 0, 5, 20, 0.0), training_boxes=12)
    scarce, fair = advise(hopeless, CLIMBING), advise(FAIR, CLIMBING)
    assert best_remedy([scarce, fair, fair]) == Remedy.MORE_LABELS
    assert best_remedy([scarce, *[fair] * 5]) == Remedy.MORE_MINUTES


def test_a_good_score_is_not_enough_if_the_threshold_loses_the_boxes():
    uses = [ClassFigures(40, found, 0, 40 - found, 0.9).use for found in (38, 28, 0)]
    assert uses == [Use.COUNTING, Use.COMPARING, Use.NOTHING]


def test_figures_disagreements_and_confusions_of_known_detections():
    box, stray = (0, 0, 50, 50), (60, 60, 90, 90)
    found = [Boxes.of([box], [0], scores=[0.8])] * 6 + [Boxes.of([box], [1], scores=[0.6])] * 4
    found += [Boxes.of([box, stray], [0, 0], scores=[0.8, sure]) for sure in (0.9, 0.55, 0.2)]
    targets = [Boxes.of([box], [0])] * 13
    scored = score(targets, found, 2)
    rot, mildew = class_figures(scored, (0.5, 0.7))
    assert (rot.boxes, rot.found, rot.wrong, rot.miscounted, mildew.finds) == (13, 9, 2, 6, 0)
    assert (rot.count_bias, rot.count_error) == pytest.approx((-2 / 13, 6 / 13))
    assert (rot.use, mildew.use) == (Use.SCREENING, Use.UNKNOWN)
    result = outcomes(targets, found, scored.matches)
    assert advice.count_disagreements(result, 0.5, 0) == 1
    assert advice.commonest_confusion(result, 0.5, 0) == (1, 4)


@given(st.integers(0, 1000), st.floats(0.05, 0.95))
def test_the_classes_add_up_to_the_score(seed, threshold):
    rng = np.random.default_rng(seed)
    photos = scenes(rng, 5)
    scored = score([each.boxes for each in photos], simulate_detections(rng, photos, 1), 2)
    figures = class_figures(scored, threshold)
    found, finds = sum(each.found for each in figures), sum(each.finds for each in figures)
    assert scored.at(threshold) == (found / max(finds, 1), found / max(scored.examples, 1))
    assert all(abs(each.finds - each.boxes) <= each.miscounted <= each.errors for each in figures)
