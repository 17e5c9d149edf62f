"""Masks beside photos. The photo is 200×100, with a leaf, a spot on it and one on its edge."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw
from support.factories import contents, orchard, photo, write

from workbench.domain.outline import Outline
from workbench.imaging.polygons import union_area
from workbench.project.labels import boxes, classes, outlines
from workbench.project.store.folder import Project

VALUES = np.zeros((100, 200), np.uint8)
VALUES[20:80, 20:180] = 1
VALUES[40:50, 60:80] = VALUES[20:40, 120:140] = 2
LEAF, SPOTS = [(20, 20, 180, 80)], [(60, 40, 80, 50), (120, 20, 140, 40)]
COLOURS = np.array([(0, 0, 0), (0, 176, 0), (255, 0, 0)], np.uint8)
LABELMAP = "# label:color_rgb:parts:actions\nbackground:0,0,0::\nleaf:0,176,0::\nrust:255,0,0::\n"
BOTH = {"leaf": LEAF, "rust": SPOTS}


def binary(where):
    return Image.fromarray(where.astype(np.uint8) * 255)


def paletted(colours):
    made = Image.fromarray(VALUES)
    made.putpalette(np.ravel(colours).tolist())
    return made


def on_transparency():
    return Image.fromarray(np.dstack([VALUES * 0] * 3 + [(VALUES == 2) * np.uint8(255)]))


COLOURED, RUST = Image.fromarray(COLOURS[VALUES]), binary(VALUES == 2)
LAYOUTS = {
    "suffix": ({"a_mask.png": RUST}, {"mask": SPOTS}),
    "same stem": ({"a.png": RUST.convert("1")}, {"mask": SPOTS}),
    "whole name": ({"a.jpg.png": on_transparency()}, {"mask": SPOTS}),
    "prefix, 0 and 1": ({"mask_a.png": Image.fromarray(VALUES // 2)}, {"mask": SPOTS}),
    "inverted": ({"a.png": binary(VALUES != 2)}, {"mask": SPOTS}),
    "jpeg": ({"a-mask.jpg": RUST}, {"mask": SPOTS}),
    "unnamed values": ({"masks/a.png": Image.fromarray(VALUES)}, {"mask 1": LEAF, "mask 2": SPOTS}),
    "unnamed colours": ({"gt/a.png": COLOURED}, {"mask #00b000": LEAF, "mask #ff0000": SPOTS}),
    "cvat": ({"SegmentationClass/a.png": COLOURED, "labelmap.txt": LABELMAP}, BOTH),
    "half size": ({"masks/a.png": COLOURED.resize((100, 50), 0), "labelmap.txt": LABELMAP}, BOTH),
    "labelme": (
        {
            "SegmentationClassPNG/a.png": paletted([(0, 0, 0), (128, 0, 0), (0, 128, 0)]),
            "class_names.txt": "_background_\nleaf\nrust",
        },
        BOTH,
    ),
    "roboflow": (
        {
            "a_mask.png": Image.fromarray(VALUES.astype(np.uint16)),
            "_classes.csv": "Pixel Value, Class\n0, background\n1, leaf\n2, rust",
        },
        BOTH,
    ),
    "table": (
        {"masks/a.png": COLOURED, "class_dict.csv": "name,r,g,b\nleaf,0,176,0\nrust,255,0,0"},
        BOTH,
    ),
    "suffix a class": ({"a_leaf.png": binary(VALUES == 1), "a_rust_mask.png": RUST}, BOTH),
    "folder a class": (
        {"masks/leaf/a.png": binary(VALUES > 0), "rust_masks/a.png": RUST.resize((400, 200), 0)},
        BOTH,
    ),
}


def save(folder, files):
    for name, content in files.items():
        write(folder / name, content if isinstance(content, str | bytes) else "")
        if isinstance(content, Image.Image):
            content.save(folder / name)
    return folder


def outlined(folder, photo_id=1):
    """Each box's class, corners and outline's area."""
    with Project(folder) as project:
        names = {each.id: each.name for each in classes.listed(project)}
        listed = boxes.on_photo(project, photo_id)
    assert not any(box.outline and box.outline.proposed for box in listed)
    return sorted(
        (names[box.class_id], box.corners, box.outline and round(union_area(box.outline)))
        for box in listed
    )


def whole(expected):
    """Every outline fills its box, so the leaf's includes its spots."""
    return sorted(
        (name, box, (box[2] - box[0]) * (box[3] - box[1]))
        for name, listed in expected.items()
        for box in listed
    )


@pytest.mark.parametrize(("files", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_each_piece_becomes_a_box_with_an_outline(tmp_path, files, expected):
    in_folders = any("/" in name for name in files)
    photo(tmp_path / "in" / ("images/a.jpg" if in_folders else "a.jpg"))
    report = orchard("import", tmp_path / "p", save(tmp_path / "in", files))
    assert (report["photos"], report["problems"]) == (1, [])
    assert outlined(tmp_path / "p") == whole(expected)
    assert any("rename" in note for note in report["notes"]) == (expected is not BOTH)


def test_soft_edges_make_no_classes_and_keep_the_areas(tmp_path):
    large = Image.new("RGB", (1600, 800))
    ImageDraw.Draw(large).ellipse((160, 80, 1439, 719), fill=(0, 176, 0))
    ImageDraw.Draw(large).ellipse((600, 300, 759, 459), fill=(255, 0, 0))
    photo(tmp_path / "in" / "a.jpg")
    files = {"a.png": large.resize((200, 100), Image.Resampling.LANCZOS), "labelmap.txt": LABELMAP}
    orchard("import", tmp_path / "p", save(tmp_path / "in", files))
    names, _, areas = zip(*outlined(tmp_path / "p"), strict=True)
    assert names == ("leaf", "rust")
    assert areas == pytest.approx((np.pi * 80 * 40, np.pi * 100), rel=0.02)


def test_a_mask_lies_on_a_turned_photo_whichever_way_it_was_drawn(tmp_path):
    photo(tmp_path / "in" / "a.jpg", 1, size=(100, 200), orientation=6)
    photo(tmp_path / "in" / "b.jpg", 2, size=(100, 200), orientation=6)
    files = {"a.png": RUST, "b.png": RUST.transpose(Image.Transpose.ROTATE_90)}
    orchard("import", tmp_path / "p", save(tmp_path / "in", files))
    assert outlined(tmp_path / "p", 1) == outlined(tmp_path / "p", 2) == whole({"mask": SPOTS})


def test_what_is_amiss_is_named_and_no_such_photo_is_done(tmp_path):
    for seed, name in enumerate(("cut.jpg", "square.jpg", "healthy.jpg", "shaded.jpg", "bare.jpg")):
        photo(tmp_path / "in" / name, seed)
    photo(tmp_path / "in" / "shaded_mask.png", 8)
    photo(tmp_path / "in" / "bare.png", 9)
    files = {
        "cut_leaf.png": binary(VALUES > 0),
        "cut_rust.png": b"\x89PNG",
        "square_rust.png": RUST.resize((100, 100), 0),
        "healthy_rust.png": binary(VALUES > 9),
        "lost_rust.png": RUST,
    }
    problems = " ".join(orchard("import", tmp_path / "p", save(tmp_path / "in", files))["problems"])
    for cause in ("cut_rust.png: The mask is damaged", "100×100", "too many shades", "photo lost"):
        assert cause in problems
    assert {name: status for name, (status, _) in contents(tmp_path / "p").items()} == {
        **dict.fromkeys(("cut.jpg", "square.jpg"), "in progress"),
        **dict.fromkeys(("shaded.jpg", "bare.jpg", "bare.png"), "unlabelled"),
        "healthy.jpg": "done",
    }


def boxes_csv(listed):
    rows = (",".join(map(str, ("a.jpg", name, *box))) for name in listed for box in listed[name])
    return "\n".join(["photo,class,x1,y1,x2,y2", *rows])


@pytest.mark.parametrize(
    ("boxed", "mask", "expected"),
    [
        (BOTH, COLOURED, BOTH),
        ({"leaf": LEAF}, RUST, {"mask": SPOTS}),
        (halves := {"leaf": [(20, 20, 100, 80), (100, 20, 180, 80)]}, None, halves),
    ],
    ids=["the same things", "spots on a boxed leaf", "leaves that touch"],
)
def test_masks_outline_the_boxes_of_another_format(tmp_path, boxed, mask, expected):
    photo(tmp_path / "in" / "a.jpg")
    masks = {"a.png": mask} if mask else {"a_leaf.png": binary(VALUES > 0)}
    orchard("import", tmp_path / "p", save(tmp_path / "in", masks | {"b.csv": boxes_csv(boxed)}))
    assert [box for box in outlined(tmp_path / "p") if box[2]] == whole(expected)
    listed = orchard("classes", tmp_path / "p")["classes"]
    assert {each["name"] for each in listed} == {*boxed, *expected}


def test_masks_that_come_later_take_the_place_of_proposals(tmp_path):
    photo(tmp_path / "in" / "a.jpg")
    orchard("import", tmp_path / "p", save(tmp_path / "in", {"b.csv": boxes_csv(BOTH)}))
    with Project(tmp_path / "p") as project:
        guess = Outline.of([[(60, 40), (70, 40), (70, 45)]])
        proposed = [replace(box, outline=guess) for box in boxes.on_photo(project, 1)]
        outlines.store_proposals(project, proposed)
    report = orchard("import", tmp_path / "p", save(tmp_path / "later", {"a.png": COLOURED}))
    assert (report["photos"], report["problems"]) == (0, [])
    assert outlined(tmp_path / "p") == whole(BOTH)
    assert len(orchard("classes", tmp_path / "p")["classes"]) == 2


def test_a_photo_that_is_given_alone_brings_its_mask_and_no_other_picture(tmp_path):
    photo(tmp_path / "in" / "a 2.png", 5)
    save(tmp_path / "in", {"a_rust.png": RUST})
    assert orchard("import", tmp_path / "p", photo(tmp_path / "in" / "a.jpg"))["photos"] == 1
    assert outlined(tmp_path / "p") == whole({"rust": SPOTS})
