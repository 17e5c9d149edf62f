"""The files that a format plugin is handed. They parse once, however many formats look at them."""

import csv
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, Self
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from workbench.domain.i18n import tr


class Fault(str):
    """A whole sentence on what is wrong with a file or a part of it."""

    cause: str
    """An id, which is never shown. The report has one message for all faults of one cause."""
    part: str
    """Where in the file it is, such as “line 3”."""

    def __new__(cls, text: str, *, cause: str = "", part: str = "") -> Self:
        fault = super().__new__(cls, text)
        fault.cause, fault.part = cause or cause_of(text), part
        return fault


def cause_of(fault: str) -> str:
    """A plain sentence, having no id, is a cause of its own."""
    return fault.cause if isinstance(fault, Fault) else fault


def fault_message(place: object, fault: str) -> str:
    """The fault after the name of its file, and after the part of that file if it has one."""
    if isinstance(fault, Fault) and fault.part:
        return tr("{place}, {part}: {problem}", place=place, part=fault.part, problem=fault)
    return tr("{place}: {problem}", place=place, problem=fault)


class BadLabels(Exception):
    """A label file or a part of it cannot be read. `text` and `cause` are those of a `Fault`."""

    def __init__(self, text: str, *, cause: str = "") -> None:
        super().__init__(text)
        self.fault = Fault(text, cause=cause)


def _damage(error: Exception) -> BadLabels:
    problem = tr("The file is damaged or cut short ({error}).", error=error)
    return BadLabels(problem, cause="damaged")


def table_rows(lines: Sequence[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows from the line at `start` on, each with the number of its last line."""
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in rows:
            yield start + rows.line_num, cells
    except csv.Error as error:
        problem = tr(
            "The file has a stray quotation mark near line {number}.", number=start + rows.line_num
        )
        raise BadLabels(problem, cause="stray-quotation-mark") from error


@dataclass(frozen=True, eq=False)
class Folder:
    """What the user asked to import, as one tree. A format reads these files and no others."""

    contents: Mapping[PurePosixPath, Callable[[], bytes]]

    def files(self, *suffixes: str) -> Iterator["LabelFile"]:
        return (LabelFile(self, name) for name in self.contents if name.suffix.lower() in suffixes)


@dataclass(frozen=True, eq=False)
class LabelFile:
    folder: Folder
    name: PurePosixPath

    @property
    def content(self) -> bytes:
        try:
            return self.folder.contents[self.name]()
        except OSError as error:
            problem = tr("The file cannot be read ({reason}).", reason=error.strerror)
            raise BadLabels(problem, cause=f"unreadable-{error.errno}") from error

    @cached_property
    def text(self) -> str:
        content = self.content
        try:
            return content.decode(json.detect_encoding(content))  # UTF-8, UTF-16 or UTF-32.
        except UnicodeDecodeError as error:
            problem = tr("The file is not UTF-8 text; save it again with the encoding UTF-8.")
            raise BadLabels(problem, cause="encoding") from error

    @cached_property
    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError) as error:
            raise _damage(error) from error

    @cached_property
    def xml(self) -> Element:
        try:
            return ElementTree.fromstring(self.text.lstrip())
        except DefusedXmlException as error:
            problem = tr("The file uses XML entity expansion, which is refused.")
            raise BadLabels(problem, cause="xml-entities") from error
        except (ParseError, ValueError) as error:
            raise _damage(error) from error
