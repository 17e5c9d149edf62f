"""Polygons and masks, into a project and out again. Photos are 200×100 when upright."""

import base64
import io
import json

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from support.factories import details, orchard, photo
from support.label_files import coco, cvat, import_files, labelme, lay_out, studio, voc

from workbench.domain.outline import Outline
from workbench.domain.photo import Status
from workbench.imaging.masks import outline_of
from workbench.imaging.polygons import union_area
from workbench.project.exchange.importing import plan, sources, store
from workbench.project.labels import boxes, classes, photos
from workbench.project.labels.boxes import Box
from workbench.project.store.folder import Project
from workbench.project.store.undo import Edit, History
from workbench_plugins.formats import yolo_rows

TRIANGLE = [[50, 25], [150, 30], [90, 75]]
FLAT = [50, 25, 150, 30, 90, 75]
FRAME = np.ones((50, 100), np.uint8)
FRAME[10:20, 10:40] = 0
"""A mask that fills the box 50, 25, 150, 75, but for a hole."""


def boxes_of(folder):
    """By the photo's upright size, which an export keeps."""
    with Project(folder) as project:
        return {
            (d.width, d.height): boxes.on_photo(project, d.id) for d in details(folder).values()
        }


def only_box(folder):
    ((box,),) = boxes_of(folder / "p").values()
    return box


def coco_frame():
    packed = coco_mask.encode(np.asfortranarray(np.pad(FRAME, ((25, 25), (50, 50)))))
    return packed | {"counts": packed["counts"].decode()}


def labelme_frame():
    Image.fromarray(FRAME * 255).save(png := io.BytesIO(), "PNG")
    document = labelme("mask", [[50, 25], [149, 74]])
    document["shapes"][0]["mask"] = base64.b64encode(png.getvalue()).decode()
    return document


CVAT_FRAME = ", ".join(map(str, [0, 1010, *[30, 70] * 9, 30, 3060]))
VOC_POLYGON = (
    "<polygon><x1>50</x1><y1>25</y1><x2>150</x2><y2>30</y2><x3>90</x3><y3>75</y3></polygon>"
)
ELLIPSE = pytest.approx(np.pi * 50 * 25, rel=0.002)
BOX = (50, 25, 150, 75)


@pytest.mark.parametrize(
    ("name", "content", "bounds", "area"),
    [
        ("c.json", coco({"segmentation": [FLAT]}), BOX, 2400),
        ("c.json", coco({"segmentation": coco_frame()}), BOX, 4700),
        ("a.txt", "rot .25 .25 .75 .3 .45 .75", BOX, 2400),
        ("a.json", labelme("polygon", TRIANGLE), BOX, 2400),
        ("a.json", labelme_frame(), BOX, 4700),
        ("a.json", labelme("circle", [[99, 50], [99, 90]]), (59, 10, 139, 90), 5018.478),
        ("c.xml", cvat('<polygon label="rot" points="50,25;150,30;90,75"/>'), BOX, 2400),
        ("c.xml", cvat('<ellipse label="rot" cx="100" cy="50" rx="50" ry="25"/>'), BOX, ELLIPSE),
        (
            "c.xml",
            cvat(
                f'<mask label="a" rle="{CVAT_FRAME}" left="50" top="25" width="100" height="50"/>'
            ),
            BOX,
            4700,
        ),
        ("s.json", studio(points=[[25, 25], [75, 30], [45, 75]], polygonlabels=["a"]), BOX, 2400),
        ("a.xml", voc(more=VOC_POLYGON), BOX, 2400),
        # Over the photo's edge, and on a copy of twice the size.
        ("a.json", labelme("polygon", [[-20, 0], [20, 0], [20, 40]]), (0, 0, 20, 40), 600),
        ("a.xml", voc(size=(400, 200), more=VOC_POLYGON), (25, 12.5, 75, 37.5), 600),
    ],
    ids=lambda value: str(value)[:12],
)
def test_polygons_and_masks_arrive_as_outlines(tmp_path, name, content, bounds, area):
    import_files(tmp_path, {"a.jpg": 0, name: content})
    box = only_box(tmp_path)
    assert box.outline.bounds == pytest.approx(bounds)
    assert union_area(box.outline) == (area if area is ELLIPSE else pytest.approx(area, abs=0.1))
    assert box.uid and box.edited_at


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_an_outline_in_stored_pixels_turns_as_the_photo_does(tmp_path, orientation):
    stored = np.zeros((200, 100), np.uint8, order="F")
    stored[20:90, 10:30] = stored[20:40, 30:70] = 1
    packed = coco_mask.encode(stored)
    document = coco({"bbox": [], "segmentation": packed | {"counts": packed["counts"].decode()}})
    document["images"][0] |= {"width": 100, "height": 200}
    import_files(tmp_path, {"a.jpg": (0, (100, 200), orientation), "c.json": document})
    upright = {5: stored.T, 6: np.rot90(stored, -1), 7: np.rot90(stored, 2).T, 8: np.rot90(stored)}
    box, expected = only_box(tmp_path), outline_of(upright[orientation])
    assert box.corners == expected.bounds
    assert sorted(box.outline.polygons[0].tolist()) == sorted(expected.polygons[0].tolist())


@pytest.mark.parametrize(
    "segmentation",
    [[[1, 2, 3]], [[0, 0, 9, 0, 9, 9]], [[None] * 6], {"size": [9, 9], "counts": [0, 10**12]}],
)
def test_a_bad_outline_costs_no_box(tmp_path, segmentation):
    _, said = import_files(tmp_path, {"a.jpg": 0, "c.json": coco({"segmentation": segmentation})})
    assert (only_box(tmp_path).corners, only_box(tmp_path).outline) == (BOX, None)
    assert "Outlines that are damaged" in said


def test_importing_again_brings_the_outlines_of_the_same_boxes_and_can_be_undone(tmp_path):
    import_files(tmp_path, {"a.jpg": 0, "a.xml": voc()})
    before = only_box(tmp_path)
    again = lay_out(tmp_path / "again", {"a.json": labelme("polygon", TRIANGLE)})
    with Project(tmp_path / "p") as project, sources.open_sources([again]) as source:
        history, edit = History(project), Edit("import")
        report = store.store(project, plan.make(project, source), edit=edit)
        after = only_box(tmp_path)
        assert (report.problems, report.changed) == ([], 1)
        assert (after.uid, after.outline) == (before.uid, Outline.of([TRIANGLE]))
        history.done.append(edit)
        history.undo()
    assert only_box(tmp_path).outline is None


def test_an_outline_gives_way_only_to_another_and_only_when_asked(tmp_path):
    other = [[50, 75], [150, 75], [99, 25]]
    import_files(tmp_path, {"a.jpg": 0, "a.xml": voc(), "a.json": labelme("polygon", TRIANGLE)})
    import_files(tmp_path, {"a.xml": voc()}, "--replace-labels")
    import_files(tmp_path, {"a.json": labelme("polygon", other)})
    assert only_box(tmp_path).outline == Outline.of([TRIANGLE])
    import_files(tmp_path, {"a.json": labelme("polygon", other)}, "--replace-labels")
    assert only_box(tmp_path).outline == Outline.of([other])


def random_outline(rng, size):
    """Stars that may overlap and reach the photo's edge, a rectangle, or a mask with holes."""
    choice = rng.integers(4)
    if choice == 0:
        return outline_of(rng.random((8, 9)) < 0.7, origin=tuple(rng.integers(0, 80, 2)))
    if choice == 1:
        (x1, x2), (y1, y2) = rng.uniform((0, 50), (40, 99), (2, 2))
        return Outline.of([[x1, y1, x2, y1, x2, y2, x1, y2]])
    stars = []
    for count in rng.integers(3, 12, rng.integers(1, 4)):
        angles = np.linspace(0, 2 * np.pi, count, endpoint=False) * rng.choice([-1, 1])
        rim = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(5, 30, (count, 1))
        stars.append(rim + rng.uniform(0, size))
    return Outline.of(stars).clipped((0, 0, *size))


def random_box(rng, size, class_ids):
    outline = random_outline(rng, size)
    corners = np.array(outline.bounds)
    if rng.random() < 0.3:
        corners = (corners + rng.uniform(-1, 6, 4) * (-1, -1, 1, 1)).clip(0, size * 2)
    return Box(
        tuple(corners),
        int(rng.choice(class_ids)),
        ignore=bool(rng.random() < 0.25),
        outline=outline if rng.random() < 0.7 else None,
    )


def hausdorff(first, second):
    distances = np.abs(first[:, None] - second).max(axis=2)
    return max(distances.min(axis=0).max(), distances.min(axis=1).max())


def assert_same_outline(before, after):
    """To an export's two decimals. A polygon may start elsewhere, and run the other way round."""
    assert len(after.polygons) == len(before.polygons)
    assert union_area(after) == pytest.approx(union_area(before), rel=0.002, abs=0.3)
    for points in before.polygons:
        assert min(hausdorff(points, other) for other in after.polygons) < 0.01


@pytest.fixture(scope="module")
def outlined(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("outlined"), np.random.default_rng(0)
    for n, orientation in enumerate([1, 3, 6, 8]):
        photo(root / "in" / f"{n}.jpg", n, (200 + n, 100), orientation)
    orchard("import", root / "p", root / "in")
    with Project(root / "p") as project:
        history = History(project)
        class_ids = classes.add(history, ["rot", "leaf"], look_again=False)
        for each in details(root / "p").values():
            new = [random_box(rng, (each.width, each.height), class_ids) for _ in range(40)]
            boxes.add(history, each.id, new)
            photos.set_status(history, [each.id], Status.DONE)
    return root / "p"


@pytest.mark.parametrize("format", ["coco", "yolo", "labelme"])
def test_outlines_survive_export_and_import(outlined, tmp_path, format):
    orchard("export-labels", outlined, tmp_path / "out", "--format", format)
    assert orchard("import", tmp_path / "p", tmp_path / "out")["problems"] == []
    arrived = boxes_of(tmp_path / "p")
    for size, held in boxes_of(outlined).items():
        in_order = (sorted(each, key=lambda box: box.ignore) for each in (held, arrived[size]))
        for before, after in zip(*in_order, strict=True):
            assert (after.class_id, after.ignore) == (before.class_id, before.ignore)
            corners = before.corners
            if before.outline is None:
                assert after.outline is None
            else:
                assert_same_outline(before.outline, after.outline)
                if format == "yolo" and not before.ignore:  # A row's box is at least its polygon's.
                    both = np.array([corners, before.outline.bounds])
                    corners = (*both[:, :2].min(axis=0), *both[:, 2:].max(axis=0))
            assert after.corners == pytest.approx(corners, abs=0.02)


def test_other_tools_get_polygons_in_every_row_and_the_true_area(tmp_path):
    files = {"a.jpg": 0, "c.json": coco({"segmentation": coco_frame()})}
    import_files(tmp_path, files | {"b.jpg": 1, "b.xml": voc(name="b.jpg")})
    for format in ("yolo", "coco", "labelme"):
        orchard("export-labels", tmp_path / "p", tmp_path / format, "--format", format)
    plain = np.loadtxt(tmp_path / "yolo/labels/train/b.txt")[1:]
    assert plain.tolist() == [0.25, 0.25, 0.75, 0.25, 0.75, 0.75, 0.25, 0.75]
    loaded = COCO(tmp_path / "coco/annotations/instances_train.json")
    assert [each["area"] for each in loaded.anns.values()] == [4700, 5000]
    assert (loaded.annToMask(loaded.anns[1]) == np.pad(FRAME, ((25, 25), (50, 50)))).all()
    (shape,) = json.loads((tmp_path / "labelme/train/a.json").read_text())["shapes"]
    assert (shape["shape_type"], shape["group_id"]) == ("polygon", 1)


def test_a_polygon_along_the_photos_edges_is_not_taken_for_a_pose_or_two_rows():
    rng = np.random.default_rng(0)
    for count in rng.integers(3, 9, 600):
        points = rng.choice([0, 1, 0.5, 0.4, 0.2], (count, 2))
        (row,) = yolo_rows.rows_in(yolo_rows.format_polygon_row(0, points), None)
        shape = row.shape("rot", None)
        assert shape.outline and shape.corners == Outline.of([points]).bounds
