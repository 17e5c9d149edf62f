"""CSV files in which `Viña` keeps its accent and `=1+1` stays text in a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from workbench.domain.files import text_file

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
def csv_rows(target: Path, header: Sequence[str]) -> Iterator[Callable[[Row], object]]:
    """Gives a function that adds a row. `target` is replaced only once the block ends well.

    Strings are guarded, so pass numbers as numbers: a negative one would count as a formula.
    """
    with text_file(target) as file:
        yield _begun(file, header)


def write_csv(target: Path, header: Sequence[str], rows: Iterable[Row]) -> None:
    with csv_rows(target, header) as add:
        for row in rows:
            add(row)


def csv_text(header: Sequence[str], rows: Iterable[Row]) -> str:
    """What `write_csv` would write."""
    text = io.StringIO()
    add = _begun(text, header)
    for row in rows:
        add(row)
    return text.getvalue()


def _begun(file: TextIO, header: Sequence[str]) -> Callable[[Row], object]:
    file.write("\ufeff")  # Without a byte order mark, Excel reads UTF-8 in the local code page.
    writer = csv.writer(file)
    writer.writerow(map(as_text, header))
    return lambda row: writer.writerow(as_text(c) if isinstance(c, str) else c for c in row)
