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
from workbench.domain.i18n import tr
from workbench.imaging.files import is_clutter, is_photo, walk, without_program_output

MAX_FILE_BYTES = 1_000_000_000
MAX_FILES = 1_000_000
MAX_ZIP_RATIO = 200
_MIN_ZIP_BOMB_BYTES = 50_000_000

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
                self.problems.append(
                    tr("{path} is there twice under one name; the first was taken.", path=path)
                )
            return
        if len(self.contents) == MAX_FILES:
            raise UserError(
                tr(
                    "That is over {limit:,} files; choose the folder of photos alone.",
                    limit=MAX_FILES,
                )
            )
        self.contents[path] = read
        if nearby:
            self.nearby.add(path)


@contextmanager
def open_sources(paths: Sequence[Path]) -> Iterator[ImportSource]:
    given = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))  # noqa: PTH100
    for path in given:
        if path.is_symlink() and not path.exists():
            raise UserError(
                tr(
                    "{path} is a link that leads nowhere; choose the folder or file itself.",
                    path=path,
                )
            )
        if not path.exists():
            raise UserError(tr("{path} does not exist; check its spelling.", path=path))
    loose = [path for path in given if path.is_file() and path.suffix.lower() != ".zip"]
    containers = [path for path in given if path.is_dir() or path.suffix.lower() == ".zip"]
    parents = list(dict.fromkeys(path.parent for path in loose))
    prefixes = _prefixes(containers, parents)
    tree = ImportSource()
    if unnamed := [source for source, prefix in prefixes.items() if not prefix]:
        tree.given = _name_of(unnamed[0])
    with ExitStack() as archives:
        for container in containers:
            if container.is_dir():
                _add_folder(tree, container, prefixes[container])
            else:
                _add_zip(tree, archives.enter_context(_open_zip(container)), prefixes[container])
        for path in loose:
            tree.add(prefixes[path.parent] + path.name, partial(_read_file, path))
        for source, prefix in prefixes.items():
            if source not in containers:
                _add_nearby(tree, source, prefix, tuple(path.stem for path in loose))
        yield tree


def _is_split_folder(folder: Path) -> bool:
    """`set/train` beside `set/valid` is one split of a set; a lone folder called `test` is not."""
    split = split_named(folder.name)
    return split is not None and any(
        split_named(other.name) not in (None, split) and os.path.isdir(other)  # noqa: PTH112
        for other in _entries(folder.parent)
    )


def _entries(folder: Path) -> list[Path]:
    """Of a folder that was not asked for, and so need not be open to the user."""
    with suppress(OSError):
        return sorted(folder.iterdir())
    return []


def _name_of(source: Path) -> str:
    return source.name if source.is_dir() else source.stem


def _prefixes(containers: Sequence[Path], parents: Sequence[Path]) -> dict[Path, str]:
    """Several sources keep their own names, so that `east` and `west` stay apart.

    A split's folder stays below its set's folder, whose class list then reaches no other set.
    """
    sets = dict.fromkeys(
        [*parents, *(container.parent for container in containers if _is_split_folder(container))]
    )
    inside = [
        container for container in containers if container.parent in sets and container not in sets
    ]
    tops = list(dict.fromkeys(each for each in (*containers, *sets) if each not in inside))
    prefixes: dict[Path, str] = {}
    for top in tops:
        name = _name_of(top)
        if len(tops) == 1:
            prefixes[top] = ""
        elif f"{name}/" in prefixes.values():
            prefixes[top] = f"{top.parent.name} {len(prefixes)}/{name}/"
        else:
            prefixes[top] = f"{name}/"
    return prefixes | {
        container: f"{prefixes[container.parent]}{_name_of(container)}/" for container in inside
    }


def _add_folder(tree: ImportSource, folder: Path, prefix: str) -> None:
    real = folder.resolve()
    for path in walk(real, on_problem=lambda problem: tree.problems.append(str(problem))):
        tree.add(prefix + path.relative_to(real).as_posix(), partial(_read_file, path))


def _add_nearby(tree: ImportSource, folder: Path, prefix: str, stems: tuple[str, ...]) -> None:
    """A PNG that begins with one of the given photos' `stems` may be its mask."""
    for path in _entries(folder):
        may_label = not is_photo(path) or (
            path.suffix.lower() == ".png" and path.stem.startswith(stems)
        )
        # Unlike Path's methods, os.path's take a file that is out of reach for none.
        if may_label and not is_clutter(path.name) and os.path.isfile(path):  # noqa: PTH113
            tree.add(prefix + path.name, partial(_read_file, path), nearby=True)


def _refuse_if_huge(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise OSError(errno.EFBIG, tr("it is over {limit:,} MB", limit=MAX_FILE_BYTES // 1_000_000))


def _read_file(path: Path) -> bytes:
    if not path.is_file():
        raise OSError(errno.ENOENT, tr("it is missing, or is not a plain file"))
    _refuse_if_huge(path.stat().st_size)
    return path.read_bytes()


def _open_zip(path: Path) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise UserError(
            tr("{file} is damaged or not a zip; download it again.", file=path.name)
        ) from error
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > max(_MIN_ZIP_BOMB_BYTES, MAX_ZIP_RATIO * path.stat().st_size):
        archive.close()
        raise UserError(
            tr(
                "{file} is refused as a zip bomb, as it unpacks to over {ratio} times its size; "
                "if you trust it, unpack it and import the folder.",
                file=path.name,
                ratio=MAX_ZIP_RATIO,
            )
        )
    return archive


def _add_zip(tree: ImportSource, archive: zipfile.ZipFile, prefix: str) -> None:
    entries = []
    for entry in archive.infolist():
        written = entry.filename
        if not entry.flag_bits & 0x800:  # macOS writes UTF-8 names, and does not say so.
            with suppress(UnicodeError):
                written = written.encode("cp437").decode()
        name = PureWindowsPath(written)  # Takes either kind of slash.
        if name.anchor or ".." in name.parts:
            tree.problems.append(
                tr("{file} points outside its zip, and was left out.", file=entry.filename)
            )
        elif not entry.is_dir() and not any(map(is_clutter, name.parts)):
            entries.append((PurePosixPath(name.as_posix()), entry))
    wanted = without_program_output([path for path, _ in entries])
    for path, entry in entries:
        if path in wanted:
            tree.add(prefix + str(path), partial(_read_entry, archive, entry))


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    _refuse_if_huge(entry.file_size)
    # Only these two methods can be held to the size that the entry declares.
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise OSError(
            errno.EIO, tr("its zip has a password or a rare compression; unpack it first")
        )
    try:
        with archive.open(entry) as stream:
            return stream.read(entry.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise OSError(errno.EIO, tr("it is damaged inside its zip")) from error
