"""A `.boxes` file beside each photo, with a line for each box: x1 y1 x2 y2 class."""

from collections.abc import Sequence

from workbench.api.format import Files, Format, Labels, Outgoing, Reading, Shape, number
from workbench.api.label_files import LabelFile
from workbench.domain.photo import Status


def read(file: LabelFile) -> Reading:
    labels = Labels(beside=True)
    for row, line in enumerate(file.text.strip().splitlines(), 1):
        with labels.part(f"line {row}"):
            *corners, name = line.split(maxsplit=4)
            x1, y1, x2, y2 = map(number, corners)
            labels.shapes.append(Shape(name.removesuffix("?"), (x1, y1, x2, y2), name[-1] == "?"))
    return Reading([labels])


def write(photos: Sequence[Outgoing], classes: Sequence[str]) -> Files:
    for photo in photos:
        yield str(photo.name), photo
        if photo.status == Status.DONE:
            lines = (
                " ".join([*map(str, shape.corners), shape.class_name])
                + ("?" if shape.ignore else "")
                for shape in photo.shapes(classes)
            )
            yield f"{photo.name.stem}.boxes", "\n".join(lines)


FORMAT = Format("Lines", (".boxes",), read, write, api_version=2)  # not translated
