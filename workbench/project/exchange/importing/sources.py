"""Presents the files, folders and zips that the user gave as one tree. Zips are never unpacked."""

import errno
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath

from workbench.api.format import split_named
from workbench.api.label_files import Folder
from workbench.domain.errors import UserError
from workbench.imaging.files import is_clutter, is_photo, walk, without_program_output

MAX_FILE_BYTES = 1_000_000_000
MAX_FILES = 1_000_000
MAX_ZIP_RATIO = 200
_HARMLESS_BYTES = 50_000_000

Contents = dict[PurePosixPath, Callable[[], bytes]]


@dataclass
class ImportSource:
    contents: Contents = field(default_factory=dict)
    nearby: set[PurePosixPath] = field(default_factory=set)
    """Files that lie beside what was given. They are used if they help, and never reported."""
    problems: list[str] = field(default_factory=list)
    given: str = ""
    """The name of the one folder or zip that was given, where the paths leave it out."""

    @property
    def folder(self) -> Folder:
        return Folder(self.contents)

    def add(self, name: str, read: Callable[[], bytes], *, nearby: bool = False) -> None:
        text = unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))
        path = PurePosixPath(text)
        if path in self.contents:
            if not nearby:
                self.problems.append(f"{path} is there twice under one name; the first was taken.")
            return
        if len(self.contents) == MAX_FILES:
            raise UserError(f"That is over {MAX_FILES:,} files; choose the folder of photos alone.")
        self.contents[path] = read
        if nearby:
            self.nearby.add(path)


@contextmanager
def open_sources(paths: Sequence[Path]) -> Iterator[ImportSource]:
    given = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))  # noqa: PTH100
    for path in given:
        if path.is_symlink() and not path.exists():
            raise UserError(
                f"{path} is a link that leads nowhere; choose the folder or file itself."
            )
        if not path.exists():
            raise UserError(f"{path} does not exist; check its spelling.")
    loose = [path for path in given if path.is_file() and path.suffix.lower() != ".zip"]
    wholes = [path for path in given if path.is_dir() or path.suffix.lower() == ".zip"]
    parents = list(dict.fromkeys(path.parent for path in loose))
    prefixes = _prefixes(wholes, parents)
    found = ImportSource()
    if unnamed := [source for source, prefix in prefixes.items() if not prefix]:
        found.given = _name_of(unnamed[0])
    with ExitStack() as archives:
        for whole in wholes:
            if whole.is_dir():
                _add_folder(found, whole, prefixes[whole])
            else:
                _add_zip(found, archives.enter_context(_opened_zip(whole)), prefixes[whole])
        for path in loose:
            found.add(prefixes[path.parent] + path.name, partial(_read_file, path))
        for source, prefix in prefixes.items():
            if source not in wholes:
                _add_nearby(found, source, prefix)
        yield found


def _is_side(folder: Path) -> bool:
    """`set/train` beside `set/valid` is a side of a split; a lone folder called `test` is not."""
    side = split_named(folder.name)
    return side is not None and any(
        split_named(other.name) not in (None, side) and os.path.isdir(other)  # noqa: PTH112
        for other in _entries(folder.parent)
    )


def _entries(folder: Path) -> list[Path]:
    """Of a folder that was not asked for, and so need not be open to the user."""
    with suppress(OSError):
        return sorted(folder.iterdir())
    return []


def _name_of(source: Path) -> str:
    return source.name if source.is_dir() else source.stem


def _prefixes(wholes: Sequence[Path], parents: Sequence[Path]) -> dict[Path, str]:
    """Several sources keep their own names, so that `east` and `west` stay apart.

    A side of a split stays below its set's folder, whose class list then reaches no other set.
    """
    sets = dict.fromkeys([*parents, *(whole.parent for whole in wholes if _is_side(whole))])
    inside = [whole for whole in wholes if whole.parent in sets and whole not in sets]
    tops = list(dict.fromkeys(each for each in (*wholes, *sets) if each not in inside))
    prefixes: dict[Path, str] = {}
    for top in tops:
        name = _name_of(top)
        if len(tops) == 1:
            prefixes[top] = ""
        elif f"{name}/" in prefixes.values():
            prefixes[top] = f"{top.parent.name} {len(prefixes)}/{name}/"
        else:
            prefixes[top] = f"{name}/"
    return prefixes | {whole: f"{prefixes[whole.parent]}{_name_of(whole)}/" for whole in inside}


def _add_folder(found: ImportSource, folder: Path, prefix: str) -> None:
    real = folder.resolve()
    for path in walk(real, found.problems):
        found.add(prefix + path.relative_to(real).as_posix(), partial(_read_file, path))


def _add_nearby(found: ImportSource, folder: Path, prefix: str) -> None:
    for path in _entries(folder):
        # Unlike Path's methods, os.path's take a file that is out of reach for none.
        if not is_photo(path) and not is_clutter(path.name) and os.path.isfile(path):  # noqa: PTH113
            found.add(prefix + path.name, partial(_read_file, path), nearby=True)


def _refuse_if_huge(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise OSError(errno.EFBIG, f"it is over {MAX_FILE_BYTES // 1_000_000:,} MB")


def _read_file(path: Path) -> bytes:
    if not path.is_file():
        raise OSError(errno.ENOENT, "it is missing, or is not a plain file")
    _refuse_if_huge(path.stat().st_size)
    return path.read_bytes()


def _opened_zip(path: Path) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise UserError(f"{path.name} is damaged or not a zip; download it again.") from error
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > max(_HARMLESS_BYTES, MAX_ZIP_RATIO * path.stat().st_size):
        archive.close()
        raise UserError(
            f"{path.name} is refused as a zip bomb, as it unpacks to over {MAX_ZIP_RATIO} times "
            "its size; if you trust it, unpack it and import the folder."
        )
    return archive


def _add_zip(found: ImportSource, archive: zipfile.ZipFile, prefix: str) -> None:
    entries = []
    for entry in archive.infolist():
        written = entry.filename
        if not entry.flag_bits & 0x800:  # macOS writes UTF-8 names, and does not say so.
            with suppress(UnicodeError):
                written = written.encode("cp437").decode()
        name = PureWindowsPath(written)  # Takes either kind of slash.
        if name.anchor or ".." in name.parts:
            found.problems.append(f"{entry.filename} points outside its zip, and was left out.")
        elif not entry.is_dir() and not any(map(is_clutter, name.parts)):
            entries.append((PurePosixPath(name.as_posix()), entry))
    wanted = without_program_output([path for path, _ in entries])
    for path, entry in entries:
        if path in wanted:
            found.add(prefix + str(path), partial(_read_entry, archive, entry))


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    _refuse_if_huge(entry.file_size)
    # Only these two methods can be held to the size that the entry declares.
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise OSError(errno.EIO, "its zip has a password or a rare compression; unpack it first")
    try:
        with archive.open(entry) as stream:
            return stream.read(entry.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise OSError(errno.EIO, "it is damaged inside its zip") from error
