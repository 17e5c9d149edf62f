"""What an import could not take, with one message for each cause."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from workbench.domain.i18n import tr_n

_MAX_NAMED = 20


@dataclass(frozen=True)
class Problem:
    file: str
    """The file that it is about, or the photo where one file labels many."""
    message: str
    cause: str
    """An id, equal for the problems that have one remedy. It is never shown."""


def messages(problems: Iterable[Problem]) -> list[str]:
    """The first message of each cause, with how often and where else it occurs."""
    by_cause: dict[str, list[Problem]] = defaultdict(list)
    for problem in problems:
        by_cause[problem.cause].append(problem)
    return [_message(group) for group in by_cause.values()]


def _message(group: list[Problem]) -> str:
    first, count = group[0], len(group)
    others = list(dict.fromkeys(each.file for each in group))[1:]
    if count == 1:
        return first.message
    named = ", ".join(others[:_MAX_NAMED])
    if not others:
        repeats = tr_n("This occurs {count} time there.", "This occurs {count} times there.", count)
    elif len(others) > _MAX_NAMED:
        repeats = tr_n(
            "This occurs {count} time, also in {files} and {rest:,} more.",
            "This occurs {count} times, also in {files} and {rest:,} more.",
            count,
            files=named,
            rest=len(others) - _MAX_NAMED,
        )
    else:
        repeats = tr_n(
            "This occurs {count} time, also in {files}.",
            "This occurs {count} times, also in {files}.",
            count,
            files=named,
        )
    return f"{first.message} {repeats}"
