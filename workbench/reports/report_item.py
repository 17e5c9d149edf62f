"""One section of a report or of a page: a chart, its table, and a sentence on reading them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from workbench.reports.table import Table

if TYPE_CHECKING:  # It loads matplotlib, which the window does late.
    from workbench.reports.style import Draw


@dataclass(frozen=True, kw_only=True)
class ReportItem:
    id: str
    title: str
    """Its English names the item's files."""
    about: str = ""
    table: Table
    draw: "Draw | None" = None


@dataclass(frozen=True)
class LazyItem:
    """An item on offer, which is worked out only if it is wanted."""

    id: str
    title: str
    make: Callable[[], ReportItem]

    @classmethod
    def of(cls, item: ReportItem) -> "LazyItem":
        return cls(item.id, item.title, lambda: item)
