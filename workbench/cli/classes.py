"""The command that lists a project's classes, and sets their kinds."""

from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.cli.terminal import CommandOutput
from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr

if TYPE_CHECKING:
    from workbench.project.labels.classes import Class


def list_or_set(arguments: Namespace) -> CommandOutput:
    from workbench.domain import codec
    from workbench.project.labels import classes
    from workbench.project.store.folder import Project
    from workbench.project.store.undo import History

    with Project(arguments.project) as project:
        if arguments.set:
            classes.set_roles(History(project), _parse_all(arguments.set, classes.listed(project)))
        listed = classes.listed(project)
    return _table(listed), {"classes": codec.to_plain(listed)}


def _parse_all(settings: Sequence[str], listed: Sequence["Class"]) -> dict[int, ClassRole]:
    """Roles by class id. Where a class is named twice, the later setting holds."""
    kinds = [kind.value for kind in ClassKind]
    roles: dict[int, ClassRole] = {}
    for setting in settings:
        candidates = _candidates(setting, listed)
        valid = [(each, value) for each, value in candidates if _kind_of(value) in kinds]
        if not valid:
            raise UserError(
                tr(
                    "“{kind}” is no kind of class; use one of {kinds}.",
                    kind=_kind_of(candidates[0][1]),
                    kinds=", ".join(kinds),
                )
            )
        chosen, value = valid[0]
        _, colon, organ = value.partition(":")
        if not colon:
            organ = roles.get(chosen.id, chosen.role).organ
        roles[chosen.id] = ClassRole(ClassKind(_kind_of(value)), organ)
    return roles


def _candidates(setting: str, listed: Sequence["Class"]) -> list[tuple["Class", str]]:
    """Each class that the setting may name, with what follows the name; the longest name first.

    A name or an organ may hold `=` itself.
    """
    from workbench.project.labels.classes import key

    cuts = [at for at, letter in enumerate(setting) if letter == "="][::-1]
    by_key = {key(each.name): each for each in listed}
    if not cuts:
        raise UserError(
            tr("“{setting}” gives no kind; write NAME=KIND or NAME=KIND:ORGAN.", setting=setting)
        )
    if not listed:
        raise UserError(tr("The project has no classes yet; import labels, or add one on Label."))
    named = [at for at in cuts if key(setting[:at]) in by_key]
    if not named:
        raise UserError(
            tr(
                "The project has no class “{name}”; its classes are {names}.",
                name=setting[: cuts[0]],
                names=", ".join(f"“{each.name}”" for each in listed),
            )
        )
    return [(by_key[key(setting[:at])], setting[at + 1 :]) for at in named]


def _kind_of(value: str) -> str:
    return value.partition(":")[0].strip().casefold()


def _table(listed: Sequence["Class"]) -> str:
    """Each kind is given as `--set` takes it, and then in words."""
    if not listed:
        return tr("The project has no classes yet.")
    rows = [(tr("Class"), tr("Kind"), tr("Organ"), tr("Meaning"))]
    rows += [(each.name, each.kind.value, each.organ, each.kind.title) for each in listed]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
