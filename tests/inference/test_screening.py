from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageFilter
from support.colour_model import CARD, write_model
from support.factories import orchard
from support.seasons import rows

from workbench.agronomy.class_groups import ClassGroups
from workbench.domain.boxes import Boxes
from workbench.domain.classes import ClassKind, ClassRole
from workbench.inference.card import ModelCard
from workbench.inference.familiarity import learn_familiarity
from workbench.inference.model_file import ModelFile
from workbench.inference.screening import missing_organ


def scene(seed):
    """Sharp blotches."""
    coarse = np.random.default_rng(seed).integers(0, 256, (24, 32, 3), np.uint8)
    smooth = Image.fromarray(coarse).resize((400, 300), Image.Resampling.BICUBIC)
    return smooth.point(lambda level: 255 * (level > 128))


def test_blurred_photos_and_a_bursts_repeats_are_left_out(tmp_path):
    photos = {
        "a": (scene(0), 0),
        "a again": (scene(0).crop((8, 6, 400, 300)), 1),
        "b at once": (scene(1), 2),
        "b, much later": (scene(1).crop((8, 6, 400, 300)), 40),
        "c soft": (scene(2).filter(ImageFilter.GaussianBlur(3)), 50),
        "d a mere haze": (scene(3).filter(ImageFilter.GaussianBlur(40)), 58),
    }
    (tmp_path / "in").mkdir()
    for n, (image, second) in enumerate(photos.values()):
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = f"2026:06:01 10:00:{second:02}"
        image.save(tmp_path / "in" / f"{n}.png", exif=exif.tobytes())
    card = replace(CARD, size=320, classes=("a", "b", "c"), roles=(ClassRole(),) * 3)
    model = write_model(tmp_path / "m.onnx", card.to_metadata())
    orchard("detect", model, tmp_path / "in", "--out", tmp_path / "o")
    reasons = [row["left_out"] for row in rows(tmp_path / "o" / "photos.csv")[::3]]
    assert reasons == ["", "burst", "", "", "blurred", "blurred"]


@pytest.mark.parametrize("always_boxed", [False, True])
def test_few_own_photos_are_unlike_the_training_photos_and_an_empty_one_is_not(always_boxed):
    rng = np.random.default_rng(0)
    own, shift = 5 + rng.normal(size=(400, 4)) @ rng.normal(size=(4, 64)), rng.normal(size=64)
    own += rng.normal(size=own.shape) * rng.lognormal(0, 0.1, (400, 1))
    scores = rng.uniform(0.5, 0.9, 400)
    learned = learn_familiarity(own[:100], scores[:100], np.zeros(100), always_boxed=always_boxed)
    familiar = ModelCard.from_metadata(replace(CARD, familiar=learned).to_metadata(), "m").familiar
    assert np.mean(list(map(familiar.is_unlike, own[100:], scores[100:]))) <= 0.05
    assert np.mean(list(map(familiar.is_unlike, own[100:] + 3 * shift, scores[100:]))) >= 0.9
    assert not familiar.is_unlike(own[:100].mean(axis=0), 0.0)


def test_a_photo_whose_leaf_is_missed_is_left_out_whether_it_has_lesions_or_not():
    roles = ClassRole(ClassKind.ORGAN, "leaf"), ClassRole(ClassKind.LESION, "leaf")
    groups = ClassGroups(("leaf", "rust"), roles)
    photos = (Boxes.of([(0, 0, 9, 9)] * len(classes), classes) for classes in ([], [1], [0]))
    assert [bool(missing_organ(groups, groups.tally(each))) for each in photos] == [
        True,
        True,
        False,
    ]


@pytest.mark.slow
def test_a_written_model_file_knows_its_photos_and_its_record(trained, tmp_path):
    orchard("export", trained, 1, tmp_path / "m.onnx")
    card = ModelFile(tmp_path / "m.onnx").card
    assert card.familiar.far and card.record.split == card.tested.split
