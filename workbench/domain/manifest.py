"""Results that replace a command's earlier ones in a folder, and never a file of the user's.

A hidden manifest lists the SHA-256 of each file that the command wrote. A file that it does not
list, or that has changed since, is the user's.
"""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from workbench.domain.errors import UserError
from workbench.domain.files import rename, writing_text
from workbench.domain.i18n import tr
from workbench.domain.staging import staged


@contextmanager
def replacing_results(
    out: Path,
    names: Collection[str],
    *,
    command: str,
    recognise: Callable[[], Iterable[str]],
    keep_earlier: bool = False,
) -> Iterator[Path]:
    """Yield an empty folder, whose files replace all the earlier results if the block ends well.

    `names` are the paths below it that may be written. In a folder without a manifest, the earlier
    results are those that `recognise` gives. With `keep_earlier`, only `names` are replaced.
    """
    manifest, obsolete = f".orchard-{command}.json", list[str]()

    def earlier_results() -> dict[str, str]:
        earlier = _unchanged(out, _listed(out, manifest, recognise))
        _refuse_users_files(out, names, earlier)
        return earlier

    with staged(out, obsolete=obsolete) as new:
        for name in earlier_results():
            if "/" not in name and not keep_earlier:
                rename(out / name, out / name)  # Fails now, not after the work, if Excel has it.
        yield new
        earlier = earlier_results()  # The user may have saved a file in the meantime.
        files = (path for path in sorted(new.rglob("*")) if path.is_file())
        written = {path.relative_to(new).as_posix(): _digest(path) for path in files}
        if keep_earlier:
            written = earlier | written
        else:
            obsolete += earlier
        with writing_text(new / manifest) as file:
            json.dump(written, file, indent=0)
    emptied = {folder for name in obsolete for folder in PurePosixPath(name).parents[:-1]}
    for folder in sorted(emptied, reverse=True):
        with suppress(OSError):  # Only an empty folder can be removed.
            (out / folder).rmdir()


def _listed(out: Path, manifest: str, recognise: Callable[[], Iterable[str]]) -> dict[str, str]:
    try:
        listed = json.loads((out / manifest).read_bytes())
    except FileNotFoundError:
        return {name: _digest(out / name) for name in recognise()}
    except ValueError:
        return {}
    return listed if isinstance(listed, dict) else {}


def _unchanged(out: Path, listed: dict[str, str]) -> dict[str, str]:
    """Never a file outside `out`, whether the manifest or a link leads there."""
    real = out.resolve()
    return {
        name: digest
        for name, digest in listed.items()
        if (path := real / name).is_relative_to(real)
        and path.is_file()
        and Path(os.path.realpath(path)) == path
        and _digest(path) == digest
    }


def _refuse_users_files(out: Path, names: Collection[str], earlier: Collection[str]) -> None:
    spellings = {name.casefold(): name for name in earlier}

    def is_result(name: str) -> bool:
        """Windows and macOS ignore letter case."""
        listed = spellings.get(name.casefold())
        return name in earlier or (listed is not None and (out / name).samefile(out / listed))

    folders = {str(folder) for name in names for folder in PurePosixPath(name).parents[:-1]}
    for name in (*sorted(folders), *names):
        path = out / name
        free = not os.path.lexists(path) or (name in folders and path.is_dir())
        if os.path.islink(path) or not (free or is_result(name)):  # noqa: PTH114 (never raises)
            raise UserError(
                tr(
                    "{path} is your own, or has been changed, and the results would replace it; "
                    "move it or rename it, or choose another folder.",
                    path=path,
                )
            )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
