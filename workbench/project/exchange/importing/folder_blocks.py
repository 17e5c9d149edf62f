"""A new photo's block and date, from its folders. The rule is the survey's."""

import re
from collections.abc import Iterable
from datetime import datetime
from itertools import chain
from pathlib import Path, PurePosixPath

from workbench.agronomy.survey import UNKNOWN
from workbench.api.format import split_named
from workbench.inference.places import place_of
from workbench.project.labels import classes

_PARTS = re.compile(r"in[ _-]progress|left-out|unlabell?ed|none|trainval|default", re.I)
"""Beside the splits, what our export and CVAT's call the parts of a set."""
_LAYOUT = re.compile(
    r"(jpeg|png|raw|all)?[ _-]?(images?|imgs?|photos?|pictures?|frames?)[ _-]?\d*|jpe?gs?|pngs?"
    r"|labels?|labell?ed|annotations?|annotated|data|data[ _-]?sets?|obj|obj_\w+_data"
    r"|media|uploads?|voc(devkit|\d{4})?|coco|yolo|labelme|exports?|downloads|desktop|documents",
    re.I,
)
_CONDITIONS = ("healthy", "diseased", "infected", "sick", "background", "negative", "positive")


class FolderPlaces:
    """Leaves out the folders that sort a set by split, by kind of file or by class."""

    def __init__(self, given: str, class_names: Iterable[str]) -> None:
        self._given = given
        self._classes = set(
            map(_comparable, chain(class_names, _CONDITIONS, *classes.PRESETS.values()))
        )

    def place(self, name: PurePosixPath) -> tuple[str, datetime | None]:
        """The block, and the day as its midnight, which the search for bursts passes over."""
        folders = name.parent.parts
        below = PurePosixPath(*filter(self._may_be_place, folders), name.name)
        # What holds `train` and `val` is named after the set, and not after a place.
        named = self._may_be_place(self._given) and not any(map(_is_part, folders))
        block, day = place_of(str(below), Path(self._given if named else "", below), None)
        return (
            "" if block == UNKNOWN else block,
            None if day == UNKNOWN else datetime.fromisoformat(day),
        )

    def _may_be_place(self, folder: str) -> bool:
        return not (
            _is_part(folder) or _LAYOUT.fullmatch(folder) or _comparable(folder) in self._classes
        )


def _is_part(folder: str) -> bool:
    return bool(split_named(folder) or _PARTS.fullmatch(folder))


def _comparable(name: str) -> str:
    """`Black_Rot` and `black rots` are one name."""
    return re.sub(r"[\W_]+", "", classes.key(name)).removesuffix("s")
