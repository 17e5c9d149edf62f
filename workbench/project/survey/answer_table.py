"""Reads a spot check's answers from a table of true boxes."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from workbench.api.label_files import BadLabels
from workbench.domain.boxes import Boxes
from workbench.domain.i18n import tr
from workbench.project.exchange import sheets
from workbench.project.exchange.sheet_columns import number_reader
from workbench.project.labels.classes import key

_CORNERS = ("x1", "y1", "x2", "y2")
_HEADINGS = {
    "photo": sheets.PHOTO,
    "class": re.compile(r"(class|label|disease)([ _-]?name)?"),
    **{
        name: re.compile(rf"{name}|{name[0]}_?{('min', 'max')[name[1] == '2']}")
        for name in _CORNERS
    },
}
_CANNOT_TELL = "?"


def read_answers(
    path: Path, photos: Sequence[str], classes: Sequence[str]
) -> dict[int, Boxes | None]:
    """By position in `photos`; None for one that could not be judged. Any fault refuses it all."""
    with sheets.naming(path):
        sheet = sheets.read_sheet(
            path,
            lambda headings: all(
                sheets.find(each, headings) is not None for each in _HEADINGS.values()
            ),
            tr("The table lacks its headings; they are photo, class, x1, y1, x2 and y2."),
        )
        rows = sheet.records(_HEADINGS)
        if not rows:
            raise BadLabels(tr("The table has no answers."))
        photo_of, class_of = _PhotoNames(photos), {key(name): n for n, name in enumerate(classes)}
        number = number_reader([c[each] for _, c in rows for each in _CORNERS], sheet.delimiter)
        by_photo, skipped = defaultdict[int, list[tuple[float, ...]]](list), set[int]()
        for line, cells in rows:
            with sheets.at_line(line):
                photo = photo_of.position(cells["photo"])
                boxes = by_photo[photo]
                if cells["class"] == _CANNOT_TELL:
                    skipped.add(photo)
                elif box := _box(cells, class_of, number):
                    boxes.append(box)
        corners = np.array([box[:4] for boxes in by_photo.values() for box in boxes])
        if corners.size and corners.max() <= 1 and (corners % 1).any():
            raise BadLabels(tr("The corners are shares of the photo; give them in pixels."))
    return {
        photo: None if photo in skipped else _as_boxes(list(dict.fromkeys(boxes)))
        for photo, boxes in by_photo.items()
    }


def _box(
    cells: dict[str, str], class_of: dict[str, int], number: Callable[[str], float]
) -> tuple[float, ...] | None:
    """Its corners and its class; None for the row of a photo that has none."""
    if not cells["class"]:
        if any(number(cells[each]) for each in _CORNERS if not sheets.is_blank(cells[each])):
            raise BadLabels(tr("The box has no class."))
        return None
    if key(cells["class"]) not in class_of:
        raise BadLabels(
            tr(
                "The survey's model has no class “{name}”. Leave the class empty for a photo "
                "without boxes.",
                name=cells["class"],
            )
        )
    x1, y1, x2, y2 = (number(cells[each]) for each in _CORNERS)
    if x1 == x2 or y1 == y2:
        raise BadLabels(tr("The box has no area."))
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2), class_of[key(cells["class"])]


def _as_boxes(rows: Sequence[tuple[float, ...]]) -> Boxes:
    return Boxes.of([row[:4] for row in rows], [row[4] for row in rows])


class _PhotoNames:
    """A name may have other letter case, backslashes, or more or fewer folders."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = {name: position for position, name in enumerate(names)}
        self._by_file = defaultdict[str, list[tuple[str, int]]](list)
        for position, name in enumerate(map(self._plain, names)):
            self._by_file[name.rpartition("/")[2]].append((name, position))

    def position(self, name: str) -> int:
        if name in self._exact:
            return self._exact[name]
        plain = self._plain(name)
        alike = self._by_file[plain.rpartition("/")[2]]
        found = [n for own, n in alike if own == plain] or [
            n for own, n in alike if own.endswith(plain) or plain.endswith(own)
        ]
        if len(found) > 1:
            raise BadLabels(tr("Several photos are called {name}; give its folder too.", name=name))
        if not found:
            raise BadLabels(tr("The survey has no photo “{name}”.", name=name))
        return found[0]

    @staticmethod
    def _plain(name: str) -> str:
        return "/" + key(name).replace("\\", "/").removeprefix("./").lstrip("/")
