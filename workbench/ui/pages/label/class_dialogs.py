"""Adding, changing, merging and deleting classes, with the questions that each raises."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QColorDialog, QFormLayout, QLineEdit

from workbench.domain.photo import Status
from workbench.domain.words import counted
from workbench.project.labels import classes, photos
from workbench.project.labels.classes import Class
from workbench.ui import dialogs
from workbench.ui.widgets import button, choice, label, swatch
from workbench.ui.workspace import Workspace


def ask_for_new(workspace: Workspace) -> int | None:
    name = QLineEdit(placeholderText="black rot")
    parts = label("What will these boxes mark?"), name

    def check() -> str | None:
        return None if name.text().strip() else "Type a name for the class."

    if not dialogs.form(workspace.window, "New class", "Add", *parts, check=check):
        return None
    return add(workspace, [name.text()])


def add(workspace: Workspace, names: Sequence[str]) -> int | None:
    """The id of the first name's class."""
    new = {classes.key(name) for name in names} - {classes.key(c.name) for c in workspace.classes}
    done = photos.statuses(workspace.project)[Status.DONE]
    look_again = False
    if new and done:
        what = f"“{classes.tidy(names[0])}”" if len(names) == 1 else "these classes"
        question = f"You have {counted(done, 'done photo')}. Could any of them show {what}?"
        answer = dialogs.ask(workspace.window, question, "Yes, reopen them", "No, keep them done")
        if answer is None:
            return None
        look_again = answer == 0
    ids = workspace.edit(classes.add, names, look_again=look_again)
    return ids[0] if ids else None


def change(workspace: Workspace, chosen: Class) -> None:
    name = QLineEdit(chosen.name)
    eppo = QLineEdit(chosen.eppo, placeholderText="optional, as in GUIGBI")
    healthy = QCheckBox("Healthy tissue, not a finding")
    healthy.setChecked(chosen.healthy)
    colour = chosen.colour

    def recolour() -> None:
        nonlocal colour
        picked = QColorDialog.getColor(QColor(colour), name.window())
        if picked.isValid():
            colour = picked.name()
            colour_button.setIcon(swatch(colour))

    colour_button = button("Change…", recolour)
    colour_button.setIcon(swatch(colour))
    lines = QFormLayout()
    for title, field in (
        ("Name", name),
        ("EPPO code", eppo),
        ("Colour", colour_button),
        ("", healthy),
    ):
        lines.addRow(title, field)
    name.selectAll()
    if dialogs.form(workspace.window, "Edit class", "Save", lines):
        edited = replace(chosen, name=name.text(), eppo=eppo.text(), colour=colour)
        workspace.edit(classes.change, replace(edited, healthy=healthy.isChecked()))


def merge(workspace: Workspace, chosen: Class) -> None:
    others = choice("Class", options=[(c.name, c.id) for c in workspace.classes if c != chosen])
    text = label(f"Every box of “{chosen.name}” becomes:", wrap=True)
    if others.count() and dialogs.form(workspace.window, "Merge classes", "Merge", text, others):
        workspace.edit(classes.merge, chosen.id, others.currentData())


def delete(workspace: Workspace, chosen: Class) -> None:
    boxes, emptied = classes.cost_of_deleting(workspace.project, chosen.id)
    question = f"Delete “{chosen.name}” and its {counted(boxes, 'box')}? You can undo this."
    answers = ["Delete"]
    if emptied:
        question += f"\n\nThat leaves {counted(emptied, 'done photo')} without any box."
        answers = ["Delete, and reopen those", "Delete; those are healthy"]
    answer = dialogs.ask(workspace.window, question, *answers)
    if answer is not None:
        workspace.edit(classes.delete, chosen.id, emptied_are_healthy=answer == 1)
