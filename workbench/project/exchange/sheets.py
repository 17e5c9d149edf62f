"""Reads a CSV table as people and spreadsheets save one: under a title, with any delimiter."""

import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from workbench.api.label_files import BadLabels, Folder, LabelFile, fault_message, table_rows
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.spreadsheet import from_text

MAX_BYTES = 5_000_000
PHOTO = re.compile(r"(photo|foto|image|imagen|picture|file)s?[ _-]?(name|file|path|id)?")
_TITLE_ROWS = 30
_DELIMITERS = ",;\t|"
_BLANK = frozenset({"", "-", "–", "—", ".", "?", "*", "na", "n/a", "#n/a", "nan", "null", "nd"})
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", re.I | re.A)


@dataclass(frozen=True)
class Sheet:
    headings: list[str]
    rows: list[tuple[int, list[str]]]
    """Each with the number of its line. None is empty, and none is shorter than the headings."""
    delimiter: str

    def records(
        self, columns: Mapping[str, re.Pattern[str]], *, with_empty: bool = False
    ) -> list[tuple[int, dict[str, str]]]:
        """The cells below the headings that match. A column that is not there is empty."""
        positions = {name: find(pattern, self.headings) for name, pattern in columns.items()}
        records = (
            (line, {name: "" if at is None else cells[at] for name, at in positions.items()})
            for line, cells in self.rows
        )
        return [(line, cells) for line, cells in records if with_empty or any(cells.values())]


def read_sheet(path: Path, is_header: Callable[[list[str]], bool], without_header: str) -> Sheet:
    """Raises `BadLabels` for a file that cannot be read as a whole."""
    if path.stat().st_size > MAX_BYTES:
        raise BadLabels(
            tr("The file is over {size} MB; choose a smaller table.", size=MAX_BYTES // 10**6)
        )
    content, name = path.read_bytes(), PurePosixPath(path.name)
    if content.startswith(_WORKBOOK_STARTS):
        raise BadLabels(tr("The file is a workbook; save its sheet as “CSV UTF-8”."))
    text = LabelFile(Folder({name: lambda: content}), name).text
    lines = io.StringIO(text, newline="").readlines()
    for position, line in enumerate(lines[:_TITLE_ROWS]):
        for delimiter in _DELIMITERS:
            headings = []
            with suppress(BadLabels, StopIteration):
                headings = _tidy(next(table_rows([line], 0, delimiter))[1])
            if sum(map(bool, headings)) > 1 and is_header(headings):
                rows = _body(table_rows(lines, position + 1, delimiter), headings)
                return Sheet(headings, list(rows), delimiter)
    raise BadLabels(without_header)


def find(pattern: re.Pattern[str], headings: Sequence[str]) -> int | None:
    return next((n for n, each in enumerate(headings) if pattern.fullmatch(each.casefold())), None)


def is_blank(cell: str) -> bool:
    return cell.casefold() in _BLANK


def number(cell: str) -> float:
    """With a decimal point or a decimal comma."""
    text = cell.replace(",", ".").replace("−", "-")
    if not _NUMBER.fullmatch(text):
        raise BadLabels(tr("“{text}” is not a number.", text=cell))
    return float(text)


@contextmanager
def at_line(line: int) -> Iterator[None]:
    try:
        yield
    except BadLabels as error:
        error.fault.part = tr("line {number}", number=line)
        raise


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A fault in the block becomes a message that names the file."""
    try:
        yield
    except BadLabels as error:
        raise UserError(fault_message(path.name, error.fault)) from error


def _tidy(cells: Sequence[str]) -> list[str]:
    return [unicodedata.normalize("NFC", from_text(cell.strip())) for cell in cells]


def _body(
    rows: Iterator[tuple[int, list[str]]], headings: list[str]
) -> Iterator[tuple[int, list[str]]]:
    last = max(n for n, heading in enumerate(headings) if heading)
    for line, written in rows:
        cells = _tidy(written) + [""] * (len(headings) - len(written))
        if cells == headings or not any(cells):
            continue
        if any(cells[len(headings) :]) or any(map(str.isdigit, cells[last + 1 :])):
            raise BadLabels(
                tr(
                    "Line {number} has more cells than the headings; quote any cell that holds a "
                    "comma.",
                    number=line,
                )
            )
        yield line, cells
