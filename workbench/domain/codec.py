"""The one way in which records are stored and sent, on msgspec.

A record is a dataclass, and its annotations are its schema. An unknown field is ignored, and a
missing one takes its default, so a field with a default can be added at any time. Any other change
to a stored record raises `VERSION`, and `unpack` must go on reading the older forms.
"""

import json
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from workbench.domain.boxes import Boxes

Record = TypeVar("Record")

VERSION = 2
_HEADER = bytes([VERSION]) + b"OWB\xff\xff\xff\x7f"
"""As a float it is no number, so no box of version 1 begins with it."""


class DecodeError(ValueError):
    """The data is damaged, or is not of this record."""


def to_plain(record: object, *, folder: Path | None = None) -> Any:
    """Dictionaries, lists and scalars, as for a JSON column. Paths become relative to `folder`."""
    return msgspec.to_builtins(record, enc_hook=partial(_encode_extra, folder))


def from_plain(plain: object, kind: type[Record], *, folder: Path | None = None) -> Record:
    try:
        return msgspec.convert(plain, kind, dec_hook=partial(_decode_extra, folder))
    except msgspec.ValidationError as error:
        raise DecodeError(str(error)) from error


def to_line(record: object, *, folder: Path | None = None) -> str:
    """One line of JSON that names its kind of record, for a worker's pipes and job file."""
    fields = to_plain(record, folder=folder)
    return json.dumps({"version": VERSION, "kind": type(record).__name__, "fields": fields})


def from_line(line: str | bytes, kinds: Any, *, folder: Path | None = None) -> Any:
    """`kinds` is the union of the records that the line may hold."""
    try:
        match json.loads(line):
            case {"version": version, "kind": name, "fields": fields} if version == VERSION:
                for kind in kinds.__args__:
                    if kind.__name__ == name:
                        return from_plain(fields, kind, folder=folder)
    except ValueError as error:
        raise DecodeError(str(error)) from error
    raise DecodeError("The line holds no record that this version knows.")


def pack(record: object) -> bytes:
    """For a binary column: the version, then MessagePack. Equal records give equal bytes."""
    return _HEADER + msgspec.msgpack.encode(record, enc_hook=partial(_encode_extra, None))


def unpack(stored: bytes, kind: type[Record]) -> Record:
    if stored.startswith(_HEADER):
        content = stored[len(_HEADER) :]
        return msgspec.msgpack.decode(content, type=kind, dec_hook=partial(_decode_extra, None))
    boxes: Any = _boxes_of_version_1(stored)
    return boxes  # type: ignore[no-any-return]


def _boxes_of_version_1(stored: bytes) -> Boxes:
    """Version 1 has no header, only rows of x1, y1, x2, y2, class, score and ignore."""
    rows = np.frombuffer(stored, "<f8").reshape(-1, 7)
    return Boxes.of(rows[:, :4], rows[:, 4], scores=rows[:, 5], ignore=rows[:, 6])


def _encode_extra(folder: Path | None, value: object) -> object:
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str):  # msgspec refuses subclasses, such as a translated text.
        return "".join(value)
    if isinstance(value, Path):
        if folder is not None:
            value = value.resolve()
            with suppress(ValueError):  # On Windows, no relative path leads to another drive.
                value = Path(os.path.relpath(value, folder.resolve()))
        return value.as_posix()
    raise TypeError(f"A record cannot hold a {type(value).__name__}.")


def _decode_extra(folder: Path | None, kind: type, value: Any) -> object:
    if kind is Path:
        return Path(value if folder is None else os.path.normpath(folder.resolve() / value))
    dtype, shape, content = value
    return np.frombuffer(msgspec.convert(content, bytearray), dtype).reshape(shape)
