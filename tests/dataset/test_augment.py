from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.dataset.augment import augment, batch_zoom
from workbench.dataset.warp import Sample, crop_boxes
from workbench.domain.boxes import Boxes
from workbench.domain.outline import Outline
from workbench.domain.recipe import Augmentation
from workbench.imaging.letterbox import PADDING, letterbox


def marked(rng, size=(160, 120)):
    """A grey picture whose boxes are filled: red for class 0, blue for class 2."""
    width, height = size
    pixels = np.full((height, width, 3), PADDING, np.uint8)
    corners = []
    for half, channel in enumerate((0, 2)):
        left, right = np.sort(rng.choice(width // 16 + 1, 2, replace=False)) * 8 + half * width // 2
        top, bottom = np.sort(rng.choice(height // 8 + 1, 2, replace=False)) * 8
        pixels[top:bottom, left:right] = np.eye(3)[channel] * 255
        corners.append((left, top, right, bottom))
    return Sample(pixels, Boxes.of(corners, (0, 2)))


def augmented_sample(seed, recipe, size=(160, 120)):
    rng = np.random.default_rng(seed)
    zoom = batch_zoom(recipe, 160, rng)
    return augment(marked(rng, size), lambda: marked(rng, (128, 160)), recipe, rng, zoom=zoom)


def paint_of(sample, channel, strength):
    pixels = sample.pixels.astype(int)
    return pixels[..., channel] - pixels[..., 1] > strength


def covered_by(boxes, shape, margin):
    rows, columns = np.indices(shape) + 0.5
    covered = np.zeros(shape, bool)
    for left, top, right, bottom in np.add(boxes.xyxy, (-margin, -margin, margin, margin)):
        covered |= (columns >= left) & (columns <= right) & (rows >= top) & (rows <= bottom)
    return covered


chance = st.sampled_from([0.0, 0.5, 1.0])
geometry = st.builds(
    Augmentation,
    flip=chance,
    flip_vertical=chance,
    rotation=st.floats(0, 180),
    scale=st.floats(0, 1),
    shear=st.floats(0, 30),
    crop=st.floats(0, 0.5),
    pad=st.floats(0, 0.5),
    mosaic=chance,
    mixup=chance,
    multi_scale=st.floats(0, 0.5),
)


@settings(max_examples=300)
@given(geometry, st.integers(0, 10_000), st.sampled_from([(160, 120), (96, 160), (160, 160)]))
def test_every_box_encloses_its_marker_and_none_is_empty_or_outside(recipe, seed, size):
    sample = augmented_sample(seed, recipe, size)
    boxes, (height, width) = sample.boxes, sample.pixels.shape[:2]
    assert height % 32 == width % 32 == 0
    assert (boxes.sizes > 0).all()
    assert np.array_equal(boxes.xyxy, boxes.clipped(width, height).xyxy)
    for channel in (0, 2):
        paint, own = paint_of(sample, channel, 90), boxes[boxes.classes == channel]
        assert not (paint & ~covered_by(own, paint.shape, 1.0)).any()
        for index in np.flatnonzero(~own.ignore & (own.sizes.min(axis=1) > 2)):
            box = covered_by(own[index : index + 1], paint.shape, 0.5)
            assert (paint_of(sample, channel, 10) & box).any()


@pytest.mark.parametrize("seed", range(10))
def test_boxes_stay_tight_without_rotation(seed):
    sample = augmented_sample(
        seed, Augmentation(flip=0.5, flip_vertical=0.5, scale=0.5, crop=0.1, pad=0.2)
    )
    objects = sample.boxes.objects
    for corners, channel in zip(objects.xyxy, objects.classes, strict=True):
        rows, columns = np.nonzero(paint_of(sample, channel, 127))
        extent = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        assert corners == pytest.approx(extent, abs=1)


def test_the_defaults_give_the_letterboxed_photo():
    original = marked(np.random.default_rng(3))
    sample = augmented_sample(3, Augmentation())
    assert np.array_equal(sample.pixels, letterbox(original.pixels))
    assert sample.boxes.xyxy == pytest.approx(original.boxes.xyxy)
    assert replace(sample.boxes, xyxy=original.boxes.xyxy) == original.boxes


@pytest.mark.parametrize("name", [field.name for field in fields(Augmentation)])
def test_each_setting_changes_the_picture_and_the_seed_repeats_it(name):
    recipe = Augmentation(**{name: 20 if name in ("rotation", "shear") else 0.4})
    pictures = [augmented_sample(seed, recipe).pixels for seed in range(12)]
    plain = [augmented_sample(seed, Augmentation()).pixels for seed in range(12)]
    assert not all(map(np.array_equal, pictures, plain))
    assert all(
        np.array_equal(augmented_sample(seed, recipe).pixels, pictures[seed]) for seed in range(12)
    )


def test_an_object_that_is_mostly_cut_away_becomes_an_ignore_region():
    photo = Sample(np.zeros((100, 100, 3), np.uint8), Boxes.of([(0, 40, 20, 60)], [0]))
    outcomes = set()
    for seed in range(40):
        rng = np.random.default_rng(seed)
        boxes = augment(photo, lambda: photo, Augmentation(crop=0.3), rng).boxes
        outcomes.add(tuple(boxes.ignore))
        for (width, height), ignored in zip(boxes.sizes, boxes.ignore, strict=True):
            assert ignored == (width / height < 0.399)
    assert outcomes == {(), (True,), (False,)}


def test_an_ignore_region_stays_one():
    rng = np.random.default_rng(0)
    photo = marked(rng)
    photo = replace(photo, boxes=replace(photo.boxes, ignore=np.ones(2, bool)))
    boxes = augment(photo, lambda: photo, Augmentation(mosaic=1, mixup=1, rotation=30), rng).boxes
    assert len(boxes) and boxes.ignore.all()


def test_crops_of_a_large_photo_with_one_lesion_mostly_show_it():
    pixels = np.zeros((1500, 2000, 3), np.uint8)
    pixels[1200:1230, 300:330] = 255
    photo, rng = Sample(pixels, Boxes.of([300, 1200, 330, 1230], [0])), np.random.default_rng(0)
    settings = Augmentation(flip=0.5, scale=0.4)
    crops = [augment(photo, lambda: photo, settings, rng, canvas=(192, 192)) for _ in range(100)]
    assert 50 < sum(len(crop.boxes) for crop in crops) < 97
    for crop in filter(lambda crop: len(crop.boxes), crops):
        x1, y1, x2, y2 = crop.boxes.xyxy[0]
        assert crop.pixels[int(y1 + y2) // 2, int(x1 + x2) // 2, 0] > 100


def test_outlines_are_dropped_and_change_no_box():
    photo = marked(np.random.default_rng(0))
    triangles = [
        Outline.of([[(x1, y1), (x2, y1), (x2, y2)]]) for x1, y1, x2, y2 in photo.boxes.xyxy
    ]
    outlined = replace(photo.boxes, outlines=tuple(triangles))
    recipe = Augmentation(mosaic=1, mixup=1, rotation=30, crop=0.2)

    def augmented(boxes):
        sample = Sample(photo.pixels, boxes)
        return augment(sample, lambda: sample, recipe, np.random.default_rng(1)).boxes

    assert len(augmented(outlined))
    assert augmented(outlined) == augmented(photo.boxes)
    assert crop_boxes(outlined, 8, 8, 120, 100) == crop_boxes(photo.boxes, 8, 8, 120, 100)
