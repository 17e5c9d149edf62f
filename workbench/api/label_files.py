"""The files that a format plugin is handed. They parse once, however many formats look at them."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree


class Fault(str):
    """What is wrong with a file or a part of it. The report counts the faults of one `cause`."""

    cause: str

    def __new__(cls, text: str, *, cause: str = "") -> "Fault":
        fault = super().__new__(cls, text)
        fault.cause = cause or cause_of(text)
        return fault


def cause_of(fault: str) -> str:
    return fault.cause if isinstance(fault, Fault) else fault


class BadLabels(Exception):
    """A label file or a part of it cannot be read. The text goes after the file's name.

    A text that quotes a value needs a `cause`, so that the report can count its like.
    """

    def __init__(self, text: str, *, cause: str = "") -> None:
        super().__init__(text)
        self.fault = Fault(text, cause=cause)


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
            raise BadLabels(f"cannot be read ({error.strerror})") from error

    @cached_property
    def text(self) -> str:
        content = self.content
        try:
            return content.decode(json.detect_encoding(content))  # UTF-8, UTF-16 or UTF-32.
        except UnicodeDecodeError as error:
            raise BadLabels("is not UTF-8 text; save it again with the encoding UTF-8") from error

    @cached_property
    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError) as error:
            raise BadLabels(f"is damaged or cut short ({error})", cause="damaged") from error

    @cached_property
    def xml(self) -> Element:
        try:
            return ElementTree.fromstring(self.text.lstrip())
        except DefusedXmlException as error:
            raise BadLabels("uses XML entity expansion, which is refused") from error
        except (ParseError, ValueError) as error:
            raise BadLabels(f"is damaged or cut short ({error})", cause="damaged") from error
