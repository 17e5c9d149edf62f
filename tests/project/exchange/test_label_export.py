import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from pycocotools.coco import COCO
from support.factories import contents, details, orchard, photo, write, yolo_set

from workbench.domain.errors import Cancelled
from workbench.domain.photo import Status
from workbench.imaging.decode import decode
from workbench.project.exchange import label_export
from workbench.project.labels import boxes, classes, photos
from workbench.project.labels.boxes import Box
from workbench.project.store.folder import Project
from workbench.project.store.undo import History

FORMATS = ["coco", "yolo", "voc", "labelme", "csv"]
CLASSES = ["=1+1", "<b>", "a/b", "黑腐病", "no", 'say "é", twice', "010"]
NAMES = [
    "east/IMG_1.jpg",
    "west/IMG_1.jpg",
    "west/img_1.png",
    "-é 100%41 #.JPG",
    "a.b.jpg",
    "test.webp",
    "classes.jpg",
]
SHARE = st.floats(0, 0.9)
BOX = st.tuples(SHARE, SHARE, st.floats(0.011, 0.1), st.integers(1, len(CLASSES)), st.booleans())
PHOTO = st.tuples(st.sampled_from([1, 3, 6]), st.lists(BOX, max_size=3), st.booleans())


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=4)
@given(st.lists(PHOTO, min_size=len(NAMES), max_size=len(NAMES)))
def test_export_and_import_keep_every_box_class_status_and_split(tmp_path_factory, format, drawn):
    root = tmp_path_factory.mktemp("trip")
    for n, (name, (orientation, _, _)) in enumerate(zip(NAMES, drawn, strict=True)):
        photo(root / "in" / name, n, (200 + n, 100), orientation)  # The size tells them apart.
    orchard("import", root / "a", root / "in")
    with Project(root / "a") as project:
        history, found = History(project), details(root / "a")
        classes.add(history, CLASSES, look_again=False)
        for name, (_, wanted, done) in zip(NAMES, drawn, strict=True):
            scale = (found[name].width, found[name].height) * 2
            new = [
                Box(np.multiply((x, y, x + s, y + s), scale), *rest) for x, y, s, *rest in wanted
            ]
            boxes.add(history, found[name].id, new)
            photos.set_status(history, [found[name].id] * done, Status.DONE)
    orchard("export-labels", root / "a", root / "out", "--format", format)
    assert orchard("import", root / "b", root / "out")["problems"] == []

    def by_size(folder):
        held = contents(folder)
        return {
            (each.width, each.height): (each, *held[name]) for name, each in details(folder).items()
        }

    before, after = by_size(root / "a"), by_size(root / "b")
    assert before.keys() == after.keys()
    for size, (_, status, was) in before.items():
        arrived, new_status, now = after[size]
        assert new_status == status
        assert status != "done" or arrived.split == "train"
        was, now = (sorted(each, key=lambda box: box[0].endswith("?")) for each in (was, now))
        assert [box[0] for box in now] == [box[0] for box in was]
        assert np.allclose([box[1:] for box in now], [box[1:] for box in was], atol=1)


@pytest.mark.parametrize("format", FORMATS)
def test_the_split_and_the_file_names_survive(tmp_path, format):
    orchard("import", tmp_path / "a", yolo_set(tmp_path / "in", 14))
    orchard("export-labels", tmp_path / "a", tmp_path / "out", "--format", format)
    orchard("import", tmp_path / "b", tmp_path / "out")
    splits = [{d.file_name: d.split for d in details(tmp_path / each).values()} for each in "ab"]
    assert splits[0] == splits[1]
    assert set(splits[0].values()) == {"train", "val", "test"}


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_an_exported_photo_is_upright_whether_or_not_exif_is_honoured(tmp_path, suffix):
    source = photo(tmp_path / f"a.{suffix}", orientation=6)
    orchard("import", tmp_path / "p", source)
    orchard("export-labels", tmp_path / "p", tmp_path / "out", "--format", "csv")
    with Image.open(tmp_path / "out" / source.name) as image:
        for seen in (image, ImageOps.exif_transpose(image)):
            assert np.abs(np.asarray(seen, float) - decode(source)).mean() < 3


def test_real_phone_photos_are_exported_with_their_date_and_place(real_photos, tmp_path):
    orchard("import", tmp_path / "a", *(real_photos / "as-saved" / "phone-photos").glob("[ic]*"))
    orchard("export-labels", tmp_path / "a", tmp_path / "out", "--format", "labelme")
    orchard("import", tmp_path / "b", tmp_path / "out")
    metadata = [
        [(d.width, d.taken_at, d.latitude) for d in details(tmp_path / each).values()]
        for each in "ab"
    ]
    assert sorted(metadata[0]) == sorted(metadata[1])
    assert (tmp_path / "out" / "unlabelled" / "iphone_13_pro_max.jpg").exists()


def test_pycocotools_loads_our_coco(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 3))
    orchard("export-labels", tmp_path / "p", tmp_path / "out", "--format", "coco")
    loaded = COCO(tmp_path / "out" / "annotations" / "instances_train.json")
    assert [each["bbox"] for each in loaded.anns.values()] == [[50, 25, 100, 50]] * 3
    assert loaded.loadRes(json.loads(json.dumps([loaded.anns[1] | {"score": 1}]))).anns


def test_a_class_that_looks_like_a_formula_stays_text(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 1, ["=1+1"]))
    orchard("export-labels", tmp_path / "p", tmp_path / "out", "--format", "csv")
    with (tmp_path / "out" / "boxes.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [
            ["photo", "class", "x1", "y1", "x2", "y2", "split"],
            ["IMG_0.jpg", "'=1+1", "50.0", "25.0", "150.0", "75.0", "train"],
        ]


def test_an_export_overwrites_nothing_and_leaves_no_half(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 3))
    mine = write(tmp_path / "out" / "boxes.csv", "my own")
    export = "export-labels", tmp_path / "p", tmp_path / "out", "--format"
    assert "already there" in orchard(*export, "csv", status=2)["error"]
    write(details(tmp_path / "p")["IMG_2.jpg"].path, b"damaged")
    assert "damaged" in orchard(*export, "voc", status=2)["error"]
    assert [path for path in mine.parent.rglob("*") if path.is_file()] == [mine]
    assert mine.read_text() == "my own"


STALLING = """
import sys
from pathlib import Path
from workbench.project.exchange import label_export
from workbench.project.store.folder import Project

def stall(share, text):
    if share > 0.5:
        print("half written", flush=True)
        sys.stdin.read()

label_export.export(Project(Path(sys.argv[1])), Path(sys.argv[2]), "yolo", stall)
"""


def test_a_killed_or_stopped_export_can_be_repeated_and_leaves_no_parts(tmp_path):
    def files(folder):
        return sorted(path.relative_to(folder) for path in folder.rglob("*"))

    def stop(share, text):
        if share > 0.5:
            raise Cancelled

    project, out = tmp_path / "p", tmp_path / "out"
    orchard("import", project, yolo_set(tmp_path / "in", 6))
    with Project(project) as opened, pytest.raises(Cancelled):
        label_export.export(opened, out, "yolo", stop)
    assert not out.exists()

    command = [sys.executable, "-c", STALLING, project, out]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"half written"
        process.kill()
    assert [path for path in out.iterdir() if not path.name.startswith(".")] == []
    again = shutil.copytree(out, tmp_path / "by window")
    assert label_export.prepare_folder(again) == again
    for folder in (out, tmp_path / "clean"):
        orchard("export-labels", project, folder, "--format", "yolo")
    assert files(out) == files(tmp_path / "clean")
