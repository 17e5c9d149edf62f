import numpy as np
import pytest

from workbench.dataset.sample import CLASSES, LEAF, draw_leaf
from workbench.domain.boxes import intersections


@pytest.fixture(scope="module")
def leaves():
    rng = np.random.default_rng(0)
    drawn = (draw_leaf(rng, (160, 120)) for _ in range(80))
    return [(pixels, boxes[boxes.classes != LEAF]) for pixels, boxes in drawn]


@pytest.mark.parametrize("size", [(640, 480), (240, 320), (64, 64)])
def test_a_seed_decides_the_leaf(size):
    (pixels, boxes), (again, boxes_again) = (
        draw_leaf(np.random.default_rng(5), size) for _ in range(2)
    )
    assert (pixels.shape, pixels.dtype) == ((size[1], size[0], 3), np.uint8)
    assert np.array_equal(pixels, again)
    assert boxes == boxes_again


def test_there_are_healthy_leaves_and_every_class(leaves):
    assert {len(boxes) for _, boxes in leaves} == set(range(6))
    assert {index for _, boxes in leaves for index in boxes.classes} == set(range(len(CLASSES)))


def test_boxes_lie_in_the_picture_and_clear_of_each_other(leaves):
    for _, boxes in leaves:
        assert np.array_equal(boxes.clipped(160, 120).xyxy, boxes.xyxy)
        assert (boxes.sizes >= 6).all()
        assert not np.triu(intersections(boxes.xyxy, boxes.xyxy), 1).any()


def test_a_box_holds_something_other_than_green_leaf(leaves):
    for pixels, boxes in leaves:
        for x1, y1, x2, y2 in boxes.xyxy.astype(int):
            red, green, _ = pixels[y1:y2, x1:x2].transpose(2, 0, 1)
            assert (red > 0.82 * green).mean() > 0.25


def test_no_two_leaves_are_near_copies(leaves):
    thumbnails = np.array([pixels[::8, ::8].ravel() for pixels, _ in leaves], float)
    differences = np.abs(thumbnails[:, None] - thumbnails).mean(axis=2)
    assert differences[np.triu_indices(len(leaves), 1)].min() > 8
