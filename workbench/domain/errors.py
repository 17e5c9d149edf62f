"""The two ways in which work ends early without a fault in the program."""


class UserError(Exception):
    """Something the user can put right. The text is one sentence: the cause, then the remedy."""


class Cancelled(Exception):
    """The user asked for the work to stop."""


def explained(error: UserError | OSError) -> str:
    if isinstance(error, UserError):
        return str(error)
    return (
        f"{error.filename or 'A file'} cannot be used ({error.strerror or error}); "
        "check that it is there, that the disk has room, and that you may write to it."
    )


def out_of_memory(error: BaseException) -> bool:
    """Torch raises a plain RuntimeError for this on the CPU and on MPS, as cuBLAS and cuDNN do."""
    signs = ("out of memory", "allocate memory", "not enough memory", "_ALLOC_FAILED")
    return isinstance(error, MemoryError) or any(words in str(error) for words in signs)
