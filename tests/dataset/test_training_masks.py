from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from support.spotted_leaves import HEIGHT, WIDTH, spotted_leaf

from workbench.dataset.loader import load_batches
from workbench.dataset.photo_cache import PhotoCache
from workbench.dataset.training_masks import severity_classes, training_masks
from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.masks import LESION_PLANE, ORGAN_PLANE, UNKNOWN
from workbench.domain.recipe import Augmentation, Recipe

RECIPE = Recipe("", size=320, batch=4, organs=(0,), lesions=(1,))


def test_a_box_without_an_outline_is_neither_lesion_nor_background(tmp_path):
    boxes = spotted_leaf(tmp_path, 0).boxes
    boxes = replace(boxes, outlines=(*boxes.outlines[:3], None))
    masks = training_masks(boxes, WIDTH, HEIGHT, RECIPE)
    centres = (boxes.xyxy[:, :2] + boxes.sizes / 2).astype(int)
    assert [masks[y, x].tolist() for x, y in centres[1:]] == [[1, 2], [1, 2], [1, UNKNOWN]]
    assert masks[0, 0].tolist() == [0, 0]


def test_severity_needs_outlines_of_both_kinds(tmp_path):
    photo = spotted_leaf(tmp_path, 0)
    roles = [ClassRole(ClassKind.ORGAN, "leaf"), ClassRole(ClassKind.LESION, "leaf")]
    assert severity_classes([photo], roles) == ((0,), (1,))
    assert severity_classes([photo], [roles[0], ClassRole()]) == ((), ())
    assert severity_classes([replace(photo, boxes=photo.boxes[1:])], roles) == ((), ())


def test_without_kinds_outlines_that_lie_inside_others_are_learned_as_lesions(tmp_path):
    photo, roles = spotted_leaf(tmp_path, 0), [ClassRole()] * 2
    assert severity_classes([photo], roles) == ((0,), (1,))
    apart = replace(photo, boxes=photo.boxes[1:])
    assert severity_classes([photo, apart], roles) == ((), ())
    only_boxes = replace(photo, boxes=replace(photo.boxes, outlines=None))
    assert severity_classes([only_boxes], roles) == ((), ())


@pytest.mark.parametrize(("paste", "mosaic"), [(0, 0), (0, 1), (1, 0)])
def test_masks_and_boxes_follow_the_pixels(tmp_path, paste, mosaic):
    photos = [spotted_leaf(tmp_path, number) for number in range(4)]
    settings = Augmentation(flip=0.5, rotation=20, scale=0.4, crop=0.1, mosaic=mosaic)
    recipe = replace(RECIPE, paste=paste, augmentation=settings)
    with closing(load_batches(photos, recipe, PhotoCache(320), steps=5)) as stream:
        samples = [sample for batch in stream for sample in batch]
    for sample in samples:
        lesions = sample.masks[..., LESION_PLANE] == 2
        leaves = (sample.masks[..., ORGAN_PLANE] == 1) & ~lesions
        redder = sample.pixels[..., 0] > sample.pixels[..., 1]
        assert redder[lesions].sum() >= 0.85 * lesions.sum()
        assert redder[leaves].mean() < 0.03
        for left, top, right, bottom in sample.boxes[sample.boxes.classes == 1].xyxy.astype(int):
            lesions[max(top - 2, 0) : bottom + 3, max(left - 2, 0) : right + 3] = False
        assert not lesions.any()
    if paste:
        assert max(np.sum(sample.boxes.classes == 0) for sample in samples) > 1


def test_crops_leave_out_large_boxes_and_keep_their_masks(tmp_path):
    photos, recipe = [spotted_leaf(tmp_path, 0)], replace(RECIPE, window=96)
    with closing(load_batches(photos, recipe, PhotoCache(320), steps=8, max_box=0.2)) as stream:
        samples = [sample for batch in stream for sample in batch]
    assert {index for sample in samples for index in sample.boxes.classes} == {1}
    assert any(sample.masks[..., ORGAN_PLANE].any() for sample in samples)
