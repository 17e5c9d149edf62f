"""The `orchard` command. Each command imports what it needs, so that none pays for another."""

import errno
import io
import json
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from workbench.cli.arguments import parse
from workbench.cli.terminal import open_closed_streams, print_to_stderr, sigterm_as_interrupt, write
from workbench.domain.errors import Cancelled, UserError, error_message
from workbench.domain.i18n import tr

_WINDOWS_LINK_LOOP = 1921  # ERROR_CANT_RESOLVE_FILENAME


def main(argv: Sequence[str] | None = None) -> int:
    open_closed_streams()
    _set_up_logging()
    status, text = _run(list(sys.argv[1:] if argv is None else argv))
    error = write(sys.stdout, f"{text}\n" if text else "")
    # A reader that has left, as `head` does, wants no more. Windows reports that as EINVAL.
    if error is not None and error.errno not in (errno.EPIPE, errno.EINVAL):
        print_to_stderr(
            tr(
                "The output cannot be printed ({detail}); send it somewhere else.",
                detail=error.strerror,
            )
        )
        status = status or 2
    write(sys.stderr, "")  # What a library left unflushed would fail as Python exits.
    return status


def _set_up_logging() -> None:
    """Warnings and errors go to stderr. `ORCHARD_LOG=debug` or `info` adds our own lower levels."""
    logging.basicConfig(format="%(levelname)s %(name)s: %(message)s")
    level = logging.getLevelNamesMapping().get(os.environ.get("ORCHARD_LOG", "").upper())
    for package in ("workbench", "workbench_db", "workbench_plugins"):
        logging.getLogger(package).setLevel(level or logging.NOTSET)


def _run(given: list[str]) -> tuple[int, str]:
    """The exit status, and the text for stdout."""
    try:
        try:
            with redirect_stdout(io.StringIO()) as help_text:
                arguments = parse(given)
        except SystemExit:  # How argparse ends --help.
            return 0, help_text.getvalue().rstrip()
        _refuse_link_loops(arguments)
        with sigterm_as_interrupt():
            text, fields = arguments.command(arguments)
        return 0, json.dumps(fields) if arguments.json else text
    except (UserError, OSError) as error:
        message = error_message(error)
    except MemoryError:
        message = tr("There is not enough memory; close other programs and try again.")
    except (Cancelled, KeyboardInterrupt):
        print_to_stderr(tr("Stopped."))
        return 130, ""
    print_to_stderr(message)
    return 2, json.dumps({"error": message}) if "--json" in given else ""


def _refuse_link_loops(arguments: Namespace) -> None:
    """Before Python 3.13, `Path.resolve` raises RuntimeError for these, wherever it is called."""
    for value in vars(arguments).values():
        for path in value if isinstance(value, list) else [value]:
            if isinstance(path, Path) and _is_link_loop(path):
                raise UserError(
                    tr("{path} is a link that leads back to itself; give the real path.", path=path)
                )


def _is_link_loop(path: Path) -> bool:
    try:
        Path(os.path.realpath(path)).stat()
    except OSError as error:
        return error.errno == errno.ELOOP or getattr(error, "winerror", 0) == _WINDOWS_LINK_LOOP
    return False
