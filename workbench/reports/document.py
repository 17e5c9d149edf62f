"""A report as a list of parts, from which both its HTML and its PDF are made."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Literal

from PIL import Image

from workbench.agronomy.season_notes import Signature
from workbench.domain.i18n import tr
from workbench.reports.style import Draw, render
from workbench.reports.table import Table

HTML, PDF = "report.html", "report.pdf"


@dataclass(frozen=True)
class Text:
    text: str
    style: Literal["plain", "heading", "muted", "warning", "verdict"] = "plain"


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    draw: Draw
    height: float
    """In inches, at `WIDTH`."""

    WIDTH = 8.0

    @cached_property
    def png(self) -> bytes:
        return render(self.draw, "png", (self.WIDTH, self.height), dpi=200)


@dataclass(frozen=True, eq=False)
class Pictures:
    captioned: Sequence[tuple[Image.Image, str]]


Part = Text | Chart | Table | Pictures


@dataclass(frozen=True)
class Document:
    title: str
    first_page: Sequence[Part]
    """It stands alone, and is set smaller if it would not fit."""
    rest: Sequence[Part]


def signed(signature: Signature) -> list[Part]:
    """The end of a first page."""
    line = "_" * 28
    name = tr("Name: {name}      Signature: {line}", name=signature.author or line, line=line)
    remarks = [Text(tr("Remarks"), "heading"), Text(signature.remarks)] if signature.remarks else []
    return [*remarks, Text(f"\n{name}")]


def write_document(document: Document, folder: Path) -> None:
    from workbench.reports.pages import data_url, image_url, write_page
    from workbench.reports.pdf import write_pdf

    values = {
        "document": document,
        "image_url": image_url,
        "data_url": data_url,
        "today": date.today(),
    }
    write_page(folder / HTML, "document.html", **values)
    write_pdf(document, folder / PDF)
