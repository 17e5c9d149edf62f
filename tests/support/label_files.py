"""Label files in each format, about photos of 200×100."""

from support.factories import contents, orchard, photo, write

ROT = ("rot", 50, 25, 150, 75)
DONE, BARE, HEALTHY = ("done", [ROT]), ("unlabelled", []), ("done", [])


def import_files(folder, files, *options):
    """Imports the given files, where a number stands for a photo. Gives the project and report."""
    source = lay_out(folder / f"in{len(list(folder.iterdir()))}", files)
    report = orchard("import", folder / "p", source, *options)
    return contents(folder / "p"), "\n".join(report["problems"] + report["notes"])


def lay_out(folder, files):
    for name, content in files.items():
        if isinstance(content, int | tuple):
            photo(folder / name, *(content if isinstance(content, tuple) else [content]))
        else:
            write(folder / name, content)
    return folder


def voc(corners=(50, 25, 150, 75), size=(200, 100), name="a.jpg", more=""):
    box = "".join(
        f"<{k}>{v}</{k}>" for k, v in zip(["xmin", "ymin", "xmax", "ymax"], corners, strict=True)
    )
    return (
        f"<annotation><filename>{name}</filename><size><width>{size[0]}</width><height>{size[1]}"
        f"</height></size><object><name>rot</name>{more}<bndbox>{box}</bndbox></object></annotation>"
    )


def coco(*annotations, names=("a.jpg",), category=1):
    box = {"image_id": 0, "category_id": category, "bbox": [50, 25, 100, 50]}
    return {
        "images": [
            {"id": n, "file_name": name, "width": 200, "height": 100}
            for n, name in enumerate(names)
        ],
        "categories": [{"id": 7, "name": "other"}, {"id": category, "name": "rot"}],
        "annotations": [box | each for each in annotations or [{}]],
    }


def labelme(kind, points):
    return {
        "shapes": [{"label": "rot", "shape_type": kind, "points": points}],
        "imagePath": "..\\x\\a.jpg",
    }


def cvat(shape):
    return (
        f'<annotations><image name="a.jpg" width="200" height="100">{shape}</image></annotations>'
    )


def studio(**value):
    result = {"original_width": 200, "original_height": 100, "value": value}
    return [
        {"data": {"img": "/data/upload/3/0a1b2c3d-a.jpg"}, "annotations": [{"result": [result]}]}
    ]


HEADER = "photo,class,x1,y1,x2,y2,split\n"
