"""A table that the window, a CSV file and a report can all show."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace

from workbench.domain.i18n import english, tr
from workbench.reports.columns import Column

Cell = str | float
NOT_MEASURED, NO_EXAMPLES = tr("not measured"), tr("no examples")


@dataclass(frozen=True)
class Table:
    """People read `titles` and `texts`. Files get `header`, `rows` and `records`, in English."""

    columns: Sequence[Column]
    cells: Sequence[Sequence[Cell]]
    """Row by row. Numbers are rounded as they are to be shown."""
    _: KW_ONLY
    colours: Sequence[str] = ()
    photos: Sequence[Sequence[int]] = ()
    """For each row, the positions of the photos behind it."""
    text_columns: int = 1
    """How many columns, from the first, hold names and not numbers."""

    @property
    def titles(self) -> list[str]:
        return [column.title for column in self.columns]

    @property
    def texts(self) -> list[list[str]]:
        return [[str(cell) for cell in row] for row in self.cells]

    @property
    def header(self) -> list[str]:
        return [english(title) for title in self.titles]

    @property
    def rows(self) -> list[list[Cell]]:
        return [[english(cell) for cell in row] for row in self.cells]

    @property
    def records(self) -> list[dict[str, Cell]]:
        return [dict(zip(self.header, row, strict=True)) for row in self.rows]

    def first(self, rows: int) -> "Table":
        return replace(self, cells=self.cells[:rows])

    def __str__(self) -> str:
        lines = [self.titles, *self.texts]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(
            "  ".join(
                cell.ljust(width) if n < self.text_columns else cell.rjust(width)
                for n, (cell, width) in enumerate(zip(line, widths, strict=True))
            )
            for line in lines
        )


def percent(share: float | None, otherwise: str = NOT_MEASURED) -> Cell:
    return in_units(share, 0.01, otherwise)


def in_units(value: float | None, unit: float = 1, otherwise: str = NOT_MEASURED) -> Cell:
    """To one decimal."""
    if value is None or math.isnan(value):
        return otherwise
    return round(float(value) / unit, 1) + 0.0  # Adding zero turns -0.0 into 0.0.
