"""Reads a table of visual scores into cells that each know their photo, rater and lesion class."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.api.label_files import BadLabels
from workbench.domain.i18n import tr
from workbench.project.exchange.sheets import PHOTO, Sheet, find, is_blank, read_sheet
from workbench.project.labels.classes import key

_LESION = re.compile(r"(class|disease|lesion)([ _-]?(name|class))?")
_RATER = re.compile(r"rater|assessor|evaluator|observer|scorer")
_SCORE = re.compile(r"(?<![^\W_])(severity|severidad|score|percent|percentage)(?![^\W\d_])|%", re.I)


@dataclass(frozen=True)
class ScoreCell:
    line: int
    photo: str
    lesion: str
    """A class's name, or empty for all lesions together."""
    rater: str
    text: str
    says_percent: bool
    """The cell or its heading does."""


@dataclass(frozen=True)
class _ScoreColumn:
    position: int
    lesion: str = ""
    rater: str = ""


def read_cells(path: Path, lesions: Collection[str]) -> list[ScoreCell]:
    """Those that are not empty. Raises `BadLabels` for a file that cannot be read as a whole."""
    without_header = tr(
        "The table lacks its headings; write “photo” above the photos' names, and “severity” "
        "above the scores."
    )
    sheet = read_sheet(path, lambda headings: find(PHOTO, headings) is not None, without_header)
    return list(_cells(sheet, lesions))


def _score_columns(headings: Sequence[str], lesions: Collection[str]) -> list[_ScoreColumn]:
    """Those headed by a lesion class or as scores. Any other, such as a plot's number, is none."""
    known = set(map(key, lesions))
    named = (find(PHOTO, headings), find(_RATER, headings))
    others = [n for n, heading in enumerate(headings) if heading and n not in named]
    columns = []
    for position in others:
        heading = headings[position]
        rest = re.sub(r"\(\s*\)|\[\s*\]", "", _SCORE.sub("", heading)).strip(" _-:,")
        if lesion := next((each for each in (heading, rest) if key(each) in known), ""):
            columns.append(_ScoreColumn(position, lesion=lesion))
        elif _SCORE.search(heading):
            columns.append(_ScoreColumn(position, rater=rest))
    if not columns and len(others) != 1:
        raise BadLabels(
            tr(
                "It is not clear which columns hold scores; write “severity” above each, followed "
                "by the rater's name if there are several."
            )
        )
    if len(columns) == 1:  # The rest of “Visual score” is no rater.
        return [_ScoreColumn(columns[0].position, columns[0].lesion)]
    return columns or [_ScoreColumn(others[0])]


def _cells(sheet: Sheet, lesions: Collection[str]) -> Iterator[ScoreCell]:
    headings = sheet.headings
    columns = _score_columns(headings, lesions)
    scored = {column.position for column in columns}
    labels = ["" if n in scored else heading for n, heading in enumerate(headings)]
    positions = [find(each, labels) for each in (PHOTO, _LESION, _RATER)]
    for line, cells in sheet.rows:
        photo, lesion, rater = ("" if at is None else cells[at] for at in positions)
        for column in columns:
            text, heading = cells[column.position], headings[column.position]
            if not is_blank(text):
                yield ScoreCell(
                    line=line,
                    photo=photo,
                    lesion=column.lesion or lesion,
                    rater=" ".join(f"{rater} {column.rater}".split()),
                    text=text,
                    says_percent="%" in text + heading or "percent" in heading.casefold(),
                )
