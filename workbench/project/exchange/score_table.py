"""Reads a table of visual scores into cells that each know their photo, rater and lesion class."""

import io
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from workbench.api.label_files import BadLabels, Folder, LabelFile, table_rows
from workbench.domain.i18n import tr
from workbench.domain.spreadsheet import from_text
from workbench.project.labels.classes import key

MAX_BYTES = 5_000_000
_TITLE_ROWS = 30
_DELIMITERS = ",;\t|"
_PHOTO = re.compile(r"(photo|foto|image|imagen|picture|file)s?[ _-]?(name|file|path|id)?")
_LESION = re.compile(r"(class|disease|lesion)([ _-]?(name|class))?")
_RATER = re.compile(r"rater|assessor|evaluator|observer|scorer")
_SCORE = re.compile(r"(?<![^\W_])(severity|severidad|score|percent|percentage)(?![^\W\d_])|%", re.I)
_NO_SCORE = frozenset({"", "-", "–", "—", ".", "?", "na", "n/a", "#n/a", "nan", "null", "nd"})
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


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
    if path.stat().st_size > MAX_BYTES:
        raise BadLabels(
            tr("The file is over {size} MB; choose a table of scores.", size=MAX_BYTES // 10**6)
        )
    content, name = path.read_bytes(), PurePosixPath(path.name)
    if content.startswith(_WORKBOOK_STARTS):
        raise BadLabels(tr("The file is a workbook; save its sheet as “CSV UTF-8”."))
    text = LabelFile(Folder({name: lambda: content}), name).text
    lines = io.StringIO(text, newline="").readlines()
    start, delimiter, headings = _header(lines)
    return list(_cells(table_rows(lines, start, delimiter), headings, lesions))


def _tidy(cells: Sequence[str]) -> list[str]:
    return [unicodedata.normalize("NFC", from_text(cell.strip())) for cell in cells]


def _header(lines: Sequence[str]) -> tuple[int, str, list[str]]:
    """Where the rows start, their delimiter, and the headings."""
    for position, line in enumerate(lines[:_TITLE_ROWS]):
        for delimiter in _DELIMITERS:
            with suppress(BadLabels):
                for _, cells in table_rows([line], 0, delimiter):
                    headings = _tidy(cells)
                    if sum(map(bool, headings)) > 1 and _find(_PHOTO, headings) is not None:
                        return position + 1, delimiter, headings
    raise BadLabels(
        tr(
            "The table lacks its headings; write “photo” above the photos' names, and “severity” "
            "above the scores."
        )
    )


def _find(pattern: re.Pattern[str], headings: Sequence[str]) -> int | None:
    return next((n for n, each in enumerate(headings) if pattern.fullmatch(each.casefold())), None)


def _score_columns(headings: Sequence[str], lesions: Collection[str]) -> list[_ScoreColumn]:
    """Those headed by a lesion class or as scores. Any other, such as a plot's number, is none."""
    known = set(map(key, lesions))
    named = (_find(_PHOTO, headings), _find(_RATER, headings))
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


def _cells(
    rows: Iterator[tuple[int, list[str]]], headings: list[str], lesions: Collection[str]
) -> Iterator[ScoreCell]:
    columns = _score_columns(headings, lesions)
    scored = {column.position for column in columns}
    labels = ["" if n in scored else heading for n, heading in enumerate(headings)]
    positions = [_find(each, labels) for each in (_PHOTO, _LESION, _RATER)]
    last = max(n for n, heading in enumerate(headings) if heading)
    for line, written in rows:
        cells = _tidy(written) + [""] * (len(headings) - len(written))
        if cells == headings:
            continue
        if any(cells[len(headings) :]) or any(map(str.isdigit, cells[last + 1 :])):
            raise BadLabels(
                tr(
                    "Line {number} has more cells than the headings; quote any cell that holds a "
                    "comma.",
                    number=line,
                )
            )
        photo, lesion, rater = ("" if at is None else cells[at] for at in positions)
        for column in columns:
            text, heading = cells[column.position], headings[column.position]
            if text.casefold() not in _NO_SCORE:
                yield ScoreCell(
                    line=line,
                    photo=photo,
                    lesion=column.lesion or lesion,
                    rater=" ".join(f"{rater} {column.rater}".split()),
                    text=text,
                    says_percent="%" in text + heading or "percent" in heading.casefold(),
                )
