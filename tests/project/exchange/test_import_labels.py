"""Label files as people have them. Every photo here is 200×100 unless it says otherwise."""

import shutil
import zipfile
from functools import partial

import pytest
from support.factories import contents, details, orchard, photo, write, yolo_set
from support.label_files import (
    BARE,
    DONE,
    HEADER,
    HEALTHY,
    ROT,
    coco,
    cvat,
    import_files,
    labelme,
    studio,
    voc,
)


@pytest.fixture
def run_import(tmp_path):
    return partial(import_files, tmp_path)


PART = "<part><name>stalk</name><bndbox><xmin>1</xmin><ymin>1</ymin></bndbox></part>"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "0\t0.5\t0.5\t0.5\t0.5"),
        ("a.txt", "0,0.5,0.5,0.5,0.5"),
        ("a.txt", "0, 0.5, 0.5, 0.5, 0.5"),
        ("a.txt", "0 0,5 0,5 0,5 0,5"),
        ("a.txt", "\ufeff\r\n0.0 .5 5e-1 0.5 0.5 \r\n\r\n"),
        ("a.txt", "0 0.5 0.5 0.5 0.5 0.93"),
        ("a.txt", "0 0.25 0.25 0.75 0.3 0.5 0.75"),
        ("a.txt", "0 0.25 0.25 0.75 0.3 0.5 0.75 0.93"),
        ("my boxes/A.TXT", "0 0.5 0.5 0.5 0.5"),
        ("a.txt", "rot .5 .5 .5 .5"),
        ("a.txt", "class x y w h\n0.0e+00 5.0e-01 5.0e-01 5.0e-01 5.0e-01"),
        ("a.txt", "[0, np.float32(0.5), np.float32(0.5), 0.5, 0.5]"),
        ("a.txt", "0 .25 .5 .5 .25 .75 .5 .5 .75"),
        ("a.txt", "0 .5 .5 .5 .5".encode("utf-16")),
        ("a.xml", ('<?xml version="1.0" encoding="utf-8"?>' + voc()).encode("utf-16")),
        ("labels/0a1b2c3d-a.txt", "0 .5 .5 .5 .5"),
        ("labels/0a1b2c3d__a.txt", "0 .5 .5 .5 .5"),
        ("c.json", coco({"bbox": [0] * 4, "segmentation": [[50, 25, 60, 30], [150, 75, 90, 70]]})),
        ("b.txt", (HEADER + "a.jpg,rot,50,25,150,75,").replace(",", "\t").encode("utf-16")),
        (
            "b.csv",
            "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,400,200,rot,100,50,300,150",
        ),
        ("b.csv", "image,label,xmin,ymin,xmax,ymax,width,height\na.jpg,rot,50,25,150,75,100,50"),
        ("b.csv", '"image","xmin","ymin","xmax","ymax","label"\n"a.jpg",50,25,150,75,"rot"'),
        ("b.csv", "/data/a.jpg,50,25,150,75,rot"),
        ("b.csv", "My boxes\na.jpg;5.0e1;25;150;75;rot;"),
        ("b.csv", "rot,50,25,100,50,a.jpg,200,100"),
        (
            "b.csv",
            "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name\nrot,50,25,100,50,a.jpg",
        ),
        ("b.csv", "image_id;x;y;width;height;label\na;50;25;100;50;rot"),
        ("b.csv", 'image_id,width,height,bbox,class\na,200,100,"[50.0, 25.0, 100.0, 50.0]",rot'),
        ("b.csv", "ImageID,LabelName,Confidence,XMin,XMax,YMin,YMax\na,rot,1,0.25,0.75,0.25,0.75"),
        ("b.txt", "file class x_center y_center w h\na.jpg rot 0.5 0.5 0.5 0.5"),
        ("a.jpg.txt", "0 0.5 0.5 0.5 0.5"),
        ("a.xml", voc(("50.0", "25,0", 150, 75))),
        ("a.xml", voc(size=(0, 0), name="old name.jpg")),
        ("a.xml", voc(more=PART)),
        ("a.xml", voc((150, 75, 50, 25))),
        ("a.xml", voc((100, 50, 300, 150), size=(400, 200))),
        ("xml/0001.xml", voc(name="C:\\Users\\me\\a.jpg")),
        ("c.json", coco(category=0)),
        ("c.json", coco({"image_id": "0"}, category=10**20)),
        ("c.json", coco(names=["/home/else/%61.jpg"])),
        ("c.json", coco(names=["../../a.jpg"])),
        ("c.json", coco({"bbox": [], "segmentation": [[50, 25, 150, 30, 90, 75]]})),
        ("a.json", labelme("rectangle", [[150, 75], [50, 25]])),
        ("a.json", labelme("rectangle", [[50, 25], [150, 25], [150, 75], [50, 75]])),
        ("a.json", labelme("polygon", [[50, 25], [150, 30], [90, 75]])),
        ("c.xml", cvat('<box label="rot" xtl="75" ytl="0" xbr="125" ybr="100" rotation="90"/>')),
        ("c.xml", cvat('<ellipse label="rot" cx="100" cy="50" rx="50" ry="25"/>')),
        ("c.xml", cvat('<mask label="rot" left="50" top="25" width="100" height="50"/>')),
        ("s.json", studio(x=25, y=25, width=50, height=50, rectanglelabels=["rot"])),
        ("s.json", studio(x=75, y=25, width=25, height=100, rotation=90, rectanglelabels=["rot"])),
        ("s.json", studio(points=[[25, 25], [75, 30], [50, 75]], polygonlabels=["rot"])),
        ("b.csv", HEADER + "a.jpg,rot,50,25,150,75,train"),
        (
            "b.csv",
            "\ufeffsep=;\r\nMy boxes;;\r\nPhoto;Class ;X1;Y1;X2;Y2;\r\n\r\n"
            "a.jpg; rot;50,0;25;150;75;\r\n;;;",
        ),
        ("b.csv", "y2\tx2\ty1\tx1\tnote\tclass\tphoto\n75\t150\t25\t50\thm\trot\ta.jpg\n"),
    ],
)
def test_every_spelling_gives_the_same_box(run_import, name, content):
    found, said = run_import({"a.jpg": 0, "classes.txt": "rot", name: content})
    assert found == {"a.jpg": DONE}
    assert not said or said.startswith(("Polygons", "Other shapes", "The <part>"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "0 .5 .5 .5 .5\n0 100 50 100 50", "a.txt, line 2: The row is in pixels"),
        ("a.txt", "0 .5 .5 .5 .5\n1 .5 .5 .5 .5", "a.txt, line 2: The row has class 1"),
        ("a.txt", "0 .5 .5 .5 .5\n0 .5 .5", "line 2: The row has too few"),
        ("a.txt", "0 nan .5 .5 .5\n0 .5 .5 .5 .5", "line 1: It has “nan”"),
        ("a.txt", "rot 50 25 150 75", "in pixels"),
        ("a.txt", "0 .5 .5 .5 .5 -0.7", "angle"),
        ("a.txt", "0 .5 .5 .5 .5 0 .9 .9 .9 .9", "two rows"),
        ("a.xml", "<annotation><obj><robndbox/></obj></annotation>", "outside any <object>"),
        ("a.xml", "<annotation><object><point/></object></annotation>", "has no <bndbox>"),
        ("c.xml", "<annotations><region/></annotations>", "not in a label format"),
        ("c.xml", cvat('<blob label="rot"/>'), "<blob>"),
        ("s.json", studio(rle=[1], brushlabels=["rot"]), "brush mask"),
        ("s.json", [{"data": {"image": "a.jpg"}, "predictions": [{}]}], "predictions"),
        ("boxes.jsonl", "{}", "not read"),
        ("a.jpg.label", "rot", "not read"),
        ("all.txt", "a.jpg 50,25,150,75,0 1,1,9,9,0", "columns are not known"),
        ("b.tsv", "what\tever", "not in a label format"),
        ("b.csv", "file,disease,xmin,ymin,xmax,ymax\na.jpg,rot,1,1,9,9", "called class"),
        ("b.csv", "Bild,Art,x,y,Breite,Höhe\na.jpg,rot,5,5,20,20", "columns are not known"),
        ("b.csv", "a.jpg,50,25,20,20,rot", "add a header"),
        ("b.csv", "image,label,score,x,y,w,h\na.jpg,rot,0.9,1,1,9,9", "detections"),
        ("a_jpg.rf." + "0" * 32 + ".txt", "0 .5 .5 .5 .5", "Roboflow"),
        ("a.txt", "oïdium .5 .5 .5 .5".encode("cp1252"), "UTF-8"),
        ("a.txt", b"\0" * 40, "not in a label format"),
        ("a.txt", "0 .5 .5 0 .5", "not taken as healthy"),
        ("a.xml", voc()[:-20], "cut short"),
        ("a.xml", "", "cut short"),
        ("a.xml", voc(size=(300, 300)), "300×300"),
        ("a.xml", voc((0.2, 0.2, 0.7, 0.7)), "where pixels belong"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY x "y">]><annotation>&x;</annotation>', "entity expansion"),
        ("a.json", "[" * 100_000, "damaged"),
        ("a.json", labelme("polygon", []), "shape 1: It is incomplete"),
        ("c.json", coco({}, {"category_id": 99}), "category 99"),
        ("c.json", coco({"image_id": 5}), "image_id"),
        ("c.json", {"images": [{}], "annotations": []}, "lacks parts"),
        ("a.json", {"shapes": [], "flags": {"rot": True}}, "tagged as a whole"),
        ("c.xml", cvat('<tag label="rot"/>'), "tagged as a whole"),
        ("b.csv", HEADER + 'a.jpg,rot,50,25,"1,150",75,', "thousands"),
        ("b.csv", HEADER + "a.jpg,rot,50,5,25,5,150,75,", "more cells"),
        (
            "b.csv",
            HEADER + "a.jpg,rot,50,25,150,75,\n,rot,1,1,9,9,",
            "line 3: The row names no photo",
        ),
        ("b.csv", HEADER + "a.jpg", "line 2: It is incomplete"),
        ("b.csv", "photo,class,confidence,x1,y1,x2,y2\na.jpg,rot,0.9,50,25,150,75", "detections"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_is_not_read_in_full_is_named_and_leaves_no_photo_done(
    run_import, name, content, cause
):
    found, said = run_import({"a.jpg": 0, "classes.txt": "rot", name: content})
    assert found["a.jpg"][0] != "done"
    assert name in said
    assert cause in said


def test_a_repaired_label_file_is_taken_the_second_time(run_import):
    run_import({"a.jpg": 0, "classes.txt": "rot", "a.txt": "0 .1 .1 .1 .1\n0 oops"})
    found, said = run_import({"classes.txt": "rot", "a.txt": "0 .5 .5 .5 .5"})
    assert found == {"a.jpg": DONE}
    assert "a.txt" not in said


@pytest.mark.parametrize(
    ("corners", "size"),
    [((25, 50, 75, 150), (100, 200)), ((25, 50, 75, 150), (0, 0)), (ROT[1:], (200, 100))],
)
def test_boxes_in_stored_pixels_turn_with_the_photo(run_import, corners, size):
    found, _ = run_import({"a.jpg": (0, (100, 200), 6), "a.xml": voc(corners, size)})
    assert found == {"a.jpg": DONE}


def test_a_box_is_clipped_and_one_without_area_is_dropped_from_a_photo_that_stays_done(run_import):
    found, said = run_import(
        {"a.jpg": 0, "c.json": coco({"bbox": [-1, 90, 30, 11]}, {"bbox": [5, 5, 0, 9]})}
    )
    assert found == {"a.jpg": ("done", [("rot", 0, 90, 29, 100)])}
    assert "no area" in said


def test_a_crowd_is_an_ignore_region(run_import):
    assert run_import({"a.jpg": 0, "c.json": coco({"iscrowd": 1})})[0] == {
        "a.jpg": ("done", [("rot?", *ROT[1:])])
    }


def test_classes_match_by_name_and_keep_their_order(run_import, tmp_path):
    run_import({"a.jpg": 0, "classes.txt": "rot\nmildew", "a.txt": "0 .5 .5 .5 .5"})
    yaml = "path: C:\\else\ntrain: /home/x/set/pics\nnames: {1: ' ROT ', 0: Mildew}"
    found, said = run_import({"pics/b.jpg": 1, "data.yaml": yaml, "labels/b.txt": "1 .5 .5 .5 .5"})
    assert (found["pics/b.jpg"], said) == (DONE, "")
    assert details(tmp_path / "p")["pics/b.jpg"].split == "train"
    orchard("export-labels", tmp_path / "p", tmp_path / "out", "--format", "yolo")
    assert (tmp_path / "out" / "classes.txt").read_text() == "rot\nmildew\n"


def test_a_new_class_never_silently_leaves_done_photos_free_of_it(run_import):
    run_import({"a.jpg": 0, "a.xml": voc()})
    assert (
        "New classes arrived (esca)"
        in run_import({"b.jpg": 1, "classes.txt": "esca", "b.txt": ""})[1]
    )
    found, _ = run_import({"c.jpg": 2, "classes.txt": "mite", "c.txt": ""}, "--look-again")
    assert [status for status, _ in found.values()] == ["in progress", "in progress", "done"]


def test_an_empty_label_file_is_healthy_and_none_is_unlabelled(run_import):
    assert run_import({"a.jpg": 0, "a.txt": "", "b.jpg": 1})[0] == {"a.jpg": HEALTHY, "b.jpg": BARE}


@pytest.mark.parametrize(("options", "expected"), [((), BARE), (("--listed-healthy",), HEALTHY)])
def test_photos_that_coco_only_lists(run_import, options, expected):
    files = {"a.jpg": 0, "b.jpg": 1, "c.json": coco(names=["a.jpg", "b.jpg"])}
    assert run_import(files, *options)[0]["b.jpg"] == expected


def test_photos_of_one_name_get_their_own_labels_or_a_message(run_import):
    twins = {"east/a.jpg": 0, "west/a.jpg": 1}
    found, said = run_import(twins | {"c.json": coco()})
    assert set(map(str, found.values())) == {str(BARE)}
    assert "could mean east/a.jpg or west/a.jpg" in said
    found, _ = run_import(
        twins | {"c.json": coco(names=["D:\\x\\west\\a.jpg"]), "labels/east/a.txt": ""}
    )
    assert found == {"east/a.jpg": HEALTHY, "west/a.jpg": DONE}


def test_labels_of_a_missing_photo_never_land_on_its_namesake(run_import):
    found, said = run_import({"images/train/b.jpg": 2, "labels/val/b.txt": ""})
    assert found == {"images/train/b.jpg": BARE}
    assert "labels/val/b.txt" in said


def test_labels_among_photos_never_land_in_another_folder(run_import):
    found, said = run_import(
        {"east/b.jpg": 1, "east/a.xml": voc(), "west/a.jpg": 0, "x.dng": "raw"}
    )
    assert found == {"east/b.jpg": BARE, "west/a.jpg": BARE}
    assert "east/a.xml" in said and "x.dng" in said


def test_keypoints_are_not_a_polygon(run_import):
    files = {
        "a.jpg": 0,
        "data.yaml": "kpt_shape: [1, 2]\nnames: [rot]",
        "a.txt": "0 .5 .5 .5 .5 .1 .1",
    }
    assert run_import(files)[0] == {"a.jpg": DONE}


def test_reopening_for_a_new_class_keeps_the_boxes_that_were_there(run_import):
    run_import({"a.jpg": 0, "a.xml": voc()})
    found, _ = run_import({"classes.txt": "esca", "a.txt": "0 .1 .1 .1 .1"}, "--look-again")
    assert found == {"a.jpg": ("in progress", [ROT])}


def test_two_label_files_for_a_photo_are_never_doubled(run_import):
    both = {"classes.txt": "rot", "a.jpg": 0, "a.xml": voc(), "a.txt": "0 .5 .5 .5 .5"}
    found, said = run_import(both | {"b.jpg": 1, "b.xml": voc(), "b.txt": ""})
    assert found == {"a.jpg": DONE, "b.jpg": ("in progress", [ROT])}
    assert "differently" in said


@pytest.mark.parametrize(
    "files",
    [
        {"train/images/a.jpg": 0, "valid/images/b.jpg": 1, "test plot/c.jpg": 2},
        {"a.jpg": 0, "b.jpg": 1, "c.jpg": 2, "train.txt": "data/obj/a.jpg", "valid.txt": "b.jpg"},
        {
            "a.jpg": 0,
            "b.jpg": 1,
            "c.jpg": 2,
            "ImageSets/Main/train.txt": "a\nb",
            "ImageSets/Main/val.txt": "b",
        },
        {
            "a.jpg": 0,
            "b.jpg": 1,
            "c.jpg": 2,
            "instances_train2017.json": coco(),
            "val.json": coco(names=["b.jpg"]),
        },
    ],
)
def test_the_sources_split_is_kept(run_import, tmp_path, files):
    run_import(files)
    splits = {each.file_name: each.split for each in details(tmp_path / "p").values()}
    assert splits == {"a.jpg": "train", "b.jpg": "val", "c.jpg": None}


def test_splits_given_one_by_one_find_their_class_list(tmp_path):
    for split, first in (("train", 0), ("valid", 2)):
        (yolo_set(tmp_path / "set" / split, 1, first=first) / "classes.txt").unlink()
    write(tmp_path / "set" / "data.yaml", "names: [rot]")
    for split in ("train", "valid"):
        orchard("import", tmp_path / "p", tmp_path / "set" / split)
    assert contents(tmp_path / "p") == {"train/IMG_0.jpg": DONE, "valid/IMG_2.jpg": DONE}
    assert details(tmp_path / "p")["valid/IMG_2.jpg"].split == "val"


def test_nothing_outside_the_folder_is_pulled_in_or_written(run_import, tmp_path):
    outside = photo(tmp_path / "secret.jpg", 5)
    found, said = run_import({"a.jpg": 0, "c.json": coco(names=[str(outside), "../secret.jpg"])})
    assert list(found) == ["a.jpg"]
    assert "secret.jpg" in said
    with zipfile.ZipFile(tmp_path / "z.zip", "w") as archive:
        for name in ("../escaped.jpg", "/escaped.jpg", "C:\\escaped.jpg"):
            archive.writestr(name, outside.read_bytes())
    report = orchard("import", tmp_path / "p", tmp_path / "z.zip")
    assert (report["photos"], len(report["problems"])) == (0, 3)
    assert not list(tmp_path.parent.rglob("escaped.jpg"))


def test_a_zip_bomb_is_refused_by_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "z.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", bytes(60_000_000))
    assert (
        "z.zip is refused as a zip bomb"
        in orchard("import", tmp_path / "p", tmp_path / "z.zip", status=2)["error"]
    )
    assert not (tmp_path / "p").exists()


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("folder", "photos", "boxes", "named"),
    [
        *((folder, 4, 25, "") for folder in ("cvat1.1", "labelImg", "labelme", "yolo")),
        *(("coco1.0", 4, 23, ""), ("voc1.1", 4, 18, ""), ("yolo1.1", 4, 18, "")),
        *(
            ("via", 4, 0, "VIA"),
            ("CreateML", 4, 0, "CreateML"),
            ("label-studio", 0, 0, "Label Studio"),
        ),
    ],
)
def test_other_tools_real_files(real_photos, tmp_path, folder, photos, boxes, named, zipped):
    source = real_photos / "as-saved" / "other-tools" / folder
    report = orchard(
        "import",
        tmp_path / "p",
        shutil.make_archive(tmp_path / "z", "zip", source) if zipped else source,
        "--listed-healthy",
    )
    assert (report["photos"], report["boxes"]) == (photos, boxes)
    assert bool(report["problems"]) == bool(named)
    assert all(named in problem for problem in report["problems"])
    assert {status for status, _ in contents(tmp_path / "p").values()} <= {
        "unlabelled" if named else "done"
    }


def test_real_voc_files_from_the_web(real_photos, tmp_path):
    report = orchard("import", tmp_path / "p", real_photos / "as-saved" / "voc-from-the-web")
    assert (report["photos"], report["boxes"], report["healthy"]) == (23, 25, 1)
    (problem,) = report["problems"]
    assert "02.-Rust" in problem
    found = contents(tmp_path / "p")
    assert found["JPEGImages/Shoemaker_7068.JPG.jpg"][1][0][1:] == (450 - 395, 12, 450 - 105, 564)
    assert {status for status, _ in found.values()} == {"done"}
