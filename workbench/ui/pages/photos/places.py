"""Sets site, block and growth stage for many photos at once."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from PySide6.QtWidgets import QComboBox, QFormLayout

from workbench.domain.i18n import tr, tr_n
from workbench.project.labels import photos
from workbench.project.labels.photos import Place
from workbench.ui import dialogs
from workbench.ui.widgets import label, set_options
from workbench.ui.workspace import Workspace

_TITLES: dict[Place, str] = {"site": tr("Site"), "block": tr("Block"), "stage": tr("Growth stage")}
_KEEP = -1
"""The data of the option that changes nothing. That of a folder's option is its level."""


def ask(workspace: Workspace, ids: Sequence[int]) -> None:
    options = [(tr("(leave as it is)"), _KEEP), *_folder_options(workspace, ids)]
    lines = QFormLayout()
    fields: dict[Place, QComboBox] = {}
    for place, title in _TITLES.items():
        fields[place] = QComboBox(editable=True)
        set_options(fields[place], options)
        fields[place].addItems(photos.distinct_values(workspace.project, place))
        fields[place].setCompleter(None)  # type: ignore[arg-type]
        lines.addRow(title, fields[place])
    advice = tr_n(
        "For {count} photo. Type a name, or take it from the folders it came in.",
        "For {count} photos. Type a name, or take it from the folders they came in.",
        len(ids),
    )
    title = tr("Site, block and growth stage")
    if dialogs.form(workspace.window, title, tr("Set"), label(advice, wrap=True), lines, width=520):
        answers = {place: _answer(field) for place, field in fields.items()}
        places = {place: answer for place, answer in answers.items() if answer != _KEEP}
        workspace.edit(photos.set_places, ids, places)
        workspace.reload()


def _folder_options(workspace: Workspace, ids: Sequence[int]) -> list[tuple[str, int]]:
    """One for each level of the photos' folders, with examples of its names."""
    examples = photos.details(workspace.project, ids[:: max(len(ids) // 200, 1)]).values()
    paths = [PurePosixPath(photo.name).parent.parts for photo in examples]
    options = []
    for level in range(max(map(len, paths), default=0)):
        names = list(dict.fromkeys(path[level] for path in paths if len(path) > level))
        if len(names) > 3:
            names[3:] = ["…"]
        title = tr("From folder {level}: {names}", level=level + 1, names=", ".join(names))
        options.append((title, level))
    return options


def _answer(field: QComboBox) -> str | int:
    """The data of the option that the field shows, or else the name in it."""
    data: int | None = field.itemData(field.findText(field.currentText()))
    return field.currentText() if data is None else data
