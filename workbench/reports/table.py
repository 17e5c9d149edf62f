"""A table that the window, a CSV file and a report can all show."""

from collections.abc import Sequence
from dataclasses import dataclass

Cell = str | float
NOT_MEASURED, NO_EXAMPLES = "not measured", "no examples"


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    """Numbers are rounded as they are to be shown."""
    colours: Sequence[str] = ()
    photos: Sequence[Sequence[int]] = ()
    """For each row, the positions of the photos behind it."""
    words: int = 1
    """How many columns, from the first, hold names and not figures."""

    @property
    def texts(self) -> list[list[str]]:
        return [[str(cell) for cell in row] for row in self.rows]

    @property
    def records(self) -> list[dict[str, Cell]]:
        return [dict(zip(self.header, row, strict=True)) for row in self.rows]

    def __str__(self) -> str:
        lines = [list(self.header), *self.texts]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(
            "  ".join(
                cell.ljust(width) if n < self.words else cell.rjust(width)
                for n, (cell, width) in enumerate(zip(line, widths, strict=True))
            )
            for line in lines
        )


def percent(share: float | None, otherwise: str = NOT_MEASURED) -> Cell:
    return rounded(share, 0.01, otherwise)


def rounded(value: float | None, unit: float = 1, otherwise: str = NOT_MEASURED) -> Cell:
    return otherwise if value is None or value != value else round(float(value) / unit, 1) + 0.0
