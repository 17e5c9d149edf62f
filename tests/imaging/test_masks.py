"""Masks become outlines of exactly their pixels, and bridges come apart again."""

import numpy as np
import pytest
from matplotlib.path import Path

from workbench.domain.outline import Outline
from workbench.imaging.masks import mask_of, outline_of
from workbench.imaging.polygons import join_parts, signed_area, split_parts, union_area


def pixels_in(polygons, shape):
    centres = np.argwhere(np.ones(shape))[:, ::-1] + (0.5001, 0.5003)
    inside = [Path([*points, points[0]]).contains_points(centres) for points in polygons]
    return np.any(inside, axis=0).reshape(shape)


@pytest.mark.parametrize("density", [0.2, 0.5, 0.85])
def test_an_outline_has_its_masks_pixels_extent_and_area(density):
    rng = np.random.default_rng(0)
    for _ in range(15):
        mask = np.pad(rng.random((9, 12)) < density, ((2, 0), (0, 3)))
        outline = outline_of(mask)
        rows, columns = np.nonzero(mask)
        assert outline.bounds == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
        assert union_area(outline) == pytest.approx(mask.sum())
        assert (pixels_in(outline.polygons, mask.shape) == mask).all()
        parts = split_parts(join_parts(outline))
        assert (pixels_in(parts, mask.shape) == mask).all()
        assert (mask_of(outline, 15, 11) == mask).all()
        assert (mask_of(outline, 6, 5, origin=(3, 4)) == mask[4:9, 3:9]).all()


def test_a_mask_has_the_pixels_whose_centres_lie_in_any_polygon():
    rng = np.random.default_rng(0)
    for _ in range(30):
        triangles = rng.random((3, 3, 2)) * 30 - 5
        drawn = mask_of(Outline.of(triangles), 20, 16, origin=(0.0001, 0.0003))
        assert (drawn == pixels_in(triangles, (16, 20))).all()
    assert not mask_of(Outline.of(triangles + 100), 20, 16).any()


def test_small_lesions_keep_their_area_on_average():
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = 2.3 * np.column_stack([np.cos(angles), np.sin(angles)])
    centres = 4 + np.random.default_rng(0).random((200, 2))
    areas = [mask_of(Outline.of([circle + centre]), 9, 9).sum() for centre in centres]
    assert np.mean(areas) == pytest.approx(signed_area(circle), rel=0.01)


def test_an_empty_mask_has_no_outline():
    assert outline_of(np.zeros((4, 4), bool)) is None


def test_an_island_in_a_hole_stays_a_part_and_the_hole_a_hole():
    mask = np.ones((9, 9), bool)
    mask[2:7, 2:7] = False
    mask[4, 4] = True
    parts = split_parts(join_parts(outline_of(mask)))
    assert sorted(abs(signed_area(part)) for part in parts) == [1, 81 - 25]


def test_overlapping_parts_count_once():
    square = np.array([[0, 0], [4, 0], [4, 4], [0, 4]])
    assert union_area(Outline.of([square, square[::-1] + 2])) == pytest.approx(28)
