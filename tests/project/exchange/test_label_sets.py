"""Whole sets of labels: objects in parts, sets side by side, changed names and the report."""

import base64
import os
import shutil
from functools import partial

import numpy as np
import pytest
from pycocotools import mask as coco_mask
from support.factories import contents, details, orchard, photo
from support.label_files import BARE, DONE, HEADER, ROT, coco, cvat, import_files, lay_out, voc

from workbench.imaging.polygons import union_area
from workbench_plugins.formats import run_lengths

ROW = "0 .5 .5 .5 .5"
LEFT, RIGHT = [[50, 25], [90, 25], [70, 75]], [[110, 30], [150, 30], [130, 60]]


@pytest.fixture
def run_import(tmp_path):
    return partial(import_files, tmp_path)


def labelme(*shapes, **more):
    keys = ("label", "shape_type", "points", "group_id")
    return {"shapes": [dict(zip(keys, shape, strict=True)) for shape in shapes]} | more


def class_names(tmp_path):
    orchard("export-labels", tmp_path / "p", tmp_path / "out", "--format", "csv")
    return (tmp_path / "out" / "classes.txt").read_text().split("\n")[:-1]


BOX = {"x": 25, "y": 25, "width": 50, "height": 50}
STUDIO = [
    {"id": "box", "value": BOX},
    {"id": "box", "value": BOX | {"choices": ["rot"]}},
    {"id": "tip", "parentID": "box", "value": {"x": 30, "y": 30, "keypointlabels": ["tip"]}},
]


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.json": labelme(
                ("rot", "polygon", LEFT, 0),
                ("tip", "point", [[5, 5]], 0),
                ("rot", "polygon", RIGHT, 0),
            )
        },
        {
            "c.xml": cvat(
                '<polygon label="rot" points="50,25;90,25;70,75" group_id="2"/>'
                '<box label="rot" xtl="110" ytl="30" xbr="150" ybr="60" group_id="2"/>'
                '<points label="tip" points="1,1;9,9" group_id="2"/>'
            )
        },
        {"s.json": [{"data": {"image": "a.jpg"}, "annotations": [{"result": STUDIO}]}]},
        {"a.txt": "rot .5 .5 .5 .5 .1 .1 2 0 0 0"},
    ],
)
def test_parts_are_one_object_and_keypoints_are_none(run_import, tmp_path, files):
    found, said = run_import({"a.jpg": 0} | files)
    assert found == {"a.jpg": DONE}
    assert "Keypoints" in said
    assert class_names(tmp_path) == ["rot"]


def test_other_groups_and_classes_stay_apart_and_ignore_is_no_class(run_import, tmp_path):
    shapes = [("rot", "polygon", LEFT, 1), ("rot", "polygon", RIGHT, 2)]
    found, _ = run_import(
        {"a.jpg": 0, "a.json": labelme(*shapes, ("__ignore__", "polygon", LEFT, 2))}
    )
    assert [box[:2] for box in found["a.jpg"][1]] == [("rot", 50), ("rot", 110), ("rot?", 50)]
    assert class_names(tmp_path) == ["rot"]


@pytest.mark.parametrize("seed", range(20))
def test_a_masks_extent_and_area_are_those_of_pycocotools(seed):
    rng = np.random.default_rng(seed)
    pixels = np.zeros((90, 70), np.uint8, order="F")
    for top, left, height, width in rng.integers(0, 60, (3, 4)):
        pixels[top : top + height + 1, left : left + width + 1] = 1
    packed = coco_mask.encode(pixels)
    x, y, width, height = coco_mask.toBbox(packed)
    outline = run_lengths.coco_outline(packed | {"counts": packed["counts"].decode()})
    assert outline.bounds == (x, y, x + width, y + height)
    assert union_area(outline) == pytest.approx(coco_mask.area(packed))


def test_two_rows_on_a_line_are_two_boxes(run_import):
    found, _ = run_import({"a.jpg": 0, "classes.txt": "rot\nesca", "a.txt": f"{ROW} 1 .1 .1 .2 .2"})
    assert found == {"a.jpg": ("done", [ROT, ("esca", 0, 0, 40, 20)])}


TWO_SETS = {"x/images/a.jpg": 0, "x/labels/a.txt": ROW, "y/images/b.jpg": 1, "y/labels/b.txt": ROW}


@pytest.mark.parametrize(
    "class_list",
    [
        {"x/data.yaml": "names: [rot]"},
        {"x/config/obj.names": "rot"},
        {"x/labels/class_names.txt": "0: rot\r\r\n1: esca\r\r\n"},
        {"x.yaml": "path: /home/me/x\ntrain: images\nnames: [rot]"},
    ],
)
def test_a_class_list_holds_for_its_own_set(run_import, class_list):
    found, _ = run_import(TWO_SETS | class_list)
    assert [boxes[0][0] for _, boxes in found.values()] == ["rot", "class 0"]


def test_a_class_list_in_one_split_holds_for_the_others(run_import):
    found, _ = run_import({"train/labels/classes.txt": "rot", "valid/a.jpg": 0, "valid/a.txt": ROW})
    assert found == {"valid/a.jpg": DONE}


def test_a_sets_files_never_reach_a_namesake_in_another(run_import, tmp_path):
    stray = {
        "x/labels/b.txt": "0 .1 .1 .1 .1",
        "x/val.txt": "images/b.jpg",
        "x/in-progress.txt": "images/b.jpg",
        "x/unsure.csv": HEADER + "b.jpg,rot,1,1,9,9,",
        "x/data.yaml": "names: [esca]\nkpt_shape: [1, 2]",
        "y/labels/b.txt": "0 .25 .25 .75 .3 .5 .75",
        "y/classes.txt": "rot",
    }
    assert run_import(TWO_SETS | stray)[0]["y/images/b.jpg"] == DONE
    assert not details(tmp_path / "p")["y/images/b.jpg"].split


def test_splits_of_two_sets_keep_their_own_class_lists(tmp_path):
    for seed, name in enumerate(("rot", "esca")):
        files = {"train/a.jpg": seed, "train/a.txt": ROW, "valid/x.md": "", "classes.txt": name}
        lay_out(tmp_path / name, files)
    orchard("import", tmp_path / "p", tmp_path / "rot/train", tmp_path / "esca/train")
    found = {name: boxes[0][0] for name, (_, boxes) in contents(tmp_path / "p").items()}
    assert found == {"rot/train/a.jpg": "rot", "esca/train/a.jpg": "esca"}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"classes.txt": "oïdium\nrot".encode("cp1252")}, "UTF-8"),
        ({"data.yaml": "names:\n  0:esca\n  1:rot"}, "data.yaml: The file has `names`"),
        ({"data.yaml": "names: [esca, rot]", "classes.txt": "rot\nesca"}, "and classes.txt"),
        ({"classes.txt": "esca\n\nrot\nmite"}, "empty line"),
        ({"classes.txt": "esca"}, "occurs 4 times, also in b.txt."),
    ],
)
def test_one_cause_is_one_message_and_no_photo_is_done(run_import, files, cause):
    rows = "1 .5 .5 .5 .5\n1 .2 .2 .2 .2"
    found, said = run_import({"a.jpg": 0, "b.jpg": 1, "a.txt": rows, "b.txt": rows} | files)
    assert cause in said
    assert "\n" not in said
    assert "done" not in {status for status, _ in found.values()}


def test_changed_names_find_their_photo_and_a_date_is_no_prefix(run_import):
    labels = {"0a1b2c3d-leaf_1.txt": ROW, "vine%202.txt": ROW, "20240501-c.txt": ROW}
    photos = {"leaf (1).jpg": 0, "vine 2.jpg": 1, "c.jpg": 2}
    found, _ = run_import(photos | labels | {"classes.txt": "rot"})
    assert found == {"leaf (1).jpg": DONE, "vine 2.jpg": DONE, "c.jpg": BARE}


def test_subsets_tell_photos_of_one_name_apart(run_import):
    files = {"images/north/a.jpg": 0, "images/south/a.jpg": 1}
    found, _ = run_import(files | {"annotations/instances_south.json": coco()})
    assert found == {"images/north/a.jpg": BARE, "images/south/a.jpg": DONE}


def test_a_photo_inside_its_label_file_is_not_taken_for_a_namesake(run_import, tmp_path):
    inside = base64.b64encode(photo(tmp_path / "a.jpg", 5).read_bytes()).decode()
    document = labelme(("rot", "rectangle", [[50, 25], [150, 75]], None), imageData=inside)
    found, said = run_import({"east/a.json": document, "west/a.jpg": 0, "west/a.xml": voc()})
    assert (found, said) == ({"east/a.jpg": DONE, "west/a.jpg": DONE}, "")


def test_what_the_files_cannot_tell_is_said(run_import):
    assert "Not one photo has a box" in run_import({"a.jpg": 0, "a.txt": ""})[1]
    assert "stored turned" in run_import({"b.jpg": (1, (100, 200), 6), "b.txt": ROW})[1]


def test_a_zip_of_photos_with_detects_output_gives_the_photos_alone(tmp_path):
    files = {
        "a.jpg": 0,
        "marked/a.jpg": 1,
        "runs/detect/train/results.png": 2,
        "detections.csv": "photo,class,confidence,x1,y1,x2,y2\na.jpg,rot,1,50,25,150,75",
        "detections.json": [{"file_name": "a.jpg", "bbox": [1, 1, 9, 9], "score": 1}],
        "photos.csv": "photo,block,date,latitude,longitude,class,boxes\na.jpg,,,,,rot,0",
    }
    archive = shutil.make_archive(tmp_path / "z", "zip", lay_out(tmp_path / "in", files))
    (problem,) = orchard("import", tmp_path / "p", archive)["problems"]
    assert "a model's detections" in problem
    assert contents(tmp_path / "p") == {"a.jpg": BARE}


@pytest.mark.skipif(os.name == "nt", reason="Windows makes links only for administrators")
def test_a_link_to_itself_is_named(tmp_path):
    loop = lay_out(tmp_path / "in", {"a.jpg": 0}) / "loop"
    loop.symlink_to(loop)
    assert "is a link" in orchard("import", tmp_path / "p", loop, status=2)["error"]
    assert "loop" in orchard("import", tmp_path / "p", loop.parent)["problems"][0]
