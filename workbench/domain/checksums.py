"""Checksums that show damage inside weights, checkpoints and model files. Nothing loads torch."""

import hashlib
import json
import shutil
import struct
from pathlib import Path
from typing import Any

from workbench.domain.errors import UserError
from workbench.domain.i18n import tr

BLANK = "0" * 64
"""Holds the place of a SHA-256 that is to be stored in the file that it covers."""
_KEY = "sha256"
_HEADER_LENGTH = struct.Struct("<Q")
_DIRECTORY_ATTRIBUTE = 0x10


def checksum(content: bytes, *, stored_at: int) -> bytes:
    """The SHA-256, in hex, of all of `content` but the 64 bytes that hold it."""
    view = memoryview(content)
    digest = hashlib.sha256(view[:stored_at])
    digest.update(view[stored_at + len(BLANK) :])
    return digest.hexdigest().encode()


def with_checksum(content: bytes, *, stored_at: int) -> bytes:
    view, own = memoryview(content), checksum(content, stored_at=stored_at)
    return b"".join([view[:stored_at], own, view[stored_at + len(BLANK) :]])


def matches(content: bytes, *, stored_at: int) -> bool:
    return content.startswith(checksum(content, stored_at=stored_at), stored_at)


def weights_with_checksum(content: bytes) -> bytes:
    """A safetensors file, with a checksum added to its metadata."""
    header, start = _header(content)
    header["__metadata__"] = {**header.get("__metadata__", {}), _KEY: BLANK}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)  # The tensors stay aligned.
    blank = b"".join([_HEADER_LENGTH.pack(len(text)), text, memoryview(content)[start:]])
    return with_checksum(blank, stored_at=blank.index(BLANK.encode()))


def check_weights(path: Path) -> None:
    """Raise `UserError` unless `path` holds a run's weights, whole and undamaged."""
    read_weights(path)


def read_weights(path: Path) -> bytes:
    """The content of a run's safetensors file, once it is checked."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UserError(
            tr(
                "The weights in {path} are missing or cannot be read; "
                "restore the file or train again.",
                path=path,
            )
        ) from error
    if not _weights_are_intact(content):
        raise UserError(
            tr(
                "The weights in {path} are damaged or cut short; restore the file or train again.",
                path=path,
            )
        )
    return content


def weights_metadata(content: bytes) -> dict[str, str]:
    header, _ = _header(content)
    return dict(header.get("__metadata__", {}))


def check_checkpoint(path: Path) -> None:
    """Torch writes a zip with a CRC-32 for each entry, but does not check them as it loads."""
    from zipfile import ZipFile  # Late, as `orchard detect` has no use for it.

    damaged = UserError(
        tr(
            "The checkpoint {path} is damaged or cut short, so the run cannot go on; "
            "restore the file or train again.",
            path=path,
        )
    )
    with path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                # Torch would leave a tensor uninitialised if its entry were marked as a directory.
                marked = any(e.external_attr & _DIRECTORY_ATTRIBUTE for e in archive.infolist())
                intact = not marked and archive.testzip() is None
        except Exception as error:  # Each damaged field of a zip has an error of its own.
            raise damaged from error
    if not intact:
        raise damaged


def copy_with_checksum(source: Path, target: Path) -> Path:
    """Copy a file of any kind, and write the original's SHA-256 beside the copy."""
    _checksum_file(target).write_bytes(_sha256(source))
    return shutil.copyfile(source, target)


def check_copy(path: Path) -> None:
    """Check a file against the SHA-256 that `copy_with_checksum` wrote, if it is such a copy."""
    stored = _checksum_file(path)
    if stored.exists() and stored.read_bytes() != _sha256(path):
        raise UserError(tr("{path} is damaged or cut short; copy its folder again.", path=path))


def _weights_are_intact(content: bytes) -> bool:
    try:
        header, start = _header(content)
        metadata = header.pop("__metadata__", {})
        if _KEY in metadata:
            return matches(content, stored_at=content.index(metadata[_KEY].encode(), 0, start))
        # Weights from before checksums have no other key, so another is the checksum's, damaged.
        end = max(tensor["data_offsets"][1] for tensor in header.values())
        return bool(metadata.keys() <= {"fitness"} and start + end == len(content))
    except (struct.error, ValueError, LookupError, TypeError, AttributeError):
        return False


def _header(content: bytes) -> tuple[dict[str, Any], int]:
    """A safetensors file's table of contents, and where its tensors start."""
    (length,) = _HEADER_LENGTH.unpack_from(content)
    start = _HEADER_LENGTH.size + length
    return json.loads(content[_HEADER_LENGTH.size : start].decode()), start


def _checksum_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.{_KEY}")


def _sha256(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()
