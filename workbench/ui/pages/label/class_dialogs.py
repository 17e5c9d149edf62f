"""Adding, changing, merging and deleting classes, with the questions that each raises."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QFormLayout, QLineEdit

from workbench.domain.classes import ClassRole
from workbench.domain.i18n import tr, tr_n
from workbench.domain.photo import Status
from workbench.project.labels import classes, photos
from workbench.project.labels.classes import Class
from workbench.ui import dialogs
from workbench.ui.class_roles import RoleQuestion, RoleTable
from workbench.ui.widgets import button, choice, column, label, swatch
from workbench.ui.workspace import Workspace


def ask_for_new(workspace: Workspace, typed: str = "") -> int | None:
    """The class's id. `typed` is its name, where the user has given that already."""
    name = QLineEdit(typed, placeholderText=tr("black rot"))
    name.setAccessibleName(tr("Name"))
    question = RoleQuestion(workspace.classes)
    heading = label(tr("Name of the class"), "strong")

    def check() -> str | None:
        if not classes.key(name.text()):
            return tr("Type a name for the class.")
        if question.role != ClassRole() and classes.key(name.text()) in _keys(workspace):
            return tr("That class is there already; choose another name, or edit that class.")
        return question.problem()

    parts = column(heading, name, spacing=6), question
    if not dialogs.form(workspace.window, tr("New class"), tr("Add"), *parts, check=check):
        return None
    return _add(workspace, {name.text(): question.role})


def ask_for_preset(workspace: Workspace, names: Sequence[str]) -> None:
    new = [name for name in names if classes.key(name) not in _keys(workspace)]
    if not new:
        workspace.status_message.emit(tr("The project has all of these classes already."))
        return
    table = RoleTable(workspace.classes, [tr("Class")], [(name, [label(name)]) for name in new])
    for row in table.rows:
        row.show_role(classes.PRESET_ROLES.get(row.name))
    title = tr("New classes")
    if dialogs.form(workspace.window, title, tr("Add"), (table, 1), width=680, check=table.problem):
        _add(workspace, {row.name: row.role for row in table.rows})


def _keys(workspace: Workspace) -> set[str]:
    return {classes.key(each.name) for each in workspace.classes}


def _add(workspace: Workspace, roles: Mapping[str, ClassRole]) -> int | None:
    """The id of the first name's class."""
    names = list(roles)
    done = photos.statuses(workspace.project)[Status.DONE]
    look_again = False
    if done and set(map(classes.key, names)) - _keys(workspace):
        if len(names) == 1:
            question = tr("Could any of them show “{name}”?", name=classes.tidy(names[0]))
        else:
            question = tr("Could any of them show these classes?")
        count = tr_n("You have {count} done photo.", "You have {count} done photos.", done)
        answers = tr("Yes, reopen them"), tr("No, keep them done")
        answer = dialogs.ask(workspace.window, f"{count} {question}", *answers)
        if answer is None:
            return None
        look_again = answer == 0
    ids = workspace.edit(classes.add, names, look_again=look_again, roles=roles)
    return ids[0] if ids else None


def change(workspace: Workspace, chosen: Class) -> None:
    name = QLineEdit(chosen.name)
    eppo = QLineEdit(chosen.eppo, placeholderText=tr("optional, as in GUIGBI"))
    question = RoleQuestion(workspace.classes, chosen.role)
    colour = chosen.colour

    def recolour() -> None:
        nonlocal colour
        picked = QColorDialog.getColor(QColor(colour), name.window(), tr("Colour"))
        if picked.isValid():
            colour = picked.name()
            colour_button.setIcon(swatch(colour))

    colour_button = button(tr("Change…"), recolour)
    colour_button.setIcon(swatch(colour))
    lines = QFormLayout()
    lines.addRow(tr("Name"), name)
    lines.addRow(tr("EPPO code"), eppo)
    lines.addRow(tr("Colour"), colour_button)
    name.selectAll()
    title = tr("Edit class")
    if dialogs.form(workspace.window, title, tr("Save"), lines, question, check=question.problem):
        edited = replace(chosen, name=name.text(), eppo=eppo.text(), colour=colour)
        role = question.role
        workspace.edit(classes.change, replace(edited, kind=role.kind, organ=role.organ))


def merge(workspace: Workspace, chosen: Class) -> None:
    others = choice(tr("Class"), options=[(c.name, c.id) for c in workspace.classes if c != chosen])
    text = label(tr("Every box of “{name}” becomes:", name=chosen.name), wrap=True)
    title = tr("Merge classes")
    if others.count() and dialogs.form(workspace.window, title, tr("Merge"), text, others):
        workspace.edit(classes.merge, chosen.id, others.currentData())


def delete(workspace: Workspace, chosen: Class) -> None:
    boxes, emptied = classes.cost_of_deleting(workspace.project, chosen.id)
    question = tr_n(
        "Delete “{name}” and its {count} box? You can undo this.",
        "Delete “{name}” and its {count} boxes? You can undo this.",
        boxes,
        name=chosen.name,
    )
    answers = [tr("Delete")]
    if emptied:
        question += "\n\n" + tr_n(
            "That leaves {count} done photo without any box.",
            "That leaves {count} done photos without any box.",
            emptied,
        )
        answers = [tr("Delete, and reopen those"), tr("Delete; those are healthy")]
    answer = dialogs.ask(workspace.window, question, *answers)
    if answer is not None:
        workspace.edit(classes.delete, chosen.id, emptied_are_healthy=answer == 1)
