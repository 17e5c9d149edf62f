import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.simulation import compared, scenes, simulate_detections

from workbench.evaluation.learning import Learning, Trend, judge_by_loss, judge_by_scores


def cosine_run(steps, pace, validations=12):
    """Scores that approach 0.8 with the summed rate of a cosine schedule, and so always flatten."""
    shares = np.linspace(0, 1, validations + 1)[1:]
    learned = steps * (shares + np.sin(math.pi * shares) / math.pi) / 2
    scores = 0.8 * (1 - np.exp(-learned / pace))
    return steps, scores[-1], list(zip(steps * shares, scores, strict=True))


@pytest.mark.parametrize("validations", [3, 12])
def test_a_curve_that_only_the_schedule_has_flattened_is_still_climbing(validations):
    short, long = cosine_run(600, 200, validations), cosine_run(4000, 200, validations)
    assert judge_by_scores(*short).trend == Trend.CLIMBING
    assert judge_by_scores(*long).trend == Trend.LEVELLED_OFF


@pytest.mark.parametrize(
    ("steps", "scores", "trend"),
    [
        (8, [(2, 0.0), (8, 0.014)], Trend.NOTHING),
        (33, [(33, 0.14)], Trend.CLIMBING),
        (90, [(30, 0.4), (90, 0.4)], Trend.CLIMBING),
        (90, [(30, 0.7), (90, 1.0)], Trend.LEVELLED_OFF),
        (600, [(10, 0.02), (600, 0.8)], Trend.CLIMBING),
        (5000, [(10, 0.02), (5000, 0.8)], Trend.LEVELLED_OFF),
        (3000, [(1000, 0.13), (3000, 0.15)], Trend.CLIMBING),
    ],
)
def test_short_runs_and_few_validations(steps, scores, trend):
    assert judge_by_scores(steps, scores[-1][1], scores).trend == trend


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20), st.integers(1, 500))
def test_only_the_kept_score_says_whether_anything_was_learned(map50s, epoch_steps):
    scores = [(epoch_steps * n, each) for n, each in enumerate(map50s, 1)]
    judged = judge_by_scores(scores[-1][0], max(map50s), scores)
    assert (judged.trend == Trend.NOTHING) == (max(map50s) < 0.1)
    assert 0 <= (judged.gain or 0) + 1e-9 <= 1 + 2e-9


def test_without_validation_photos_the_steps_and_the_loss_tell():
    falling, flat = [5, 4, 3, 2], [5, 5, 5.1, 5]
    cases = (10, falling), (300, flat), (300, falling), (3000, falling)
    assert [judge_by_loss(*case, head_start=False).trend for case in cases] == [
        Trend.NOTHING,
        Trend.NOTHING,
        Trend.CLIMBING,
        Trend.LEVELLED_OFF,
    ]
    assert judge_by_loss(10, flat, head_start=True).trend == Trend.CLIMBING


def test_the_verdict_judges_no_detector_by_a_run_that_had_no_time():
    rng = np.random.default_rng(0)
    photos = scenes(rng, 60)
    both = compared(photos, *(simulate_detections(rng, photos, skill) for skill in (3, -1)))

    def verdict(*trends):
        judged = zip(both.runs, trends, strict=True)
        runs = tuple(replace(run, learning=Learning(trend, 30)) for run, trend in judged)
        return replace(both, runs=runs).verdict

    assert verdict(Trend.LEVELLED_OFF, Trend.LEVELLED_OFF) == both.verdict
    assert verdict(Trend.LEVELLED_OFF, Trend.CLIMBING).endswith("no verdict on its detector.")
    one_failed = verdict(Trend.LEVELLED_OFF, Trend.NOTHING)
    assert one_failed.startswith("Run 1 scores") and "Run 2 has learned nothing" in one_failed
    assert verdict(Trend.NOTHING, Trend.NOTHING).startswith("Runs 1, 2 have learned nothing")
