"""Defining the ordinal scale that severities are shown in."""

from functools import partial

from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.scale import PRESET_TITLES, PRESETS, Scale
from workbench.project.labels.scale import read_scale, set_scale
from workbench.ui import dialogs
from workbench.ui.widgets import button, label, row
from workbench.ui.workspace import Workspace

_ROWS = 24


def edit_scale(workspace: Workspace) -> None:
    table = QTableWidget(_ROWS, 2)
    table.setAccessibleName(tr("Classes of the scale"))
    table.setHorizontalHeaderLabels([tr("Class"), tr("Up to (% of area)")])
    table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    table.verticalHeader().hide()
    table.setMinimumHeight(300)
    table.setTabKeyNavigation(False)

    def fill(scale: Scale | None) -> None:
        table.clearContents()
        if scale is not None:
            for y, name in enumerate(scale.names):
                table.setItem(y, 0, QTableWidgetItem(name))
                table.setItem(y, 1, QTableWidgetItem(f"{scale.limits[y]:g}"))

    def text(y: int, x: int) -> str:
        cell = table.item(y, x)
        return cell.text().strip() if cell else ""

    def typed() -> Scale | None:
        rows = [(text(y, 0), text(y, 1)) for y in range(_ROWS) if text(y, 0) or text(y, 1)]
        return Scale.parse(rows) if rows else None

    def problem() -> str | None:
        try:
            typed()
        except UserError as error:
            return str(error)
        return None

    fill(read_scale(workspace.project))
    advice = tr(
        "List the classes from no disease to 100%. A class holds what is above the limit before "
        "it, up to its own."
    )
    presets = [button(PRESET_TITLES[key], partial(fill, each)) for key, each in PRESETS.items()]
    starts = row(*presets, button(tr("No scale"), partial(fill, None)), None)
    parts = label(advice, "muted", wrap=True), starts, (table, 1)
    if dialogs.form(workspace.window, tr("Scale of severity"), tr("Save"), *parts, check=problem):
        workspace.edit(set_scale, typed())
