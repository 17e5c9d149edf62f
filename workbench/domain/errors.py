"""The two ways in which work ends early without a fault in the program."""

import errno
from pathlib import Path


class UserError(Exception):
    """Something the user can put right. The text is one sentence: the cause, then the remedy."""


class Cancelled(Exception):
    """The user asked for the work to stop."""


def explained(error: UserError | OSError) -> str:
    if isinstance(error, UserError):
        return str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full; free some space and try again."
    place = Path(error.filename or "A file")
    if place.name.startswith("."):  # A scratch file, which the user has never seen.
        place = place.parent
    if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        return f"{place} is read-only, locked or in use; close it elsewhere, or use another folder."
    return f"{place} cannot be used ({error.strerror or error}); check that it is still there."


def out_of_memory(error: BaseException) -> bool:
    """Torch raises a plain RuntimeError for this on the CPU and on MPS, as cuBLAS and cuDNN do."""
    signs = ("out of memory", "allocate memory", "not enough memory", "_ALLOC_FAILED")
    return isinstance(error, MemoryError) or any(words in str(error) for words in signs)
