"""The file that names the colours or values of masks: CVAT's `labelmap.txt` and its like."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from workbench.api.format import BACKGROUND, IGNORED
from workbench.api.label_files import BadLabels, Folder, LabelFile
from workbench.domain.i18n import tr

_FILE_NAME = re.compile(r"_?(label|class)(e?s|[-_ ]?(map|names?|list|dict|colou?rs?))?")
_BACKGROUND = {*BACKGROUND, "background", "bg", "void", "unlabeled", "unlabelled"}
_GAP = r"[\s,;:=\"]+"
_COLOUR = rf"(?:(?P<rgb>\d{{1,3}}(?:{_GAP}\d{{1,3}}){{2}})|#(?P<hex>[0-9a-fA-F]{{6}}))"
_LINES = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?P<name>.+?){_GAP}{_COLOUR}(\s*:.*)?",
        rf"{_COLOUR}{_GAP}(?P<name>.+)",
        rf"(?P<value>\d{{1,3}}){_GAP}(?P<name>.+)",
        r"(?P<name>.+?)\s*[\t,;:=][\s\"]*(?P<value>\d{1,3})",
    )
)


@dataclass(frozen=True, eq=False)
class Legend:
    """The background's name is empty."""

    file: PurePosixPath | None = None
    by_colour: dict[int, str] = field(default_factory=dict)
    by_value: dict[int, str] = field(default_factory=dict)
    lacks_background: bool = False
    """It is a plain list whose first name was given the value 1."""


def nearest(mask: PurePosixPath, files: list[PurePosixPath]) -> PurePosixPath | None:
    above = [name for name in files if name.parent in mask.parents]
    return max(above, key=lambda name: (len(name.parts), "map" in name.stem), default=None)


def files_in(folder: Folder) -> list[PurePosixPath]:
    listed = (file.name for file in folder.files(".txt", ".csv"))
    return [name for name in listed if _FILE_NAME.fullmatch(name.stem.lower())]


def read(file: LabelFile) -> Legend | None:
    """None for a table of something else."""
    stripped = (line.strip().strip(',;"').strip() for line in file.text.splitlines())
    lines = [line for line in stripped if line and not re.match(r"#(?![0-9a-fA-F]{6})", line)]
    lines = [line for line in lines if line != IGNORED]
    if any(re.search(r"(?i)\.(jpe?g|png)\b|[{}]", line) for line in lines):
        return None
    matches = [
        next(filter(None, (each.fullmatch(line) for each in _LINES)), None) for line in lines
    ]
    rows = [match.groupdict() for match in matches if match]
    if not rows:
        return _plain_list(file.name, lines) if file.name.suffix.lower() == ".txt" else None
    first = next(position for position, match in enumerate(matches) if match)
    if None in matches[first:]:  # What comes before is a title or a header.
        problem = tr(
            "The line “{line}” has no colour or value, as the others have; write it like them.",
            line=lines[matches.index(None, first)][:60],
        )
        raise BadLabels(problem, cause="bad-legend")
    names = [row["name"] for row in rows]
    if all(row.get("value") for row in rows):
        values = [int(row["value"]) for row in rows]
        if values == list(range(len(rows))):
            return _plain_list(file.name, names)
        return Legend(file.name, by_value=dict(zip(values, map(_class_name, names), strict=True)))
    by_colour: dict[int, str] = {}
    for row, name in zip(rows, map(_class_name, names), strict=True):
        colour = _colour(row)
        if by_colour.setdefault(colour, name) != name:
            problem = tr(
                "Two classes have the colour {colour}; give each its own.", colour=f"#{colour:06x}"
            )
            raise BadLabels(problem, cause="shared-colour")
    return Legend(file.name, by_colour, _plain_list(file.name, names).by_value)


def _colour(row: dict[str, str]) -> int:
    if row.get("hex"):
        return int(row["hex"], 16)
    channels = list(map(int, re.findall(r"\d+", row.get("rgb") or "")))
    if not channels or max(channels) > 255:
        problem = tr("“{name}” has no colour of three numbers up to 255.", name=row["name"][:60])
        raise BadLabels(problem, cause="bad-legend")
    return int.from_bytes(channels)


def _plain_list(file: PurePosixPath, names: list[str]) -> Legend:
    listed = list(map(_class_name, names))
    lacks_background = all(listed)
    by_value = dict(enumerate(listed, int(lacks_background)))
    return Legend(file, by_value=by_value, lacks_background=lacks_background)


def _class_name(written: str) -> str:
    return "" if written.strip().lower() in _BACKGROUND else written.strip()
