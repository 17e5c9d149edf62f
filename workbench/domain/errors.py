"""The two ways in which work ends early without a fault in the program."""

import errno
from itertools import takewhile
from pathlib import Path

from workbench.domain.files import is_scratch
from workbench.domain.i18n import tr


class UserError(Exception):
    """Something the user can put right. The text is one sentence: the cause, then the remedy."""


class Cancelled(Exception):
    """The user asked for the work to stop."""


def error_message(error: UserError | OSError) -> str:
    if isinstance(error, UserError):
        return str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return tr("The disk is full; free some space and try again.")
    path = _path_for_user(error)
    if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        if path is None:
            return tr(
                "A file is read-only, locked or in use; close it elsewhere, or use another folder."
            )
        return tr(
            "{path} is read-only, locked or in use; close it elsewhere, or use another folder.",
            path=path,
        )
    detail = error.strerror or error
    if path is None:
        return tr("A file cannot be used ({detail}); check that it is still there.", detail=detail)
    return tr(
        "{path} cannot be used ({detail}); check that it is still there.", path=path, detail=detail
    )


def _path_for_user(error: OSError) -> Path | None:
    """Of a rename's two paths, the one that is no scratch file; else the folder that holds it."""
    paths = [
        Path(each) for each in (error.filename2, error.filename) if isinstance(each, str | Path)
    ]
    for path in paths:
        if not any(map(is_scratch, path.parts)):
            return path
    if paths:
        return Path(*takewhile(lambda part: not is_scratch(part), paths[0].parts))
    return None


def out_of_memory(error: BaseException) -> bool:
    """Torch raises a plain RuntimeError for this on the CPU and on MPS, as cuBLAS and cuDNN do."""
    signs = (  # not translated
        "out of memory",
        "allocate memory",
        "not enough memory",
        "_ALLOC_FAILED",
    )
    return isinstance(error, MemoryError) or any(words in str(error) for words in signs)
