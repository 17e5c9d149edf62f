import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from workbench.dataset.split import DEFAULT_SHARES, stratified_split
from workbench.domain.photo import Split


@given(st.integers(0, 999), st.integers(40, 300), st.integers(1, 8))
def test_every_class_is_shared_out_alike_and_no_photo_ever_moves(seed, count, classes):
    rng = np.random.default_rng(seed)
    shown = rng.random((count, classes)) < rng.uniform(0.02, 0.4, classes)
    half = count // 2
    early = stratified_split(shown[:half], np.arange(half), [None] * half, DEFAULT_SHARES, seed)
    later = stratified_split(
        shown, np.arange(count), early + [None] * (count - half), DEFAULT_SHARES, seed
    )
    assert later[:half] == early
    for split, share in zip(Split, DEFAULT_SHARES, strict=True):
        here = np.array(later) == split
        assert abs(here.sum() - share * count) <= 3 + 0.02 * count
        assert (
            abs(shown[here].sum(axis=0) - share * shown.sum(axis=0)) <= 3 + 0.03 * shown.sum(axis=0)
        ).all()
    assert (shown[np.array(later) == Split.TRAIN].any(axis=0) == shown.any(axis=0)).all()


@given(st.integers(0, 999))
def test_a_group_stays_together_and_the_seed_decides(seed):
    rng = np.random.default_rng(seed)
    shown, groups = rng.random((90, 3)) < 0.3, rng.integers(0, 40, 90)
    splits = stratified_split(shown, groups, [None] * 90, (0.8, 0, 0.2), seed)
    assert len(set(zip(groups, splits, strict=True))) == len(set(groups))
    assert Split.VAL not in splits
    assert splits == stratified_split(shown, groups, [None] * 90, (0.8, 0, 0.2), seed)
