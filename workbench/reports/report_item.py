"""One piece of evidence: a chart, its table, and a sentence on reading them."""

from dataclasses import dataclass

from workbench.reports.style import Draw
from workbench.reports.table import Table


@dataclass(frozen=True)
class ReportItem:
    title: str
    about: str
    table: Table
    draw: Draw | None = None
