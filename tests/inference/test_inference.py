import csv
import runpy
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from support.colour_model import CARD, write_model, write_photo
from support.paths import ROOT

from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.boxes import Boxes, iou
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.photo import Photo, Split
from workbench.domain.recipe import Recipe
from workbench.domain.spreadsheet import as_text, from_text
from workbench.inference.batch import detect
from workbench.inference.model_file import ModelFile
from workbench.inference.nms import MAX_DETECTIONS, nms
from workbench.inference.sources import named_files
from workbench.worker.predict import detections


@pytest.fixture
def model(tmp_path):
    return ModelFile(write_model(tmp_path / "vine.onnx", CARD.to_metadata()))


@given(st.integers(0, 2**32), st.sampled_from([0, 1, 20, 300]))
def test_suppression_equals_the_textbook_loop(seed, cells):
    rng = np.random.default_rng(seed)
    origins = rng.uniform(0, 40, (cells, 2))
    boxes = np.hstack([origins, origins + rng.uniform(10, 30, (cells, 2))])
    scores, overlaps = rng.random((cells, 2)), iou(boxes, boxes)
    expected = []
    for index, column in enumerate(scores.T):
        kept = []
        for cell in np.argsort(-column):
            if column[cell] >= 0.1 and (overlaps[cell, kept] <= 0.5).all():
                kept.append(cell)
        expected += [[*boxes[cell], index, column[cell], 0] for cell in kept]
    detected = nms(boxes, scores, confidence=0.1, iou=0.5)
    table = np.column_stack([detected.xyxy, detected.classes, detected.scores, detected.ignore])
    assert table.tolist() == sorted(expected, key=lambda row: -row[5])


def test_300_fruit_all_survive_among_their_duplicates():
    origins = np.repeat(np.indices((20, 15)).reshape(2, -1).T * 30, 25, axis=0)
    scores = np.full((len(origins), 4), 0.002)
    scores[:, 0] = np.linspace(0.9, 0.01, len(origins))
    detected = nms(np.hstack([origins, origins + 25]), scores, confidence=0.001, iou=0.7)
    assert np.bincount(detected.classes).tolist() == [300] * 4


def test_an_untrained_network_gives_a_bounded_number_of_finite_boxes():
    origins = np.indices((90, 90)).reshape(2, -1).T * 8.0
    boxes = np.hstack([origins, origins + 8])
    boxes[0], boxes[1, 2] = np.nan, np.inf
    detected = nms(boxes, np.full((len(boxes), 15), 0.01), confidence=0.001, iou=0.7)
    assert len(detected) == MAX_DETECTIONS
    assert np.isfinite(detected.xyxy).all()


def test_a_model_file_carries_its_card(model):
    assert model.card == CARD


def test_detections_are_in_pixels_of_the_upright_photo(model, tmp_path):
    assert model.detect(write_photo(tmp_path / "a.png")).xyxy.tolist() == [[8, 16, 32, 64]]
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    turned = model.detect(write_photo(tmp_path / "b.jpg", "blue", exif=exif))
    assert (turned.xyxy.tolist(), turned.classes.tolist()) == ([[8, 16, 32, 120]], [2])


@pytest.mark.parametrize(
    ("box", "count"),
    [
        ("4, 8, 4.5, 20", 1),
        ("4, 8, 4, 20", 0),
        ("16, 20, 4, 8", 0),
        ("4, 8, 4.001, 20", 0),
        ("4, 21, 16, 30", 0),
        ("4, 19.999, 16, 30", 0),
        ("-9, 8, -1, 20", 0),
    ],
)
def test_a_box_without_area_in_the_photo_is_no_detection(tmp_path, monkeypatch, capsys, box, count):
    """The photo fills 64 × 20 pixels of the input, and padding the 12 below."""
    file, photo = write_model(tmp_path / "m.onnx", CARD.to_metadata(), box), tmp_path / "a.png"
    Image.new("RGB", (128, 40), "red").save(photo)
    assert detect(file, [photo], tmp_path / "out").detections == count

    def look(pixels, _):
        return tuple(each[None] for each in ModelFile(file).raw_outputs(pixels[0]))

    recipe, one = Recipe("any", {}, size=64), Photo(1, photo, 128, 40, Boxes.of(), Split.VAL)
    assert [len(detected) for _, detected in detections(look, recipe, [one], PhotoCache(64))] == [
        count
    ]

    monkeypatch.setattr(sys, "argv", ["script", str(file), str(photo)])
    runpy.run_path(str(ROOT / "docs" / "use_model_file.py"))
    assert len(capsys.readouterr().out.splitlines()) == count


def test_a_confidence_replaces_the_threshold(model, tmp_path):
    photo = write_photo(tmp_path / "a.png", (200, 100, 0))
    assert [len(model.detect(photo, level)) for level in (None, 0.9, 0.3, 0)] == [1, 0, 2, 3]
    with pytest.raises(UserError, match="from 0 to 1"):
        model.detect(photo, 50)


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({}, "not made by"),
        ({"orchard_format": "2"}, "newer version"),
        ({"orchard_format": "1"}, "damaged"),
        (CARD.to_metadata() | {"classes": "["}, "damaged"),
        (CARD.to_metadata() | {"classes": '["only one"]'}, "damaged"),
        (CARD.to_metadata() | {"size": "0"}, "damaged"),
    ],
)
def test_a_file_with_the_wrong_card_is_refused(tmp_path, metadata, message):
    with pytest.raises(UserError, match=message):
        ModelFile(write_model(tmp_path / "a.onnx", metadata, classes=3)).raw_outputs(
            np.zeros((8, 8, 3), np.uint8)
        )


def test_a_cut_or_missing_file_is_refused(model):
    model.path.write_bytes(model.path.read_bytes()[:100])
    with pytest.raises(UserError, match=r"vine\.onnx is damaged"):
        ModelFile(model.path)
    with pytest.raises(UserError, match="cannot be opened"):
        ModelFile(model.path.with_name("gone.onnx"))


def test_a_folder_becomes_a_csv_and_a_damaged_photo_is_skipped(model, tmp_path):
    folder = tmp_path / "photos"
    write_photo(folder / "=a.png")
    write_photo(folder / "north" / "b.png", "blue")
    for number in range(6):
        write_photo(folder / f"healthy{number}.png", (0, 0, number))
    (folder / "north" / "a.jpg").write_bytes(b"not a photo")
    (folder / "notes.txt").write_text("rain")
    seen = []
    summary = detect(model.path, [folder], tmp_path / "out" / "today", on_photo=seen.append)

    assert (summary.photos, summary.detections) == (8, 2)
    assert [problem.name for problem in summary.problems] == ["north/a.jpg"]
    assert [len(one.boxes) for one in seen] == [1, 0, 0, 0, 0, 0, 0, 1]
    assert (seen[0].photo.name, seen[0].width) == ("=a.png", 128)
    assert list(
        csv.reader((summary.out / "detections.csv").read_text("utf-8-sig").splitlines())
    ) == [
        ["photo", "class", "confidence", "x1", "y1", "x2", "y2"],
        ["'=a.png", "'=1+1", "1.0", "8.0", "16.0", "32.0", "64.0"],
        ["north/b.png", "mildiú", "1.0", "8.0", "16.0", "32.0", "64.0"],
    ]


def test_a_project_among_the_photos_is_not_counted_with_them(tmp_path):
    for name in ("row/a.png", "p/photos/copy.png", "p/cache/thumbnails/small.png", "cache/b.png"):
        write_photo(tmp_path / name)
    (tmp_path / "p" / "project.db").touch()
    assert list(named_files([tmp_path], tmp_path / "out")) == ["cache/b.png", "row/a.png"]
    assert list(named_files([tmp_path / "p"], tmp_path / "out")) == ["photos/copy.png"]


def test_two_photos_never_share_a_name(tmp_path):
    paths = [write_photo(tmp_path / name) for name in ("may/n/a.png", "june/n/a.png", "s/a.png")]
    other = write_photo(tmp_path / "s" / "b.png")
    named = named_files([paths[0].parent, paths[1], other.parent, other], tmp_path / "out")
    assert list(named) == ["may/n/a.png", "june/n/a.png", "s/a.png", "b.png"]


def test_cancelling_keeps_the_earlier_csv(model, tmp_path):
    photos = [write_photo(tmp_path / f"{number}.png") for number in range(8)]
    out = detect(model.path, photos[:1], tmp_path / "out").out
    before = {path: path.read_bytes() for path in out.iterdir()}

    def cancel(share, text):
        if share > 0.2:
            raise Cancelled

    with pytest.raises(Cancelled):
        detect(model.path, photos, tmp_path / "out", progress=cancel)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_mistaken_paths_are_explained(model, tmp_path):
    with pytest.raises(UserError, match="No photos"):
        detect(model.path, [tmp_path], tmp_path)
    with pytest.raises(UserError, match="no photo or folder"):
        detect(model.path, [tmp_path / "gone"], tmp_path)
    with pytest.raises(UserError, match=r"vine\.onnx is damaged, cut short or not a photo"):
        detect(model.path, [model.path], tmp_path)
    with pytest.raises(UserError, match="cannot be written"):
        detect(model.path, [write_photo(tmp_path / "a.png")], model.path)


@given(st.text("'=+-@ \ta", max_size=4))
def test_the_spreadsheet_guard_stops_formulas_and_can_be_undone(text):
    assert not as_text(text).lstrip().startswith(tuple("=+-@"))
    assert from_text(as_text(text)) == text


def test_detecting_loads_no_heavy_library(model):
    script = (
        "import pathlib, sys; from workbench.inference.batch import ModelFile;"
        "ModelFile(pathlib.Path(sys.argv[1]));"
        "assert not {'torch', 'cv2', 'onnx', 'matplotlib', 'sqlalchemy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, model.path], check=True)
