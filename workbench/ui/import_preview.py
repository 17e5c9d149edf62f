"""Shows what an import found, and asks what only the user can say."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QRadioButton

from workbench.domain.photo import Status
from workbench.domain.words import counted
from workbench.project.exchange.importing.plan import Plan
from workbench.project.exchange.importing.store import Choices
from workbench.project.labels import classes, photos
from workbench.ui import dialogs
from workbench.ui.widgets import Part, Scroller, column, label, panel
from workbench.ui.workspace import Workspace


def choices_for(workspace: Workspace, plan: Plan) -> Choices | None:
    """None if the user cancels. She is not troubled where there is nothing to decide."""
    statuses = photos.statuses(workspace.project)
    has_labels = bool(workspace.classes or statuses[Status.DONE])
    listed = plan.only_listed()
    if not plan.formats or not (has_labels or listed):
        return Choices()

    boxes = plan.boxes_by_class()
    found = f"{counted(len(plan.arrivals), 'photo')} and {counted(boxes.total(), 'box')}"
    parts: list[Part] = [
        label(f"Found {found}, in {' and '.join(plan.formats)} labels.", "heading", wrap=True)
    ]
    if plan.problems:
        parts.append(
            label(f"The report will list {counted(len(plan.problems), 'problem')}.", "muted")
        )

    names = {key: _name_box(workspace, name) for key, name in plan.classes.items()}
    mapping = QFormLayout()
    mapping.addRow(label("Class in these labels", "strong"), label("Becomes", "strong"))
    for key, name in plan.classes.items():
        mapping.addRow(label(f"{name} ({counted(boxes[key], 'box')})"), names[key])
    scroller = Scroller(panel(mapping))
    scroller.setMinimumHeight(min(60 + 32 * len(names), 260))
    parts.append((scroller, 1))

    healthy = QRadioButton("They were looked at, and are healthy")
    if listed:
        unlabelled = QRadioButton("They were never labelled")
        unlabelled.setChecked(True)
        question = label(f"Listed without any box: {counted(listed, 'photo')}.", "strong")
        parts.append(panel(column(question, unlabelled, healthy)))

    look_again = QCheckBox(
        f"Reopen the {counted(statuses[Status.DONE], 'done photo')}: they may show the new classes"
    )
    replace = QCheckBox("Replace the labels that photos in the project already have")
    known = {classes.key(each.name) for each in workspace.classes}

    def offer_look_again() -> None:
        new = {classes.key(box.currentText()) for box in names.values()} - known
        look_again.setVisible(bool(new and statuses[Status.DONE]))

    options = panel(column(look_again, replace))
    replace.setVisible(has_labels)
    offer_look_again()
    for box in names.values():
        box.currentTextChanged.connect(offer_look_again)

    def check() -> str | None:
        unnamed = any(not box.currentText().strip() for box in names.values())
        return "Every class needs a name." if unnamed else None

    if not dialogs.form(
        workspace.window, "Import", "Import", *parts, options, width=600, check=check
    ):
        return None
    renamed = {key: box.currentText() for key, box in names.items()}
    return Choices(renamed, healthy.isChecked(), replace.isChecked(), look_again.isChecked())


def _name_box(workspace: Workspace, name: str) -> QComboBox:
    present = {classes.key(each.name): each.name for each in workspace.classes}
    box = QComboBox(editable=True)
    box.setAccessibleName(name)
    box.addItems(list(({classes.key(name): name} | present).values()))
    return box
