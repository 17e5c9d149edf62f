"""CSV files in which a name such as `=1+1` stays text when a spreadsheet opens them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from workbench.domain.files import replacing

# Text that already looks guarded is guarded again, or the guard could not be undone.
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r\n]")


def as_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_text(cell: str) -> str:
    """The inverse of `as_text`."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def write_csv(target: Path, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    """Write UTF-8, row by row, and replace `target` only once all of `rows` are written.

    Strings are guarded, so pass numbers as numbers: a negative one would count as a formula.
    """
    with (
        replacing(target) as scratch,
        # A file's name on Linux may hold bytes that are no text.
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        _write(file, header, rows)


def csv_text(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    """What `write_csv` would write."""
    text = io.StringIO()
    _write(text, header, rows)
    return text.getvalue()


def _write(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    writer = csv.writer(file)
    writer.writerow(map(as_text, header))
    for row in rows:
        writer.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in row)
