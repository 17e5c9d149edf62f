"""What an import could not take, with one message for each cause."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

_MOST_NAMED = 20


@dataclass(frozen=True)
class Problem:
    file: str
    """The file that it is about, or the photo where one file labels many."""
    message: str
    cause: str
    """Equal for the problems that one remedy mends. It is never shown."""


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
    if not others:
        return f"{first.message} This occurs {count:,} times there."
    named = ", ".join(others[:_MOST_NAMED])
    if (rest := len(others) - _MOST_NAMED) > 0:
        return f"{first.message} This occurs {count:,} times, also in {named} and {rest:,} more."
    return f"{first.message} This occurs {count:,} times, also in {named}."
