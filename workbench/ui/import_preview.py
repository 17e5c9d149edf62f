"""Shows what an import found, and asks what only the user can say."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QLabel, QRadioButton

from workbench.domain.classes import ClassRole
from workbench.domain.i18n import tr, tr_as, tr_n
from workbench.domain.photo import Status
from workbench.project.exchange.importing.plan import Plan
from workbench.project.exchange.importing.store import Choices
from workbench.project.labels import classes, photos
from workbench.project.labels.classes import Class
from workbench.ui import dialogs
from workbench.ui.class_roles import ListChoice, RoleRow, RoleTable
from workbench.ui.widgets import LayoutItem, column, label, panel, tooltip
from workbench.ui.workspace import Workspace


def ask_choices(workspace: Workspace, plan: Plan) -> Choices | None:
    """None if the user cancels. She is not troubled where there is nothing to decide."""
    done = photos.statuses(workspace.project)[Status.DONE]
    has_labels = bool(workspace.classes or done)
    listed = plan.only_listed()
    if not plan.formats or not (has_labels or listed or plan.classes):
        return Choices()

    parts: list[LayoutItem] = [*_summary(plan)]
    present = {classes.key(each.name): each for each in workspace.classes}
    names = {key: _name_choice(name, present) for key, name in plan.classes.items()}
    table = _class_table(workspace, plan, names)
    rows = dict(zip(names, table.rows, strict=True))
    if names:
        parts.append((table, 1))

    healthy = QRadioButton(tr("They were looked at, and are healthy"))
    if listed:
        unlabelled = QRadioButton(tr("They were never labelled"))
        unlabelled.setChecked(True)
        question = tr_n(
            "Listed without any box: {count} photo.",
            "Listed without any box: {count} photos.",
            listed,
        )
        parts.append(panel(column(label(question, "strong"), unlabelled, healthy)))

    look_again = QCheckBox(
        tr_n(
            "Reopen the {count} done photo: it may show the new classes",
            "Reopen the {count} done photos: they may show the new classes",
            done,
        )
    )
    replace = QCheckBox(tr("Replace the labels that photos in the project already have"))
    parts.append(panel(column(look_again, replace)))
    replace.setVisible(has_labels)

    def follow_names() -> None:
        for key, name in names.items():
            existing = present.get(classes.key(name.currentText()))
            rows[key].settle(existing.role if existing else None)
        any_new = any(row.is_asked for row in table.rows)
        look_again.setVisible(any_new and bool(done))
        table.for_all.kind.setEnabled(any_new)

    follow_names()
    for name in names.values():
        name.currentTextChanged.connect(follow_names)

    def check() -> str | None:
        named_rows = [(classes.tidy(names[key].currentText()), row) for key, row in rows.items()]
        return _name_problem(named_rows) or table.problem()

    title = tr_as("noun", "Import")
    width = 900 if names else 600
    if not dialogs.form(
        workspace.window, title, tr_as("verb", "Import"), *parts, width=width, check=check
    ):
        return None
    return Choices(
        names={key: name.currentText() for key, name in names.items()},
        listed_are_healthy=healthy.isChecked(),
        replace=replace.isChecked(),
        look_again=look_again.isChecked(),
        roles={key: row.role for key, row in rows.items() if row.is_asked and row.chosen_kind},
    )


def _summary(plan: Plan) -> list[QLabel]:
    heading = tr(
        "Found {photos} and {boxes}, in {formats} labels.",
        photos=tr_n("{count} photo", "{count} photos", len(plan.planned_photos)),
        boxes=tr_n("{count} box", "{count} boxes", plan.boxes_by_class().total()),
        formats=", ".join(plan.formats),
    )
    lines = [label(heading, "heading", wrap=True)]
    if plan.problems:
        problems = tr_n(
            "The report will list {count} problem.",
            "The report will list {count} problems.",
            len(plan.problems),
        )
        lines.append(label(problems, "muted"))
    return lines


def _class_table(workspace: Workspace, plan: Plan, names: Mapping[str, QComboBox]) -> RoleTable:
    counts = plan.boxes_by_class()
    leading = []
    for key, name in plan.classes.items():
        short = names[key].fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 160)
        source = label(
            tr_n("{name} ({count} box)", "{name} ({count} boxes)", counts[key], name=short)
        )
        source.setToolTip(tooltip(name))
        leading.append((name, (source, names[key])))
    return RoleTable(workspace.classes, (tr("Class in these labels"), tr("Becomes")), leading)


def _name_choice(name: str, present: Mapping[str, Class]) -> QComboBox:
    choice = ListChoice(name, editable=True)
    choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    choice.setMinimumContentsLength(14)
    options = {classes.key(name): name} | {key: each.name for key, each in present.items()}
    choice.addItems(list(options.values()))
    return choice


def _name_problem(named_rows: Sequence[tuple[str, RoleRow]]) -> str | None:
    """Several classes of the source may become one, which can have only one role."""
    roles: dict[str, ClassRole] = {}
    for name, row in named_rows:
        if not name:
            return tr("Every class needs a name.")
        role = ClassRole(row.role.kind, classes.key(row.role.organ))
        if row.chosen_kind and roles.setdefault(classes.key(name), role) != role:
            return tr("Several classes become “{name}”; give them the same answer.", name=name)
    return None
