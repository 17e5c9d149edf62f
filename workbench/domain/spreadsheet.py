"""CSV files in which `Viña` keeps its accent and `=1+1` stays text in a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from workbench.domain.files import writing_text

Row = Sequence[str | float]

# Text that already looks guarded is guarded again, or the guard could not be undone.
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r\n]")


def as_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_text(cell: str) -> str:
    """The inverse of `as_text`."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


@contextmanager
def writing_csv(target: Path, header: Sequence[str]) -> Iterator[Callable[[Row], object]]:
    """Gives a function that adds a row. `target` is replaced only once the block ends well.

    Strings are guarded, so pass numbers as numbers: a negative one would count as a formula.
    """
    with writing_text(target) as file:
        yield _write_header(file, header)


def write_csv(target: Path, header: Sequence[str], rows: Iterable[Row]) -> None:
    with writing_csv(target, header) as add:
        for row in rows:
            add(row)


def csv_text(header: Sequence[str], rows: Iterable[Row]) -> str:
    """What `write_csv` would write."""
    text = io.StringIO()
    add = _write_header(text, header)
    for row in rows:
        add(row)
    return text.getvalue()


def unedited_rows(path: Path) -> list[list[str]] | None:
    """A file's rows, if it is a full table that is laid out to the byte as we write one."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
        rows = list(csv.reader(io.StringIO(text, newline="")))
    except (OSError, ValueError, csv.Error):
        return None
    again = io.StringIO()
    csv.writer(again).writerows(rows)
    if again.getvalue() != text or len(set(map(len, rows))) != 1:
        return None
    return [[from_text(cell) for cell in row] for row in rows]


def _write_header(file: TextIO, header: Sequence[str]) -> Callable[[Row], object]:
    file.write("\ufeff")  # Without a byte order mark, Excel reads UTF-8 in the local code page.
    writer = csv.writer(file)
    writer.writerow(map(as_text, header))
    return lambda row: writer.writerow(as_text(c) if isinstance(c, str) else c for c in row)
