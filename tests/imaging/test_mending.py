"""Strokes and patches change exactly the pixels that they cover."""

import numpy as np
import pytest

from workbench.domain.outline import Outline
from workbench.imaging.masks import mask_of
from workbench.imaging.mending import mended, rank_patches, stroke_patch
from workbench.imaging.polygons import union_area


def rectangle(x1, y1, x2, y2):
    return Outline.of([[(x1, y1), (x2, y1), (x2, y2), (x1, y2)]])


def test_any_strokes_leave_the_pixels_that_were_painted_and_not_erased():
    rng, outline, expected = np.random.default_rng(0), None, np.zeros((60, 80), bool)
    for _ in range(60):
        points = rng.uniform(-5, 85, 2) + rng.normal(0, 9, (rng.integers(1, 4), 2))
        if patch := stroke_patch(points, rng.uniform(0.4, 8), (80, 60)):
            erase, covered = rng.random() < 0.4, mask_of(patch, 80, 60)
            expected = expected & ~covered if erase else expected | covered
            outline = mended(outline, patch, erase=erase)
            assert (union_area(outline) if outline else 0) == pytest.approx(expected.sum())
            assert outline is None or (mask_of(outline, 80, 60) == expected).all()


def test_a_stroke_is_as_wide_as_the_brush():
    patch = stroke_patch(np.array([(30.0, 30.0), (90.0, 50.0)]), 10, (200, 100))
    assert union_area(patch) == pytest.approx(20 * np.hypot(60, 20) + np.pi * 100, rel=0.06)


def test_pieces_that_a_stroke_misses_keep_their_shape():
    triangle = Outline.of([[(0.3, 0.3), (9.7, 0.3), (5, 8.1)]])
    both = mended(triangle, rectangle(20, 20, 30, 30), erase=False)
    assert mended(both, rectangle(19, 19, 31, 31), erase=True) == triangle
    assert mended(triangle, rectangle(0, 7, 2, 9), erase=True) is triangle


def test_a_giant_outline_is_mended_in_cells_and_stays_in_the_photo():
    whole = mended(rectangle(0, 0, 9005, 45), rectangle(0, 0, 4000, 45), erase=True)
    assert whole.bounds == pytest.approx((4000, 0, 9005, 45))


def test_a_click_prefers_the_patch_that_leaves_the_outline_much_as_it_was():
    lesion = rectangle(10, 10, 20, 20)
    patches = [rectangle(0, 0, 99, 99), rectangle(18, 10, 24, 20), rectangle(12, 10, 24, 20)]
    assert rank_patches(lesion, patches, [0.9, 0.5, 0.7], erase=False) == [2, 1, 0]
    assert rank_patches(lesion, patches, [0.9, 0.5, 0.7], erase=True) == [1, 2]
