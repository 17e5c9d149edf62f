"""Sets site, block and growth stage for many photos at once."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from PySide6.QtWidgets import QComboBox, QFormLayout

from workbench.domain.words import counted
from workbench.project.labels import photos
from workbench.project.labels.photos import Place
from workbench.ui import dialogs
from workbench.ui.widgets import label
from workbench.ui.workspace import Workspace

_TITLES: dict[Place, str] = {"site": "Site", "block": "Block", "stage": "Growth stage"}
_KEEP = "(leave as it is)"


def ask(workspace: Workspace, ids: Sequence[int]) -> None:
    examples = photos.details(workspace.project, ids[:: max(len(ids) // 200, 1)]).values()
    paths = [PurePosixPath(photo.name).parent.parts for photo in examples]
    levels: dict[str, int] = {}
    for level in range(max(map(len, paths), default=0)):
        names = list(dict.fromkeys(path[level] for path in paths if len(path) > level))
        levels[f"From folder {level + 1}: {', '.join(names[:3])}{', …' if names[3:] else ''}"] = (
            level
        )

    lines = QFormLayout()
    fields: dict[Place, QComboBox] = {}
    for place, title in _TITLES.items():
        fields[place] = QComboBox(editable=True)
        fields[place].addItems([_KEEP, *levels, *photos.values(workspace.project, place)])
        fields[place].setCompleter(None)  # type: ignore[arg-type]
        lines.addRow(title, fields[place])
    advice = label(
        f"For {counted(len(ids), 'photo')}. Type a name, or take it from the folders they came in.",
        wrap=True,
    )
    if dialogs.form(
        workspace.window, "Site, block and growth stage", "Set", advice, lines, width=520
    ):
        texts = {place: field.currentText() for place, field in fields.items()}
        places = {place: levels.get(text, text) for place, text in texts.items() if text != _KEEP}
        workspace.edit(photos.describe, ids, places)
        workspace.reload()
