from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind
from support.simulation import compared, scenes, share_called_different, simulate_detections

from workbench.domain.boxes import Boxes
from workbench.domain.photo import Photo
from workbench.evaluation.comparison import MISSED, RIGHT, WRONG
from workbench.evaluation.errors import ERRORS, Outcome
from workbench.evaluation.significance import welch
from workbench.reports import comparison_breakdowns, comparison_items, comparison_tables


@pytest.mark.parametrize("burst", [1, 3])
def test_equally_good_models_are_seldom_called_different_even_on_bursts(burst):
    assert 0.01 <= share_called_different(150, (1.5, 1.5), 30, burst) <= 0.09


def test_a_clearly_better_model_is_found_and_named():
    assert share_called_different(20, (0.5, 2.0), 60) == 1
    rng = np.random.default_rng(0)
    photos = scenes(rng, 60)
    weak, middling, strong = (simulate_detections(rng, photos, skill) for skill in (-1, 0.5, 3))
    assert compared(photos, weak, strong).verdict.startswith("Run 2 is better than Run 1, by ")
    assert compared(photos, weak, strong, middling).verdict.startswith(
        "Run 2 is the best, and ahead of Run 3"
    )


def test_a_tie_has_no_leader():
    rng = np.random.default_rng(0)
    photos = scenes(rng, 20)
    same = simulate_detections(rng, photos, 1)
    assert "from Run 2: both score" in compared(photos, same, same).verdict


def test_many_photos_of_few_scenes_are_too_few_to_tell():
    rng = np.random.default_rng(0)
    photos = scenes(rng, 6, burst=20)
    verdict = compared(
        photos, simulate_detections(rng, photos, -2), simulate_detections(rng, photos, 4)
    ).verdict
    assert verdict.startswith("The test set is too small to tell: Run 2 leads")


@pytest.fixture
def one_of_each():
    """Four truths in a row: found twice, misnamed, loosely boxed and missed; and a false alarm."""
    target = Boxes.of([(x, 0, x + 10, 10) for x in (0, 20, 40, 60)], [0, 0, 0, 0])
    corners = [(0, 0, 10, 10), (0, 0, 10, 9), (20, 0, 30, 10), (46, 0, 56, 10), (0, 50, 9, 59)]
    detected = Boxes.of(corners, [0, 0, 1, 0, 0], scores=[0.9, 0.8, 0.7, 0.6, 0.95])
    return compared([Photo(1, Path(), 100, 100, target)], [detected])


def test_each_kind_of_error_is_counted_and_priced(one_of_each):
    (outcomes,) = one_of_each.outcomes
    assert [len(outcomes.photos_with(kind, 0.5)) for kind in ERRORS] == [1] * 5
    assert [len(outcomes.photos_with(kind, 0.85)) for kind in ERRORS] == [0, 0, 0, 1, 3]
    # Precision is 1/2 up to a recall of 1/4, which is 26 of the 101 points.
    assert outcomes.cost(Outcome.FALSE_ALARM) == pytest.approx(13 / 101)
    assert outcomes.cost(Outcome.WRONG_CLASS) == pytest.approx(12.5 / 101)
    assert outcomes.cost(Outcome.MISSED) == pytest.approx(4 / 101)
    assert outcomes.cost(Outcome.DUPLICATE) == 0


def test_the_confusion_matrix_has_a_background_both_ways(one_of_each):
    rows = comparison_items.confusion(one_of_each, 0, 0.5).table.rows
    assert rows == [["rot", 1, 1, 2], ["mildew", 0, 0, 0], ["background", 3, 0, 0]]
    marked, _ = one_of_each.boxes_by_outcome(0, 0, 0.85)
    assert marked.classes.tolist() == [WRONG, RIGHT, MISSED, MISSED, MISSED]


@given(st.integers(0, 2**32), st.floats(0.05, 0.95))
def test_every_target_and_detection_is_in_the_confusion_matrix_once(seed, threshold):
    rng = np.random.default_rng(seed)
    photos = scenes(rng, 8)
    detected = [
        Boxes.of(b.xyxy, rng.integers(2, size=len(b)), scores=b.scores)
        for b in simulate_detections(rng, photos, 1)
    ]
    comparison = compared(photos, detected)
    rows, every = comparison.outcomes[0].confusions(threshold), Boxes.joined(detected)
    for kind in (0, 1):
        assert (rows[:, 0] == kind).sum() == comparison.runs[0].score.classes[kind].examples
        assert (rows[:, 1] == kind).sum() == (
            every.classes[every.scores >= threshold] == kind
        ).sum()
    assert min(comparison.costs[0]) > -1e-9


def test_the_threshold_moves_precision_and_recall_but_not_ap(one_of_each):
    low, high = (comparison_tables.overview(one_of_each, [at]).records[0] for at in (0.5, 0.85))
    assert (low["Precision"], high["Precision"]) == (20, 50)
    assert low["mAP50"] == high["mAP50"]


def test_without_healthy_photos_the_false_alarm_rate_is_not_measured(one_of_each):
    rot, mildew, any_finding = comparison_tables.whole_photos(one_of_each, [0.5]).records
    assert rot["False alarms (%)"] == any_finding["False alarms (%)"] == "not measured"
    assert (mildew["False alarms (%)"], mildew["Recall"], mildew["Count bias"]) == (
        100,
        "no examples",
        1,
    )


def test_small_objects_open_on_groups_of_equal_count_and_places_follow():
    rng = np.random.default_rng(0)
    photos = scenes(rng, 40)
    for photo in photos:
        photo.boxes.xyxy[:, 3] += rng.uniform(0, 20, len(photo.boxes))
    places = {"site": [""] * 40, "block": ["east", ""] * 20}
    comparison = compared(photos, simulate_detections(rng, photos, 2), places=places)
    ways = {each.id: each.make for each in comparison_breakdowns.by_size_and_place(comparison)}
    assert next(iter(ways)) == "by_object_size_equal"
    assert "by_site" not in ways
    counts = [row["Examples"] for row in next(iter(ways.values()))().table.records]
    assert len(counts) == 4
    assert max(counts) - min(counts) <= 1
    east, unknown = ways["by_block"]().table.records
    assert (east["Group"], unknown["Group"]) == ("east", "not known")
    assert east["Examples"] == sum(len(photo.boxes) for photo in photos[::2])
    assert ways["by_object_size"]().table.records[4]["mAP50"] == "no examples"


def test_the_photo_on_which_runs_differ_comes_first():
    rng = np.random.default_rng(1)
    photos = scenes(rng, 9)
    perfect = [photo.boxes for photo in photos]
    odd = max(range(9), key=lambda n: len(photos[n].boxes))
    blind = [Boxes.of() if n == odd else boxes for n, boxes in enumerate(perfect)]
    assert compared(photos, perfect, blind).by_disagreement([0.5, 0.5])[0] == odd


def test_welchs_test_is_scipys():
    first, second = [0.71, 0.74, 0.72, 0.75], [0.66, 0.73, 0.69]
    assert welch(first, second) == pytest.approx(ttest_ind(first, second, equal_var=False).pvalue)
    assert welch([0.7], second) is None
