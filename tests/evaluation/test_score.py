import contextlib
import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.cocoeval import COCOeval
from support.coco import CLASSES, as_coco

from workbench.domain.boxes import Boxes
from workbench.domain.photo import Photo
from workbench.evaluation.bootstrap import map50s, resample
from workbench.evaluation.score import score, score_matches
from workbench.evaluation.sensitivity import by_object_size

A, B, FAR = (0, 0, 10, 10), (20, 20, 30, 30), (60, 60, 70, 70)


def random_photo(rng, number, targets, detections):
    """Whole pixels and few confidences, so that overlaps and confidences often tie."""
    width, height = rng.choice([10, 20], 2).tolist()

    def corners(count):
        sizes = rng.integers(1, (width + 1, height + 1), (count, 2))
        origins = rng.integers(0, (width, height) - sizes + 1)
        return np.hstack([origins, origins + sizes])

    target = Boxes.of(
        corners(targets), rng.integers(CLASSES, size=targets), ignore=rng.random(targets) < 0.15
    )
    xyxy, classes = corners(detections), rng.integers(CLASSES, size=detections)
    if targets:
        near = np.flatnonzero(rng.random(detections) < 0.6)
        chosen = rng.integers(targets, size=len(near))
        xyxy[near] = target.xyxy[chosen] + rng.integers(2, size=(len(near), 4))
        classes[near] = target.classes[chosen]
    detected = Boxes.of(xyxy, classes, scores=rng.integers(1, 12, detections) / 12)
    return Photo(number, Path("leaf.jpg"), width, height, target), detected


def coco_precision(photos, detections):
    """IoU thresholds × recalls × classes × (all, XS to XL); -1 where there is no truth."""
    with contextlib.redirect_stdout(io.StringIO()):
        targets = as_coco(photos, [photo.boxes for photo in photos])
        oracle = COCOeval(targets, as_coco(photos, detections), "bbox")
        oracle.params.maxDets = [10_000]
        lows, highs = [-1, -1, 0.1, 0.2, 0.4, 0.6], [9, 0.1, 0.2, 0.4, 0.6, 9]
        oracle.params.areaRng = [[low + 1e-9, high] for low, high in zip(lows, highs, strict=True)]
        oracle.evaluate()
        oracle.accumulate()
    return oracle.eval["precision"][..., 0]


def mean_of(precision):
    measured = precision[precision >= 0]
    return pytest.approx(measured.mean(), abs=1e-6) if measured.size else None


@given(
    st.integers(0, 2**32),
    st.lists(
        st.tuples(st.sampled_from([0, 1, 4, 25]), st.sampled_from([0, 1, 8, 30, 350])),
        min_size=1,
        max_size=4,
    ),
)
def test_ap_equals_pycocotools(seed, counts):
    rng = np.random.default_rng(seed)
    made = [random_photo(rng, number, *count) for number, count in enumerate(counts)]
    photos, detections = zip(*made, strict=True)
    expected = coco_precision(photos, detections)

    scored = score([photo.boxes for photo in photos], detections, CLASSES)
    assert scored.map == mean_of(expected[..., 0])
    assert scored.map50 == mean_of(expected[0, ..., 0])
    for index, one in enumerate(scored.classes):
        assert one.ap == mean_of(expected[:, :, index, 0])
        assert one.ap50 == mean_of(expected[0, :, index, 0])
        assert one.precision == pytest.approx(expected[0, :, index, 0].clip(0), abs=1e-6)
    groups = [score_matches(p.matches[0]) for p in by_object_size(photos, [detections], CLASSES)]
    assert [group.map for group in groups] == [mean_of(expected[..., n]) for n in range(1, 6)]
    assert [group.map50 for group in groups] == [mean_of(expected[0, ..., n]) for n in range(1, 6)]
    assert sum(group.examples for group in groups) == scored.examples


def test_a_detection_between_two_truths_takes_the_later_as_in_pycocotools():
    photo = Photo(1, Path("leaf.jpg"), 99, 99, Boxes.of([A, (4, 0, 14, 10)], [0, 0]))
    detected = Boxes.of([(2, 0, 12, 10), A], [0, 0], scores=[0.9, 0.8])
    expected = coco_precision([photo], [detected])
    assert score([photo.boxes], [detected], CLASSES).map == mean_of(expected[..., 0])


@pytest.mark.parametrize("photos", [0, 2])
def test_without_truth_nothing_is_measured(photos):
    scored = score([Boxes.of()] * photos, [Boxes.of([A], [0], scores=[0.9])] * photos, 2)
    assert (scored.map50, scored.map, scored.threshold) == (None, None, 0.25)
    assert scored.at(0.5) == (0, 0)
    assert scored.curve() is None


def test_a_class_without_examples_is_left_out_of_the_mean():
    scored = score([Boxes.of([A], [0])], [Boxes.of([A, B], [0, 1])], 2)
    assert (scored.map50, scored.classes[1].ap50) == (1, None)
    assert scored.curve().min() == 1


def test_an_ignore_region_excuses_detections_of_any_class():
    target = Boxes.of([A, (15, 15, 80, 80)], [1, 0], ignore=[False, True])
    scored = score([target], [Boxes.of([B, FAR, A], [0, 1, 1], scores=[0.9, 0.8, 0.7])], 2)
    assert scored.at(0.5) == (1, 1)


def test_the_threshold_gives_the_best_f1():
    detected = Boxes.of([A, FAR, B, FAR, FAR], [0] * 5, scores=[0.9, 0.7, 0.6, 0.2, 0.1])
    scored = score([Boxes.of([A, B], [0, 0])], [detected], 1)
    assert scored.threshold == pytest.approx(0.4)
    assert scored.at(scored.threshold) == (2 / 3, 1)
    assert scored.at(0.9) == (1, 0.5)


def test_the_threshold_does_not_count_on_parting_equal_confidences():
    detected = Boxes.of([A, B, FAR, FAR, FAR], [0] * 5, scores=[0.9, 0.5, 0.5, 0.5, 0.5])
    assert score([Boxes.of([A, B], [0, 0])], [detected], 1).threshold == pytest.approx(0.7)


def test_matches_remember_their_photos():
    detected = [Boxes.of([FAR], [0], scores=[0.2]), Boxes.of([A], [0], scores=[0.9])]
    matches = score([Boxes.of(), Boxes.of([A], [0])], detected, 1).matches
    assert matches.photos.tolist() == [1, 0]
    assert matches.hits[:, 0].tolist() == [True, False]
    assert matches.examples.tolist() == [[0], [1]]


def test_a_size_group_includes_its_upper_bound():
    boxes = Boxes.of([(0, 0, 10, 100), (0, 0, 100, 100)], [0, 0])
    groups = by_object_size([Photo(1, Path("leaf.jpg"), 100, 100, boxes)], [[boxes]], 1)
    scores = {group.name: score_matches(group.matches[0]).map50 for group in groups}
    assert {name: each for name, each in scores.items() if each} == {"XS 0–10%": 1, "XL 60–100%": 1}


@given(st.integers(0, 2**32))
def test_a_resample_scores_as_its_photos_would_if_they_were_repeated(seed):
    rng = np.random.default_rng(seed)
    photos, detected = zip(*(random_photo(rng, n, n % 4, 12) for n in range(6)), strict=True)
    detected = [Boxes.of(each.xyxy, each.classes, scores=rng.random(12)) for each in detected]
    targets, draws = [photo.boxes for photo in photos], resample([0, 0, 1, 2, 3, 4], 3, seed)
    assert (draws[0] == draws[1]).all()
    resampled = map50s(score(targets, detected, CLASSES).matches, draws)
    for column, quick in zip(draws.T, resampled, strict=True):
        picks = np.repeat(np.arange(6), column)
        plain = score([targets[n] for n in picks], [detected[n] for n in picks], CLASSES).map50
        assert quick == pytest.approx(np.nan if plain is None else plain, abs=1e-9, nan_ok=True)
