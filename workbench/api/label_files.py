"""The files that a format plugin is handed. They parse once, however many formats look at them."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree


class BadLabels(Exception):
    """A label file or a part of it cannot be read. The text goes after the file's name."""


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

    @cached_property
    def content(self) -> bytes:
        try:
            return self.folder.contents[self.name]()
        except OSError as error:
            raise BadLabels(f"cannot be read ({error.strerror})") from error

    @cached_property
    def text(self) -> str:
        try:
            return self.content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise BadLabels("is not UTF-8 text; save it again as UTF-8") from error

    @cached_property
    def json(self) -> Any:
        try:
            return json.loads(self.content)
        except UnicodeDecodeError as error:
            raise BadLabels("is not UTF-8 text; save it again as UTF-8") from error
        except (ValueError, RecursionError) as error:
            raise BadLabels(f"is damaged or cut short ({error})") from error

    @cached_property
    def xml(self) -> Element:
        try:
            return ElementTree.fromstring(self.content.lstrip())
        except DefusedXmlException as error:
            raise BadLabels("uses XML entity expansion, which is refused") from error
        except (ParseError, ValueError, LookupError) as error:
            raise BadLabels(f"is damaged, cut short or not UTF-8 ({error})") from error
